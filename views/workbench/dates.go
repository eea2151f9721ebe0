package workbench

import (
	"fmt"
	"strconv"

	"github.com/onepass/onepass/codec/zos"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/views"
	"github.com/onepass/onepass/views/logictext"
)

var (
	dayLayout = value.Day.Layout()
	dayType   = value.Type{Kind: value.KindDate, Grain: value.Day}
	// dateFunctionFormat is the format of a date function's text.
	dateFunctionFormat = datedText(value.Moment.Layout())
)

func datedText(layout value.DateLayout) value.Format {
	format := textFormat(layout.Width())
	format.Date = layout
	return format
}

func dateFunctionOf(year, month, day int, layout value.DateLayout, at views.Position) operand {
	text := zos.Encode(fmt.Sprintf("%04d%02d%02d00000000", year, month, day))
	return operand{form: dateFunction, at: at, text: text, format: value.Format{Date: layout}}
}

// clock lowers RUNDAY(n), FISCALMONTH(n) and the like.
func (s *scope) clock(c *logictext.Clock) operand {
	digits, ok := c.Digits(&s.settings, s.exported.ControlRecord)
	if !ok {
		s.refuse(c.Position(), "", "the offset leads outside the years 1 to 9999")
		return operand{}
	}
	year, month, day := int(digits/1e4), int(digits/100%100), int(digits%100)
	last := value.DaysInMonth(year, month)
	pastMonthEnd := day > last
	if pastMonthEnd && !s.settings.Mainframe {
		day = last
	}
	o := dateFunctionOf(year, month, day, c.Grain.Layout(), c.Position())
	o.pastMonthEnd = pastMonthEnd
	return o
}

// parseDate lowers DATE(text, layout).
func (s *scope) parseDate(text string, layout value.DateLayout, at views.Position) operand {
	if _, err := strconv.ParseUint(text, 10, 64); err != nil || len(text) != layout.Width() {
		s.refuse(at, "", "%q is not a date in the form %s", text, layout)
		return operand{}
	}
	if _, err := layout.ParseAny([]byte(text)); err != nil {
		s.warn(at, "", "%s is not a real date", text)
	}
	year, month, day := zos.DateConstant(text, layout)
	return dateFunctionOf(year, month, day, layout, at)
}

// asLiteral is a date function spelled in a layout.
func (s *scope) asLiteral(x operand, layout value.DateLayout) operand {
	s.showsPastMonthEnd(x, layout)
	text, _ := s.rules.Assign(dateFunctionFormat, datedText(layout), zos.Key).Once(x.text)
	return literalOf(text, x.at)
}

// showsPastMonthEnd reports whether a layout would show a day that the month lacks, such as 31 February. If so, it warns.
func (s *scope) showsPastMonthEnd(x operand, layout value.DateLayout) bool {
	shows := x.pastMonthEnd && layout.Parts()&(value.PartDay|value.PartDayOfYear) != 0
	if shows {
		s.warnOfDefect(x.at, "z/OS keeps the day of the base date, although the month that the offset leads to is too short for it")
	}
	return shows
}

// dateNumber is a dated item as the number that a layout spells.
func (s *scope) dateNumber(x operand, layout value.DateLayout) *views.Expr {
	if !x.isText() && !s.readsAsNumber(x.format, x.at) {
		return views.Integer(0)
	}
	routine := s.rules.Date(x.format, layout)
	s.warnOfDefect(x.at, routine.Defect)
	return s.apply(routine, x.bytes()).Placed(x.at)
}

// day is an effective date or one end of a span, as a CCYYMMDD number; or nil.
func (s *scope) day(x operand) *views.Expr {
	switch x.form {
	case literal:
		return s.day(s.parseDate(string(zos.Charset.AppendUTF8(nil, x.text)), dayLayout, x.at))
	case numeral:
		return s.day(s.parseDate(spelling(x.number), dayLayout, x.at))
	case broken:
		return nil
	case dateFunction:
		return s.number(s.asLiteral(x, dayLayout))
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

// span lowers DAYSBETWEEN, MONTHSBETWEEN or YEARSBETWEEN.
func (s *scope) span(e *logictext.Call) operand {
	from, to := s.day(s.operand(e.Args[0])), s.day(s.operand(e.Args[1]))
	if from == nil || to == nil {
		return operand{}
	}
	routine := s.rules.Span(e.Function.SpanUnit())
	s.warnOfDefect(e.Position(), routine.Defect)
	return operand{form: result, at: e.Position(), number: s.apply(routine, from, to)}
}
