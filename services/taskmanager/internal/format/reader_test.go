package format_test

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/internal/jobspec"
	"github.com/neap-stream/neap/internal/plan"
	"github.com/neap-stream/neap/services/taskmanager/internal/connector"
	"github.com/neap-stream/neap/services/taskmanager/internal/format"
)

const (
	carColumns  = "car BIGINT, speed BIGINT, distance DOUBLE, ts TIMESTAMP"
	everyColumn = "ok BOOLEAN, n BIGINT, x DOUBLE, amount DECIMAL(12,2), s STRING, raw BYTES, at TIMESTAMP"
)

func carInput(f jobspec.Format, rows int) string {
	var input strings.Builder
	layout := `{"car":%d,"speed":%d,"distance":%.1f,"ts":%d}` + "\n"
	if f == jobspec.CSV {
		layout = "%d,%d,%.1f,%d\n"
		input.WriteString("car,speed,distance,ts\n")
	}
	for i := range int64(rows) {
		fmt.Fprintf(&input, layout, i%50, i%101, float64(i)*1.7, 1179705600000+i*20)
	}
	return input.String()
}

func everyTypeInput(f jobspec.Format, rows int) string {
	if f == jobspec.CSV {
		return "ok,n,x,amount,s,raw,at,unused\n" +
			strings.Repeat("true,,0.30000000000000004,19.99,\"a \"\"b\"\"\nc\",AP8=,2001-01-01T00:47:00.5+01:00,zzz\n", rows)
	}
	return strings.Repeat(`{"ok":true,"unused":{"a":[1,2]},"x":0.30000000000000004,"amount":19.99,`+
		`"s":"a \"b\"\n\u00e9","raw":"AP8=","at":"2001-01-01T00:47:00.5+01:00","p":[{"q":1}]}`+"\n", rows)
}

func open(t testing.TB, spec *plan.Records, in io.ReaderAt) (*format.Reader, *batch.Batch) {
	t.Helper()
	r, err := format.NewReader("in.txt", in, spec, format.Position{})
	if err != nil {
		t.Fatal(err)
	}
	return r, batch.New(schemaOf(spec))
}

func TestRowsAreReadAndWrittenWithoutAllocating(t *testing.T) {
	const runs, rowsPerBatch = 20, 500
	for f, columns := range map[jobspec.Format]string{jobspec.CSV: everyColumn, jobspec.JSON: everyColumn + ", q BIGINT p 0 q"} {
		spec := source(f, columns)
		r, rows := open(t, spec, strings.NewReader(everyTypeInput(f, (runs+1)*rowsPerBatch)))
		encoder := format.NewEncoder(f, schemaOf(spec))
		var out []byte
		allocations := testing.AllocsPerRun(runs, func() {
			rows.Reset()
			if err := r.Read(rows, rowsPerBatch, connector.FailOnBadRow); err != nil || rows.Len() != rowsPerBatch {
				t.Fatalf("read %d rows: %v", rows.Len(), err)
			}
			out = encoder.AppendRows(out[:0], rows)
		})
		if allocations > 1 {
			t.Errorf("%s: %v allocations per batch", f, allocations)
		}
	}
}

func TestWideRowsEndABatchEarly(t *testing.T) {
	for width, wantRows := range map[int]int{100 << 10: 11, 3 << 20: 1} {
		input := "s\n" + strings.Repeat(strings.Repeat("x", width)+"\n", 2*wantRows)
		r, rows := open(t, source(jobspec.CSV, "s STRING"), strings.NewReader(input))
		if err := r.Read(rows, 1000, connector.FailOnBadRow); err != nil || rows.Len() != wantRows || len(rows.Columns[0].Bytes(0)) != width {
			t.Errorf("rows of %d bytes: got %d (%v), want %d", width, rows.Len(), err, wantRows)
		}
	}
}

func TestABadRecordLeavesNoPartOfARow(t *testing.T) {
	rows, err := readAll(source(jobspec.CSV, "a STRING, b BIGINT, c BIGINT"), "a,b,c\nx,1,1\ny,oops,2\n")
	if err == nil {
		t.Fatal("the bad record was read")
	}
	for i := range rows.Columns {
		if got := rows.Columns[i].Len(); got != 1 {
			t.Errorf("column %d has %d rows, want 1", i, got)
		}
	}
}

// flakyInput fails every other read, once it has been opened.
type flakyInput struct {
	io.ReaderAt
	reads int
}

var errDisk = errors.New("disk trouble")

func (f *flakyInput) ReadAt(p []byte, offset int64) (int, error) {
	if f.reads++; f.reads > 0 && f.reads%2 == 0 {
		return 0, errDisk
	}
	return f.ReaderAt.ReadAt(p, offset)
}

func TestAFailedReadIsRetryableAndLosesNothing(t *testing.T) {
	const total = 5000
	for input, f := range map[string]jobspec.Format{
		everyTypeInput(jobspec.CSV, total): jobspec.CSV, everyTypeInput(jobspec.JSON, total): jobspec.JSON,
		asArray(everyTypeInput(jobspec.JSON, total)): jobspec.JSON,
	} {
		in := &flakyInput{ReaderAt: strings.NewReader(input), reads: -100}
		r, rows := open(t, source(f, everyColumn), in)
		in.reads = 0
		failures := 0
		for err := error(nil); !errors.Is(err, io.EOF); {
			if err = r.Read(rows, 100, connector.FailOnBadRow); connector.IsPermanent(err) {
				t.Fatal(err)
			} else if errors.Is(err, errDisk) {
				failures++
			}
		}
		if failures == 0 || rows.Len() != total {
			t.Errorf("%s: got %d rows across %d failures, want %d", f, rows.Len(), failures, total)
		}
	}
}

func TestMetadataNamesTheFileAndTheLine(t *testing.T) {
	for input, f := range map[string]jobspec.Format{
		"n,line\n7,\"\n\"\n8,\n":                     jobspec.CSV,
		"[\r\n{\"n\":7,\r\n\"line\":0},\r{\"n\":8}]": jobspec.JSON,
	} {
		spec := source(f, "line BIGINT, n BIGINT, origin STRING file")
		spec.Columns[0].Metadata, spec.Columns[2].Metadata = true, true
		var got string
		err := format.ReadAll("in.txt", strings.NewReader(input), spec, func(rows *batch.Batch) error {
			got += encode(jobspec.JSON, schemaOf(spec), rows)
			return nil
		})
		if want := `{"line":2,"n":7,"origin":"in.txt"}` + "\n" + `{"line":4,"n":8,"origin":"in.txt"}` + "\n"; err != nil || got != want {
			t.Errorf("%s: got %s (%v), want %s", f, got, err, want)
		}
	}
}

func TestReadAllStopsAtAnError(t *testing.T) {
	spec := source(jobspec.CSV, "n BIGINT")
	err := format.ReadAll("in.txt", strings.NewReader("n\n1\nx\n"), spec, func(*batch.Batch) error { return nil })
	if !connector.IsPermanent(err) || !strings.Contains(err.Error(), "in.txt, line 3") {
		t.Errorf("a bad row gave %v", err)
	}
	if err := format.ReadAll("in.txt", strings.NewReader("n\n1\n"), spec, func(*batch.Batch) error { return errDisk }); !errors.Is(err, errDisk) {
		t.Errorf("the caller's error became %v", err)
	}
}
