package process_test

import (
	"database/sql"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/internal/decimal"
	"github.com/neap-stream/neap/internal/plan"
	"github.com/neap-stream/neap/pkg/sdk"
	"github.com/neap-stream/neap/services/taskmanager/internal/connector"
	"github.com/neap-stream/neap/services/taskmanager/internal/operator"
	"github.com/neap-stream/neap/services/taskmanager/internal/operator/operatortest"
	"github.com/neap-stream/neap/services/taskmanager/internal/operator/process"
)

type (
	serial  struct{ Serial int64 }
	context = sdk.Context[serial]
)

func onRow[In, Out any](f func(*sdk.Context[Out], In) error) sdk.Registration {
	return sdk.NewProcess("f", func(*sdk.Setup) (sdk.Process[In, Out], error) { return sdk.Process[In, Out]{OnRow: f}, nil })
}

func event(serial, at int64) operatortest.Event {
	return operatortest.Event{Serial: serial, Key: 1, At: at, N: 2, Horizon: batch.BeginningOfTime}
}

func batchOf(vertex *plan.Vertex, events ...operatortest.Event) *batch.Batch {
	rows := batch.New(vertex.Input)
	for _, e := range events {
		e.AppendTo(rows, vertex.Timed)
	}
	return rows
}

func serialVertex(t *testing.T, more string) *plan.Vertex {
	return operatortest.EventVertex(t, true, "process: {function: f, columns: serial BIGINT%s}", more)
}

type lastBatch struct {
	operator.Operator
	rows *batch.Batch
}

func (l *lastBatch) Process(rows *batch.Batch) error {
	for row := range rows.Len() {
		l.rows.AppendRows(rows, []int32{int32(row)})
	}
	return nil
}

// unkeyed starts a vertex that has no state.
func unkeyed(vertex *plan.Vertex, function sdk.Registration) (operator.Operator, *batch.Batch, error) {
	next := &lastBatch{rows: batch.New(vertex.Output)}
	op, err := process.New(operator.Setup{Vertex: vertex, Next: next, Sides: operator.NewSides(vertex, nil)}, []sdk.Registration{function})
	return op, next.rows, err
}

func wantFailure(t *testing.T, err error, permanent bool, phrases ...string) {
	t.Helper()
	if err == nil || connector.IsPermanent(err) != permanent {
		t.Fatalf("got %v, want an error with permanent=%t", err, permanent)
	}
	for _, phrase := range phrases {
		if !strings.Contains(err.Error(), phrase) {
			t.Errorf("the error does not say %q:\n%v", phrase, err)
		}
	}
}

func TestEveryTypeCrossesUnchanged(t *testing.T) {
	type row struct {
		Wide, Narrow sql.Null[sdk.Decimal]
		Flag         *bool
		N            sql.NullInt64
		Ratio        *float64
		Word         sql.NullString
		Raw          []byte
		When         sql.NullTime
	}
	const columns = "flag BOOLEAN, n BIGINT, ratio DOUBLE, narrow DECIMAL(18,3), wide DECIMAL(38,4), word STRING, raw BYTES, `when` TIMESTAMP"
	vertex := operatortest.Vertex(t, columns, false, "process: {function: f, columns: '"+columns+"'}")
	var seen []string
	op, got, err := unkeyed(vertex, onRow(func(c *sdk.Context[row], r row) error {
		seen = append(seen, fmt.Sprint(r.Narrow.V, " ", r.Wide.V, " ", r.When.Time.Format(time.RFC3339Nano), " ", c.Time().IsZero()))
		c.Emit(r)
		return nil
	}))
	if err != nil {
		t.Fatal(err)
	}
	largest, _ := decimal.Pow10(38).Add(decimal.Of(-1))
	rows := batch.New(vertex.Input)
	for _, wide := range []decimal.Int{largest, largest.Neg(), decimal.Of(-120)} {
		c := rows.Columns
		c[0].AppendInt(1)
		c[1].AppendInt(-1 << 63)
		c[2].AppendFloat(-0.25)
		c[3].AppendInt(-999_999_999_999_999_999)
		c[4].AppendDecimal(wide)
		c[5].AppendBytes([]byte("é"))
		c[6].AppendBytes(nil)
		c[7].AppendInt(-1)
	}
	for i := range rows.Columns {
		rows.Columns[i].AppendNull()
	}
	if err := op.Process(rows); err != nil || got.Len() != rows.Len() {
		t.Fatalf("got %d rows and %v", got.Len(), err)
	}
	for i := range rows.Len() {
		if !slices.Equal(got.EncodeRow(nil, i), rows.EncodeRow(nil, i)) {
			t.Errorf("got %s, want %s", operatortest.Text(got, i), operatortest.Text(rows, i))
		}
	}
	if want := "-999999999999999.999 -9999999999999999999999999999999999.9999 1969-12-31T23:59:59.999Z true"; seen[1] != want {
		t.Errorf("the function saw %s, want %s", seen[1], want)
	}
}

func TestRowsKeepTheirTimeAndMark(t *testing.T) {
	vertex := serialVertex(t, "")
	op, got, _ := unkeyed(vertex, onRow(func(c *context, row serial) error {
		if c.Emit(row); c.Late() {
			c.Emit(serial{-row.Serial})
		}
		return nil
	}))
	late := event(2, 5)
	late.Horizon = 7
	if err := op.Process(batchOf(vertex, event(1, 9), late)); err != nil {
		t.Fatal(err)
	}
	if !slices.Equal(got.Columns[0].Ints, []int64{1, 2, -2}) || !slices.Equal(got.Times, []int64{9, 5, 5}) ||
		got.Mark(0) != batch.BeginningOfTime || got.Mark(1) != 7 || got.Mark(2) != 7 {
		t.Errorf("got %+v", got)
	}
}

func TestTimersFireInOrderAcrossKeys(t *testing.T) {
	rig := newRig(t, serialVertex(t, ", key-by: serial"), sdk.NewProcess("f", func(s *sdk.Setup) (sdk.Process[serial, serial], error) {
		key := sdk.NewKey[serial](s)
		return sdk.Process[serial, serial]{
			OnRow:   func(c *context, _ serial) error { c.SetTimer(sdk.EventTime, c.Time()); return nil },
			OnTimer: func(c *context, _ sdk.Timer) error { c.Emit(key.Get()); return nil },
		}, nil
	}))
	rig.FeedEvents(event(1, 30), event(2, 10), event(3, 40), event(4, 20))
	rig.Advance(30)
	rig.Restore(1)
	rig.FeedEvents(event(5, 25)) // The restored state knows that its timer is due.
	if diff := cmp.Diff([]string{"2 @10", "4 @20", "1 @30", "5 @25"}, rig.Output); diff != "" {
		t.Error(diff)
	}
}

func TestARowAllocatesNothing(t *testing.T) {
	type row struct {
		Serial int64
		Word   string
		Price  sdk.Decimal
	}
	type totals struct {
		Count int64
		Spent sdk.Decimal
		Last  time.Time
	}
	vertex := operatortest.EventVertex(t, true, "process: {function: f, key-by: k, columns: 'serial BIGINT, word STRING, price DECIMAL(12,2)', on-error: skip}")
	rig := newRig(t, vertex, sdk.NewProcess("f", func(s *sdk.Setup) (sdk.Process[row, row], error) {
		sum, seen := sdk.NewValue[totals](s, "totals"), sdk.NewMap[string, int64](s, "seen")
		return sdk.Process[row, row]{OnRow: func(c *sdk.Context[row], r row) error {
			old, _ := sum.Get()
			sum.Set(totals{Count: old.Count + 1, Spent: old.Spent.Add(r.Price), Last: c.Time()})
			seen.Set(r.Word, r.Serial)
			c.Emit(r)
			return nil
		}}, nil
	}))
	rows := batchOf(vertex, slices.Repeat([]operatortest.Event{event(1, 1)}, 1000)...)
	rig.Discard = true
	// What there is comes from the chunks that hold the strings.
	if allocations := testing.AllocsPerRun(5, func() { rig.Feed(0, rows) }); allocations > 20 {
		t.Errorf("1000 rows took %.0f allocations", allocations)
	}
}
