package passfile

import (
	"cmp"
	"strings"
	"unicode/utf8"

	"github.com/onepass/onepass/internal/value"
	"github.com/onepass/onepass/views"
)

// storedFormat returns how a column of that type is stored: as its keys say, or else as its field is.
func (c *column) storedFormat(t value.Type, plain *value.Format) value.Format {
	spec := c.spec
	format := value.Format{Usage: value.Text, Charset: t.Charset}
	switch {
	case plain != nil && plain.Type().Kind == t.Kind && !c.counts():
		format = *plain
		format.Point, format.Thousands = 0, 0
	case t.Kind == value.KindDate:
		format.Usage = value.Calendar
	case isNumeric(t):
		format.Usage, format.Signed = value.Numeral, true
	}
	declared := format.Type()
	summed := c.Aggregate == views.Sum
	outgrown := t.Kind == value.KindNumber && (summed || t.Scale != declared.Scale || t.Digits > declared.Digits) ||
		t.Kind == value.KindText && (t.Width > views.InUTF8(declared).Width || utf8.RuneCountInString(spec.Default.value) > format.Length)
	if outgrown || spec.Type.given() || spec.Length.given() {
		format.Length, format.Digits, format.Picture = spec.Length.value, 0, ""
		if t.Kind == value.KindNumber {
			format.Decimals = t.Scale
		}
		if spec.Type.given() {
			format.Usage, format.Sign = usages[spec.Type.value], value.Trailing
			format.Signed = t.Kind == value.KindNumber && format.Usage != value.BCD
		}
	}
	if t.Kind == value.KindDate && format.Usage == value.Zoned && format.Sign == value.Trailing {
		format.Signed = false // a sign would turn its last digit into a letter
	}
	format.Signed = spec.Signed.or(format.Signed || strings.HasPrefix(spec.Default.value, "-") && isNumeric(t))
	return format
}

// fit makes a value that is longer than the column's length a fault.
func (v *view) fit(c *column, f *formula, x *views.Expr) *views.Expr {
	length := c.spec.Length.value
	switch t := x.Type; {
	case length == 0 || x.Op == views.OpEmpty:
	case t.Kind == value.KindText && x.Op == views.OpConstant:
		if utf8.RuneCountInString(strings.TrimRight(spell(x), " ")) > length {
			v.errorf(c.spec.Length.at, "%q is longer than column %s", spell(x), c.Name)
		}
	case t.Kind == value.KindText && (t.Width == 0 || t.Width > length):
		return views.Pad(x, length).Named(c.Name).Placed(c.spec.Length.at)
	case t.Kind == value.KindNumber:
		format := c.storedFormat(t, f.plainFormat())
		digits := min(format.Capacity(), value.MaxDigits)
		if pads(format) {
			digits = min(length-min(t.Scale, 1), value.MaxDigits) // less the point
		}
		if digits < max(t.Scale, 1) {
			v.errorf(c.spec.Length.at, "a length of %d leaves no room for the %d decimals of %s", length, t.Scale, c.Name)
		} else if t.Digits > digits {
			if x.Op == views.OpRound {
				x = x.Args[0]
			}
			return views.Round(x, t.Scale, digits, value.HalfAway).Named(c.Name).Placed(c.spec.Length.at)
		}
	}
	return x
}

// shape settles a column's stored form and its look.
func (v *view) shape(c *column, plain *value.Format) {
	spec, kind := c.spec, c.Type.Kind
	c.Format = c.storedFormat(c.Type, plain)
	if (c.Aggregate == views.Sum || c.Subtotal == views.Sum) && kind != value.KindNumber {
		v.errorf(cmp.Or(spec.Aggregate, spec.Subtotal).at, "%s is %s, so it has no sum", c.Name, kindName(c.Type)).Hint = "min, max, first and last take any value"
	}
	if kind != value.KindDate {
		if spec.Date.given() && !spec.Date.bad {
			v.errorf(spec.Date.at, "date shapes a date, and %s is %s", c.Name, kindName(c.Type)).Hint = "give date to the field instead, under the file's fields"
		}
	} else if c.DateLook = v.dateLayout(spec.Date); c.DateLook != "" && c.DateLook != c.Format.Date {
		if c.Format.Date = c.DateLook; !spec.Type.given() && (!c.DateLook.Numeric() || pads(c.Format)) {
			c.Format.Usage, c.Format.Signed = value.Calendar, false
		}
		c.Format.Length, c.Format.Digits = spec.Length.value, 0
	}
	if kind != value.KindNumber {
		v.misplaced(spec.Mask.place, "mask", "a number, and "+c.Name+" is "+kindName(c.Type))
	} else if spec.Mask.given() && !spec.Mask.bad {
		var err error
		if c.Format.Mask, err = value.ParseMask(spec.Mask.value); err != nil {
			v.errorf(spec.Mask.at, "%v", err)
		}
	}
	usage := c.Format.Usage
	switch {
	case spec.bad:
	case spec.Type.given() && (kind == value.KindText && usage != value.Text || kind != value.KindDate && usage == value.Calendar):
		v.errorf(spec.Type.at, "%s is %s, which type: %s cannot store", c.Name, kindName(c.Type), spec.Type.value).Hint = "a column's type does not convert its value; declare the field's type"
	case spec.Length.given():
		if err := c.Format.Validate(); err != nil {
			v.errorf(spec.Length.at, "column %s: %v", c.Name, err)
		}
	}
}
