package report

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/rivo/uniseg"

	"github.com/onepass/onepass/control"
	"github.com/onepass/onepass/value"
)

// gap is the places between two columns.
const gap = 2

// page is the layout of a report whose widths are known.
type page struct {
	columns []column
	// width is the places of a whole line.
	width int
	// labels and labelStarts are by level.
	labels      []label
	labelStarts []int

	// title is a page's first line up to its number, and below the rest of its top.
	title, below     []byte
	pages            int64
	rule, doubleRule []byte
}

func (f *file) newPage(pages int64) *page {
	p := &page{columns: f.columns, labels: f.labels, pages: pages}
	// Labels go to the left of every total, under their key if it is there.
	firstTotal := slices.IndexFunc(f.columns, func(c column) bool { return c.Totalled })
	for i, c := range f.columns {
		if i > 0 {
			p.width += gap
		}
		if i == firstTotal {
			p.placeLabels(f.widths.labels, i)
		}
		width := max(f.widths.cells[i], c.Width)
		for _, heading := range c.headings {
			width = max(width, uniseg.StringWidth(heading))
		}
		p.columns[i].start, p.columns[i].end = p.width, p.width+width
		p.width += width
	}
	p.rule, p.doubleRule = p.appendRule(nil, '-', true), p.appendRule(nil, '=', true)
	p.title = p.titleLine(cmp.Or(f.spec.Title, f.spec.View), f.style.Date)
	p.below = p.appendRule(p.appendHeadings(fmt.Appendf(nil, " of %d\n\n", pages)), '-', false)
	return p
}

// placeLabels moves a column along until every label fits before it.
func (p *page) placeLabels(widths []int, before int) {
	for level, width := range widths {
		start := 0
		if key := p.labels[level].key; key >= 0 && key < before {
			start = p.columns[key].start
		}
		p.labelStarts = append(p.labelStarts, start)
		if width > 0 {
			p.width = max(p.width, start+width+gap)
		}
	}
}

func (p *page) titleLine(title string, date time.Time) []byte {
	title = printable(title)
	right, digits := date.Format(time.DateOnly)+"  Page ", len(strconv.FormatInt(p.pages, 10))
	spare := p.width - uniseg.StringWidth(title) - len(right) - len(" of ") - 2*digits
	return append(appendBlanks([]byte(title), max(spare, 2*gap)), right...)
}

func (p *page) appendHeadings(dst []byte) []byte {
	lines := headingLines(p.columns)
	for line := range lines {
		at := 0
		for _, c := range p.columns {
			// A column with fewer lines has them at the bottom.
			if own := line - lines + len(c.headings); own >= 0 {
				start, width := c.start, uniseg.StringWidth(c.headings[own])
				if c.right {
					start = c.end - width
				}
				dst = append(appendBlanks(dst, start-at), c.headings[own]...)
				at = start + width
			}
		}
		dst = append(bytes.TrimRight(dst, " "), '\n')
	}
	return dst
}

func (p *page) appendRule(dst []byte, with byte, totalsOnly bool) []byte {
	at := 0
	for _, c := range p.columns {
		if c.Totalled || !totalsOnly {
			dst = append(appendBlanks(dst, c.start-at), bytes.Repeat([]byte{with}, c.end-c.start)...)
			at = c.end
		}
	}
	return append(dst, '\n')
}

func appendBlanks(dst []byte, n int) []byte {
	dst = slices.Grow(dst, n)[:len(dst)+n]
	value.Fill(dst[len(dst)-n:], ' ')
	return dst
}

// ending is the lines that close the report, so that a reader knows that no page is missing.
func (f *file) ending() []string {
	var lines []string
	if note := f.spec.LimitNote(); note != "" {
		lines = append(lines, note)
	}
	lines = append(lines, "End of report: "+control.Plural(f.Rows(), "row"))
	for _, total := range f.Trailer() {
		lines = append(lines, printable(total.Name+": "+total.Value))
	}
	return lines
}
