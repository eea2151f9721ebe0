package xlsx

import (
	"bytes"
	"fmt"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/onepass/onepass/format/cell"
	"github.com/onepass/onepass/format/output"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
)

const (
	// exactDigits is how many digits a spreadsheet's number keeps.
	exactDigits = 15
	// deepestOutline is the most levels that Excel folds.
	deepestOutline = 7
	// Day 0 of a spreadsheet is 1899-12-30, but Excel and others agree only
	// from 1900-03-01, because Excel takes 1900 for a leap year.
	serialOf1970  = 25569
	firstSafeDate = 61
)

type column struct {
	*output.Column
	// index is the column's place in the Spec, and place among those that are shown.
	index, place int
	look         cell.Look
	// style is for the column's numbers and dates on a row.
	style style
}

// renderer holds what one batch needs.
type renderer struct {
	*file
	batch *vector.Batch
	// measured has the most characters in each column of the batch.
	measured []int
	// steps is the most of any line of a tree.
	steps int
	// emphasis is added to every style of the line in hand.
	emphasis style
	text     []byte
}

func (f *file) render(dst []byte, batch *vector.Batch, levels *output.Levels) (_ []byte, err error) {
	r := renderer{file: f, batch: batch, measured: make([]int, len(f.columns))}
	for _, row := range batch.Rows {
		if dst, err = r.appendLine(dst, int(row), output.LevelOf(levels, row)); err != nil {
			return nil, err
		}
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.deepest = max(f.deepest, r.steps)
	for i, width := range r.measured {
		f.widths[i] = max(f.widths[i], width)
	}
	return dst, nil
}

// appendLine appends all of a row that follows openRow.
func (r *renderer) appendLine(dst []byte, row int, level uint8) (_ []byte, err error) {
	labelled, label := -1, []byte(nil)
	r.emphasis = 0
	if level != output.Row {
		labelled, label = r.spec.TotalLabel(r.batch.Columns, row, level)
		r.emphasis = onTotal
	}
	outline := min(int(level), r.spec.Levels)
	if r.tree != nil {
		outline = r.tree.Steps(r.batch.Columns, row)
		r.steps = max(r.steps, outline)
	}
	if outline := min(outline, deepestOutline); outline > 0 {
		dst = append(append(dst, ` outlineLevel="`...), '0'+byte(outline), '"')
	}
	dst = append(dst, '>')
	for i := range r.columns {
		c := &r.columns[i]
		switch {
		case c.Indented && c.index == labelled:
			dst, err = r.appendIndented(dst, c, outline, label)
		case c.index == labelled:
			dst, err = r.appendText(dst, c, plainStyle, label)
		case c.Indented:
			r.text = c.look.Append(r.text[:0], r.batch.Columns[c.index], row)
			dst, err = r.appendIndented(dst, c, outline, r.text)
		default:
			dst, err = r.appendCell(dst, c, row)
		}
		if err != nil {
			return nil, fmt.Errorf("output %s: column %s: %w", r.spec.Name, c.Name, err)
		}
	}
	return append(dst, "</row>\n"...), nil
}

// appendIndented appends the label of a node, as text, by a style that indents it.
func (r *renderer) appendIndented(dst []byte, c *column, steps int, label []byte) ([]byte, error) {
	steps = min(steps, output.DeepestIndent)
	r.measured[c.place] = max(r.measured[c.place], utf8.RuneCount(label)+2*steps)
	return r.appendText(dst, c, c.style+2*style(steps), label)
}

// appendCell appends a value as a number if a spreadsheet can hold it so, and otherwise as text.
func (r *renderer) appendCell(dst []byte, c *column, row int) ([]byte, error) {
	v := r.batch.Columns[c.index]
	r.text = c.look.Append(r.text[:0], v, row)
	width := len(r.text)
	switch {
	case width == 0 && (c.Kind != value.KindNumber || v.Empty.Has(row)): // a mask may show a number as nothing
		return append((plainStyle + r.emphasis).open(dst), "/>"...), nil
	case c.Kind == value.KindText || c.Kind == value.KindBytes || c.PartOfDate:
		return r.appendText(dst, c, plainStyle, r.text)
	case c.Kind == value.KindDate && c.Grain == value.Year:
		r.text = strconv.AppendInt(r.text[:0], v.Low[row], 10)
	case c.Kind == value.KindDate:
		serial := value.Micros(v.Low[row], c.Grain)
		if !c.Grain.Dateless() {
			serial += serialOf1970 * value.MicrosInDay
			if serial < firstSafeDate*value.MicrosInDay {
				return r.appendText(dst, c, figureStyle, r.text)
			}
		}
		r.text = strconv.AppendFloat(r.text[:0], float64(serial)/value.MicrosInDay, 'f', -1, 64)
	default:
		if c.look.Mask != "" && c.Kind == value.KindNumber {
			r.text = value.AppendDecimal(r.text[:0], v.Int(row), c.Scale)
		}
		if !isExact(r.text) {
			r.longNumbers.Add(1)
			return r.appendText(dst, c, figureStyle, r.text)
		}
		if c.Scale > 0 {
			width += (width - c.Scale) / 3 // the thousands' separators
		}
	}
	r.measured[c.place] = max(r.measured[c.place], width)
	return append(append(append((c.style+r.emphasis).open(dst), "><v>"...), r.text...), "</v></c>"...), nil
}

// isExact reports whether a spreadsheet's number keeps every digit of a decimal.
func isExact(decimal []byte) bool {
	const longestInRange = 300
	if len(decimal) <= exactDigits {
		return true
	}
	whole, decimals, _ := bytes.Cut(bytes.TrimLeft(decimal, "-0"), []byte("."))
	decimals = bytes.TrimRight(decimals, "0")
	if len(whole) == 0 {
		decimals = bytes.TrimLeft(decimals, "0")
	}
	return len(whole)+len(decimals) <= exactDigits && len(decimal) < longestInRange
}

func (r *renderer) appendText(dst []byte, c *column, s style, text []byte) ([]byte, error) {
	if len(text) > longestText {
		if length := len(utf16.Encode(bytes.Runes(text))); length > longestText {
			return nil, fmt.Errorf("text of %d characters does not fit a workbook's cell, which holds %d", length, longestText)
		}
	}
	if len(text) > r.measured[c.place] {
		r.measured[c.place] = max(r.measured[c.place], utf8.RuneCount(text))
	}
	return appendText(dst, s+r.emphasis, text), nil
}

// appendText appends a cell that holds text, which nothing takes for a formula.
func appendText(dst []byte, s style, text []byte) []byte {
	dst = append(s.open(dst), ` t="inlineStr"><is><t`...)
	if len(text) > 0 && (text[0] <= ' ' || text[len(text)-1] <= ' ') {
		dst = append(dst, ` xml:space="preserve"`...)
	}
	return append(appendEscaped(append(dst, '>'), text), "</t></is></c>"...)
}

// appendEscaped appends text as XML without line feeds. Characters that XML
// lacks are spelled _x0001_, as is an underscore that could start such a spelling.
func appendEscaped(dst, text []byte) []byte {
	for i, r := range string(text) {
		switch {
		case r == '<':
			dst = append(dst, "&lt;"...)
		case r == '>':
			dst = append(dst, "&gt;"...)
		case r == '&':
			dst = append(dst, "&amp;"...)
		case r == '"':
			dst = append(dst, "&quot;"...)
		case r == '\n' || r == '\r' || r == '\t':
			dst = fmt.Appendf(dst, "&#%d;", r)
		case r < ' ' || r == 0xFFFE || r == 0xFFFF || r == '_' && looksSpelled(text[i:]):
			dst = fmt.Appendf(dst, "_x%04X_", r)
		default:
			dst = utf8.AppendRune(dst, r)
		}
	}
	return dst
}

// looksSpelled reports whether text that starts with an underscore could be read as _x0001_,
// the last underscore being its own or that of a control character's spelling.
func looksSpelled(text []byte) bool {
	const last = len("_x0001_") - 1
	return len(text) > last && text[1] == 'x' && (text[last] == '_' || text[last] < ' ')
}
