//go:build soak

package soak

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/neap-stream/neap/tests/harness"
)

const (
	leastSamples = 4
	// sampleSpacing keeps the collections that a sample forces from being the cluster's main work.
	sampleSpacing = 700 * time.Millisecond
)

// ledger keeps the figures of each stage. The first is the baseline.
type ledger struct {
	*cluster
	stages []*stage
}

// stage has the lowest value of each figure over some samples. Work in flight raises only some samples, and a leak all of them.
type stage struct {
	name    string
	figures []figure
}

func (l *ledger) open() {
	l.measure() // The gateway has series for the requests that measure it, too.
	l.saveProfiles(l.begin("baseline"))
}

// requireBounds waits for every figure that is released so soon to come within its slack of the baseline.
func (l *ledger) requireBounds(name string, due release) {
	s := l.begin(name)
	defer l.saveProfiles(s)
	harness.Eventually(l.t, fmt.Sprintf("the figures to be within their bounds at %q", name), func() error {
		var excesses []error
		for i, f := range s.figures {
			if baseline := l.stages[0].figures[i].value; f.release <= due && f.value > baseline+f.slack {
				excesses = append(excesses, fmt.Errorf("%s has grown from %d to %d, which is more than %d", f.name, baseline, f.value, f.slack))
			}
		}
		if excesses != nil {
			l.sample(s)
		}
		return errors.Join(excesses...)
	})
}

func (l *ledger) begin(name string) *stage {
	l.t.Logf("%s: measuring %s", time.Now().Format(time.TimeOnly), name)
	s := &stage{name: name, figures: l.measure()}
	for range leastSamples - 1 {
		l.sample(s)
	}
	l.stages = append(l.stages, s)
	return s
}

func (l *ledger) sample(s *stage) {
	time.Sleep(sampleSpacing)
	for i, f := range l.measure() {
		s.figures[i].value = min(s.figures[i].value, f.value)
	}
}

// saveProfiles is for finding a leak, with go tool pprof -diff_base.
func (l *ledger) saveProfiles(s *stage) {
	if *profileDir == "" {
		return
	}
	harness.Must(l.t, os.MkdirAll(*profileDir, 0o755))
	for _, service := range l.services {
		for _, profile := range []string{"heap", "goroutine"} {
			name := strings.ReplaceAll(service.name+"."+s.name+"."+profile, " ", "-")
			harness.Must(l.t, os.WriteFile(filepath.Join(*profileDir, name), []byte(l.get(service.url+"/debug/pprof/"+profile+"?gc=1")), 0o644))
		}
	}
}

func (l *ledger) table() string {
	if len(l.stages) == 0 {
		return "no figures were taken"
	}
	var text strings.Builder
	columns := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, s := range l.stages {
		fmt.Fprintf(columns, "\t%s", s.name)
	}
	fmt.Fprintln(columns, "\tbound")
	for i, f := range l.stages[0].figures {
		fmt.Fprint(columns, f.name)
		for _, s := range l.stages {
			fmt.Fprintf(columns, "\t%d", s.figures[i].value)
		}
		switch f.release {
		case promptly:
			fmt.Fprintf(columns, "\t%d\n", f.value+f.slack)
		case late:
			fmt.Fprintf(columns, "\t%d, once settled\n", f.value+f.slack)
		case never:
			fmt.Fprintln(columns, "\tnone: the user deletes them")
		}
	}
	harness.Must(l.t, columns.Flush())
	return text.String()
}
