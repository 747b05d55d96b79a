package expr

import (
	"errors"

	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/internal/decimal"
	"github.com/neap-stream/neap/internal/timefmt"
)

// The instants of the years 0 to 9999.
const firstEpochMillis, lastEpochMillis = -62_167_219_200_000, 253_402_300_799_999

var (
	errEpochRange     = errors.New("overflow: the instant is outside the years 0 to 9999; check the number's unit")
	errEpochPrecision = errors.New("the precision must be 0 for seconds or 3 for milliseconds; divide a finer number first")
)

func init() {
	define("TO_TIMESTAMP_LTZ", func(c *call) *Expr {
		if c.arity(1, 3); c.args[0].typ.Kind == batch.String {
			c.takes(1, batch.String, batch.String, batch.String)
			return timestampFromText(c)
		}
		return timestampFromEpoch(c)
	})
	define("FROM_UNIXTIME", func(c *call) *Expr {
		c.takes(1, batch.BigInt, batch.String)
		return c.build(stringType, prepare(c, 1, timefmt.Compile, secondsPattern).kernel(func(r *row, pattern *timefmt.Pattern) error {
			millis, ok := multiplyInts(r.int(0), millisPerSecond)
			if !ok || millis < firstEpochMillis || millis > lastEpochMillis {
				return errEpochRange
			}
			return r.putBuilt(pattern.Append(r.scratch, millis, nil))
		}))
	})
}

func timestampFromEpoch(c *call) *Expr {
	c.arity(1, 2)
	kind, precision := c.wantNumber(0).Kind, int64(3)
	k := kernel{row: epochRow}
	if len(c.args) == 2 {
		if c.want(1, batch.BigInt); c.constant(1) == nil {
			return c.build(timestampType, k)
		}
		if precision = c.constant(1).Ints[0]; precision != 0 && precision != 3 {
			reject(c.args[1].offset, "%v", errEpochPrecision)
		}
	}
	if kind == batch.BigInt {
		k.loop, k.absorbed = epochLoop(millisPerUnit(precision)), 1<<1
	}
	return c.build(timestampType, k)
}

func millisPerUnit(precision int64) int64 {
	if precision == 0 {
		return millisPerSecond
	}
	return 1
}

func epochLoop(factor int64) loopFunc {
	scale := linear{factor: factor, first: firstEpochMillis / factor, last: lastEpochMillis / factor}
	return func(out *batch.Column, args []operand) bool { return scale.apply(out.Ints, args[0].Ints) }
}

func epochRow(r *row) error {
	precision := int64(3)
	if len(r.args) == 2 {
		if precision = r.int(1); precision != 0 && precision != 3 {
			return errEpochPrecision
		}
	}
	var millis float64 // It is exact within the range.
	if r.args[0].Type.Kind == batch.Double {
		millis = r.float(0) * float64(millisPerUnit(precision))
	} else if exact, ok := r.number(0).Rescale(int(3-precision), decimal.Down); ok {
		millis = exact.Float(0)
	} else {
		return errEpochRange
	}
	if millis >= firstEpochMillis && millis <= lastEpochMillis {
		return r.putInt(int64(millis))
	}
	return errEpochRange
}
