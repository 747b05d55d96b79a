//go:build integration

package browser

import (
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/neap-stream/neap/tests/harness"
)

func TestThePageAsksForTheTokenAndKeepsItForTheTab(t *testing.T) {
	t.Parallel()
	const token = "a-token-that-only-this-test-knows"
	cluster := harness.NewSandbox(t).Serve("--slots", "1", "--token", token)
	p := open(t, cluster.Gateway.URL+"/")
	p.await("h1", "needs a token")
	p.awaitFocus("#token")
	p.keys("wrong" + kb.Enter)
	p.await("#token-problem", "refused this token")
	p.screenshot("token")
	p.fill("#token", "grüße")
	p.keys(kb.Enter)
	p.await("#token-problem", "ASCII")
	p.fill("#token", token)
	p.keys(kb.Enter)
	p.await("#stat-slots", "0 of 1")

	p.do(chromedp.Reload())
	p.await("#stat-slots", "0 of 1")
	p.awaitTrue("sessionStorage.length === 1 && localStorage.length === 0 && document.cookie === '' && !location.href.includes('token')")
	p.do(chromedp.Evaluate[chromedp.Void]("location.hash = '#/jobs/' + '0'.repeat(32)"))
	p.await("h1", "There is no such job")

	p.resize(375, 700)
	p.awaitNoOverflow()
	p.press("#forget-token")
	p.await("h1", "needs a token")
	p.awaitTrue("sessionStorage.length === 0")

	// The reference needs no token, and shares the page's theme.
	const dark, light = "getComputedStyle(document.documentElement).backgroundColor === 'rgb(13, 19, 25)'",
		"getComputedStyle(document.documentElement).backgroundColor === 'rgb(243, 246, 248)'"
	_, err := chromedp.Call(p.tab, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
		Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: "dark"}},
	})
	harness.Must(t, err)
	p.awaitTrue(dark)
	p.press("#theme")
	p.awaitTrue(light)
	p.press(`.bar a[href="ui/api.html"]`)
	p.await("#submitJob", "POST ?/jobs Submit a job")
	p.awaitTrue(light)
	p.awaitNoOverflow()
}
