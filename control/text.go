package control

import (
	"bytes"
	"fmt"
	"strings"
	"unicode/utf8"
)

// Text returns the report for a terminal or a job log. Each section opens with a tag, as in GenevaERS.
func (r *Report) Text() []byte {
	var b bytes.Buffer
	fmt.Fprintf(&b, "Control report\n%s\n\n%s\n", r.heading(), strings.ToUpper(r.Verdict()))
	for _, f := range r.findings() {
		fmt.Fprintf(&b, "\n  %s\n", f.Title)
		for _, fact := range f.Facts {
			fmt.Fprintf(&b, "    %-16s%s\n", fact.Name+":", strings.Join(fact.Values, "\n"+strings.Repeat(" ", 20)))
		}
	}
	if r.Failure != nil {
		fmt.Fprintf(&b, "\n  %s\n", strings.Join(r.messageLines(), "\n  "))
	}
	for _, line := range r.grounds() {
		fmt.Fprintf(&b, "  %s\n", Printable(line))
	}
	if cautions := r.Cautions(); cautions != nil {
		b.WriteString("\nCAUTIONS\n")
		for _, line := range cautions {
			fmt.Fprintf(&b, "  %s\n", Printable(line))
		}
	}
	for _, s := range r.sections() {
		fmt.Fprintf(&b, "\n~%s - %s:\n\n", s.Tag, s.Title)
		s.writeText(&b)
	}
	return b.Bytes()
}

func (s *section) writeText(b *bytes.Buffer) {
	if len(s.Rows) == 0 {
		fmt.Fprintf(b, "  %s\n", s.None)
		return
	}
	headings := make([]string, len(s.Columns))
	rules := make([]string, len(s.Columns))
	widths := make([]int, len(s.Columns))
	for i, c := range s.Columns {
		widths[i] = len(c.Heading)
		for _, row := range s.Rows {
			row.Cells[i] = strings.ReplaceAll(row.Cells[i], "\n", "; ")
			widths[i] = max(widths[i], utf8.RuneCountInString(row.Cells[i]))
		}
		headings[i], rules[i] = c.Heading, strings.Repeat("-", widths[i])
	}
	line := func(cells []string) {
		for i, cell := range cells {
			padding := strings.Repeat(" ", widths[i]-utf8.RuneCountInString(cell))
			if s.Columns[i].Style == figure {
				b.WriteString("  " + padding + cell)
			} else {
				b.WriteString("  " + cell + padding)
			}
		}
		b.Truncate(len(bytes.TrimRight(b.Bytes(), " ")))
		b.WriteByte('\n')
	}
	line(headings)
	line(rules)
	for _, row := range s.Rows {
		if row.Mark == totalLine {
			line(rules)
		}
		line(row.Cells)
	}
	if s.Note != "" {
		fmt.Fprintf(b, "\n  %s\n", s.Note)
	}
}
