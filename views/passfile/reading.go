package passfile

import (
	"cmp"
	"slices"

	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/views"
	"github.com/onepass/onepass/views/copybook"
)

// reading is a field as an expression reaches it.
type reading struct {
	file  *file
	field *field
	// format is the field's own, unless a cast has changed it.
	format value.Format
	// join is set for a field of a reference file.
	join  *views.Join
	prior bool
	// bare ignores record types, as the conditions that tell them apart must.
	bare bool
}

// reach returns something about the field's record as the expression's record sees it.
func (r reading) reach(x *views.Expr) *views.Expr {
	switch {
	case x == nil:
	case r.join != nil:
		return views.Lookup(r.join, x).Named(r.join.Lookup + "." + r.field.label())
	case r.prior:
		return views.Prior(x)
	}
	return x
}

// bytes returns the field's bytes, with blanks for any that a short record lacks.
func (r reading) bytes() *views.Expr { return r.slice(views.Ignore) }

func (r reading) slice(short views.Policy) *views.Expr {
	if !r.bare && r.field.carriedByEntry() {
		return r.field.byNumber(func(numbered *field) *views.Expr {
			r.field = numbered
			return r.slice(short)
		})
	}
	stored := r.file.bytesOf(r.field, short)
	if !r.bare {
		stored = r.file.inForce(r.field, stored)
	}
	return r.reach(stored)
}

// fieldIdentity names an item of a file alike in every reading of the pass.
type fieldIdentity struct{ file, item string }

func (r reading) identity() fieldIdentity { return fieldIdentity{r.file.name.value, r.field.unique} }

// hasBytes reports whether the reading is of bytes in the record, rather than of a condition or a computed value.
func (r reading) hasBytes() bool {
	return r.field != nil && r.field.stored() && r.field.condition == nil
}

// value returns the field's value. A reference field is decoded as its table
// loads, unless a test of its class shows that some records may hold no such value.
func (r reading) value() *views.Expr {
	guardable := r.join != nil && r.format.Type().Kind != value.KindText
	guarded := guardable && r.file.tested[r.identity()]
	cast := r.format != r.field.format
	if r.format.Usage == r.field.format.Usage {
		r.file.checkSettled(r.field.item)
	}
	if !r.field.stored() || !cast && !r.bare && !guarded {
		r.field.decodedAtLoad = r.field.decodedAtLoad || guardable && r.field.stored()
		return r.reach(r.file.valueOf(r.field))
	}
	if cast {
		return r.decoded()
	}
	return r.file.withDefault(r.field, r.decoded())
}

// decoded returns what the field's bytes hold, without its default.
func (r reading) decoded() *views.Expr {
	return r.file.decode(r.field, r.slice(r.file.shortPolicy(r.field, r.format)), r.format)
}

// asDate returns the reading of a field that was not declared as a date, where only a date will do.
// Such a field holds CCYYMMDD or, if it is longer text, any spelling that leaves no doubt.
func (r reading) asDate() (reading, bool) {
	day := value.Day.Layout()
	switch format := r.format; {
	case !r.field.stored():
		return r, false
	case format.Usage == value.Text && (format.Length == 0 || format.Length > len(day)), format.Usage == value.Numeral:
		r.format = value.Format{Usage: value.Calendar, Length: format.Length, Charset: format.Charset, Empty: format.Empty}
	case format.Digits > 0 && format.Digits < len(day):
		return r, false
	default:
		r.format.Date = day
	}
	return r, r.format.Validate() == nil
}

// holds lowers a level-88 condition on the field.
func (r reading) holds(condition *copybook.Condition) *views.Expr {
	r.format.Date = ""
	var holds *views.Expr
	for _, values := range condition.Values {
		test := r.inRange(values)
		if test == nil {
			r.file.errorf(condition.At, "a THRU of %s has a character that %s lacks", condition.Name, r.format.Charset.Name()).Hint =
				"check the file's encoding, or write the value in hex"
			return nil
		}
		if holds != nil {
			test = views.Or(holds, test)
		}
		holds = test
	}
	return holds
}

// inRange returns nil for a range whose ends have no place in the order of the file's code page.
func (r reading) inRange(values copybook.Range) *views.Expr {
	if values.To == nil {
		return cmp.Or(r.compareLiteral(views.Equal, values.From), views.Truth(false))
	}
	from := r.compareLiteral(views.GreaterOrEqual, values.From)
	to := r.compareLiteral(views.LessOrEqual, *values.To)
	if from == nil || to == nil {
		return nil
	}
	return views.And(from, to)
}

// compareLiteral compares as COBOL does: numbers by value, and all else by bytes, so that THRU
// follows the file's code page. It returns nil if the page lacks a character of the literal.
func (r reading) compareLiteral(relation views.Relation, literal copybook.Literal) *views.Expr {
	if n, scale, err := value.ParseDecimal(literal.Text); literal.Numeric && err == nil && isNumeric(r.format.Type()) {
		return views.Compare(r.value(), relation, views.Number(n, scale))
	}
	charset, length, stored := r.format.Charset, r.format.Length, []byte(literal.Text)
	switch {
	case literal.Raw:
	case r.format.Usage == value.National || r.format.Usage == value.Graphic:
		written := literal.Text
		if literal.Repeated {
			written = string(fill([]rune(written), length/2))
		}
		return views.Compare(r.value(), relation, views.Text(written, r.file.collation))
	default:
		r.file.relyOnCharset()
		var encodable bool
		if stored, encodable = charset.AppendEncoded(nil, stored); !encodable {
			return nil
		}
	}
	if literal.Repeated {
		stored = fill(stored, length)
	}
	holds := views.Compare(r.bytes(), relation, paddedBytes(stored, length, charset))
	if relation == views.Equal && !literal.Raw && !literal.Repeated && r.format.Usage == value.Text && !r.field.binary && len(stored) < length {
		holds = views.Or(holds, views.Compare(r.bytes(), relation, views.Bytes(slices.Concat(stored, make([]byte, length-len(stored))), charset)))
	}
	return holds
}
