package process_test

import (
	"errors"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/pkg/sdk"
	"github.com/neap-stream/neap/services/taskmanager/internal/operator/operatortest"
)

func TestAFunctionThatDoesNotSuitItsVertexIsRefused(t *testing.T) {
	declaring := func(declare func(*sdk.Setup)) sdk.Registration {
		return sdk.NewProcess("f", func(s *sdk.Setup) (sdk.Process[serial, serial], error) {
			declare(s)
			return sdk.Process[serial, serial]{}, nil
		})
	}
	type payment struct{ Price float64 }
	for want, function := range map[string]sdk.Registration{
		"field payment.Price has type float64, and column price is DECIMAL(24,2); use sdk.Decimal": onRow[payment, serial](func(*context, payment) error { return nil }),
		"field Cost matches 0 of the columns serial, k, ts":                                        onRow(func(*context, struct{ Cost int }) error { return nil }),
		"column serial has no field":                                                               onRow(func(*sdk.Context[struct{}], serial) error { return nil }),
		"its rows have type int":                                                                   onRow(func(*context, int) error { return nil }),
		`state "count" needs a key; give the vertex a key-by`:                                      declaring(func(s *sdk.Setup) { sdk.NewValue[int](s, "count") }),
		"NewKey needs a key":                                                                       declaring(func(s *sdk.Setup) { sdk.NewKey[int](s) }),
		"its OnRow is nil":                                                                         declaring(func(*sdk.Setup) {}),
		`function "f" panicked: early` + "\n\tat github.com/":                                      declaring(func(*sdk.Setup) { panic("early") }),
	} {
		_, _, err := unkeyed(serialVertex(t, ""), function)
		wantFailure(t, err, true, `function "f"`, want)
	}
	_, _, err := unkeyed(serialVertex(t, ", options: {limit: 3}"), onRow(func(*context, serial) error { return nil }))
	wantFailure(t, err, true, `it takes no options; remove "limit"`)
}

func divide(a, b int64) int64 { return a / b }

type brokenError struct{ cause error }

func (e *brokenError) Error() string { return e.cause.Error() }
func (e *brokenError) Unwrap() error { return e.cause }

func TestWhatEndsAJobDespiteOnError(t *testing.T) {
	vertex := serialVertex(t, ", on-error: skip")
	run := func(f func(*context) error) error {
		op, _, _ := unkeyed(vertex, onRow(func(c *context, _ serial) error { return f(c) }))
		return op.Process(batchOf(vertex, event(1, 1)))
	}
	err := run(func(c *context) error { c.Emit(serial{divide(1, 0)}); return nil })
	wantFailure(t, err, true, `function "f" panicked: runtime error: integer divide by zero`, "process_test.divide (", "failure_test.go:")
	if strings.Contains(err.Error(), "pkg/sdk/") {
		t.Errorf("the stack is not the user's alone: %v", err)
	}
	wantFailure(t, run(func(*context) error { panic(nil) }), true, "panicked")
	wantFailure(t, run(func(*context) error { return (*brokenError)(nil) }), true, "panicked", "Unwrap")
	wantFailure(t, run(func(c *context) error { c.SetTimer(sdk.EventTime, c.Time()); return nil }), true, "a timer needs a key")
	wantFailure(t, run(func(*context) error { return sdk.Permanent(io.ErrClosedPipe) }), true, "closed pipe")
	wantFailure(t, run(func(*context) error { return sdk.Transient(io.ErrClosedPipe) }), false, "closed pipe")
}

func TestErrorsGoToOnError(t *testing.T) {
	type needsN struct{ Serial, N int64 }
	function := sdk.NewProcess("f", func(*sdk.Setup) (sdk.Process[needsN, serial], error) {
		return sdk.Process[needsN, serial]{
			OnRow: func(c *context, row needsN) error {
				c.Emit(serial{row.Serial})
				c.SetTimer(sdk.EventTime, c.Time())
				return nil
			},
			OnTimer: func(c *context, _ sdk.Timer) error {
				c.Emit(serial{})
				return errors.New("no")
			},
		}, nil
	})
	null := event(2, 8)
	null.N = operatortest.Null

	rig := newRig(t, serialVertex(t, ", key-by: 'k, word', on-error: route"), function)
	rig.FeedEvents(event(1, 7), null)
	rig.Advance(batch.EndOfTime)
	if !slices.Equal(rig.Output, []string{"1 @7"}) || len(rig.Errors) != 2 || !strings.Contains(rig.Errors[0], "column n is NULL, which field needsN.N cannot hold") ||
		rig.Errors[1] != `{"key1":1,"key2":"eeeeeeeeeeeee"} function "f": no vertex "op", the event-time timer of 1970-01-01T00:00:00.007Z` {
		t.Errorf("got %q, and the errors %q", rig.Output, rig.Errors)
	}

	vertex := serialVertex(t, ", key-by: k")
	wantFailure(t, newRig(t, vertex, function).TryFeed(0, batchOf(vertex, null)), true, `"serial":2`, "sql.Null[int64]", "on-error")
}
