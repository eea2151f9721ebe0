package pipeline_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/onepass/onepass/internal/tests/browsertest"
	"github.com/onepass/onepass/pipeline"
)

// BenchmarkClicks times a page of 50,000 rows in Chromium, from each action until the new lines are laid out.
// Every action starts from the page as it opens.
func BenchmarkClicks(b *testing.B) {
	var journal strings.Builder
	journal.WriteString("entity,account,amount\n")
	for n := range 50_000 {
		fmt.Fprintf(&journal, "E%d,%d,%d.25\n", n%12, n%997, n)
	}
	out := b.TempDir()
	tab := browsertest.Tab{TB: b, Ctx: browsertest.Start(b)}
	_, err := pipeline.Run(b.Context(), pipeline.Pass{FS: pipeline.InMemory(map[string]string{"journal.csv": journal.String(), "pass.yaml": `
files: {journal: {paths: journal.csv, fields: [entity, account, {name: amount, type: number, decimals: 2}]}}
views: {lines: {source: journal, columns: [{name: entity, sort: asc}, {name: account, sort: asc}, {name: amount, subtotal: sum}], output: html}}
`})}, pipeline.Options{Out: out})
	tab.Must(err)
	page := filepath.Join(out, "lines.html")
	for name, action := range map[string]string{
		"group":  visible(".fold", "E1 total") + ".click()",
		"all":    visible("nav button", "All rows") + ".click()",
		"drill":  `$("main .records").click()`,
		"search": `($("nav input").value = "e3 77", $("nav input").dispatchEvent(new Event("input")))`,
	} {
		b.Run(name, func(b *testing.B) {
			var slowest float64
			for b.Loop() {
				tab.Open(browsertest.Address(page), 1280)
				took, err := browsertest.Evaluate[float64](tab, `const start = performance.now(); `+action+`; document.body.offsetHeight; performance.now() - start`)
				if err != nil {
					b.Fatal(err)
				}
				slowest = max(slowest, took)
			}
			b.ReportMetric(slowest, "ms-slowest")
		})
	}
}
