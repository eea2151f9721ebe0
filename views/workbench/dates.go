package workbench

import (
	"fmt"
	"strconv"

	"github.com/onepass/onepass/internal/value"
	"github.com/onepass/onepass/internal/value/zos"
	"github.com/onepass/onepass/views"
	"github.com/onepass/onepass/views/logictext"
)

var (
	dayLayout = value.Day.Layout()
	dayType   = value.Type{Kind: value.KindDate, Grain: value.Day}
	// momentFormat is that of a moment's text.
	momentFormat = datedText(value.Moment.Layout())
)

func datedText(layout value.DateLayout) value.Format {
	format := textFormat(layout.Width())
	format.Date = layout
	return format
}

func momentOf(year, month, day int, layout value.DateLayout, at views.Position) operand {
	text := fmt.Appendf(nil, "%04d%02d%02d00000000", year, month, day)
	zos.Charset.EncodeASCII(text)
	return operand{form: moment, at: at, text: text, format: value.Format{Date: layout}}
}

func (s *scope) clock(c *logictext.Clock) operand {
	digits, ok := c.Digits(&s.settings, s.exported.ControlRecord)
	if !ok {
		s.refuse(c.Position(), "", "the offset leads outside the years 1 to 9999")
		return operand{}
	}
	year, month, day := int(digits/1e4), int(digits/100%100), int(digits%100)
	last := value.DaysInMonth(year, month)
	overshoot := day > last
	if overshoot && !s.settings.Mainframe {
		day = last
	}
	o := momentOf(year, month, day, c.Grain.Layout(), c.Position())
	o.overshoot = overshoot
	return o
}

func (s *scope) date(d *logictext.Date) operand {
	return s.parseDate(d.Text, d.Layout, d.Position())
}

// parseDate fills in the parts that the layout lacks as z/OS does, which infers no century.
func (s *scope) parseDate(text string, layout value.DateLayout, at views.Position) operand {
	if _, err := strconv.ParseUint(text, 10, 64); err != nil || len(text) != layout.Width() {
		s.refuse(at, "", "%q is not a date in the form %s", text, layout)
		return operand{}
	}
	parts := map[value.DatePart]int{value.PartYear: 1, value.PartMonth: 1, value.PartDay: 1}
	rest := text
	for part, spelling := range layout.All() {
		parts[part], _ = strconv.Atoi(rest[:len(spelling)])
		rest = rest[len(spelling):]
	}
	year, month, day := 100*parts[value.PartCentury]+parts[value.PartYear], parts[value.PartMonth], parts[value.PartDay]
	if dayOfYear, given := parts[value.PartDayOfYear]; given {
		month, day = value.MonthAndDay(year, dayOfYear)
	}
	if _, err := layout.ParseAny([]byte(text)); err != nil {
		s.warn(at, "", "%s is not a real date", text)
	}
	return momentOf(year, month%100, day%100, layout, at)
}

// spelled is a moment's text in a layout.
func (s *scope) spelled(x operand, layout value.DateLayout) []byte {
	s.overshoots(x, layout)
	text, _ := s.rules.Assign(momentFormat, datedText(layout), zos.Key).Once(x.text)
	return text
}

// overshoots reports, and warns, if z/OS would spell a moment as a day that its month lacks.
func (s *scope) overshoots(x operand, layout value.DateLayout) bool {
	shows := x.overshoot && layout.Parts()&(value.PartDay|value.PartDayOfYear) != 0
	if shows {
		s.differs(x.at, "z/OS keeps the day of the base date, although the month that the offset leads to is too short for it")
	}
	return shows
}

// momentCell is the bytes that a moment gives a dated column.
func (s *scope) momentCell(x operand, to value.Format, output zos.Output) *views.Expr {
	impossible := s.overshoots(x, to.Date)
	routine := s.rules.Assign(momentFormat, to, output)
	stored, fault := routine.Once(x.text)
	if fault == zos.InvalidDate && !impossible {
		fault = "" // it is what the logic asked for, such as 99999999 for no end
	}
	return s.faultyConstant(stored, fault, x.at)
}

// dateNumber is a dated item as the number that a layout spells.
func (s *scope) dateNumber(x operand, layout value.DateLayout) *views.Expr {
	if !x.isText() && !s.readsAsNumber(x.format, x.at) {
		return views.Integer(0)
	}
	routine := s.rules.Date(x.format, layout)
	s.differs(x.at, routine.Defect)
	return s.apply(routine, x.bytes()).Placed(x.at)
}

// day is an effective date or one end of a span, as a CCYYMMDD number; or nil.
func (s *scope) day(x operand) *views.Expr {
	if x.form == literal || x.form == numeral {
		text := string(zos.Charset.AppendUTF8(nil, x.text))
		if x.form == numeral {
			text = spelling(x.number)
		}
		x = s.parseDate(text, dayLayout, x.at)
	}
	switch x.form {
	case broken:
		return nil
	case moment:
		return s.number(literalOf(s.spelled(x, dayLayout), x.at))
	case item:
		if x.format.Date == "" {
			s.warn(x.at, "give it a date code", "the field has no date code, and is taken for %s", dayLayout)
			x.format.Date = dayLayout
		} else if x.format.Date.Parts()&value.PartCentury == 0 {
			s.warn(x.at, "", "a date stored as %s has no century: years up to 50 are taken for 20YY, and later ones for 19YY", x.format.Date)
		}
		return s.dateNumber(x, dayLayout)
	}
	s.refuse(x.at, "", "a date is needed here: a field, a date function or a string of CCYYMMDD")
	return nil
}

func (s *scope) span(e *logictext.Call) operand {
	from, to := s.day(s.operand(e.Args[0])), s.day(s.operand(e.Args[1]))
	if from == nil || to == nil {
		return operand{}
	}
	routine := s.rules.Span(e.Function.SpanUnit())
	s.differs(e.Position(), routine.Defect)
	return operand{form: result, at: e.Position(), number: s.apply(routine, from, to)}
}

// compareDates compares two items that both have a date code. It returns nil
// where the stored values are to be compared, as if there were no codes.
func (s *scope) compareDates(x operand, relation views.Relation, y operand) *views.Expr {
	a, b := x.format, y.format
	if a.Date == b.Date && a.Usage == b.Usage {
		if !orders(relation) || zos.StoredInOrder(a.Date) {
			return nil
		}
		if s.differs(x.at, fmt.Sprintf("z/OS compares dates stored as %s by their bytes, which are not in date order", a.Date)); s.settings.Mainframe {
			return nil
		}
	}
	layout, defect := s.rules.CommonLayout(a.Date, b.Date)
	if s.differs(x.at, defect); layout == "" && defect != "" {
		return views.Truth(relation&views.Equal != 0) // z/OS compares no part of two times
	}
	if layout == "" {
		s.refuse(x.at, "", "dates stored as %s and %s have no part in common to compare", a.Date, b.Date)
		return views.Truth(false)
	}
	return views.Compare(s.dateNumber(x, layout), relation, s.dateNumber(y, layout))
}

func orders(relation views.Relation) bool {
	return relation != views.Equal && relation != views.NotEqual
}

// compareWithMoment compares an item with a date function.
func (s *scope) compareWithMoment(x operand, relation views.Relation, y operand) *views.Expr {
	layout := x.format.Date
	if layout == "" {
		return s.compare(x, relation, literalOf(s.spelled(y, y.format.Date), y.at))
	}
	if !zos.Assignable(y.format.Date, layout) {
		s.warn(y.at, "", "a date stored as %s is compared with one that has only %s", layout, y.format.Date)
	}
	if order := zos.OrderLayout(layout); orders(relation) && order != layout {
		return views.Compare(s.dateNumber(x, order), relation, s.number(literalOf(s.spelled(y, order), y.at)))
	}
	x.format.Date = ""
	if x.isText() {
		return s.compare(x, relation, literalOf(padded(s.spelled(y, layout), x.format.Length), y.at))
	}
	return s.compare(x, relation, literalOf(s.spelled(y, layout), y.at))
}
