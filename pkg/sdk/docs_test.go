package sdk_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// The example is a module of the workspace, so its code is compiled and tested.
func TestTheDocsQuoteTheExample(t *testing.T) {
	read := func(name string) string {
		text, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		return string(text)
	}
	var code string
	names, _ := filepath.Glob("../../examples/fraud-detection/*.go")
	for _, name := range names {
		code += read(name)
	}
	blocks := regexp.MustCompile("(?ms)^```go\n(.*?)^```").FindAllStringSubmatch(read("../../docs/sdk.md"), -1)
	if len(blocks) == 0 {
		t.Fatal("the page has no Go")
	}
	for _, block := range blocks {
		if !strings.Contains(code, block[1]) {
			t.Errorf("this is not in the example:\n%s", block[1])
		}
	}
}
