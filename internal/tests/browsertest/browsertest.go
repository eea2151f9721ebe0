// Package browsertest opens pages in Chromium, for tests.
package browsertest

import (
	"bytes"
	"context"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
)

// Tab is a browser's tab, as one test uses it.
type Tab struct {
	testing.TB
	Ctx context.Context
}

// Start starts a browser that has no network, and returns the Ctx of its tab. It skips the test if there is none.
func Start(t testing.TB) context.Context {
	program, err := exec.LookPath("chromium")
	if err != nil {
		t.Skip("there is no chromium on PATH")
	}
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	t.Cleanup(cancel)
	ctx, stop := chromedp.NewExecAllocator(ctx, append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(program), chromedp.DisableGPU, chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.WSURLReadTimeout(time.Minute),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND"))...)
	t.Cleanup(stop)
	ctx, closeTab := chromedp.NewContext(ctx)
	t.Cleanup(closeTab)
	return ctx
}

// Address returns the address of a local file.
func Address(path string) string {
	return (&url.URL{Scheme: "file", Path: filepath.ToSlash(path)}).String()
}

// Must ends the test on an error.
func (b Tab) Must(err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

// Open shows a page in a window that is so many pixels wide, and 800 high.
func (b Tab) Open(address string, width int64) {
	b.Helper()
	b.Must(chromedp.Do(b.Ctx, chromedp.EmulateViewport(width, 800), chromedp.Navigate(address)))
}

// Evaluate returns the value of some JavaScript, where $ and $$ select elements and inView(e) says whether one is on the screen.
func Evaluate[T any](b Tab, expression string) (T, error) {
	return chromedp.Run(b.Ctx, chromedp.Evaluate[T](`{
		const $ = s => document.querySelector(s), $$ = s => [...document.querySelectorAll(s)];
		const inView = e => { const r = e.getBoundingClientRect(); return e.contains(document.elementFromPoint(r.left + 8, r.top + 8)) };
		`+expression+` }`))
}

// Holds checks some conditions, each as Evaluate takes it.
func (b Tab) Holds(conditions ...string) {
	b.Helper()
	for _, condition := range conditions {
		if held, err := Evaluate[bool](b, "Boolean("+condition+")"); err != nil || !held {
			b.Errorf("not so (%v): %s", err, condition)
		}
	}
}

// FitsTheWidth is the condition that a page does not scroll sideways.
const FitsTheWidth = `document.documentElement.scrollWidth <= innerWidth`

// Print prints the page to PDF, and returns the text of each sheet. It skips the test if there is no pdftotext.
func (b Tab) Print(options ...chromedp.PDFOption) []string {
	b.Helper()
	reader, err := exec.LookPath("pdftotext")
	if err != nil {
		b.Skip("there is no pdftotext on PATH")
	}
	printed, err := chromedp.Run(b.Ctx, chromedp.PrintToPDF(options...))
	b.Must(err)
	command := exec.CommandContext(b.Ctx, reader, "-raw", "-", "-")
	command.Stdin = bytes.NewReader(printed)
	text, err := command.Output()
	b.Must(err)
	return strings.Split(strings.TrimRight(string(text), "\f\n"), "\f")
}
