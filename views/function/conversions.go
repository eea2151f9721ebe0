package function

import (
	"fmt"

	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/views"
)

var conversionFunctions = []*Function{Spell, {
	Name: "NUMBER", Params: []Param{aText, places},
	Gives: "the number that the text spells, read as a CSV cell of the file would be; empty if it is blank",
	rewrite: func(c *Call) (*views.Expr, *Mistake) {
		return c.read(value.Format{Usage: value.Numeral, Signed: true, Decimals: int(c.Settings[0].Int.Low), Point: c.Point, Thousands: c.Thousands})
	},
}, {
	Name: "DATE", Params: []Param{aText, {Name: "layout", Kind: Literal, Optional: true}},
	Gives: "the date or time that the text spells; empty if the text is blank",
	rewrite: func(c *Call) (*views.Expr, *Mistake) {
		layout, mistake := c.layout()
		if _, whole := layout.Grain(); layout != "" && !whole {
			mistake = mistakef(1, "the layout %s does not name a year, month, day or time", layout)
		}
		if mistake != nil {
			return nil, mistake
		}
		return c.read(value.Format{Usage: value.Calendar, Date: layout})
	},
}}

// Spell is TEXT.
var Spell = &Function{
	Name: "TEXT", Params: []Param{{Name: "x"}, {Name: `"mask or layout"`, Kind: Literal, Optional: true}},
	Gives:   "x as a CSV prints it, or as a column with that `mask` or `date` would",
	rewrite: checkLook,
	result:  func(c *Call) value.Type { return c.textOf(c.spelledWidth()) },
	kernel:  func(c *Call) views.RoutineFunc { return spelling(c, c.speller()) },
}

// read decodes the first argument as a field would be, so that text which cannot be read is a fault of its record.
func (c *Call) read(format value.Format) (*views.Expr, *Mistake) {
	text := c.Args[0]
	format.Charset = text.Type.Charset
	if err := format.Validate(); err != nil {
		return nil, mistakef(len(c.Settings), "%v", err)
	}
	stored := views.Retype(text, value.Type{Kind: value.KindBytes, Charset: format.Charset})
	return views.Decode(stored, format, c.Collation).Placed(c.At).Faulting(c.Invalid), nil
}

// layout returns the call's setting as a date layout, or "" if it has none.
func (c *Call) layout() (value.DateLayout, *Mistake) {
	if len(c.Settings) == 0 {
		return "", nil
	}
	layout, err := value.ParseDateLayout(spelt(c.Settings[0]))
	if err != nil {
		return "", mistakef(1, "%v", err)
	}
	return layout, nil
}

func checkLook(c *Call) (*views.Expr, *Mistake) {
	switch x, plain := c.Args[0], len(c.Settings) == 0; {
	case x.Type.Kind == value.KindText && plain:
		return x, nil
	case x.Type.Kind == value.KindText:
		return nil, &Mistake{Wanted: "a number or a date", Hint: "only those have a mask or a layout"}
	case x.Type.Kind == value.KindFraction && plain:
		return nil, mistakef(0, "a quotient has no fixed decimals: write TEXT(ROUND(x, 2))")
	case x.Type.Kind == value.KindDate:
		_, mistake := c.layout()
		return nil, mistake
	case !plain:
		mask, err := value.ParseMask(spelt(c.Settings[0]))
		if err != nil {
			return nil, mistakef(1, "%v", err)
		}
		if x.Type.Kind != value.KindNumber {
			c.Args[0] = views.Round(x, mask.Decimals(), value.MaxDigits, value.HalfAway)
		}
	}
	return nil, nil
}

// spelledWidth is the most bytes that TEXT gives, or 0 if that is not known.
func (c *Call) spelledWidth() int {
	switch t := c.Args[0].Type; {
	case t.Kind == value.KindNumber && t.Digits > 0:
		lowest := value.Int(1).Sub(value.Pow10(t.Digits))
		if mask := c.mask(); mask != "" {
			return len(mask.Append(nil, lowest, t.Scale))
		}
		return len(value.AppendDecimal(nil, lowest, t.Scale))
	case t.Kind == value.KindDate && len(c.Settings) > 0:
		layout, _ := c.layout()
		return layout.Width()
	case t.Kind == value.KindDate && !timed(t.Grain):
		return len("2026-01-31")
	}
	return 0
}

func (c *Call) mask() (mask value.Mask) {
	if len(c.Settings) > 0 {
		mask, _ = value.ParseMask(spelt(c.Settings[0]))
	}
	return mask
}

func (c *Call) speller() speller {
	switch t := c.Args[0].Type; {
	case t.Kind == value.KindReal:
		return func(r *row, dst []byte) []byte { return append(dst, r.subject()...) }
	case t.Kind == value.KindNumber && len(c.Settings) == 0:
		return func(r *row, dst []byte) []byte { return value.AppendDecimal(dst, r.args[0].Int(int(r.at)), t.Scale) }
	case t.Kind == value.KindNumber:
		mask := c.mask()
		return func(r *row, dst []byte) []byte { return mask.Append(dst, r.args[0].Int(int(r.at)), t.Scale) }
	case len(c.Settings) == 0:
		return func(r *row, dst []byte) []byte { return value.AppendDate(dst, r.date(), t.Grain) }
	default:
		layout, _ := c.layout()
		first, last, limited := layout.Years()
		otherCentury := fmt.Sprintf("it would be read back in another century, since the layout holds %d to %d: write it with CCYY", first, last)
		return remembering(func(r *row, dst []byte) []byte {
			if year := int(value.Regrain(r.date(), t.Grain, value.Year)); limited && (year < first || year > last) {
				r.fail(otherCentury)
			}
			return layout.Append(dst, r.date(), t.Grain)
		})
	}
}
