//go:build integration

package browser

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/neap-stream/neap/tests/harness"
)

// page is a tab as a user works it. It goes by the keyboard, since a click could miss on a page whose figures move.
type page struct {
	t   *testing.T
	tab context.Context
}

// open starts a tab at a URL that ends in a slash.
func open(t *testing.T, base string) *page {
	t.Helper()
	p := &page{t: t, tab: newTab(t, base)}
	p.resize(1280, 900)
	p.do(chromedp.Navigate(base))
	return p
}

func try[T any](p *page, action chromedp.Action[T]) (T, error) {
	ctx, cancel := context.WithTimeout(p.tab, harness.Patience)
	defer cancel()
	return chromedp.Run(ctx, action)
}

func run[T any](p *page, action chromedp.Action[T]) T {
	p.t.Helper()
	result, err := try(p, action)
	harness.Must(p.t, err)
	return result
}

func (p *page) do(action chromedp.Action[chromedp.Void]) {
	p.t.Helper()
	run(p, action)
}

func (p *page) resize(width, height int64) {
	p.t.Helper()
	p.do(chromedp.EmulateViewport(width, height))
}

func quote(text string) string {
	quoted, _ := json.Marshal(text) // A string always encodes.
	return string(quoted)
}

// awaitTrue waits for a JavaScript expression to hold.
func (p *page) awaitTrue(expression string) {
	p.t.Helper()
	harness.Eventually(p.t, expression, func() error {
		if holds, err := try(p, chromedp.Evaluate[bool]("!!("+expression+")")); holds || err != nil {
			return err
		}
		return fmt.Errorf("the page reads:\n%s", p.text("body"))
	})
}

// text is what the elements that match a selector read, a line for each, with single spaces.
func (p *page) text(selector string) string {
	text, _ := try(p, chromedp.Evaluate[string](fmt.Sprintf( // It fails only between two documents, which read nothing.
		`Array.from(document.querySelectorAll(%s), e => (e.innerText ?? e.textContent).replace(/\s+/g, " ").trim()).join("\n")`, quote(selector))))
	return text
}

// await waits for a selector's text to match a pattern, and returns the text of its last group.
func (p *page) await(selector, pattern string) string {
	p.t.Helper()
	wanted := regexp.MustCompile(pattern)
	var match []string
	harness.Eventually(p.t, fmt.Sprintf("%s to match %q", selector, pattern), func() error {
		text := p.text(selector)
		if match = wanted.FindStringSubmatch(text); match == nil {
			return fmt.Errorf("it reads %q, and the page:\n%s", text, p.text("body"))
		}
		return nil
	})
	return match[len(match)-1]
}

func (p *page) awaitGone(selector string) {
	p.t.Helper()
	p.awaitTrue(fmt.Sprintf("!document.querySelector(%s)", quote(selector)))
}

func (p *page) awaitFocus(selector string) {
	p.t.Helper()
	p.awaitTrue(fmt.Sprintf("document.activeElement.matches(%s)", quote(selector)))
}

func (p *page) focus(selector string) {
	p.t.Helper()
	p.awaitTrue(fmt.Sprintf("document.querySelector(%[1]s)?.focus(), document.activeElement.matches(%[1]s)", quote(selector)))
}

func (p *page) keys(keys string) {
	p.t.Helper()
	p.do(chromedp.KeyEvent(keys))
}

// press works a button or a link.
func (p *page) press(selector string) {
	p.t.Helper()
	p.focus(selector)
	p.keys(kb.Enter)
}

// tabTo presses Tab until an element has the focus.
func (p *page) tabTo(selector string) {
	p.t.Helper()
	for range 40 {
		p.keys(kb.Tab)
		if run(p, chromedp.Evaluate[bool](fmt.Sprintf("document.activeElement.matches(%s)", quote(selector)))) {
			return
		}
	}
	p.t.Fatalf("Tab does not reach %s", selector)
}

// fill pastes text over a field's.
func (p *page) fill(selector, text string) {
	p.t.Helper()
	p.focus(selector)
	p.do(chromedp.Evaluate[chromedp.Void]("document.activeElement.select()"))
	_, err := chromedp.Call(p.tab, input.InsertText, input.InsertTextParams{Text: text})
	harness.Must(p.t, err)
}

func (p *page) awaitValue(selector, want string) {
	p.t.Helper()
	p.awaitTrue(fmt.Sprintf("document.querySelector(%s)?.value === %s", quote(selector), quote(want)))
}

func (p *page) chooseFile(selector, path string) {
	p.t.Helper()
	p.do(chromedp.SetUploadFiles(chromedp.CSS(selector), []string{path}))
}

// awaitNoOverflow requires that only the parts that are meant to, such as tables, scroll sideways.
func (p *page) awaitNoOverflow() {
	p.t.Helper()
	p.awaitTrue("document.documentElement.scrollWidth <= document.documentElement.clientWidth")
}

// jobID waits for a job's view, and returns its id.
func (p *page) jobID() string {
	p.t.Helper()
	return p.await(".identity .id", "^[0-9a-f]{32}$")
}

func (p *page) screenshot(name string) {
	p.t.Helper()
	if folder := os.Getenv("NEAP_TEST_SCREENSHOTS"); folder != "" {
		harness.Must(p.t, os.MkdirAll(folder, 0o755))
		harness.Must(p.t, os.WriteFile(filepath.Join(folder, name+".png"), run(p, chromedp.FullScreenshot(100)), 0o644))
	}
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	harness.Must(t, err)
	return string(content)
}
