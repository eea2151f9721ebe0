package control

import (
	"bytes"
	_ "embed"
	"fmt"
	"html/template"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/onepass/onepass/store"
)

var (
	//go:embed page.html
	pageSource string
	//go:embed page.css
	pageStyle string

	pageTemplate = sync.OnceValue(func() *template.Template { return template.Must(template.New("page").Parse(pageSource)) })
)

// page is what the template shows.
type page struct {
	Style  template.CSS
	Report *Report
	// Tone is good, warn or bad.
	Tone string
	// Pass, Period and Run say which run this is.
	Headline, Pass, Run string
	Period              []string
	// FailedPage is where a later failure in the same folder would leave its page.
	FailedPage string

	Findings []linkedFinding
	Message  []string
	Cautions []link
	Grounds  []string
	// Urgent are the sections with exceptions, which come before the diagram and the Rest.
	Urgent, Rest []section
	Flows        []flow
}

type linkedFinding struct {
	finding
	Address string
}

// urgentTags are the sections that come first if they have a marked row, in this order.
var urgentTags = []string{"ASRT", "RJCT", "LKUP", "EVNT"}

// Page returns the report as one page that needs nothing else.
func (r *Report) Page() ([]byte, error) {
	p := page{
		Style: template.CSS(pageStyle), Report: r, Pass: r.passName(), Period: r.period(), Run: r.heading(),
		FailedPage: store.FailedReportName + ".html", Message: r.messageLines(), Grounds: allPrintable(r.grounds()), Flows: r.flows(),
	}
	sections := r.sections()
	for i, s := range sections {
		if s.Tag == "RJCT" {
			sections[i] = r.rejectGroups(s)
		}
	}
	for _, f := range r.findings() {
		p.Findings = append(p.Findings, linkedFinding{f, markRows(sections, f.at, faultLine)})
	}
	for _, name := range r.failedViews() {
		markRows(sections, place{"VIEW", name}, faultLine)
	}
	for _, c := range r.cautions() {
		address := ""
		for _, at := range slices.Backward(c.at) {
			address = markRows(sections, at, cautionLine)
		}
		p.Cautions = append(p.Cautions, link{Printable(c.text), address})
	}
	p.Headline, p.Tone = r.Verdict(), "warn"
	switch {
	case !r.InBalance:
		p.Tone = "bad"
	case len(p.Cautions) == 0:
		p.Tone = "good"
	case r.ExitCode == ExitDone:
		p.Headline += ", with " + Plural(len(p.Cautions), "caution")
	}
	for _, tag := range urgentTags {
		if i := slices.IndexFunc(sections, func(s section) bool { return s.Tag == tag && s.Mark() != unmarked }); i >= 0 {
			p.Urgent = append(p.Urgent, sections[i])
			sections = slices.Delete(sections, i, i+1)
		}
	}
	p.Rest = sections

	var b bytes.Buffer
	err := pageTemplate().Execute(&b, p)
	return b.Bytes(), err
}

// markRows marks the rows at a place, and returns the address of the first, or else of their section.
func markRows(sections []section, at place, as mark) string {
	i := slices.IndexFunc(sections, func(s section) bool { return s.Tag == at.tag })
	if i < 0 {
		return ""
	}
	address, rows := "#"+at.tag, sections[i].Rows
	for n := len(rows) - 1; n >= 0; n-- {
		if rows[n].subject != nil && *rows[n].subject == at.key {
			address = fmt.Sprintf("#%s-%d", at.tag, n+1)
			if rows[n].Mark != faultLine {
				rows[n].Mark = as
			}
		}
	}
	return address
}

func (r *Report) passName() string {
	var names []string
	for _, definition := range r.Definitions[:min(len(r.Definitions), filesDrawn)] {
		names = append(names, definition.Path)
	}
	return Printable(strings.Join(names, ", "))
}

// period gives the run date and the first few parameters, among which a pass has its period.
func (r *Report) period() []string {
	const most, longest = 4, 40
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(r.Parameters)) {
		if value := r.Parameters[name]; len(parts) < most && len(value) <= longest && !strings.HasPrefix(name, "--") && !strings.HasPrefix(name, "RUN_DATE") {
			parts = append(parts, name+" "+value)
		}
	}
	if r.RunDate != "" {
		parts = append(parts, "run date "+r.RunDate)
	}
	return allPrintable(parts)
}

// Stamp identifies the run on each printed page.
func (p page) Stamp() string {
	stamp := "started " + p.Report.Started.Format(time.DateTime)
	if p.Report.Fingerprint != "" {
		stamp += ", fingerprint " + abridge(p.Report.Fingerprint)
	}
	return stamp
}

// Mark is the gravest mark on any of the section's rows.
func (s section) Mark() mark {
	for _, m := range []mark{faultLine, cautionLine} {
		if slices.ContainsFunc(s.Rows, func(r row) bool { return r.Mark == m }) {
			return m
		}
	}
	return unmarked
}

// Body returns a section's rows as markup. A pass can have thousands of cells,
// and the template's own loops take ten times as long over them.
func (s section) Body() template.HTML {
	var b strings.Builder
	for n, row := range s.Rows {
		b.WriteString(`<tr class="` + string(row.Mark) + `"`)
		if row.Mark == faultLine || row.Mark == cautionLine {
			fmt.Fprintf(&b, ` id="%s-%d"`, s.Tag, n+1)
		}
		b.WriteByte('>')
		for i, cell := range row.Cells {
			cell = template.HTMLEscapeString(cell)
			if address := row.links[i]; address != "" {
				cell = `<a href="` + template.HTMLEscapeString(address) + `">` + cell + `</a>`
			}
			b.WriteString(`<td class="` + string(s.Columns[i].Style) + `">` + cell + `</td>`)
		}
		b.WriteByte('\n')
	}
	return template.HTML(b.String())
}
