package expr

import (
	"bytes"
	"time"

	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/internal/timefmt"
)

var (
	secondsPattern = must(timefmt.Compile("yyyy-MM-dd HH:mm:ss"))
	sqlPattern     = must(timefmt.Compile("yyyy-MM-dd[ HH:mm:ss[.S]]"))
)

func init() {
	define("DATE_FORMAT", dateFormat)
	define("TO_TIMESTAMP", func(c *call) *Expr {
		if len(c.args) > 0 && isNumeric(c.args[0].typ.Kind) {
			reject(c.args[0].offset, "TO_TIMESTAMP reads text; for epoch milliseconds write TO_TIMESTAMP_LTZ(%s, 3)", brief(c.args[0].text))
		}
		c.takes(1, batch.String, batch.String)
		return timestampFromText(c)
	})
	define("UNIX_TIMESTAMP", func(c *call) *Expr {
		switch {
		case len(c.args) == 0:
			reject(c.offset, "no function reads the clock, since a replay must give the same rows; use the row's own time")
		case c.args[0].typ.Kind == batch.Timestamp:
			reject(c.args[0].offset, "UNIX_TIMESTAMP reads text; write EXTRACT(EPOCH FROM %s)", brief(c.args[0].text))
		}
		c.takes(1, batch.String, batch.String)
		return c.build(bigIntType, prepare(c, 1, compileReadable, nil).kernel(func(r *row, pattern *timefmt.Pattern) error {
			if millis, ok := readInstant(r.text(0), pattern, nil); ok {
				return r.putInt(millis / millisPerSecond)
			}
			return r.putNull()
		}))
	})
	define("CONVERT_TZ", convertZone)
}

func compileReadable(text string) (*timefmt.Pattern, error) {
	pattern, err := timefmt.Compile(text)
	if err != nil {
		return nil, err
	}
	return pattern, pattern.CheckReadable()
}

// readInstant reads as CAST does if there is no pattern.
func readInstant(text []byte, pattern *timefmt.Pattern, zone *time.Location) (int64, bool) {
	if pattern == nil {
		return timestampOfText(text)
	}
	return pattern.Match(text, zone)
}

func dateFormat(c *call) *Expr {
	if len(c.args) == 0 || c.args[0].typ.Kind != batch.String {
		c.takes(2, batch.Timestamp, batch.String)
		return c.build(stringType, prepare(c, 1, timefmt.Compile, nil).kernel(func(r *row, pattern *timefmt.Pattern) error {
			return r.putBuilt(pattern.Append(r.scratch, r.int(0), nil))
		}))
	}
	c.takes(2, batch.String, batch.String)
	return c.build(stringType, prepare(c, 1, timefmt.Compile, nil).kernel(func(r *row, pattern *timefmt.Pattern) error {
		if millis, ok := timestampOfText(r.text(0)); ok {
			return r.putBuilt(pattern.Append(r.scratch, millis, nil))
		}
		return r.putNull()
	}))
}

// timestampFromText takes a text and then perhaps a pattern and a zone. Like Flink, it tries SQL's form after the pattern.
func timestampFromText(c *call) *Expr {
	patterns, zones := prepare(c, 1, compileReadable, nil), prepare(c, 2, timefmt.LoadZone, nil)
	return c.build(timestampType, kernel{newRow: func() rowFunc {
		zones := zones
		return patterns.rowWith(func(r *row, pattern *timefmt.Pattern) error {
			zone, err := zones.get(r)
			if err != nil {
				return err
			}
			millis, ok := readInstant(r.text(0), pattern, zone)
			if !ok {
				millis, ok = sqlPattern.Match(bytes.TrimSpace(r.text(0)), zone)
			}
			if !ok {
				return r.putNull()
			}
			return r.putInt(millis)
		})
	}})
}

func convertZone(c *call) *Expr {
	c.takes(3, batch.String, batch.String, batch.String)
	sources, targets := prepare(c, 1, timefmt.LoadZone, nil), prepare(c, 2, timefmt.LoadZone, nil)
	return c.build(stringType, kernel{newRow: func() rowFunc {
		targets := targets
		return sources.rowWith(func(r *row, from *time.Location) error {
			to, err := targets.get(r)
			if err != nil {
				return err
			}
			wall, ok := sqlPattern.Match(bytes.TrimSpace(r.text(0)), nil)
			if !ok {
				return r.putNull()
			}
			return r.putBuilt(secondsPattern.Append(r.scratch, lastInstantAt(wall, from), to))
		})
	}})
}

// lastInstantAt takes the second of two instants at which clocks show the same time, as Flink's CONVERT_TZ does.
func lastInstantAt(wall int64, zone *time.Location) int64 {
	later := timefmt.FromWall(wall+millisPerDay, zone) - millisPerDay
	if _, offset := time.UnixMilli(later).In(zone).Zone(); later+int64(offset)*millisPerSecond == wall {
		return later
	}
	return timefmt.FromWall(wall, zone)
}
