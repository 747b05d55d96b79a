package cli

import (
	"slices"
	"strings"
	"testing"
)

func TestAllowingAPrefixKeepsADirectoryFirst(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	for given, want := range map[string][]string{
		"":                     {dir},
		"s3://bucket/a/":       {dir, "s3://bucket/a"},
		"s3://bucket /data in": {"/data", dir + "/in", "s3://bucket"},
	} {
		if got, err := allowedPaths(strings.Fields(given)); err != nil || !slices.Equal(got, want) {
			t.Errorf("%q gives %q and %v, want %q", given, got, err, want)
		}
	}
}

func TestALocationWithCredentialsIsRefusedAndNotRepeated(t *testing.T) {
	for _, args := range [][]string{
		{"serve", "--checkpoint-dir"}, {"serve", "--savepoint-dir"}, {"serve", "--allow-path"}, {"submit", "job.yaml", "--from"},
	} {
		refused := invoke(t, "", append(args, "s3://id:hunter2@bucket/a")...)
		if refused.fails(t, exitBadUsage, args[len(args)-1], "no credentials"); strings.Contains(refused.stderr, "hunter2") {
			t.Errorf("the secret is shown: %s", refused.stderr)
		}
	}
}
