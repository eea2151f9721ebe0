package report

import "cmp"

const (
	defaultPageLength = 60
	// A total has a rule above it, and the grand total a double one below as well.
	totalLines, grandTotalLines = 2, 3
)

// pager counts lines into pages. It needs no widths, so it can run ahead of the layout.
type pager struct {
	// body is the lines of a page below its headings, and free those that this page has left.
	body, free int
	// page is 0 before the first line.
	page int64
	// afterTotal is set if a blank line is owed.
	afterTotal bool
}

func newPager(pageLength, headingLines int) pager {
	const titleLines, ruleLines = 2, 1
	return pager{body: max(cmp.Or(pageLength, defaultPageLength)-titleLines-headingLines-ruleLines, grandTotalLines)}
}

// lead is what comes before a line.
type lead uint8

const (
	nothing lead = iota
	blankLine
	pageTop
)

// next places a line of a frame.
func (p *pager) next(line byte) lead {
	size, apart := 1, p.afterTotal
	switch {
	case line == rowOnNewPage:
		p.free = 0
	case line == grandTotal:
		size = grandTotalLines
	case line != plainRow:
		size = totalLines
	}
	p.afterTotal = !isRow(line)
	return p.place(size, apart)
}

// place finds room for lines that stay together and, if asked, apart from those before.
func (p *pager) place(size int, apart bool) lead {
	before, needed := nothing, size
	if apart {
		before, needed = blankLine, size+1
	}
	if needed > p.free {
		p.page, p.free = p.page+1, p.body-size
		return pageTop
	}
	p.free -= needed
	return before
}

// skip places the lines of a frame, for the count alone.
func (p *pager) skip(lines []byte) {
	for _, line := range lines {
		if line == plainRow && p.free > 0 && !p.afterTotal {
			p.free--
		} else {
			p.next(line)
		}
	}
}
