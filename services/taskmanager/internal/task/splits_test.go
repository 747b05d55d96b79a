package task

import (
	"slices"
	"strconv"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/services/taskmanager/internal/deploytest"
	"github.com/neap-stream/neap/services/taskmanager/internal/exchange"
)

// Every split is in order, so a row behind the watermark means that some split did not hold time.
func TestSplitsAreReadOnceWithNoRowLateAcrossRestores(t *testing.T) {
	p, _ := deploytest.Compile(t, job)
	vertex := p.Vertices[0]
	rapid.Check(t, func(t *rapid.T) {
		source := &timeline{length: rapid.Int64Range(1, 12).Draw(t, "length")}
		firsts := make([]int64, rapid.SampledFrom([]int{1, 3, 2*maxOpenReaders + 1}).Draw(t, "splits"))
		var ids []string
		for i := range firsts {
			firsts[i] = rapid.Int64Range(0, 50).Draw(t, "first")
			ids = append(ids, strconv.FormatInt(firsts[i], 10))
		}
		splits, next := freshSplits(ids...), slices.Clone(firsts)
		set, rows, watermark := newSplitSet(source, vertex.Source, nil, splits), batch.New(vertex.Output), batch.BeginningOfTime
		for set.unfinished() > 0 {
			rows.Reset()
			split := set.pick(time.Now())
			ordinal := split.Ordinal
			if _, err := set.read(split, rows, rapid.IntRange(1, 5).Draw(t, "limit"), time.Now()); err != nil {
				t.Fatal(err)
			}
			for _, at := range rows.Times {
				if at != next[ordinal] || at-vertex.Source.MaxDelay.Milliseconds() <= watermark {
					t.Fatalf("split %d gave %d at watermark %d, want %d", ordinal, at, watermark, next[ordinal])
				}
				next[ordinal]++
			}
			if rapid.IntRange(0, 99).Draw(t, "restore") == 5 {
				for i, saved := range set.snapshot().Splits {
					splits[i].Split = saved
				}
				if err := set.close(); err != nil {
					t.Fatal(err)
				}
				set = newSplitSet(source, vertex.Source, nil, splits)
			}

			watermark = batch.EndOfTime
			for i, at := range next {
				if at == firsts[i] {
					watermark = batch.BeginningOfTime
				} else if at < firsts[i]+source.length {
					watermark = min(watermark, at-1-vertex.Source.MaxDelay.Milliseconds()-1)
				}
			}
			want := exchange.Progress{Watermark: watermark}
			if watermark == batch.EndOfTime {
				want = exchange.Progress{Watermark: slices.Max(next) - 1 - vertex.Source.MaxDelay.Milliseconds() - 1, Flow: exchange.Ended}
			}
			if got := set.progress(); got != want {
				t.Fatalf("the progress is %+v, want %+v", got, want)
			}
		}
		if watermark != batch.EndOfTime || source.open != 0 || source.mostOpen > maxOpenReaders {
			t.Fatalf("it ended at watermark %d with %d readers open, after as many as %d", watermark, source.open, source.mostOpen)
		}
	})
}

func TestEndlessSplitsStayOpenUpToALimit(t *testing.T) {
	p, _ := deploytest.Compile(t, job)
	source, vertex := &timeline{}, p.Vertices[0]
	set := newSplitSet(source, vertex.Source, nil, freshSplits(slices.Repeat([]string{"0"}, maxOpenEndlessReaders+5)...))
	for range 2 * len(set.all) {
		if _, err := set.read(set.pick(time.Now()), batch.New(vertex.Output), 1, time.Now()); err != nil {
			t.Fatal(err)
		}
	}
	if source.mostOpen != maxOpenEndlessReaders {
		t.Errorf("%d readers were open", source.mostOpen)
	}
}

func TestEndlessSplitsWithoutEventTimeTakeTurns(t *testing.T) {
	p, _ := deploytest.Compile(t, job)
	vertex := p.Vertices[0]
	vertex.Source.TimeColumn = -1
	set := newSplitSet(&timeline{}, vertex.Source, nil, freshSplits("0", "0", "0"))
	for turn := range 9 {
		split := set.pick(time.Now())
		if _, err := set.read(split, batch.New(vertex.Output), 1, time.Now()); err != nil || split.Ordinal != turn%3 {
			t.Fatalf("turn %d went to split %d (%v)", turn, split.Ordinal, err)
		}
	}
}

type connectedTimeline struct{ timeline }

func (*connectedTimeline) Ready() error { return nil }

func TestACheckpointHasTheStartOfAConnectedSourcesUnreadSplits(t *testing.T) {
	p, _ := deploytest.Compile(t, job)
	set := newSplitSet(&connectedTimeline{}, p.Vertices[0].Source, nil, freshSplits("0", "1"))
	if err := set.fixStarts(); err != nil {
		t.Fatal(err)
	}
	for _, split := range set.snapshot().Splits {
		if split.Position == nil {
			t.Errorf("split %s is saved with no position", split.ID)
		}
	}
}

// connected is a timeline whose readers fetch in the background.
type connected struct{ *timeline }

func (connected) Ready() error { return nil }

func TestReadersThatFetchInTheBackgroundAllStayOpen(t *testing.T) {
	source := connected{&timeline{}}
	open := readers{source: source}
	for i := range maxOpenEndlessReaders + 10 {
		if err := open.ensureOpen(&activeSplit{Split: freshSplits(strconv.Itoa(i))[0]}); err != nil {
			t.Fatal(err)
		}
	}
	if source.open != maxOpenEndlessReaders+10 {
		t.Errorf("%d readers are open", source.open)
	}
}
