package host

import (
	"github.com/onepass/onepass/codec/zos"
	"github.com/onepass/onepass/value"
)

// The carriage-control characters, in EBCDIC.
const (
	nextLine   = blank
	skipALine  = 0xF0
	startAPage = 0xF1
)

// pager writes the lines of a report, and the tops and feet of its pages.
type pager struct {
	page *pageLayout
	out  *lines
	// titles has those of the open groups, by key.
	titles []title

	// number is that of the page, from 1.
	number int
	// written counts the lines of this page.
	written int
	// due is how many innermost levels still owe a key heading.
	due int

	// record and margin are room for a line with its control byte, and for a row of a header or footer.
	record, margin []byte
}

func newPager(p *pageLayout, out *lines) pager {
	return pager{page: p, out: out, titles: make([]title, p.innermost), margin: make([]byte, p.lineSize-1)}
}

// write writes a line, and reports whether the view's limit let it.
func (p *pager) write(text []byte) bool {
	if p.written == 0 {
		return p.writeAfter(startAPage, text)
	}
	return p.writeAfter(nextLine, text)
}

func (p *pager) writeAfter(control byte, text []byte) bool {
	p.written++
	if !p.out.admit() {
		return false
	}
	p.record = append(append(p.record[:0], control), text...)
	p.out.page, p.out.line = p.number, p.written
	p.out.write(p.record)
	return true
}

func (p *pager) skip() { p.write([]byte{blank}) }

// turn starts a new page, on which every open group has its key heading again.
func (p *pager) turn() {
	p.due = p.page.innermost
	p.foot()
	p.top()
}

// foot fills the page with blank lines down to its footer, if it has one.
func (p *pager) foot() {
	if len(p.page.footer) == 0 {
		return
	}
	for range max(p.page.body-p.written, 0) + 1 {
		p.skip()
	}
	p.writeMargin(p.page.footer)
}

// top writes the header, the column headings and the key headings that are due.
func (p *pager) top() {
	p.header()
	if len(p.page.headings) > 0 {
		for _, heading := range p.page.headings {
			p.write(heading)
		}
		p.write(p.page.dashes)
	}
	p.keyHeadings()
}

func (p *pager) header() {
	p.number, p.written = p.number+1, 0
	p.writeMargin(p.page.header)
	p.skip()
}

func (p *pager) writeMargin(rows [][]item) {
	for _, row := range rows {
		value.Fill(p.margin, blank)
		for i := range row {
			p.putItem(&row[i])
		}
		p.write(p.margin)
	}
}

// keyHeadings writes the key headings that are due.
func (p *pager) keyHeadings() {
	if p.written+p.due > p.page.body {
		p.turn()
		return
	}
	for k := p.page.innermost - p.due; k < p.page.innermost; k++ {
		if heading := p.titles[k].heading; p.page.keys[k].headed && len(heading) > 0 {
			p.write(heading)
		}
	}
	p.due = 0
}

// printEmpty writes the report of a view that has no records.
func (p *pager) printEmpty() {
	const message, width = "* * * * NO RECORDS EXTRACTED FOR THIS VIEW * * * *", 132
	line := make([]byte, width)
	value.Left.Place(line, zos.Encode(message), blank)
	p.header()
	p.writeAfter(skipALine, line)
}
