package custom_test

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/internal/jobspec"
	"github.com/neap-stream/neap/internal/plan"
	"github.com/neap-stream/neap/pkg/sdk"
	"github.com/neap-stream/neap/services/taskmanager/internal/connector"
	"github.com/neap-stream/neap/services/taskmanager/internal/connector/custom"
)

const job = `
name: custom
vertices:
  - id: in
    source:
      custom: {function: c}
      columns: n BIGINT, word STRING, ts TIMESTAMP
      event-time: {column: ts}
  - {id: out, input: in, sink: {custom: {function: c}}}
`

type row struct {
	Ts   *time.Time
	Word string
	N    int64
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func vertices() []*plan.Vertex {
	_, planned, err := plan.Compile([]byte(job), jobspec.Options{})
	return must(planned, err).Vertices
}

func newSource(source sdk.Source[row]) (connector.Source, error) {
	return custom.NewSource(vertices()[0], []sdk.Registration{sdk.NewSource("c", func(*sdk.Setup) (sdk.Source[row], error) { return source, nil })})
}

// reading makes a source whose record number n is what next says.
func reading(next func(n int64) (row, error)) sdk.Source[row] {
	return sdk.Source[row]{Open: func(_ string, position []byte) (sdk.Reader[row], error) {
		n, _ := strconv.ParseInt(string(position), 10, 64)
		return sdk.Reader[row]{
			Next:     func() (row, error) { n++; return next(n - 1) },
			Position: func() []byte { return strconv.AppendInt(nil, n, 10) },
		}, nil
	}}
}

func good(n int64) (row, error) { return row{N: n, Ts: new(time.UnixMilli(n))}, nil }

func wantFailure(t *testing.T, err error, permanent bool, phrase string) {
	t.Helper()
	if err == nil || connector.IsPermanent(err) != permanent || errors.Is(err, io.EOF) || !strings.Contains(err.Error(), phrase) {
		t.Errorf("got %v, want an error with permanent=%t that says %q", err, permanent, phrase)
	}
}

func TestASourceResumesAndRejects(t *testing.T) {
	source := must(newSource(reading(func(n int64) (row, error) {
		switch n {
		case 2:
			return row{}, sdk.BadRow([]byte("{"), "offset 2", io.EOF)
		case 3:
			return row{N: n}, nil
		case 4:
			return row{Word: "\xff"}, nil
		case 6:
			return row{}, sdk.ErrNothingYet
		case 8:
			return row{}, io.EOF
		}
		return good(n)
	})))
	var bad []string
	skip := func(b connector.BadRow) error {
		bad = append(bad, fmt.Sprintf("%s: %v", b.Position, b.Err))
		return nil
	}
	var position []byte
	var got []int64
	var ends []error
	for range 4 {
		reader, rows := must(source.Open(must(source.Discover())[0], position, skip)), batch.New(vertices()[0].Output)
		ends, got = append(ends, reader.Read(rows, 3)), append(got, rows.Columns[0].Ints...)
		position = reader.Position()
	}
	if !slices.Equal(got, []int64{0, 1, 5, 7}) || !slices.Equal(ends, []error{nil, nil, connector.ErrNothingYet, io.EOF}) {
		t.Errorf("got %v, and the reads ended with %v", got, ends)
	}
	if len(bad) != 3 || bad[0] != `split "0", offset 2: source "c": EOF` || !strings.Contains(bad[1], "ts is NULL") || !strings.Contains(bad[2], "not UTF-8") {
		t.Errorf("the bad rows are %q", bad)
	}

	reader := must(source.Open("0", nil, connector.FailOnBadRow))
	wantFailure(t, reader.Read(batch.New(vertices()[0].Output), 9), true, "offset 2")
	_, err := source.Open("0", []byte("a file's"), skip)
	wantFailure(t, err, true, "not saved by a custom source")
	_, err = source.Open("0", []byte("sdk\x02"), skip)
	wantFailure(t, err, true, `split "0" has format version 2`)
}

func TestASourcesFailures(t *testing.T) {
	read := func(next func(int64) (row, error)) error {
		return must(must(newSource(reading(next))).Open("0", nil, connector.FailOnBadRow)).Read(batch.New(vertices()[0].Output), 1)
	}
	wantFailure(t, read(func(int64) (row, error) { return row{}, fmt.Errorf("connection: %w", io.EOF) }), false, `source "c": split "0": connection: EOF`)
	wantFailure(t, read(func(int64) (row, error) { return row{}, sdk.Permanent(io.EOF) }), true, "EOF")
	wantFailure(t, read(func(int64) (row, error) { panic("next") }), true, `source "c" panicked: next`)

	discover := func(rediscover time.Duration, splits func() ([]string, error)) error {
		s := reading(good)
		s.Splits, s.Rediscover = splits, rediscover
		source := must(newSource(s)).(connector.Growing)
		if source.DiscoveryInterval() != rediscover {
			t.Errorf("the interval is %s", source.DiscoveryInterval())
		}
		_, err := source.Discover()
		return err
	}
	none := func() ([]string, error) { return nil, nil }
	wantFailure(t, discover(0, none), true, "lists no splits")
	if err := discover(time.Second, none); err != nil {
		t.Error(err)
	}
	wantFailure(t, discover(0, func() ([]string, error) { return []string{"a", "b", "a"}, nil }), true, `the split "a"`)
	wantFailure(t, discover(0, func() ([]string, error) { panic("splits") }), true, "panicked: splits")

	_, err := newSource(sdk.Source[row]{})
	wantFailure(t, err, true, "Open is nil")
	_, err = must(newSource(sdk.Source[row]{Open: func(string, []byte) (sdk.Reader[row], error) {
		return sdk.Reader[row]{Next: func() (row, error) { return good(0) }, Position: func() []byte { panic("position") }}, nil
	}})).Open("0", nil, nil)
	wantFailure(t, err, true, "panicked: position")
}
