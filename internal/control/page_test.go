package control

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
)

const markup = `"'></td></table></title><script>document.title='run'</script><img src=x onerror="document.title='run'">&amp;`

// TestPageInABrowser serves the page without its content policy, so that escaping alone must keep markup as text.
func TestPageInABrowser(t *testing.T) {
	browser, err := exec.LookPath("chromium")
	if err != nil {
		t.Skip("there is no chromium on PATH")
	}
	r := sample(markup)
	r.Rejects = []DataError{{Path: markup, Field: markup, Hex: markup, Reason: markup}}
	r.Conclude(errors.New("cause" + markup))
	page, err := r.Page()
	if err != nil {
		t.Fatal(err)
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = w.Write([]byte(strings.Replace(string(page), "Content-Security-Policy", "none", 1)))
	}))
	defer server.Close()

	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	ctx, stop := chromedp.NewExecAllocator(ctx, append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(browser), chromedp.DisableGPU, chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.WSURLReadTimeout(time.Minute),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))...)
	defer stop()
	ctx, closeTab := chromedp.NewContext(ctx)
	defer closeTab()
	type findings struct {
		Title, First     string
		Foreign, Fetched int
		Overflow         bool
		Sections         map[string]string
	}
	if err := chromedp.Do(ctx, chromedp.EmulateViewport(800, 600), chromedp.Navigate(server.URL)); err != nil {
		t.Fatal(err)
	}
	seen, err := chromedp.Run(ctx, chromedp.Evaluate[findings](`({
		Title: document.title,
		First: document.querySelector("section").id,
		Foreign: document.querySelectorAll("script, img, link, iframe, [src]").length,
		Fetched: performance.getEntriesByType("resource").filter(r => !r.name.endsWith("favicon.ico")).length,
		Overflow: document.documentElement.scrollWidth > innerWidth,
		Sections: Object.fromEntries([...document.querySelectorAll("section")].map(s => [s.id, s.innerText])),
	})`))
	if err != nil {
		t.Fatal(err)
	}
	if !strings.HasPrefix(seen.Title, "Failed") || seen.First != "verdict" || seen.Foreign+seen.Fetched > 0 || seen.Overflow {
		t.Errorf("%+v", seen)
	}
	for _, id := range strings.Fields("verdict diagram ISRC VIEW OWRT LKUP CTOT ASRT RJCT EVNT OFIL PARM IRUN WARN") {
		if !strings.Contains(seen.Sections[id], markup) {
			t.Errorf("section %s shows %q", id, seen.Sections[id])
		}
	}
	if diagram := seen.Sections["diagram"]; !strings.Contains(diagram, "1,234,567 read") || !strings.Contains(diagram, "4 rows") {
		t.Errorf("the diagram's arrows lack their counts: %s", diagram)
	}
}
