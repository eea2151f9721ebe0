package passfile

import (
	"cmp"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/views"
)

// storedFormat returns how a column of that type is stored: as its keys say, or else as its plain field is.
func (c *column) storedFormat(t value.Type, plain *value.Format) value.Format {
	spec := c.spec
	format := value.Format{Usage: value.Text, Charset: t.Charset}
	switch {
	case plain != nil && plain.Type().Kind == t.Kind && !c.counts():
		format = *plain
		format.Point, format.Thousands = 0, 0
		format.NoPoint, format.Negative, format.Empty = value.WholeNumber, "", ""
	case t.Kind == value.KindDate:
		format.Usage = value.Calendar
	case isNumeric(t):
		format.Usage, format.Signed = value.Numeral, true
	}
	if c.outgrows(format, t) || spec.Type.given() || spec.Length.given() {
		format.Length = spec.Length.value
		format.Digits, format.Picture = 0, ""
		if t.Kind == value.KindNumber {
			format.Decimals = t.Scale
		}
	}
	if spec.Type.given() {
		format.Usage, format.Sign, format.LittleEndian = usages[spec.Type.value], value.Trailing, false
		format.Signed = t.Kind == value.KindNumber && format.Usage != value.BCD
	}
	if t.Kind == value.KindDate && format.Usage == value.Zoned && format.Sign == value.Trailing {
		format.Signed = false // a sign would turn its last digit into a letter
	}
	negativeDefault := isNumeric(t) && strings.HasPrefix(spec.Default.value, "-")
	format.Signed = spec.Signed.or(format.Signed || negativeDefault)
	return format
}

// outgrows reports whether the column, with values of that type, may need more room than a format has.
func (c *column) outgrows(format value.Format, t value.Type) bool {
	switch held := format.Type(); t.Kind {
	case value.KindNumber:
		return c.Aggregate == views.Sum || t.Scale != held.Scale || t.Digits > held.Digits
	case value.KindText:
		return t.Width > views.InUTF8(held).Width || utf8.RuneCountInString(c.spec.Default.value) > format.Length
	}
	return false
}

// fit makes a fault of a value that is longer than the column's length, or whose year its layout cannot show.
func (f *formula) fit(x *views.Expr) *views.Expr {
	c, length := f.fitted, f.length
	switch t := x.Type; {
	case c == nil || x.Op == views.OpEmpty:
	case t.Kind == value.KindDate && !c.Hidden:
		return readsBack(x, f.dateLayout(c.spec.Date), c.spec.Date.at)
	case length == 0:
	case t.Kind == value.KindText && x.Op == views.OpConstant:
		if utf8.RuneCountInString(strings.TrimRight(spell(x), " ")) > length {
			f.errorf(c.spec.Length.at, "%q is longer than column %s", spell(x), c.Name)
		}
	case t.Kind == value.KindText && (t.Width == 0 || t.Width > length):
		return views.Pad(x, length).Named(c.Name).Placed(c.spec.Length.at)
	case t.Kind == value.KindNumber:
		format := c.storedFormat(t, f.plainFormat())
		digits := min(format.Capacity(), value.MaxDigits)
		if inCharacters(format) {
			digits = min(length-min(t.Scale, 1), value.MaxDigits) // less the point
		}
		if digits < max(t.Scale, 1) {
			f.errorf(c.spec.Length.at, "a length of %d leaves no room for the %d decimals of %s", length, t.Scale, c.Name)
		} else if t.Digits > digits {
			rounding := value.HalfAway
			if x.Op == views.OpRound {
				x, rounding = x.Args[0], x.Rounding // one rounding does both
			}
			return views.Round(x, t.Scale, digits, rounding).Named(c.Name).Placed(c.spec.Length.at)
		}
	}
	return x
}

// readsBack makes a fault of a date whose year would be read back as another, once a layout has left out its century.
func readsBack(x *views.Expr, layout value.DateLayout, at views.Position) *views.Expr {
	first, last, limited := layout.Years()
	if !limited || x.Type.Grain.Dateless() {
		return x
	}
	year := regrain(x, value.Year)
	outside := views.Or(views.Compare(year, views.Less, views.Date(int64(first), value.Year)), views.Compare(year, views.Greater, views.Date(int64(last), value.Year)))
	short := "YY"
	if strings.Contains(string(layout), "CYY") {
		short = "CYY"
	}
	reason := fmt.Sprintf("%s would be read back in another century, since %s stands for %d to %d: write the layout as %s",
		views.Shown, short, first, last, strings.Replace(string(layout), short, "CCYY", 1))
	return views.Unless(outside, x, views.Fault(views.Empty(x.Type), reason, x).Placed(at))
}

// shape settles a column's stored form and its look.
func (v *view) shape(c *column, plain *value.Format) {
	c.Format = c.storedFormat(c.Type, plain)
	if c.sums() && c.Type.Kind != value.KindNumber {
		hint := "min, max, first and last take any value"
		if c.Type.Kind == value.KindText {
			hint = "if its field holds numbers, give the field a type"
		}
		v.errorf(cmp.Or(c.spec.Aggregate, c.spec.Subtotal).at, "%s is %s, so it has no sum", c.Name, kindName(c.Type)).Hint = hint
	}
	v.applyDate(c)
	v.applyMask(c, "mask", c.spec.Mask, &c.Format.Mask)
	v.applyMask(c, "display", c.spec.Display, &c.DisplayMask)
	if !c.spec.bad {
		v.checkStorage(c)
	}
}

func (v *view) applyDate(c *column) {
	spec := c.spec
	if c.Type.Kind != value.KindDate {
		if spec.Date.usable() && !c.showsDate {
			v.errorf(spec.Date.at, "date shapes a date, and %s is %s", c.Name, kindName(c.Type)).Hint = "give date to the field instead, under the file's fields"
		}
		return
	}
	c.DateLook = v.dateLayout(spec.Date)
	if c.DateLook == "" || c.DateLook == c.Format.Date {
		return
	}
	c.Format.Date = c.DateLook
	c.Format.Length, c.Format.Digits = spec.Length.value, 0
	if !spec.Type.given() && (!c.DateLook.Numeric() || inCharacters(c.Format)) {
		c.Format.Usage, c.Format.Signed = value.Calendar, false
	}
}

func (v *view) applyMask(c *column, key string, mask text, into *value.Mask) {
	switch {
	case c.Type.Kind != value.KindNumber:
		v.misplaced(mask.place, key, "a number, and "+c.Name+" is "+kindName(c.Type))
	case mask.usable():
		var err error
		if *into, err = value.ParseMask(mask.value); err != nil {
			v.errorf(mask.at, "%v", err)
		}
	}
}

// checkStorage refuses a type or a length that cannot store the column.
func (v *view) checkStorage(c *column) {
	spec, kind, usage := c.spec, c.Type.Kind, c.Format.Usage
	switch {
	case spec.Type.given() && (kind == value.KindText && usage != value.Text || kind != value.KindDate && usage == value.Calendar):
		v.errorf(spec.Type.at, "%s is %s, which type: %s cannot store", c.Name, kindName(c.Type), spec.Type.value).Hint =
			"a column's type does not convert its value; declare the field's type"
	case spec.Length.given():
		if err := c.Format.Validate(); err != nil {
			v.errorf(spec.Length.at, "column %s: %v", c.Name, err)
		}
	}
}
