package format_test

import (
	"bytes"
	"compress/gzip"
	"strings"
	"testing"

	"github.com/neap-stream/neap/internal/jobspec"
	"github.com/neap-stream/neap/internal/memtest"
	"github.com/neap-stream/neap/services/taskmanager/internal/format"
)

func zeroes(t *testing.T, size int) []byte {
	t.Helper()
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	if _, err := w.Write(bytes.Repeat([]byte("0"), size)); err != nil || w.Close() != nil {
		t.Fatal(err)
	}
	return packed.Bytes()
}

func TestTheLongestRecordIsRead(t *testing.T) {
	const most = 16 << 20
	line := func(length int) string { return "s\n" + strings.Repeat("x", length-1) + "\n" }
	if rows, err := readAll(source(jobspec.CSV, "s STRING"), line(most)); err != nil || rows.Len() != 1 {
		t.Errorf("at the limit: %v", err)
	}
	if _, err := readAll(source(jobspec.CSV, "s STRING"), line(most+1)); err == nil || !strings.Contains(err.Error(), "line 2: the record is longer") {
		t.Errorf("past the limit: %v", err)
	}
}

func TestALineThatUnpacksToAnyLengthIsRefusedInBoundedMemory(t *testing.T) {
	packed := string(bytes.Repeat(zeroes(t, 1<<20), 1024))
	for _, f := range formats {
		memtest.AtMost(t, 160<<20, func() {
			if _, err := readAll(source(f, "s STRING"), packed); err == nil || !strings.Contains(err.Error(), "limit of 16 MiB") {
				t.Errorf("%s: got %v", f, err)
			}
		})
	}
}

func TestUnpacksBeyondCountsEveryMember(t *testing.T) {
	const size = 4 << 20
	packed := bytes.Repeat(zeroes(t, size/8), 8)
	memtest.AtMost(t, 2<<20, func() {
		if format.UnpacksBeyond(packed, size) || !format.UnpacksBeyond(packed, size-1) || format.UnpacksBeyond([]byte("plain"), 1) {
			t.Error("the limit is not at the size of the text")
		}
	})
}
