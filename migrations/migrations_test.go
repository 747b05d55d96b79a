package migrations_test

import (
	"fmt"
	"io/fs"
	"testing"

	"github.com/neap-stream/neap/migrations"
)

func TestEveryVersionUpToLatestGoesUpAndDown(t *testing.T) {
	count := func(pattern string) int {
		names, err := fs.Glob(migrations.Files, pattern)
		if err != nil {
			t.Fatal(err)
		}
		return len(names)
	}
	for version := 1; version <= migrations.Latest; version++ {
		for _, direction := range []string{"up", "down"} {
			if pattern := fmt.Sprintf("%06d_*.%s.sql", version, direction); count(pattern) != 1 {
				t.Errorf("%d files match %s, want 1", count(pattern), pattern)
			}
		}
	}
	if files := count("*.sql"); files != 2*migrations.Latest {
		t.Errorf("there are %d files, but Latest is %d", files, migrations.Latest)
	}
}
