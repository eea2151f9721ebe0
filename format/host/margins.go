package host

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/onepass/onepass/codec/zos"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/views"
)

// item is one part of a row of the page header or footer.
type item struct {
	content content
	// start and width are its slot in the row.
	start, width int
	justify      value.Justify
	text         []byte
	key          int
}

// content is what an item shows.
type content uint8

const (
	fixedText content = iota
	pageNumber
	keyValue
	keyField
)

const (
	// The widths of a page number or a view's ID, of its owner, and of a company with no name.
	numberSlot, ownerSlot, companySlot = 8, 8, 80

	shortDate = "01/02/06"
)

// Clock is the times that a page can show.
type Clock struct{ RunDate, Now time.Time }

// promotedKey returns the key, from 0, and the part of it that a function such as S02VL names.
func promotedKey(function string) (key int, part string, ok bool) {
	if len(function) != 5 || function[:2] != "S0" || function[2] < '1' || function[2] > '5' {
		return 0, "", false
	}
	return int(function[2] - '1'), function[3:], true
}

// newMargin lays out the rows of a header or a footer.
func (p *pageLayout) newMargin(declared []views.HostItem, footer bool) (rows [][]item, err error) {
	declared = slices.SortedStableFunc(slices.Values(declared), func(a, b views.HostItem) int {
		return cmp.Or(cmp.Compare(a.Row, b.Row), cmp.Compare(a.Order, b.Order))
	})
	if len(declared) == 0 {
		return nil, nil
	}
	if top, bottom := declared[0].Row, declared[len(declared)-1].Row; top < 1 || bottom > p.PageSize {
		return nil, fmt.Errorf("header and footer rows must be from 1 to the page size, %d", p.PageSize)
	}
	rows = make([][]item, declared[len(declared)-1].Row)
	for len(declared) > 0 {
		// Neighbours with one row and one justification are placed together, as a run.
		head := declared[0]
		var run []item
		width := 0
		for ; len(declared) > 0 && declared[0].Row == head.Row && declared[0].Justify == head.Justify; declared = declared[1:] {
			it, err := p.newItem(declared[0], footer)
			if err != nil {
				return nil, err
			}
			it.start += width
			width += it.width
			run = append(run, it)
		}
		for _, it := range run {
			it.start += offset(head.Justify, p.lineSize-1-width)
			row := head.Row - 1
			if it.content == keyField && p.Mainframe {
				row-- // as z/OS does
			}
			if row >= 0 {
				rows[row] = append(rows[row], it)
			}
		}
	}
	return rows, nil
}

// offset is where something starts that leaves spare room.
func offset(j value.Justify, spare int) int {
	switch j {
	case value.Centre:
		return spare >> 1 // rounded down, even if there is too little room
	case value.Right:
		return spare
	}
	return 0
}

func (p *pageLayout) newItem(declared views.HostItem, footer bool) (item, error) {
	switch declared.Function {
	case "TEXT":
		return p.slotItem(declared.Text, min(max(declared.Length, 0), widestLine)), nil
	case "PGNUM":
		return item{content: pageNumber, width: numberSlot, justify: declared.Justify}, nil
	case "VWID":
		return p.viewID(declared.Justify), nil
	case "VWNAM":
		return p.textItem(p.view.Name), nil
	case "CONAM":
		if company := p.textItem(p.Company); company.width > 0 {
			return company, nil
		}
		return p.slotItem("", companySlot), nil
	case "VWOWN":
		return p.slotItem(p.Owner, ownerSlot), nil
	case "PDATE":
		return p.textItem(p.clock.Now.Format(shortDate)), nil
	case "PTIME":
		return p.textItem(p.clock.Now.Format("15:04")), nil
	case "RDATE":
		return p.textItem(p.clock.RunDate.Format(shortDate)), nil
	case "FDATE":
		date := cmp.Or(p.OwnFiscalDate, p.FiscalDate, p.clock.RunDate)
		if p.Mainframe && !footer { // z/OS gives a header no override
			date = cmp.Or(p.FiscalDate, p.clock.RunDate)
		}
		return p.textItem(date.Format("2006/01")), nil
	}
	return p.newKeyItem(declared.Function, footer)
}

// newKeyItem is a sort key's label, value or title. A footer leaves the last two blank.
func (p *pageLayout) newKeyItem(function string, footer bool) (it item, err error) {
	k, part, ok := promotedKey(function)
	switch {
	case ok && k >= len(p.Keys):
		return it, fmt.Errorf("the header or footer item %s names a sort key that the view does not have", function)
	case part == "LB":
		return p.textItem(p.Keys[k].Label), nil
	case part == "VL":
		it = item{content: keyValue, key: k, width: p.Keys[k].Format.Length}
		if !p.Mainframe { // z/OS lets the next item overwrite a value that is longer than its key
			it.width = max(it.width, p.keys[k].valueLength)
		}
	case part == "TT":
		it = item{content: keyField, key: k, width: p.keys[k].fieldLength}
	default:
		return it, fmt.Errorf("%q is not a header or footer function", function)
	}
	if footer {
		it.content = fixedText
	}
	return it, nil
}

// textItem is as wide as its text, and slotItem has a given width.
func (p *pageLayout) textItem(text string) item {
	encoded := p.Encode(strings.TrimRight(text, " "))
	return item{text: encoded, width: len(encoded)}
}

func (p *pageLayout) slotItem(text string, width int) item {
	it := item{text: make([]byte, width), width: width}
	value.Left.Place(it.text, p.Encode(text), blank)
	return it
}

// viewID places the digits in their slot as z/OS does, which does not centre them.
func (p *pageLayout) viewID(j value.Justify) item {
	digits := strconv.Itoa(int(p.view.ID))
	if len(digits) == 1 {
		digits = fmt.Sprintf("%*s", numberSlot, digits)
	}
	it := item{text: zos.Encode(digits), width: numberSlot, start: offset(j, numberSlot-len(digits))}
	if j == value.Centre {
		it.start = len(digits) / 2
	}
	return it
}

// defaultHeader is that of a view with no header items.
func (p *pageLayout) defaultHeader() [][]item {
	at := func(start int, text string) item {
		it := p.textItem(text)
		it.start = start
		return it
	}
	centred := func(text string) item { return at(p.lineSize/2-p.textItem(text).width/2, text) }
	number := item{content: pageNumber, start: p.lineSize - 1 - numberSlot, width: numberSlot, justify: value.Right}
	return [][]item{
		{at(0, "REPORT ID: GVBMR88"), at(p.lineSize-17, "PAGE NO:"), number, centred(p.Company)},
		{at(0, fmt.Sprintf("VIEW   NO:%*d", numberSlot, p.view.ID)), at(p.lineSize-15, p.clock.Now.Format(shortDate+" 15:04")), centred(p.view.Name)},
	}
}

// putItem writes what fits of an item into the margin's row.
func (p *pager) putItem(it *item) {
	text, start := it.text, it.start
	switch it.content {
	case pageNumber:
		text = zos.Encode(strconv.Itoa(p.number))
		start += offset(it.justify, it.width-len(text))
	case keyValue:
		text = p.titles[it.key].value
	case keyField:
		text = p.titles[it.key].field
	}
	if start < len(p.margin) && -start < len(text) {
		copy(p.margin[max(start, 0):], text[max(-start, 0):])
	}
}
