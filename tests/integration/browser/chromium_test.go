//go:build integration

package browser

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"github.com/neap-stream/neap/tests/harness"
)

var chromiumNames = []string{"chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome"}

var errNoChromium = fmt.Errorf("this test needs one of %s on PATH", strings.Join(chromiumNames, ", "))

// stopChromium is for TestMain.
var stopChromium = func() {}

// chromium is the one browser that the tests share, since starting one takes longer than most of them do.
var chromium = sync.OnceValues(func() (context.Context, error) {
	for _, name := range chromiumNames {
		if path, err := exec.LookPath(name); err == nil {
			return startChromium(path)
		}
	}
	return nil, errNoChromium
})

func startChromium(path string) (context.Context, error) {
	// With no --user-data-dir given, chromedp makes an empty one, and removes it once the browser has gone.
	options := []chromedp.ExecAllocatorOption{chromedp.ExecPath(path), chromedp.WSURLReadTimeout(harness.Patience)}
	for _, flag := range []string{
		"headless", "disable-gpu", "disable-quic", "no-first-run", "disable-background-networking", "disable-component-update", "disable-sync",
	} {
		options = append(options, chromedp.Flag(flag, true))
	}
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox)
	}
	allocator, stop := chromedp.NewExecAllocator(context.Background(), options...)
	browser, closeBrowser := chromedp.NewContext(allocator)
	stopChromium = func() {
		// A browser that is asked to close removes its temporary files. One that does not answer is killed.
		ctx, cancel := context.WithTimeout(browser, harness.Patience)
		defer cancel()
		_ = chromedp.Cancel(ctx)
		closeBrowser()
		stop()
	}
	return browser, chromedp.Do(browser)
}

// newTab returns a tab with a window and storage of its own, whose requests must all start with base.
func newTab(t *testing.T, base string) context.Context {
	t.Helper()
	browser, err := chromium()
	if errors.Is(err, errNoChromium) {
		t.Skip(err)
	}
	harness.Must(t, err)
	tab, closeTab := chromedp.NewContext(browser, chromedp.WithNewBrowserContext())
	watch := &watchdog{base: base}
	t.Cleanup(func() {
		closeTab()
		for _, complaint := range watch.complaints() {
			t.Error(complaint)
		}
	})
	harness.Must(t, chromedp.Listen(tab, watch.see))
	// Otherwise one window would take the focus from the others.
	_, err = chromedp.Call(tab, emulation.SetFocusEmulationEnabled, emulation.SetFocusEmulationEnabledParams{Enabled: true})
	harness.Must(t, err)
	return tab
}

// watchdog notes what a page must never do.
type watchdog struct {
	base string

	mu       sync.Mutex
	seen     []string
	requests int
}

func (w *watchdog) see(event any) {
	w.mu.Lock()
	defer w.mu.Unlock()
	switch event := event.(type) {
	case *runtime.EventExceptionThrown:
		details := event.ExceptionDetails
		w.seen = append(w.seen, fmt.Sprintf("the page threw at %s:%d: %s %+v", details.URL, details.LineNumber+1, details.Text, details.Exception))
	case *runtime.EventConsoleAPICalled:
		w.seen = append(w.seen, "the page called console."+string(event.Type))
	case *log.EventEntryAdded:
		// Chromium logs each failed request. Those to the API are the page's to handle, and the tests provoke them.
		entry := event.Entry
		handled := entry.Source == "network" && strings.HasPrefix(entry.URL, w.base+"v1/")
		if !handled && (entry.Level == "error" || entry.Source == "security") {
			w.seen = append(w.seen, "the browser logged: "+entry.Text+" "+entry.URL)
		}
	case *network.EventRequestWillBeSent:
		if w.requests++; !strings.HasPrefix(event.Request.URL, w.base) {
			w.seen = append(w.seen, "the page requested "+event.Request.URL)
		}
	}
}

func (w *watchdog) complaints() []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.requests == 0 {
		return append(w.seen, "no request was seen, so none was checked")
	}
	return w.seen
}
