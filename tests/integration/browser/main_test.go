//go:build integration

// Package browser tests the web page in Chromium, against real processes. It needs no Docker.
//
// Every test also fails at an uncaught exception, a console error, a breach of the content security policy,
// or a request outside the page's own address. NEAP_TEST_SCREENSHOTS names a folder for pictures of what the tests see.
package browser

import (
	"os"
	"testing"

	"github.com/neap-stream/neap/tests/harness"
)

func TestMain(m *testing.M) {
	code := harness.Main(m)
	stopChromium()
	os.Exit(code)
}
