package passfile

import (
	"bytes"
	"cmp"

	"github.com/onepass/onepass/internal/value"
	"github.com/onepass/onepass/views"
	"github.com/onepass/onepass/views/copybook"
)

// stored reports whether the field has bytes in the record, unlike a derived or a piped one.
func (f *field) stored() bool { return f.derived == nil && f.piped == nil }

// bytesOf returns a field's bytes, whether or not the record is of a type that has it.
// Unless they are padded, a record that ends too soon is a fault.
func (f *file) bytesOf(field *field, padded bool) *views.Expr {
	if f.record == nil {
		return views.Input(1+field.offset, value.Type{Kind: value.KindBytes, Charset: f.framing.Charset}).Named(field.label())
	}
	slice := views.Slice(f.record, field.offset, field.format.Length, field.shift).Named(field.label()).Placed(field.at)
	switch {
	case f.record.Type.Width > 0:
		return slice
	case padded:
		return slice.Faulting(views.Ignore)
	}
	return slice.Faulting(f.policy())
}

// pads reports whether blanks can stand for what a short record lacks of a field.
func pads(format value.Format) bool {
	switch format.Usage {
	case value.Text, value.Edited, value.Numeral, value.Calendar:
		return true
	}
	return false
}

func (f *file) policy() views.Policy {
	if f.spec.Invalid.value == "empty" {
		return views.Blank
	}
	return views.Fail
}

func (f *file) decode(field *field, stored *views.Expr, format value.Format) *views.Expr {
	e := views.Decode(stored, format, f.collation).Named(field.label()).Placed(field.at)
	if e.Type.Kind == value.KindText {
		return e
	}
	return e.Faulting(f.policy())
}

// valueOf returns a field's value: empty where the record does not have it, unless it is carried or has a default.
func (f *file) valueOf(field *field) *views.Expr {
	if field.value.circular() {
		f.errorf(field.at, "field %s depends on itself", field.label())
	}
	return field.value.get(func() *views.Expr {
		switch {
		case field.bad:
			return nil
		case field.piped != nil:
			return field.piped
		case field.derived != nil:
			return f.inForce(field, f.derive(field))
		}
		return f.withDefault(field, f.inForce(field, f.decode(field, f.bytesOf(field, pads(field.format)), field.format)))
	})
}

func (f *file) derive(field *field) *views.Expr {
	spec := field.derived
	if !spec.Value.given() && !spec.Logic.given() {
		if !spec.bad {
			f.errorf(field.at, "derived field %s needs value or logic", field.name)
		}
		return nil
	}
	formula := f.scope.formula(text{place: place{at: field.at}, value: field.name}, &spec.formulaSpec)
	formula.leaveLookups = true
	statements := formula.lower(f.scope, 0)
	if !formula.settle() {
		return nil
	}
	value := fold(statements, nil)
	if value.Op == views.OpDecode { // which keeps the name that messages about its bytes need
		return value
	}
	return value.Named(field.name).Placed(field.at)
}

func (f *file) withDefault(field *field, x *views.Expr) *views.Expr {
	if x == nil || !field.fallback.given() {
		return x
	}
	fallback := f.constant(field.fallback, x.Type)
	if fallback == nil || !x.Type.Optional {
		return x
	}
	if x.Type.Kind == value.KindDate {
		fallback = regrain(fallback, x.Type.Grain)
	}
	return views.Default(x, fallback).Named(field.label())
}

// inForce returns something about a field as views see it: for the records that have the field, or as carried from them.
func (f *file) inForce(field *field, x *views.Expr) *views.Expr {
	present := f.presence(field)
	if x == nil || present == nil {
		return x
	}
	header := field.header()
	if header == nil || f.presence(header) != present {
		x = views.When(present, x).Named(field.label())
	}
	if header != nil && f.presence(header) != nil {
		x = views.Carry(f.presence(header), x).Named(field.label())
	}
	return x
}

// header returns the nearest carried group that the field is or lies in, or nil.
func (f *field) header() *field {
	for f != nil && !f.carried {
		f = f.group
	}
	return f
}

// presence returns the condition under which a record has a field; nil if every record does.
func (f *file) presence(field *field) *views.Expr {
	if field == nil {
		return nil
	}
	if field.presence.circular() {
		f.errorf(cmp.Or(field.when.at, field.at), "whether a record has %s depends on itself", field.label()).Hint = "use the fields themselves in when, not one derived from them"
	}
	return field.presence.get(func() *views.Expr {
		present := both(f.presence(field.group), field.inUse)
		if field.when.given() {
			s := f.newScope(field)
			s.deciding = field
			present = both(present, s.conditionOf(field.when))
		}
		return present
	})
}

// both is views.And, for conditions either of which may be nil for none.
func both(a, b *views.Expr) *views.Expr {
	if a == nil || b == nil {
		return cmp.Or(a, b)
	}
	return views.And(a, b)
}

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

func (r reading) bytes(padded bool) *views.Expr {
	stored := r.file.bytesOf(r.field, padded)
	if !r.bare {
		stored = r.file.inForce(r.field, stored)
	}
	return r.reach(stored)
}

// value returns the field's value. A reference field is decoded as its table
// loads, unless a test of its class shows that some records may hold no such value.
func (r reading) value() *views.Expr {
	guarded := r.join != nil && r.field.tested && r.format.Type().Kind != value.KindText
	switch {
	case !r.field.stored() || r.format == r.field.format && !r.bare && !guarded:
		return r.reach(r.file.valueOf(r.field))
	case r.format == r.field.format:
		return r.file.withDefault(r.field, r.file.decode(r.field, r.bytes(pads(r.format)), r.format))
	}
	return r.file.decode(r.field, r.bytes(pads(r.format)), r.format)
}

// asDate returns the reading of a field that was not declared as a date, where only a date will do.
// Such a field holds CCYYMMDD or, if it is longer text, any spelling that leaves no doubt.
func (r reading) asDate() (reading, bool) {
	day := value.Day.Layout()
	switch format := r.format; {
	case !r.field.stored():
		return r, false
	case format.Usage == value.Text && (format.Length == 0 || format.Length > len(day)), format.Usage == value.Numeral:
		r.format = value.Format{Usage: value.Calendar, Length: format.Length, Charset: format.Charset}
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
		test := r.compareLiteral(views.Equal, values.From)
		if values.To != nil {
			test = views.And(r.compareLiteral(views.GreaterOrEqual, values.From), r.compareLiteral(views.LessOrEqual, *values.To))
		}
		if holds != nil {
			test = views.Or(holds, test)
		}
		holds = test
	}
	return holds
}

// compareLiteral compares as COBOL does: numbers by value, and all else by bytes, so that THRU follows the file's code page.
func (r reading) compareLiteral(relation views.Relation, literal copybook.Literal) *views.Expr {
	if n, scale, err := value.ParseDecimal(literal.Text); literal.Numeric && err == nil && isNumeric(r.format.Type()) {
		return views.Compare(r.value(), relation, views.Number(n, scale))
	}
	charset, stored := r.format.Charset, []byte(literal.Text)
	switch {
	case r.format.Usage == value.National && !literal.Raw:
		return views.Compare(r.value(), relation, views.Text(literal.Text, r.file.collation))
	case !literal.Raw:
		stored, _ = charset.AppendEncoded(nil, stored) // a character that the page lacks is in no record
	}
	length := r.format.Length
	if literal.Repeated {
		stored = bytes.Repeat(stored, length/len(stored)+1)[:length]
	}
	return views.Compare(r.bytes(true), relation, paddedBytes(stored, length, charset))
}

// paddedBytes is constant bytes, filled with blanks to a length.
func paddedBytes(stored []byte, length int, charset value.Charset) *views.Expr {
	return views.Bytes(append(stored, bytes.Repeat([]byte{charset.Blank()}, max(length-len(stored), 0))...), charset)
}
