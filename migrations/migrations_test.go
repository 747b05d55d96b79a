package migrations_test

import (
	"fmt"
	"io/fs"
	"regexp"
	"testing"

	"github.com/neap-stream/neap/migrations"
)

// Such a statement would break up the transaction that applies a version and records it.
var ownTransaction = regexp.MustCompile(`(?im)(^|;)\s*(BEGIN|COMMIT|ROLLBACK|START TRANSACTION)\b|\bCONCURRENTLY\b`)

func TestEachFileFitsInOneTransaction(t *testing.T) {
	files, err := migrations.Files.ReadDir(".")
	if err != nil {
		t.Fatal(err)
	}
	for _, file := range files {
		sql, err := migrations.Files.ReadFile(file.Name())
		if found := ownTransaction.Find(sql); err != nil || found != nil {
			t.Errorf("%s holds %q: %v", file.Name(), found, err)
		}
	}
}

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
