package importer

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/onepass/onepass/codec/zos"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/views/logictext"
)

// To GenevaERS a date is characters or digits with a date code. A term is a pass file's date only
// where that says just the same; otherwise it stays the text or the number that z/OS stores.

var dayLayout = value.Day.Layout()

// isPlainDate reports whether a pass file's date, in this format, is read and written as z/OS does it.
func isPlainDate(f value.Format) bool {
	_, whole := f.Date.Grain()
	const odd = value.PartLongMonth | value.PartMeridiem | value.PartMillionths
	return whole && f.Date.Parts()&odd == 0 && f.Validate() == nil && f.Usage != value.Edited && f.Usage != value.Masked &&
		(f.Usage != value.Text || f.Length == f.Date.Width())
}

// sameParts reports whether two layouts say as much of a date as each other.
func sameParts(a, b value.DateLayout) bool { return zos.Assignable(a, b) && zos.Assignable(b, a) }

func hasCentury(layout value.DateLayout) bool { return layout.Parts()&value.PartCentury != 0 }

// clock rewrites RUNDAY(n), FISCALMONTH(n) and the like. z/OS keeps the base date's day even in a month or a year.
func clock(c *logictext.Clock) term {
	x := term{text: c.String(), day: c.String(), kind: date, form: dateFunction, format: value.Format{Date: c.Grain.Layout()}}
	if name, offset, _ := strings.Cut(strings.TrimSuffix(x.text, ")"), "("); c.Grain != value.Day {
		months, _ := strconv.Atoi(offset)
		if c.Grain == value.Year {
			months *= 12
		}
		x.day = fmt.Sprintf("ADDMONTHS(%s(), %d)", strings.NewReplacer("MONTH", "DAY", "YEAR", "DAY").Replace(name), months)
	}
	return x
}

// dateConstant is DATE(digits, layout). It has no expression if a pass file would not take it for a date, as with 99999999.
func (b *branch) dateConstant(digits string, layout value.DateLayout) term {
	if _, err := strconv.ParseUint(digits, 10, 64); err != nil || len(digits) != layout.Width() {
		return b.fail("%q is not a date in the form %s", digits, layout)
	}
	year, month, day := zos.DateConstant(digits, layout)
	x := term{kind: date, form: dateFunction, value: fmt.Sprintf("%04d%02d%02d", year, month, day), format: value.Format{Date: layout}}
	if _, err := layout.ParseAny([]byte(digits)); err == nil && hasCentury(layout) {
		x.text = fmt.Sprintf("DATE(%q, %s)", digits, layout)
	}
	return x
}

// undated is an item as the text or the number that is stored, where a pass file has it as a date.
func undated(x term) term {
	if x.kind != date || x.form != item {
		return x
	}
	var y term
	switch {
	case x.isField:
		y = derive(number, "<NODTF>%s", x)
		if y.isField = true; x.format.Usage == value.Text {
			y.kind = text
		}
	case x.format.Usage == value.Text:
		y = derive(text, `TEXT(%s, "%s")`, x, x.format.Date)
	default:
		y = derive(number, `NUMBER(TEXT(%s, "%s"), 0)`, x, x.format.Date)
	}
	y.format, y.digitsUnknown = x.format, x.digitsUnknown
	return y
}

// dateText is the characters from which z/OS picks the parts of a dated item: the first of text, or the last digits of a number.
func (b *branch) dateText(x term) term {
	x, width := undated(x), x.format.Date.Width()
	switch {
	case x.kind == text:
		return x.part(0, width)
	case x.isField && x.format.Usage == value.Zoned && !x.format.Signed && x.format.Length == width:
		return b.characters(x)
	}
	x.decimals = x.format.Decimals
	digits := derive(text, `LPAD(TEXT(%s), %d, "0")`, x.shifted(x.decimals), width)
	if x.format.Capacity() > width {
		digits = derive(text, "RIGHT(%s, %d)", digits, width)
	}
	return digits.sized(width)
}

// asDate is a dated item, whose layout names a whole date, as a pass file's date.
func (b *branch) asDate(x term) term {
	if x.kind == date {
		return x
	}
	stored, layout := b.dateText(x), x.format.Date
	if bare, has := strings.CutSuffix(string(layout), " AM"); has { // z/OS's hours run to 23 even so.
		stored, layout = stored.part(0, len(bare)), value.DateLayout(bare)
	} else if layout.Parts()&value.PartLongMonth != 0 { // z/OS fills the rest with zeros.
		stored = derive(text, `EXTRACT(%s, "^.*? [0-9]{4}")`, stored)
	}
	return derive(date, `DATE(%s, "%s")`, stored, layout)
}

// day is an effective date or one end of a span.
func (b *branch) day(x term) term {
	switch {
	case x.kind == unknown:
		return x
	case x.form == constant:
		return b.day(b.dateConstant(x.value, dayLayout))
	case x.form == dateFunction && x.value == "":
		return term{text: x.day, kind: date}
	case x.form == dateFunction:
		return term{text: fmt.Sprintf("DATE(%q, %s)", x.value, dayLayout), kind: date}
	case x.form != item:
		return b.fail("%s is used as a date", x.text)
	}
	x.format.Date = cmp.Or(x.format.Date, dayLayout)
	if grain, whole := x.format.Date.Grain(); whole && grain == value.Day {
		return b.asDate(x)
	}
	return derive(date, "DATE(%s, %s)", b.spell(x, dayLayout), dayLayout)
}

// spell is a dated item or a date function as the text of a layout.
func (b *branch) spell(x term, layout value.DateLayout) term {
	from := x.format.Date
	_, whole := from.Grain()
	switch {
	case x.form == dateFunction && x.value != "":
		all := value.Moment.Layout()
		stored, _ := zos.Rules{}.Assign(value.Format{Length: len(all), Date: all, Charset: zos.Charset},
			value.Format{Length: layout.Width(), Date: layout, Charset: zos.Charset}, zos.Key).Once(zos.Encode(x.value + "00000000"))
		return literal(string(zos.Charset.AppendUTF8(nil, stored)))
	case x.form == dateFunction && zos.Assignable(from, layout):
		return printed(x, from, layout)
	case x.form == dateFunction:
		return printed(term{text: x.day}, dayLayout, layout)
	case from == layout && x.kind != date:
		return b.dateText(x).sized(layout.Width())
	case whole:
		return printed(b.asDate(x), from, layout)
	}
	return b.rearranged(x, layout)
}

// printed spells a pass file's date, which had the layout from, as z/OS spells it in another.
func printed(d term, from, layout value.DateLayout) term {
	var pieces []term
	run := ""
	// flush ends the run of parts that TEXT spells as z/OS does.
	flush := func() {
		if value.DateLayout(run).Parts() != 0 {
			bare := strings.TrimRight(run, " ")
			pieces, run = append(pieces, derive(text, `TEXT(%s, "%s")`, d, bare)), run[len(bare):]
		}
		if run != "" {
			pieces, run = append(pieces, literal(run)), ""
		}
	}
	for part, spelling := range layout.All() {
		switch {
		case part == value.PartYear && !hasCentury(layout) && hasCentury(from): // TEXT refuses a year outside 1951 to 2050.
			flush()
			pieces = append(pieces, derive(text, `RIGHT(TEXT(%s, "CCYY"), 2)`, d))
		case part == value.PartMeridiem: // With AM in its layout, TEXT would count hours to 12.
			flush()
			pieces = append(pieces, derive(text, `TEXT(%s, "AM")`, d))
		default:
			run += spelling
		}
	}
	flush()
	for i := range pieces {
		pieces[i].full = true
	}
	x := joined(pieces...)
	if layout.Parts()&value.PartLongMonth != 0 {
		x = derive(text, `RPAD(%s, %d, "0")`, x, zos.ShortestDate(layout))
	}
	x.full = false
	return x.sized(layout.Width())
}

// rearranged spells a part of a date, such as MMDD, in another layout.
func (b *branch) rearranged(x term, layout value.DateLayout) term {
	stored, places, at := b.dateText(x).sized(x.format.Date.Width()), map[value.DatePart]int{}, 0
	for part, spelling := range x.format.Date.All() {
		places[part], at = at, at+len(spelling)
	}
	var pieces []term
	for part, spelling := range layout.All() {
		switch at, has := places[part]; {
		case part == 0:
			pieces = append(pieces, literal(spelling))
		case !has:
			return b.fail("a date stored as %s lacks a part of %s", x.format.Date, layout)
		default:
			piece := stored.part(at, len(spelling))
			piece.full = true
			pieces = append(pieces, piece)
		}
	}
	y := joined(pieces...)
	y.full = false
	return y
}
