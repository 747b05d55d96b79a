package execution

import (
	"slices"
	"strings"
	"testing"

	"github.com/neap-stream/neap/services/taskmanager/internal/connector"
)

func TestSplitsThatNoMessageCouldCarryFailTheJob(t *testing.T) {
	files := func(nameLength int) map[string][]string {
		return map[string][]string{"in": slices.Repeat([]string{strings.Repeat("x", nameLength)}, 4096)}
	}
	if err := checkSplitsFit(files(80)); err != nil {
		t.Errorf("ordinary names: %v", err)
	}
	if err := checkSplitsFit(files(250)); !connector.IsPermanent(err) {
		t.Errorf("long names: %v", err)
	}
}
