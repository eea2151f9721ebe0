package host

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/onepass/onepass/codec/zos"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/views"
)

const (
	widestLine       = 256
	longestReportKey = 150
	longestHeading   = 48
)

// pageLayout is what a report has beyond a file.
type pageLayout struct {
	*layout
	clock Clock
	// innermost is the last level, and keys has the key of each level from 1 to it.
	innermost int
	keys      []reportKey

	// lineSize is the length of a header's lines, carriage control included.
	lineSize int
	// A line is the label area and then the cells.
	labelWidth, lineWidth int
	// body is the lines of a page above its footer.
	body int

	header, footer      [][]item
	headings            [][]byte
	dashes, grandTotals []byte
}

func newPageLayout(l *layout, clock Clock) (p *pageLayout, err error) {
	p = &pageLayout{layout: l, clock: clock, lineSize: min(l.LineSize, widestLine), grandTotals: zos.Encode("GRAND TOTALS ")}
	switch {
	case l.width > widestLine:
		return nil, fmt.Errorf("the report's columns are %d characters wide, and the most is %d", l.width, widestLine)
	case p.lineSize < 2 || l.PageSize < 1:
		return nil, fmt.Errorf("a report needs a page size and a line size, and this has %d and %d", l.PageSize, l.LineSize)
	case slices.ContainsFunc(l.Keys, func(k views.HostKey) bool { return k.Format.Length > longestReportKey }):
		return nil, fmt.Errorf("a report's sort key can have at most %d bytes", longestReportKey)
	}
	p.addKeys()
	p.addLabelArea()
	p.addHeadings()
	if p.header, err = p.newMargin(l.Header, false); err != nil {
		return nil, err
	}
	if p.footer, err = p.newMargin(l.Footer, true); err != nil {
		return nil, err
	}
	if p.header == nil {
		p.header = p.defaultHeader()
	}
	p.body = l.PageSize
	if p.footer != nil {
		p.body -= len(p.footer) + 1
	}
	if top := len(p.header) + 1 + len(p.headings) + min(len(p.headings), 1) + p.innermost; top > p.body {
		return nil, fmt.Errorf("the page size is %d lines, but the headings and footer alone take %d", l.PageSize, top+l.PageSize-p.body)
	}
	return p, nil
}

// addKeys finds the levels: the keys up to the last that has a heading, or that the header or footer shows.
func (p *pageLayout) addKeys() {
	promoted := make([]bool, len(p.Keys))
	for _, it := range slices.Concat(p.Header, p.Footer) {
		if k, _, ok := promotedKey(it.Function); ok && k < len(promoted) {
			promoted[k] = true
		}
	}
	for k, key := range p.Keys {
		if key.Heading != views.NoHeading || promoted[k] {
			p.innermost = k + 1
		}
	}
	p.keys = make([]reportKey, p.innermost)
	// A key that starts a new page makes those outside it do so too.
	innerPage := false
	for k := range slices.Backward(p.keys) {
		key := p.newReportKey(k, p.summary && k == p.innermost-1)
		key.promoted, key.headed = promoted[k], key.headed && !promoted[k]
		key.newPage = key.newPage || promoted[k] || innerPage && p.Keys[k].Heading == views.HeadingOnSamePage
		p.keys[k] = key
		innerPage = innerPage || key.newPage
	}
}

// addLabelArea moves the cells to the right of the titles, as far as the line size allows.
func (p *pageLayout) addLabelArea() {
	if p.innermost > 0 {
		longest := len(p.grandTotals)
		for k := range p.keys {
			if !p.Keys[k].AsData {
				longest = max(longest, p.keys[k].titleLength())
			}
		}
		p.labelWidth = min(longest, max(p.lineSize-p.width, 0))
	}
	p.lineWidth = p.labelWidth + p.width
	// z/OS places a column that is not printed where the first printed one is.
	firstStart := 0
	if i := slices.IndexFunc(p.cells, func(c cell) bool { return c.printed }); i >= 0 {
		firstStart = p.cells[i].start
	}
	for i := range p.cells {
		c := &p.cells[i]
		if !c.printed {
			c.start = firstStart
		}
		c.start += p.labelWidth
	}
}

// addHeadings makes as many lines as the deepest heading has, even if its column is a key that is not printed.
func (p *pageLayout) addHeadings() {
	blanks := func() []byte { return bytes.Repeat([]byte{blank}, p.lineWidth) }
	p.dashes = blanks()
	for _, c := range p.cells {
		if p.view.Columns[c.column].Hidden {
			continue
		}
		column := &p.Columns[c.column]
		for line, heading := range column.Headings {
			text := p.Encode(heading)
			text = value.Trim(text[:min(len(text), longestHeading)], blank)
			for heading != "" && len(p.headings) <= line {
				p.headings = append(p.headings, blanks())
			}
			text = text[:min(len(text), c.length)]
			if c.printed && len(text) > 0 {
				copy(p.headings[line][c.start+offset(column.HeadingJustify, c.length-len(text)):], text)
			}
		}
		if c.printed {
			value.Fill(p.dashes[c.start:][:c.length], hyphen)
		}
	}
}
