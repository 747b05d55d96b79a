package lookup

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/neap-stream/neap/internal/artifact"
	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/internal/jobspec"
	"github.com/neap-stream/neap/internal/plan"
	"github.com/neap-stream/neap/services/taskmanager/internal/connector"
	"github.com/neap-stream/neap/services/taskmanager/internal/format"
	"github.com/neap-stream/neap/services/taskmanager/internal/operator"
)

const (
	jobFile = `
name: test
vertices:
  - {id: sales, source: {file: {path: in.csv, format: csv}, columns: "n BIGINT, shop STRING"}}
  - {id: wide, input: sales, lookup: {artifact: shops, columns: "shop STRING, country STRING, n BIGINT", key-by: "shop, n", %s}}
  - {id: out, input: [wide], sink: {discard: {}}}
`
	asCSV  = "format: csv"
	header = "shop,n,country\n"
)

type tester interface {
	Helper()
	Fatal(args ...any)
}

func must(t tester, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// vertexFor stores a table in a folder, and returns a lookup of it.
func vertexFor(t tester, dir, table, settings string) *plan.Vertex {
	t.Helper()
	source := fmt.Sprintf(jobFile, settings)
	if strings.Contains(settings, "route") {
		source += "  - {id: rejects, input: wide.errors, sink: {discard: {}}}\n"
	}
	_, p, err := plan.Compile([]byte(source), jobspec.Options{})
	must(t, err)
	vertex := p.Vertices[slices.IndexFunc(p.Vertices, func(v *plan.Vertex) bool { return v.Lookup != nil })]
	digest, _ := artifact.Digest(strings.NewReader(table))
	must(t, os.WriteFile(filepath.Join(dir, digest), []byte(table), 0o644))
	vertex.Lookup.Artifact.Digest, vertex.Lookup.Artifact.Folder = digest, dir
	return vertex
}

// collector keeps rows as JSON, each followed by its time and mark if it has them.
type collector struct {
	schema  batch.Schema
	rows    []string
	largest int
}

func (c *collector) Process(rows *batch.Batch) error {
	c.largest = max(c.largest, rows.Size())
	lines := strings.Split(string(format.NewEncoder(jobspec.JSON, c.schema).AppendRows(nil, rows)), "\n")
	for row := range rows.Len() {
		if len(rows.Times) > 0 {
			lines[row] += fmt.Sprint(" ", rows.Times[row], " ", rows.Mark(row))
		}
		c.rows = append(c.rows, lines[row])
	}
	return nil
}

func (c *collector) Advance(watermark int64) error {
	c.rows = append(c.rows, fmt.Sprint("watermark ", watermark))
	return nil
}

type rig struct {
	operator.Operator
	sides       *operator.Sides
	out, errors collector
}

func start(vertex *plan.Vertex, cache *Cache) (r *rig, err error) {
	r = &rig{out: collector{schema: vertex.Output}, errors: collector{schema: plan.ErrorColumns}}
	r.sides = operator.NewSides(vertex, func(*plan.Outlet) operator.Operator { return &r.errors })
	r.Operator, err = New(operator.Setup{Vertex: vertex, Next: &r.out, Sides: r.sides}, cache)
	return r, err
}

func (r *rig) close(t *testing.T) { must(t, r.Operator.(io.Closer).Close()) }

// key has an empty shop for NULL.
type key struct {
	n    int64
	shop string
}

func salesOf(vertex *plan.Vertex, keys ...key) *batch.Batch {
	rows := batch.New(vertex.Input)
	for _, k := range keys {
		if rows.Columns[0].AppendInt(k.n); k.shop == "" {
			rows.Columns[1].AppendNull()
		} else {
			rows.Columns[1].AppendBytes([]byte(k.shop))
		}
	}
	return rows
}

func quoted(text string) string {
	if text == "" {
		return "null"
	}
	return `"` + text + `"`
}

func TestALookupAgreesWithAMap(t *testing.T) {
	dir := t.TempDir()
	keys := rapid.Custom(func(t *rapid.T) key {
		return key{rapid.Int64Range(-3, 12).Draw(t, "n"), rapid.SampledFrom([]string{"", "a", "A", "aa"}).Draw(t, "shop")}
	})
	rapid.Check(t, func(t *rapid.T) {
		countries, table := map[key]string{}, header+",1,first\n,1,second\n"
		for _, k := range rapid.SliceOfNDistinct(keys, 0, 40, rapid.ID).Draw(t, "table") {
			country := rapid.SampledFrom([]string{"", "NO", "Peru"}).Draw(t, "country")
			if table += fmt.Sprintf("%s,%d,%s\n", k.shop, k.n, country); k.shop != "" {
				countries[k] = country
			}
		}
		onMissing := rapid.SampledFrom([]string{"keep", "drop", "error, on-error: skip"}).Draw(t, "on-missing")
		vertex := vertexFor(t, dir, table, asCSV+", on-missing: "+onMissing)
		r, err := start(vertex, NewCache())
		must(t, err)
		var want []string
		var bad int64
		for _, sales := range rapid.SliceOfN(rapid.SliceOfN(keys, 1, 20), 1, 4).Draw(t, "batches") {
			rows := salesOf(vertex, sales...)
			for row, k := range sales {
				rows.Times = append(rows.Times, int64(row))
				rows.SetMark(row, rapid.SampledFrom([]int64{batch.BeginningOfTime, 100 + int64(row)}).Draw(t, "mark"))
				if country, found := countries[k]; found || onMissing == "keep" {
					want = append(want, fmt.Sprintf(`{"n":%d,"shop":%s,"country":%s} %d %d`, k.n, quoted(k.shop), quoted(country), row, rows.Mark(row)))
				} else if onMissing != "drop" {
					bad++
				}
			}
			must(t, r.Process(rows))
			must(t, r.Advance(7))
			want = append(want, "watermark 7")
		}
		if diff := cmp.Diff(want, r.out.rows); diff != "" || r.sides.Counts.Bad != bad {
			t.Fatalf("%d bad rows, want %d; rows (-want +got):\n%s", r.sides.Counts.Bad, bad, diff)
		}
	})
}

func wantPermanent(t *testing.T, err error, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !connector.IsPermanent(err) || !strings.Contains(err.Error(), phrase) {
			t.Errorf("got %v, want a permanent error with %q", err, phrase)
		}
	}
}

func TestAMissingKeyMayBeAnError(t *testing.T) {
	const table, cause = `{"shop": "a", "n": 1, "country": "NO"}`, "artifact shops has no row with this shop, n"
	vertex := vertexFor(t, t.TempDir(), table, "format: json, on-missing: error")
	sales := salesOf(vertex, key{2, "a"}, key{1, "a"})
	r, err := start(vertex, nil)
	must(t, err)
	wantPermanent(t, r.Process(sales), `{"n":2,"shop":"a"}`, cause)

	r, err = start(vertexFor(t, t.TempDir(), table, "format: json, on-missing: error, on-error: route"), nil)
	must(t, err)
	must(t, r.Process(sales))
	must(t, r.sides.Flush())
	if len(r.errors.rows) != 1 || !strings.Contains(r.errors.rows[0], cause) || !slices.Equal(r.out.rows, []string{`{"n":1,"shop":"a","country":"NO"}`}) {
		t.Errorf("the output is %q, and the errors are %q", r.out.rows, r.errors.rows)
	}
}

func longTable(rows int) string {
	var table strings.Builder
	table.WriteString(header)
	for n := range rows {
		fmt.Fprintf(&table, "a,%d,c%d\n", n, n)
	}
	return table.String()
}

func TestABadTableIsAPermanentErrorThatNamesItsLines(t *testing.T) {
	for _, c := range []struct{ table, settings, want string }{
		{header + "a,1,\"two\nlines\"\n\nb,1,NO\na,01,PE\n", asCSV, `artifact shops, lines 2 and 6: two rows have the key {"shop":"a","n":1}`},
		{longTable(3000) + "a,1500,PE\n", asCSV, "artifact shops, lines 1502 and 3002"},
		{"{\"shop\":\"a\",\"n\":1}\n{\"shop\":\"a\",\"n\":1}\n", "format: json", "artifact shops, lines 1 and 2"},
		{header + "a,1,NO\nb,one,NO\n", asCSV + ", on-error: skip", "artifact shops, line 3"},
		{"shop,n\na,1\n", asCSV, "country"},
	} {
		_, err := start(vertexFor(t, t.TempDir(), c.table, c.settings), NewCache())
		wantPermanent(t, err, c.want, "artifact shops")
	}
	spec := vertexFor(t, t.TempDir(), "", asCSV).Lookup
	if _, err := readTable(spec, []byte(longTable(100)), 1000); err == nil || !strings.Contains(err.Error(), "MiB of memory") {
		t.Errorf("a table over the limit gives %v", err)
	}
}

func TestADamagedArtifactIsPermanentAndAMissingOneIsNot(t *testing.T) {
	dir, cache := t.TempDir(), NewCache()
	vertex := vertexFor(t, dir, header, asCSV)
	path := filepath.Join(dir, vertex.Lookup.Artifact.Digest)
	must(t, os.WriteFile(path, []byte(header+"a,1,NO\n"), 0o644))
	_, err := start(vertex, cache)
	wantPermanent(t, err, "artifact shops", "is damaged")
	must(t, os.Remove(path))
	if _, err = start(vertex, cache); err == nil || connector.IsPermanent(err) || !strings.Contains(err.Error(), "--checkpoint-dir") {
		t.Errorf("got %v", err)
	}
	_, err = start(vertexFor(t, dir, header, asCSV), cache)
	must(t, err)
}

func TestWideRowsOfATableMakeSmallBatches(t *testing.T) {
	vertex := vertexFor(t, t.TempDir(), header+"a,1,"+strings.Repeat("x", 100_000)+"\n", asCSV)
	r, err := start(vertex, NewCache())
	must(t, err)
	must(t, r.Process(salesOf(vertex, slices.Repeat([]key{{1, "a"}}, 50)...)))
	if len(r.out.rows) != 50 || r.out.largest > 2*operator.MaxBufferBytes {
		t.Errorf("%d rows, in batches of up to %d bytes", len(r.out.rows), r.out.largest)
	}
}

func TestNothingIsAllocatedPerBatch(t *testing.T) {
	for _, onMissing := range []string{"keep", "drop", "error, on-error: skip"} {
		vertex := vertexFor(t, t.TempDir(), longTable(3000), asCSV+", on-missing: "+onMissing)
		l, err := New(operator.Setup{Vertex: vertex, Next: operator.Fanout{}, Sides: operator.NewSides(vertex, nil)}, NewCache())
		must(t, err)
		rows := salesOf(vertex, slices.Repeat([]key{{2999, "a"}, {3000, "a"}, {1, ""}}, 100)...)
		if allocations := testing.AllocsPerRun(10, func() { must(t, l.Process(rows)) }); allocations > 0 {
			t.Errorf("on-missing: %s allocates %v times", onMissing, allocations)
		}
	}
}
