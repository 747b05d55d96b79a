package compat

import (
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/neap-stream/neap/internal/jobspec"
	"github.com/neap-stream/neap/tests/harness"
)

// notInASavepoint says why no fixture needs some kinds.
var notInASavepoint = map[string]string{
	"Source.JetStream": "its package pins its bytes",
	"Source.Kafka":     "its package pins its bytes",
	"Sink.JetStream":   "its package pins its bytes",
	"Sink.Kafka":       "its package pins its bytes",
	"Sink.Postgres":    "its package pins its bytes",
	"Sink.Print":       "it has no state",
	"Sink.Discard":     "it has no state",
	"Lookup":           "it has no state, and the database fixture has its artifact",
}

// onlyKindsMatter lists the operators whose plain fields do not choose a kind of state.
var onlyKindsMatter = []string{"Source", "Transform", "Process", "Sink"}

const addAFixture = "add a fixture that has it, as docs/compatibility.md describes"

func givenFiles(t *testing.T, name string) (texts []string) {
	t.Helper()
	paths, err := filepath.Glob("testdata/*/savepoint/given/" + name)
	harness.Must(t, err)
	for _, path := range paths {
		texts = append(texts, readText(t, path))
	}
	return texts
}

func readText(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	harness.Must(t, err)
	return string(text)
}

// noteUse adds each field below a struct to used, as true if it is set.
func noteUse(used map[string]bool, prefix string, value reflect.Value, kindsOnly bool) {
	for field, content := range value.Fields() {
		name, isKind := prefix+field.Name, field.Type.Kind() == reflect.Pointer
		if _, excused := notInASavepoint[name]; excused || kindsOnly && !isKind {
			continue
		}
		used[name] = used[name] || !content.IsZero()
		if content = reflect.Indirect(content); content.Kind() == reflect.Struct {
			noteUse(used, name+".", content, slices.Contains(onlyKindsMatter, strings.Split(name, ".")[0]))
		}
	}
}

func TestEveryKindOfOperatorIsInASavepoint(t *testing.T) {
	used := map[string]bool{}
	for _, text := range givenFiles(t, "job.yaml") {
		job, err := jobspec.Parse([]byte(text), jobspec.Options{Params: map[string]string{"dir": "/anywhere"}})
		harness.Must(t, err)
		for _, vertex := range job.Vertices {
			noteUse(used, "", reflect.ValueOf(vertex), true)
		}
	}
	if !used["Window.Global.Evictor.Count"] {
		t.Fatalf("the survey does not reach the operators' fields: %v", used)
	}
	for _, name := range slices.Sorted(maps.Keys(used)) {
		if !used[name] {
			t.Errorf("no savepoint has a vertex with %s; %s", name, addAFixture)
		}
	}
}

func TestEveryAggregateAndKindOfSDKStateIsInASavepoint(t *testing.T) {
	_, aggregates, _ := strings.Cut(readText(t, harness.InRepository(t, "docs/functions.md")), "\n## Aggregates\n")
	aggregates, _, _ = strings.Cut(aggregates, "\n## ")
	for _, kind := range []struct{ listedIn, pattern, usedIn string }{
		{aggregates, "`([A-Z_]+\\()", "job.yaml"},
		{readText(t, harness.InRepository(t, "pkg/sdk/state.go")), `func (New\w+\[)`, "program/main.go"},
	} {
		names, given := regexp.MustCompile(kind.pattern).FindAllStringSubmatch(kind.listedIn, -1), strings.Join(givenFiles(t, kind.usedIn), "")
		if len(names) == 0 {
			t.Errorf("nothing matches %s", kind.pattern)
		}
		for _, name := range names {
			if !strings.Contains(given, name[1]) {
				t.Errorf("no savepoint's %s has %s; %s", kind.usedIn, strings.TrimRight(name[1], "(["), addAFixture)
			}
		}
	}
}
