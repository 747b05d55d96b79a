package process_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/internal/plan"
	"github.com/neap-stream/neap/pkg/sdk"
	"github.com/neap-stream/neap/pkg/sdk/sdktest"
	"github.com/neap-stream/neap/services/taskmanager/internal/operator"
	"github.com/neap-stream/neap/services/taskmanager/internal/operator/operatortest"
	"github.com/neap-stream/neap/services/taskmanager/internal/operator/process"
)

func newRig(t rapid.TB, vertex *plan.Vertex, function sdk.Registration) *operatortest.Rig {
	return operatortest.New(t, vertex, func(setup operator.Setup) operator.Operator {
		op, err := process.New(setup, []sdk.Registration{function})
		if err != nil {
			t.Fatal(err)
		}
		return op
	})
}

const modelKeys = 4

type model struct {
	keys           [modelKeys]naiveKey
	watermark, now int64
}

func (m *model) row(c command) {
	at, k := c.Ts.UnixMilli(), &m.keys[c.K]
	k.call(at, func(e effects) error {
		return play(e, fmt.Sprint("row ", c.Serial, " ", at <= m.watermark), c.N, at, m.now)
	})
	m.fire(k, sdk.EventTime, m.watermark)
}

func (m *model) fire(k *naiveKey, clock sdk.Clock, until int64) {
	for at, setAt, found := k.take(clock, until); found; at, setAt, found = k.take(clock, until) {
		eventTime := at
		if clock == sdk.ProcessingTime {
			eventTime = max(setAt, m.watermark+1)
		}
		k.call(eventTime, func(e effects) error {
			return playTimer(e, clock, at, eventTime, m.now, m.watermark == batch.EndOfTime)
		})
	}
}

func (m *model) fireAll(clock sdk.Clock, until int64) {
	for i := range m.keys {
		m.fire(&m.keys[i], clock, until)
	}
}

func TestTheEngineAndTheHarnessAgreeWithANaiveModel(t *testing.T) {
	vertex := operatortest.Vertex(t, "serial BIGINT, unread STRING, n BIGINT, k BIGINT, ts TIMESTAMP", true,
		"process: {function: script, key-by: k, columns: 'k BIGINT, text STRING', on-error: route}")
	rapid.Check(t, func(rt *rapid.T) {
		m, rig, rejected := &model{watermark: batch.BeginningOfTime}, newRig(rt, vertex, script), 0
		for i := range m.keys {
			m.keys[i] = naiveKey{pairs: map[int64]int64{}, timers: map[naiveTimer]int64{}}
		}
		harness := sdktest.New[command, report](t, script, sdktest.Config{
			KeyBy: []string{"k"}, EventTime: "ts", Now: time.UnixMilli(0), OnError: func(error) { rejected++ },
		})

		for step := range rapid.Int64Range(1, 60).Draw(rt, "steps") {
			switch rapid.IntRange(0, 9).Draw(rt, "action") {
			default:
				rows := batch.New(vertex.Input)
				for i := range rapid.Int64Range(1, 6).Draw(rt, "rows") {
					at := step - 20 + rapid.Int64Range(0, 12).Draw(rt, "jitter")
					c := command{Serial: 10*step + i, K: rapid.Int64Range(0, modelKeys-1).Draw(rt, "key"), Ts: time.UnixMilli(at)}
					c.N = int64(rapid.Uint32().Draw(rt, "script") * 2654435761)
					for column, value := range map[int]int64{0: c.Serial, 2: c.N, 3: c.K, 4: at} {
						rows.Columns[column].AppendInt(value)
					}
					if rows.Columns[1].AppendBytes([]byte("unread")); at <= m.watermark {
						rows.SetMark(len(rows.Times), m.watermark)
					}
					rows.Times = append(rows.Times, at)
					m.row(c)
					harness.Feed(c)
				}
				rig.Feed(0, rows)
			case 5, 6:
				m.watermark = max(m.watermark, step-20+rapid.Int64Range(0, 6).Draw(rt, "watermark"))
				m.fireAll(sdk.EventTime, m.watermark)
				rig.Advance(m.watermark)
				harness.AdvanceWatermark(time.UnixMilli(m.watermark))
			case 7:
				by := rapid.Int64Range(0, 6).Draw(rt, "tick")
				m.now += by
				m.fireAll(sdk.ProcessingTime, m.now)
				rig.Tick(m.now)
				harness.AdvanceClock(time.Duration(by) * time.Millisecond)
			case 8:
				rig.Seal()
			case 9:
				rig.Restore(rapid.IntRange(1, 3).Draw(rt, "parallelism"))
				harness.Restart()
			}
		}
		m.watermark = batch.EndOfTime
		m.fireAll(sdk.EventTime, m.watermark)
		rig.Advance(m.watermark)
		harness.End()
		m.compare(rt, rig, harness, rejected)
	})
}

func (m *model) compare(t *rapid.T, rig *operatortest.Rig, harness *sdktest.Harness[command, report], rejected int) {
	var want, ofEngine, ofHarness [modelKeys][]string
	var wantRejected, wantRecords, wantKeys int
	for i := range m.keys {
		k := &m.keys[i]
		want[i], wantRejected = k.reports, wantRejected+k.rejected
		wantRecords += len(k.list) + min(1, len(k.list)) + 2*len(k.pairs) + min(1, len(k.pairs)) + len(k.timers)
		if k.found {
			wantRecords++
		}
		if !k.empty() {
			wantKeys++
		}
	}
	for _, row := range rig.Output {
		text, _, _ := strings.Cut(row[2:], "\n")
		ofEngine[row[0]-'0'] = append(ofEngine[row[0]-'0'], text+"\n")
	}
	for _, row := range harness.Output() {
		ofHarness[row.K] = append(ofHarness[row.K], row.Text)
	}
	if diff := cmp.Diff(want, ofEngine); diff != "" {
		t.Fatalf("the engine differs (-want +got):\n%s", diff)
	}
	if diff := cmp.Diff(want, ofHarness); diff != "" {
		t.Fatalf("the harness differs (-want +got):\n%s", diff)
	}
	if len(rig.Errors) != wantRejected || rejected != wantRejected {
		t.Fatalf("the engine rejected %d calls and the harness %d, want %d", len(rig.Errors), rejected, wantRejected)
	}
	if records, _ := rig.StateSize(); records != wantRecords || harness.Keys() != wantKeys {
		t.Fatalf("the engine is left with %d records, want %d; the harness with %d keys, want %d", records, wantRecords, harness.Keys(), wantKeys)
	}
}
