package artifact

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"
)

// rig is a checkpoint folder and a clock, which any number of clusters share.
type rig struct {
	t   *testing.T
	dir string
	now time.Time
}

func newRig(t *testing.T) *rig {
	return &rig{t: t, dir: t.TempDir(), now: time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)}
}

func named(cluster string) Identify {
	return func(context.Context) (string, error) { return cluster, nil }
}

func (r *rig) shelf(cluster string) *Shelf {
	return NewShelf(r.dir, named(cluster), func() time.Time { return r.now })
}

func (r *rig) pass(d time.Duration) { r.now = r.now.Add(d) }

func wantError(t *testing.T, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Fatalf("got error %v, want %v", got, want)
	}
}

func digestOf(contents string) string {
	digest, _ := Digest(strings.NewReader(contents))
	return digest
}

func opening(contents string) func() (io.ReadCloser, error) {
	return func() (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(contents)), nil }
}

func (r *rig) add(s *Shelf, contents string) string {
	r.t.Helper()
	wantError(r.t, s.Add(r.t.Context(), digestOf(contents), opening(contents)), nil)
	return digestOf(contents)
}

func needing(digests ...string) Sweep {
	needed := map[string]bool{}
	for _, digest := range digests {
		needed[digest] = true
	}
	return Sweep{
		Needed: func(context.Context) (map[string]bool, error) { return needed, nil },
		Leads:  func(context.Context) error { return nil },
	}
}

func final() Sweep {
	sweep := needing()
	sweep.Final = true
	return sweep
}

func (r *rig) sweep(s *Shelf, sweep Sweep) {
	r.t.Helper()
	wantError(r.t, s.Sweep(r.t.Context(), sweep), nil)
}

func (r *rig) wantStored(contents string) {
	r.t.Helper()
	if got, err := Fetch(filepath.Join(r.dir, FolderName), digestOf(contents)); err != nil || string(got) != contents {
		r.t.Fatalf("fetched %q, %v; want %q", got, err, contents)
	}
}

func (r *rig) files() []string {
	files, _ := filepath.Glob(filepath.Join(r.dir, FolderName, "*"))
	return files
}

func (r *rig) wantNothingLeft() {
	r.t.Helper()
	if left, err := os.ReadDir(r.dir); err != nil || len(left) > 0 {
		r.t.Fatalf("the folder holds %v (%v): %q", left, err, r.files())
	}
}

func TestAnArtifactStaysWhileNeededAndForTheGrace(t *testing.T) {
	r := newRig(t)
	s := r.shelf("a")
	digest := r.add(s, "table")
	r.pass(Grace - time.Second)
	r.sweep(s, needing())
	for range 30 {
		r.pass(time.Minute)
		r.sweep(s, needing(digest))
	}
	if len(r.files()) > 3 {
		t.Errorf("claims pile up: %q", r.files())
	}
	r.pass(Grace / 2)
	r.sweep(s, needing())
	r.wantStored("table")
	r.pass(Grace / 2)
	r.sweep(s, needing())
	r.wantNothingLeft()
	_, err := s.Keep(t.Context(), digest)
	wantError(t, err, ErrMissing)
	r.wantNothingLeft()
}

func TestAClusterSparesWhatAnotherHasClaimedHoweverLongAgo(t *testing.T) {
	r := newRig(t)
	a, b := r.shelf("a"), r.shelf("b")
	r.add(a, "shared")
	r.add(b, "shared")
	r.add(b, "only b's")
	r.pass(1000 * Grace)
	r.sweep(a, final())
	r.wantStored("shared")
	r.wantStored("only b's")
	r.sweep(b, final())
	r.wantNothingLeft()
}

func TestNothingIsRemovedInDoubt(t *testing.T) {
	r := newRig(t)
	s := r.shelf("a")
	digest := r.add(s, "table")
	doubt := errors.New("in doubt")
	unreadable, deposed, overtaken := needing(), needing(), needing()
	unreadable.Needed = func(context.Context) (map[string]bool, error) { return nil, doubt }
	deposed.Leads = func(context.Context) error { return doubt }
	overtaken.Needed = func(ctx context.Context) (map[string]bool, error) {
		_, err := s.Keep(ctx, digest)
		return nil, err
	}
	r.pass(2 * Grace)
	wantError(t, s.Sweep(t.Context(), unreadable), doubt)
	wantError(t, s.Sweep(t.Context(), deposed), doubt)
	r.sweep(s, overtaken)
	r.wantStored("table")

	frozen := needing()
	frozen.Leads = func(context.Context) error { r.pass(removalTimeout); return nil }
	r.pass(2 * Grace)
	r.sweep(s, frozen)
	r.wantStored("table")
	r.sweep(s, needing())
	r.wantNothingLeft()
}

func TestAClaimDuringARemovalIsPutOff(t *testing.T) {
	r := newRig(t)
	a, b := r.shelf("a"), r.shelf("b")
	digest := r.add(a, "table")
	sweep := final()
	sweep.Leads = func(ctx context.Context) error {
		_, err := b.Keep(ctx, digest)
		wantError(t, err, ErrNotNow)
		return nil
	}
	r.sweep(a, sweep)
	if size, err := b.Keep(t.Context(), digest); size != 5 || err != nil {
		t.Fatalf("after the removal: %d, %v", size, err)
	}
}

func TestWhatDeadProcessesLeaveIsClearedAway(t *testing.T) {
	r := newRig(t)
	s := r.shelf("a")
	orphan := digestOf("orphan")
	d, err := r.shelf("dead").begin(digestOf("half"))
	wantError(t, err, nil)
	defer func() { wantError(t, d.file.Discard(), nil) }()
	wantError(t, s.write(note{digest: orphan, kind: removalNote, at: r.now, author: "dead"}), nil)
	for _, name := range []string{orphan, "README"} {
		wantError(t, os.WriteFile(s.folder.Locate(name), []byte("orphan"), 0o644), nil)
	}
	r.pass(UploadTimeout)
	if r.sweep(s, needing()); len(r.files()) != 2 {
		t.Fatalf("want the draft and the README, and have %q", r.files())
	}
	r.pass(2 * time.Minute)
	if r.sweep(s, needing()); len(r.files()) != 1 || filepath.Base(r.files()[0]) != "README" {
		t.Fatalf("want the README, and have %q", r.files())
	}
}

func TestRunsThatComeAndGoNeverLoseTheirArtifact(t *testing.T) {
	r, digest := newRig(t), digestOf("table")
	var runs sync.WaitGroup
	for worker := range 4 {
		runs.Go(func() {
			for i := range 15 {
				s := NewShelf(r.dir, named(fmt.Sprintf("run%d_%d", worker, i)), nil)
				err := ErrNotNow
				for errors.Is(err, ErrNotNow) {
					time.Sleep(time.Millisecond)
					err = s.Add(t.Context(), digest, opening("table"))
				}
				for range 10 {
					_, lost := Fetch(s.Location(), digest)
					err = errors.Join(err, lost)
				}
				if err := errors.Join(err, s.Sweep(t.Context(), final())); err != nil {
					t.Error(err)
				}
			}
		})
	}
	runs.Wait()
	r.wantNothingLeft()
}

func TestBadContentsAndDigestsAreRefused(t *testing.T) {
	r := newRig(t)
	s := r.shelf("a")
	wantError(t, s.Add(t.Context(), digestOf("old"), opening("new")), ErrMismatch)
	if len(r.files()) > 0 {
		t.Errorf("a refused file left %q", r.files())
	}
	digest := r.add(s, "table")
	wantError(t, os.WriteFile(s.folder.Locate(digest), []byte("tablE"), 0o644), nil)
	_, err := Fetch(s.Location(), digest)
	wantError(t, err, ErrMismatch)
	_, err = Fetch(s.Location(), digestOf("absent"))
	wantError(t, err, ErrMissing)
	for _, bad := range []string{"", "../" + FolderName + "/" + digest, strings.ToUpper(digest)} {
		_, kept := s.Keep(t.Context(), bad)
		_, fetched := Fetch(s.Location(), bad)
		_, begun := s.begin(bad)
		for _, err := range []error{kept, fetched, begun} {
			if err == nil || !strings.Contains(err.Error(), "is not a digest") {
				t.Errorf("%q: %v", bad, err)
			}
		}
	}
}
