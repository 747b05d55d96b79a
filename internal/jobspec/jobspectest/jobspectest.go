// Package jobspectest writes tests of bad jobs as small edits to a good one.
package jobspectest

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"
)

// Job is a valid job of a source, a window and a sink.
const Job = `name: demo
vertices:
  - id: cars
    source:
      file: {path: in/cars.csv, format: csv}
      columns: car BIGINT, speed BIGINT, distance DOUBLE, ts TIMESTAMP, plate STRING
      event-time: {column: ts}
  - id: top
    input: cars
    window:
      key-by: car
      global:
        trigger: {delta: {of: distance, threshold: 50}}
        evictor: {time: 10s}
      max-by: speed
  - id: out
    input: top
    sink:
      print: {}
`

// Mark goes in front of the character at which a problem is expected.
const Mark = "§"

// Edit returns [Job] with the first occurrence of each old text replaced by the new one that follows it.
func Edit(t testing.TB, oldNew ...string) string {
	t.Helper()
	job := Job
	for i := 0; i < len(oldNew); i += 2 {
		if !strings.Contains(job, oldNew[i]) {
			t.Fatalf("the job has no %q to replace", oldNew[i])
		}
		job = strings.Replace(job, oldNew[i], oldNew[i+1], 1)
	}
	return job
}

// Expect checks that compile, given the source without its marks, reports one problem per
// wanted text and no other. Problems with a place must be at the marks, in order.
func Expect(t *testing.T, marked string, compile func(source []byte) error, want ...string) {
	t.Helper()
	err := compile([]byte(strings.ReplaceAll(marked, Mark, "")))
	if err == nil {
		t.Fatalf("the job was accepted:\n%s", marked)
	}
	got, places := strings.Split(err.Error(), "\n"), markedPlaces(marked)
	if len(got) != len(want) {
		t.Fatalf("got %d problems, want %d:\n%.2000v", len(got), len(want), err)
	}
	for i, problem := range got {
		placeless := len(got) - len(places)
		if i >= placeless && !strings.HasPrefix(problem, places[i-placeless]) {
			t.Errorf("got %s\nwant it at %s", problem, places[i-placeless])
		}
		if i < placeless && strings.HasPrefix(problem, "line ") {
			t.Errorf("got %s\nwant it without a place", problem)
		}
		if !strings.Contains(problem, want[i]) {
			t.Errorf("got %s\nwant it to say %s", problem, want[i])
		}
	}
}

func markedPlaces(marked string) []string {
	var places []string
	for i, line := range strings.Split(marked, "\n") {
		parts := strings.Split(line, Mark)
		column := 1
		for _, part := range parts[:len(parts)-1] {
			column += utf8.RuneCountInString(part)
			places = append(places, fmt.Sprintf("line %d, column %d: ", i+1, column))
		}
	}
	return places
}
