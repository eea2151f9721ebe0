package host

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/onepass/onepass/codec/zos"
	"github.com/onepass/onepass/records"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/views"
)

const longestKey = 256

// The characters that fill cells, in EBCDIC.
const (
	blank    = zos.Blank
	hash     = 0x7B
	asterisk = 0x5C
	hyphen   = 0x60
	point    = 0x4B
)

// recordType is that of the output's one column.
func recordType(view *views.HostView) value.Type {
	return value.Type{Kind: value.KindBytes, Charset: view.Page()}
}

// layout is what is worked out about a view before its first record.
type layout struct {
	*views.HostView
	view    *views.View
	summary bool

	// accumulators lists the columns that have one. Of these, calculated have a
	// calculation, which atBreak repeats on a summary's rows and atTotal on the totals.
	accumulators, calculated, atBreak, atTotal []int
	// repeats is set if it shows that z/OS calculates again before each column.
	repeats bool

	cells []cell
	// width is that of the printed cells and their blanks.
	width int
	// delimiter and quote are those of a delimited file; quote is nil if there is none.
	delimiter byte
	quote     []byte
	// page is set for a report.
	page *pageLayout
}

func newLayout(view *views.View, clock Clock) (*layout, error) {
	l := &layout{HostView: view.Host, view: view, summary: view.Kind == views.Summary}
	read, err := l.addCalculations()
	if err == nil {
		err = l.addAccumulators(read)
	}
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(l.Keys, func(k views.HostKey) bool { return k.Format.Length > longestKey }) {
		return nil, fmt.Errorf("a sort key can have at most %d bytes", longestKey)
	}
	for column := range l.Columns {
		c := l.newCell(column)
		if c.printed {
			c.start = l.width + c.spaces
			l.width = c.start + c.length
		}
		l.cells = append(l.cells, c)
	}
	l.delimiter = l.Encode(string(l.Delimiter))[0]
	if l.Quote != 0 {
		l.quote = l.Encode(string(l.Quote))
	}
	if l.Media == views.HostReport {
		if l.page, err = newPageLayout(l, clock); err != nil {
			return nil, err
		}
	}
	return l, nil
}

// addCalculations says when each calculation runs, and marks the columns that they and the filter read.
func (l *layout) addCalculations() (read map[int]bool, err error) {
	read = map[int]bool{}
	for column, c := range l.Columns {
		if c.Calculate == nil {
			continue
		}
		operands, err := columnsRead(c.Calculate)
		if err != nil {
			return nil, fmt.Errorf("column %d: %w", column+1, err)
		}
		for _, operand := range operands {
			if operand > column {
				return nil, fmt.Errorf("column %d is calculated from column %d, which comes after it", column+1, operand+1)
			}
			read[operand] = true
		}
		l.calculated = append(l.calculated, column)
		if c.Subtotal == views.HostBreakCalc {
			l.atBreak = append(l.atBreak, column)
		}
		if c.Subtotal == views.HostBreakCalc || c.Subtotal == views.HostRecalc {
			l.atTotal = append(l.atTotal, column)
			l.repeats = l.repeats || l.Mainframe && slices.Contains(operands, column)
		}
	}
	operands, err := columnsRead(l.Filter)
	for _, operand := range operands {
		if operand >= len(l.Columns) {
			return nil, errors.New("the format filter reads a column that the view does not have")
		}
		read[operand] = true
	}
	return read, err
}

// addAccumulators gives one to each column that is a number in this phase.
func (l *layout) addAccumulators(read map[int]bool) error {
	for column, c := range l.Columns {
		valued := l.view.Columns[column].Area == views.CT || c.Calculate != nil
		used := c.Subtotal != views.HostNone || read[column]
		if used && !valued && !l.Mainframe {
			return fmt.Errorf("column %d is totalled or used in format logic, but it is not in the calculated area, so z/OS takes it for zero; "+
				"move it there, or use --rules mainframe", column+1)
		}
		if used || valued {
			l.accumulators = append(l.accumulators, column)
		}
	}
	return nil
}

func (l *layout) name() string { return fmt.Sprintf("view %d (%s)", l.view.ID, l.view.Name) }

// recordLengths returns the least length that z/OS accepts for the view's records, and the one that holds them all.
func (l *layout) recordLengths() (least, ample int) {
	switch l.Media {
	case views.HostReport:
		least = max(l.width, l.page.lineSize)
		return least, least + 1
	case views.HostDelimited:
		quotes := 0
		for _, c := range l.cells {
			if c.printed {
				least += c.length + min(least, 1)
				quotes += 2 * len(l.quote)
			}
		}
		if l.HeaderRow {
			return least, max(least+quotes, len(l.headerRow()))
		}
		return least, least + quotes
	}
	return l.width, l.width
}

// recordLength returns the length of the output's records, given the one that it has if it has one.
func (l *layout) recordLength(framing records.Kind, given int) (int, error) {
	least, ample := l.recordLengths()
	switch framing {
	case records.Fixed:
		given = cmp.Or(given, ample)
	case records.Variable:
		least += records.RDWLength
	default:
		return 0, nil
	}
	if given != 0 && given < least {
		return 0, fmt.Errorf("its output %s has a record length of %d, and the view needs %d: raise the lrecl", l.view.Outputs[0].Name, given, least)
	}
	return given, nil
}
