package jobspec

import (
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
)

func TestEveryConfigKeyIsDocumented(t *testing.T) {
	page, err := os.ReadFile("../../docs/jobs.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, key := range slices.Concat(configKeys, slices.Collect(maps.Keys(aliases))) {
		short := strings.Replace(key, adaptivePrefix, "*.", 1)
		if !strings.Contains(string(page), "`"+short+"`") {
			t.Errorf("docs/jobs.md does not mention %s", key)
		}
	}
}
