package control

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/onepass/onepass/internal/tests/browsertest"
)

// browser shows the pages of reports as a user would open them: as files in an output folder.
type browser struct {
	browsertest.Tab
	folder string
}

func TestPagesInABrowser(t *testing.T) {
	ctx := browsertest.Start(t)
	for name, test := range map[string]func(browser){
		"text stays text": textStaysText, "a failure": aFailure, "cautions": cautionsLeadToRows, "a later failure": aLaterFailure, "print": inPrint,
	} {
		t.Run(name, func(t *testing.T) { test(browser{browsertest.Tab{TB: t, Ctx: ctx}, t.TempDir()}) })
	}
}

// save writes a report's page under the name that a run would give it, and returns its address.
func (b browser) save(r *Report) string {
	content, err := r.Page()
	b.Must(err)
	path := filepath.Join(b.folder, map[bool]string{true: "control-report.html", false: "control-report.failed.html"}[r.InBalance])
	b.Must(os.WriteFile(path, content, 0o600))
	return browsertest.Address(path)
}

const markup = `"'></td></table></title><script>document.title='run'</script><img src=x onerror="document.title='run'">&amp;`

func textStaysText(b browser) {
	good, failed := sample(markup), sample(markup)
	good.Rejects = []DataError{{Path: markup, Field: markup, Hex: markup, Reason: markup}}
	good.Outputs = append(good.Outputs, Output{Path: "javascript:alert(1)#?.csv"})
	b.Open(b.save(good), 800)
	b.Holds(`$$("script, img, link, iframe, [src]").length == 0`, `$("#OFIL tr:last-child a").href.endsWith("/javascript:alert%281%29%23%3F.csv")`, browsertest.FitsTheWidth)
	for id := range strings.FieldsSeq("verdict diagram ISRC VIEW OWRT LKUP CTOT ASRT RJCT EVNT OFIL PARM IRUN WARN") {
		b.Holds(fmt.Sprintf(`$("#%s").innerText.includes(%q)`, id, markup))
	}
	b.Holds(`/1,234,567 read[^]*4 rows/.test($("#diagram").innerText)`)

	failed.Conclude(fmt.Errorf("%s: %w", markup, &DataError{Path: markup, NotFound: NotFound{markup, markup, markup}}))
	b.Open(b.save(failed), 800)
	b.Holds(`$$("script, img, link, iframe, object, [src]").length == 0`, fmt.Sprintf(`$(".finding").innerText.includes(%q)`, markup), browsertest.FitsTheWidth)
}

func aFailure(b browser) {
	short := sample("")
	short.Outputs = nil
	short.Views[0].Asserts = append(short.Views[0].Asserts,
		Asserted{Text: "lines = stated", Rows: 1, Failed: 1, Mismatches: []Mismatch{{"lines", "16", "stated", "18"}}})
	short.Conclude(errors.New("assert lines = stated fails"))
	for _, width := range []int64{1280, 390} {
		b.Open(b.save(short), width)
		b.Holds(browsertest.FitsTheWidth, `/j\.dat, 1,234,567 records[^]*lines is 16, which is 2 less than stated \(18\)[^]*What to do/.test($(".finding").innerText)`,
			`inView($(".finding dd:last-child"))`, `!/agree|\bholds|\bheld|In balance|4 rows|Reviewed by/i.test($("main").textContent)`,
			`$$("section")[1].id == "ASRT"`, `$("#VIEW tr.fault") && $("#diagram .fault")`)
	}

	rateless := sample("")
	rateless.Lookups[0].NotFound, rateless.Lookups[0].Missing = 0, nil
	rateless.Conclude(&DataError{Path: "j.dat", Record: 3, View: "balance", NotFound: NotFound{"account", `id "7", posted 2026-01-08`, "chart (chart.csv)"}})
	b.Open(b.save(rateless), 1280)
	b.Holds(`/account[^]*at least 1[^]*id "7", posted 2026-01-08 in chart \(chart.csv\)/.test($($(".finding a").hash).innerText)`, `$("#VIEW tr.fault")`)
}

// crowded is the report of a large pass with many cautions.
func crowded() *Report {
	r := sample("")
	r.Parameters = map[string]string{"period_end": "2026-01-31"}
	for n := range 60 {
		view := r.Views[0]
		view.Name = fmt.Sprint("view", n)
		r.Views = append(r.Views, view)
	}
	r.Sources[0].Rejected = 1250
	for n := range int64(1000) {
		r.Rejects = append(r.Rejects, DataError{Path: "j.dat", Record: n + 1, Field: []string{"amount", "amount", "posted"}[n%3], Reason: fmt.Sprintf(`"x%c" cannot be read`, 'a'+n%26)})
	}
	r.Outputs = append(r.Outputs, Output{Path: "rejects/j.dat"}, Output{Path: "rejects/j.dat.reasons.txt"})
	r.Lookups[0].Missing = []MissingKey{{Key: "  K", Quoted: `"  K"`, Count: 1, FirstDate: "2026-01-08", LastDate: "2026-01-09"}}
	r.Lookups[0].Amounts = []Amount{{"journal", "amount", "1234.50", "0.00"}}
	r.LeftOut, r.EarlierOutputs = []LeftOut{{"tie_out", 1}}, []string{"tie_out.csv"}
	r.References = []Source{{Name: "chart", Path: "last/chart.csv", Checksum: "xxh3", OutputOf: Producer{Folder: "last"}}}
	r.WorkingFolder, _ = os.Getwd()
	r.Folder = "out"
	r.Conclude(nil)
	return r
}

func cautionsLeadToRows(b browser) {
	for _, width := range []int64{1280, 390} {
		b.Open(b.save(crowded()), width)
		b.Holds(browsertest.FitsTheWidth, `$$("#cautions li").length == 6 && $$("#cautions a").length == 6`, `$("#cautions").innerText.includes("amount 1,234.50")`,
			`$$("#cautions a").every(a => (a.click(), $(a.hash).matches("tr.caution") && inView($(a.hash).firstChild) && inView($("nav a"))))`,
			`$$("section").slice(1, 3).map(s => s.id).join() == "RJCT,LKUP"`,
			`$("#LKUP").innerText.includes('"  K" from 2026-01-08 to 2026-01-09')`,
			`/first 1,000 of 1,250[^]*667\s+j.dat\s+amount[^]*333\s+j.dat\s+posted/.test($("#RJCT").innerText)`, `$("#RJCT").offsetHeight < 600`,
			`$$("#RJCT .files a").map(a => a.getAttribute("href")).join() == "./rejects/j.dat,./rejects/j.dat.reasons.txt"`,
			`$("#OFIL a").getAttribute("href") == "./balance.csv"`, `$("#ISUM a").getAttribute("href") == "./../last/control-report.html"`)
	}
}

func aLaterFailure(b browser) {
	good := b.save(sample(""))
	b.Open(good, 1280)
	b.Holds(`$("object").offsetWidth == 0`)

	failed := sample("")
	failed.Conclude(errors.New("the disk is full"))
	notice := b.save(failed)
	b.Open(good, 1280)
	b.Holds(`$("object").offsetWidth > 500 && inView($("object"))`, fmt.Sprintf(`$("object").data == %q`, notice+"#later"))
	if pages := b.Print(); !strings.Contains(pages[len(pages)-1], "A later run in this folder failed") {
		b.Errorf("the page to sign is:\n%s", pages[len(pages)-1])
	}
	b.Open(notice+"#later", 1280)
	b.Holds(`/^A later run in this folder failed[^]*2026-02-01 09:30$/.test(document.body.innerText.trim())`)
	b.Open("about:blank", 1280)
	b.Open(notice, 1280)
	b.Holds(`!document.body.innerText.includes("A later run")`)
}

func inPrint(b browser) {
	b.Open(b.save(crowded()), 1280)
	pages := b.Print()
	if len(pages) < 3 || len(pages) > 10 || !strings.Contains(pages[len(pages)-1], "Reviewed by") {
		b.Errorf("%d pages, the last of which is:\n%s", len(pages), pages[len(pages)-1])
	}
	for n, page := range pages {
		for _, want := range []string{"In balance, with 1,250", "period_end 2026-01-31", "started 2026-02-01 09:30:00"} {
			if !strings.Contains(strings.Join(strings.Fields(page), " "), want) {
				b.Errorf("page %d lacks %q", n+1, want)
			}
		}
	}
}
