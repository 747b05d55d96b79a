package protocol

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/neap-stream/neap/internal/keygroup"
)

// samples has one message of each kind, with every field set.
func samples() []Message {
	run, stamp := Run{Job: "job", Token: "token"}, Stamp{Epoch: 1 << 60, Version: 2}
	slots := []Slot{{TaskManager: "a", Index: 1, Address: "127.0.0.1:1", Key: "k"}}
	at, graph := time.Date(2026, 1, 2, 3, 4, 5, 6, time.UTC), json.RawMessage(`{"name":"é"}`)
	part := Part{Index: Extent{File: "f", Offset: 1, Length: 2, CRC: 1 << 31}, Files: []string{"f"}, StateBytes: 3, WrittenBytes: 4}
	vertex := VertexSample{ID: "v", Tally: Tally{In: 2, Out: 1, RowCounts: RowCounts{Late: 1}}, SinceOut: Tally{In: 1}}
	return []Message{
		Submit{Job: "job", Token: "token", Graph: graph},
		Cancel{Job: "job"},
		Operate{Job: "job", Operation: Operation{
			Trigger: "t", Kind: UpgradeJob, Directory: "/d", Drain: true, Cancel: true, Graph: graph, DropState: []string{"v"},
		}},
		Require{Job: "job", Chains: map[string]Bounds{"v": {Min: 1, Max: 2}}},
		FindArtifact{Digest: "d"},
		ArtifactChunk{Upload: "u", Digest: "d", Offset: 1, Data: []byte{0, 255}, Last: true},
		AbandonUpload{Upload: "u"},
		Receipt{Size: 1},
		Describe{},
		Verdict{Outcome: Conflict, Reason: "why"},
		Cluster{TaskManagers: []TaskManagerInfo{{ID: "a", Address: "b", Slots: 2, FreeSlots: 1, Draining: true, LastHeard: at}}},
		Sample{Run: run, Number: 2, TaskManager: "a", Elapsed: time.Second, TaskCount: 1, Tasks: []TaskSample{{
			Subtask: 1, Busy: 1, Watermark: new(int64(0)), Vertices: []VertexSample{vertex},
			Source: &SourceSample{Backlog: new(int64(0)), Extent: &InputExtent{Done: 1, Size: 2}, Laggard: &Laggard{Split: "s", Silent: 1}},
		}}},
		Inspect{Run: run, Span: time.Minute},
		Activity{
			Vertices: []VertexActivity{{VertexSample: vertex, InRate: 1, Load: Load{Busy: 0.5}, Subtasks: []SubtaskActivity{{TaskManager: "a"}}}},
			Progress: &InputProgress{Done: 0.5, Remaining: time.Second}, Timeline: []ActivityPoint{{At: at, ReadRate: 1, Parallelism: 2}},
		},
		AskAdvice{},
		Advice{TaskManagers: 2, Slots: 4, Jobs: []JobAdvice{{Job: "job", Slots: 4, Reason: "why", Chains: []ChainAdvice{{Chain: "v", Needed: 4}}}}},
		RollCall{Epoch: 1},
		Announcement{TaskManager: "a", Version: 1, Address: "b", Key: "k", Slots: 2, Draining: true, Functions: []string{"sink f"}, Runs: []Run{run}},
		Farewell{TaskManager: "a"},
		Eviction{Epoch: 1, Runs: []Run{run}},
		Presence{JobMaster: "m", Leaving: true},
		Assignment{Run: run, Stamp: stamp, JobMaster: "m", Cancel: true, Granted: true, Slots: slots},
		Assignment{Run: run, Coverage: Coverage{Functions: []string{"sink f"}}, Upgrade: Coverage{Unmet: true, Missing: []string{"sink g"}}},
		Assignment{Run: run, Queued: []QueuedOperation{{Trigger: "t", Kind: UpgradeJob, AwaitSlots: true}}},
		Demand{
			Run: run, Stamp: stamp, JobMaster: "m", Min: 1, Max: 2, Seen: stamp, Used: slots,
			Functions: []string{"sink f"}, UpgradeFunctions: []string{"sink g"},
			Result: &Result{Status: StatusFailed, Failure: "why", EndedAt: at},
		},
		Directive{
			Run: run, Stamp: stamp, DispatcherEpoch: 1, Number: 2, Execute: true, Stored: 3,
			Barrier: Barrier{Checkpoint: 4, Base: 3, Halt: true}, Splits: SplitTable{"v": {"s": 1}, "no splits": {}},
			Deployment: &Deployment{
				Layout: Layout{Number: 2, Chains: []ChainLayout{{Chain: "v", Slots: slots, KeyGroups: keygroup.Spread(8, 1)}}},
				Graph:  graph, CheckpointDir: "/state", Restore: &Manifest{Checkpoint: 3, Parts: []Part{part}},
			},
		},
		Report{Run: run, TaskManager: "a", Version: 1, Draining: true, Number: 2, Phase: PhaseFailed, Progress: Progress{
			Discovered: map[string][]string{"v": {"s"}, "no splits": nil}, HasSplits: true, RestoredBytes: 5, Exhausted: true, Committed: 3,
			Ack:     &Ack{Checkpoint: 4, Part: &part, Declined: "why", Blameless: true},
			Failure: &Failure{Kind: TaskFailure, Message: "why", Vertex: "v", TaskManager: "a"},
		}},
	}
}

func TestEveryKindOfMessageSurvivesTheTrip(t *testing.T) {
	kinds := map[string]bool{}
	for _, message := range samples() {
		kinds[message.kind()] = true
		data, err := Encode(message)
		if err != nil {
			t.Fatal(err)
		}
		got, err := Decode(data)
		if diff := cmp.Diff(message, got); err != nil || diff != "" {
			t.Errorf("%T: %v %s", message, err, diff)
		}
	}
	if len(kinds) != len(decoders) {
		t.Errorf("there are samples of %d of the %d kinds", len(kinds), len(decoders))
	}
}

func TestDecodeSaysWhyItRefuses(t *testing.T) {
	for data, want := range map[string]string{
		`{"v":2,"kind":"cancel","body":[]}`:        `"cancel" message has protocol version 2 but this process speaks version 1`,
		`{"kind":"cancel","body":{}}`:              "protocol version 0",
		`{"v":1,"kind":"gossip","body":{}}`:        `unknown kind of message "gossip"`,
		`{"v":1,"kind":"cancel","body":{"job":1}}`: `malformed "cancel" message`,
		`{"v":1,"kind":"cancel"}`:                  `malformed "cancel" message`,
		``:                                         "not a Neap message",
	} {
		if _, err := Decode([]byte(data)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, want %q", data, err, want)
		}
	}
}

func TestStampsAreOrderedByEpochFirst(t *testing.T) {
	ascending := []Stamp{{}, {Epoch: 1, Version: 1}, {Epoch: 1, Version: 9}, {Epoch: 2, Version: 1}}
	for i, a := range ascending {
		for j, b := range ascending {
			if a.Before(b) != (i < j) {
				t.Errorf("%v before %v is %t", a, b, a.Before(b))
			}
		}
	}
}

func TestALayoutListsEachSlotAndTaskManagerOnce(t *testing.T) {
	a0, a1, b0 := Slot{TaskManager: "a"}, Slot{TaskManager: "a", Index: 1}, Slot{TaskManager: "b"}
	layout := Layout{Chains: []ChainLayout{{Slots: []Slot{a1, b0, a0}}, {Slots: []Slot{a1}}}}
	if diff := cmp.Diff([]Slot{a0, b0, a1}, layout.Slots()) + cmp.Diff([]TaskManagerID{"a", "b"}, layout.TaskManagers()); diff != "" {
		t.Error(diff)
	}
}
