package pipeline_test

import (
	"fmt"
	"os/exec"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/xuri/excelize/v2"

	"github.com/onepass/onepass/internal/tests/browsertest"
	"github.com/onepass/onepass/pipeline"
)

// awkwardName is a key that a shell or a page could take for more than text.
const awkwardName = "O'Neil ’s $(echo x) `echo y`; <b>\\ \u202eabc"

// newPagesFixture has two entities with 30 accounts each, and a record for each of those in each of 12 months.
func newPagesFixture(t *testing.T) fixture {
	f := fixture{t, t.TempDir()}
	journal := "entity,account,month,amount\n"
	for _, entity := range []string{"North", awkwardName} {
		for n := range 30 * 12 {
			journal += fmt.Sprintf("%s,%d,2026-%02d-01,%d.25\n", entity, 1000+n/12, 1+n%12, 1_000_000+n)
		}
	}
	f.plant("journal.csv", journal)
	f.plant("pass.yaml", `
params: {note: {type: text, default: "it's"}}
files:
  journal: {paths: journal.csv, fields: [entity, {name: account, type: number}, {name: month, type: date}, {name: amount, type: number, decimals: 2}]}
views:
  months:
    source: journal
    columns: [{name: entity, sort: asc}, {name: account, sort: asc}, {name: month, sort: asc}, {name: amount, aggregate: sum}]
    output: [{format: html, across: month}, {path: lists/months.html}]
  wide:
    source: journal
    columns: [{name: entity, sort: asc}, {name: account, sort: asc}, {name: amount, aggregate: sum}]
    output: {format: html, across: account}
  secret:
    source: journal
    columns: [{name: entity, sort: asc, hidden: true}, {name: account, sort: asc, hidden: true}, {name: amount, aggregate: sum}]
    output: html
  top:
    source: journal
    columns: [{name: account, sort: asc, display: LY10N}, {name: amount, value: -amount, aggregate: sum, display: PY12Y}]
    order: amount
    limit: 2
    output: [html, report, xlsx, csv]
  all:
    source: journal
    columns: [{name: account, sort: asc}, {name: amount, aggregate: sum}]
    limit: 30
    output: [html, report]
`)
	return f
}

func TestOutputsThatPeopleRead(t *testing.T) {
	f := newPagesFixture(t)
	report := f.run("out")
	outputs := f.outputs("out")
	book, err := excelize.OpenReader(strings.NewReader(outputs["top.xlsx"]))
	f.must(err)
	rows, err := book.GetRows("top")
	f.must(err)
	for _, text := range []string{outputs["top.html"], outputs["top.txt"], fmt.Sprint(rows)} {
		_, end, _ := strings.Cut(text, "Grand total")
		if !strings.Contains(text, "(24,008,490.00)") || !strings.Contains(end, "first 2 rows; totals leave out the rest.") {
			t.Errorf("no mask, or no word of the limit:\n%.2000s", end)
		}
	}
	if want := "account,amount\n1029,-24008490.00\n1028,-24008202.00\n"; outputs["top.csv"] != want {
		t.Error(outputs["top.csv"])
	}
	if strings.Contains(outputs["all.html"]+outputs["all.txt"], "Limited") {
		t.Error("a limit that left nothing out is mentioned")
	}
	if strings.Contains(outputs["secret.html"], "North") {
		t.Error("a hidden key is in the page")
	}
	for _, want := range []string{"Run date 2026-01-31, fingerprint " + report.Fingerprint[:12], `href="../control-report.html"`} {
		if !strings.Contains(outputs["lists/months.html"], want) {
			t.Errorf("the page lacks %s", want)
		}
	}

	elsewhere := newPagesFixture(t)
	elsewhere.extract("work", elsewhere.pass(), pipeline.Share{})
	elsewhere.done(elsewhere.format("out", "work"))
	f.sameOutputs(elsewhere.outputs("out"), outputs)
}

// reader has the pages of a run in a browser.
type reader struct {
	browsertest.Tab
	pages fixture
}

func TestViewsInABrowser(t *testing.T) {
	ctx, f := browsertest.Start(t), newPagesFixture(t)
	f.run("out")
	for name, test := range map[string]func(reader){
		"folding": groupsFold, "in view": labelsStayInView, "large": aLargePage, "tree": aTreeFolds, "drill": linesOfferDrill, "print": nothingIsCutOff,
	} {
		t.Run(name, func(t *testing.T) { test(reader{browsertest.Tab{TB: t, Ctx: ctx}, fixture{t, f.dir}}) })
	}
}

func (r reader) open(name string, width int64) {
	r.Open(browsertest.Address(r.pages.path("out/"+name)), width)
}

// visible is JavaScript for the first element that has some text and is not hidden.
func visible(selector, text string) string {
	return fmt.Sprintf(`$$(%q).find(e => e.offsetParent && e.textContent.includes(%q))`, selector, text)
}

func (r reader) click(selector, text string) {
	r.Helper()
	r.Holds("(" + visible(selector, text) + ".click(), true)")
}

func (r reader) search(text string) {
	r.Holds(`($("nav input").focus(), true)`)
	r.Must(chromedp.Do(r.Ctx, chromedp.KeyEvent(text)))
}

func linesShown(n int) string {
	return fmt.Sprintf(`$$("main tbody tr:not(:has(.gap))").length == %d`, n)
}

func groupsFold(r reader) {
	for _, width := range []int64{1280, 390} {
		r.open("months.html", width)
		r.click("tr[data-level='1'] td", "360,064,710.00")
		r.Holds(linesShown(63))
		r.click(".fold", "North total")
		r.Holds(linesShown(33), `document.activeElement.matches("[aria-expanded=false]") && inView(document.activeElement)`)
		r.Must(chromedp.Do(r.Ctx, chromedp.KeyEvent("\r")))
		r.Holds(linesShown(63))
		r.click("nav button", "entity")
		r.Holds(linesShown(3))
		// The word "total" stays after a key that has a right-to-left mark.
		r.Holds(`(b => { const word = new Range(); word.selectNode(b.lastChild); const w = word.getBoundingClientRect(), k = [...b.firstChild.getClientRects()].at(-1);
			return w.right > k.right || w.bottom > k.bottom })(` + visible(".fold", "Neil") + `)`)
		r.search("north 1000013.25")
		r.Holds(linesShown(1), `$("main tbody").textContent.includes("1,000,013.25")`)
	}
	r.open("secret.html", 1280)
	r.click(".fold", "Total")
	r.Holds(linesShown(33), visible(".fold", "Grand total"))
}

func labelsStayInView(r reader) {
	for _, width := range []int64{1280, 390} {
		r.open("months.html", width)
		r.Holds(`$("main").className == "more-right"`)
		r.Holds(`($("main").scrollTo(9999, 9999), true)`, browsertest.FitsTheWidth, `inView(`+visible("thead th", "Total")+`)`,
			`inView(`+visible(".fold", "Grand total")+`)`, `inView(`+visible("td", "720,129,420.00")+`)`, `inView(`+visible(".fold", "Neil")+`)`,
			`$$(".fold, .records").filter(b => b.offsetParent).reverse().every(b => (b.focus(), inView(b)))`)
	}
}

func aLargePage(r reader) {
	r.pages = newPagesFixture(r.pages.T)
	var journal strings.Builder
	journal.WriteString("entity,account,month,amount\n")
	for n := range 50_000 {
		fmt.Fprintf(&journal, "E%d,%d,2026-%02d-01,1\n", n/10_000, n/10%1000, 1+n%10)
	}
	r.pages.plant("journal.csv", journal.String())
	r.pages.run("out")
	r.open("lists/months.html", 1280)
	grandTotal := `inView(` + visible("td", "50,000.00") + `)`
	r.Holds(linesShown(6), grandTotal)
	r.click(".fold", "E1 total")
	r.Holds(linesShown(252), `document.activeElement.textContent == "E1 total"`)
	r.click("nav button", "All rows")
	r.click("#later", "")
	r.Holds(linesShown(253), grandTotal, visible("#earlier", "250 earlier lines"))
	r.click("nav button", "entity")
	r.search("e3 777 total")
	r.Holds(linesShown(1))
	r.click(".fold", "777 total")
	r.Holds(`document.activeElement.textContent == "777 total" && inView(document.activeElement)`, visible("td", "2026-10-01"), grandTotal)
}

func aTreeFolds(r reader) {
	r.pages = newTreeFixture(r.pages.T)
	r.pages.run("out")
	nodes := func(want string) string {
		return fmt.Sprintf(`$$("main tbody .node").filter(e => e.offsetParent).map(e => e.textContent).join() == %q`, want)
	}
	for _, width := range []int64{1280, 390} {
		r.open("results.html", width)
		r.click(".fold", "Costs")
		r.Holds(nodes("Profit,Costs,Sales,Other,Grand total"))
		r.click(".fold", "Profit")
		r.Holds(nodes("Profit,Other,Grand total"))
		r.click("nav button", "All rows")
		r.Holds(nodes("Profit,Costs,<Pay>,Sales,Other,Grand total"))
		r.click("nav button", "Level 2")
		r.Holds(nodes("Profit,Costs,Sales,Other,Grand total"))
	}
}

func linesOfferDrill(r reader) {
	if _, err := exec.LookPath("sh"); err != nil {
		r.Skip(err)
	}
	for _, c := range []struct {
		page, view, line string
		keys             []string
		records          int
	}{
		{"months.html", "months", "Neil", []string{"entity=" + awkwardName, "account=1000"}, 12},
		{"months.html", "months", "North total", []string{"entity=North"}, 360},
		{"top.html", "top", "1,029", []string{"account=1029"}, 24},
		{"secret.html", "secret", "Total", nil, 720},
	} {
		r.open(c.page, 390)
		r.Holds("(" + visible("tr", c.line) + `.querySelector(".records").click(), inView($(".copy")))`)
		r.Holds(fmt.Sprintf(`$(".wider").hidden == %t`, c.keys != nil))
		command, err := browsertest.Evaluate[string](r.Tab, `$("dialog pre").textContent`)
		r.Must(err)
		words, err := exec.CommandContext(r.Ctx, "sh", "-c", `gvbmr95() { printf '%s\n' "$@"; }; `+command).Output()
		r.Must(err)
		want := slices.Concat([]string{"drill", "pass.yaml", "--parm", "RUN_DATE=2026-01-31", "--set", "note=it's", "--view", c.view}, c.keys)
		if string(words) != strings.Join(want, "\n")+"\n" {
			r.Errorf("a shell reads %s as %q", command, words)
		}
		keys := map[string]string{}
		for _, key := range c.keys {
			name, value, _ := strings.Cut(key, "=")
			keys[name] = value
		}
		if got := len(r.pages.drill(r.pages.pass(), c.view, keys)); got != c.records {
			r.Errorf("%s lists %d records", command, got)
		}
	}
}

func nothingIsCutOff(r reader) {
	for _, name := range []string{"months.html", "wide.html", "lists/months.html"} {
		r.open(name, 1280)
		r.click("nav button", "All rows")
		figures, err := browsertest.Evaluate[[]string](r.Tab, `lines.flatMap(line => line.tr.textContent.match(/[\d,]+\.\d\d/g))`)
		r.Must(err)
		sheets := r.Print(chromedp.PDFPreferCSSPageSize())
		printed := map[string]int{}
		for n, sheet := range sheets {
			if !strings.Contains(sheet, "entity") || !strings.Contains(sheet, strings.TrimSuffix(path.Base(name), ".html")+" · Run date 2026-01-31") {
				r.Errorf("%s: sheet %d lacks the headings, the title or the run", name, n+1)
			}
			for word := range strings.FieldsSeq(sheet) {
				printed[word]++
			}
		}
		for _, figure := range figures {
			if printed[figure]--; printed[figure] < 0 {
				r.Fatalf("%s: %s is not printed", name, figure)
			}
		}
	}
}
