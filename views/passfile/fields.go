package passfile

import (
	"cmp"

	"github.com/onepass/onepass/records"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/views"
)

// stored reports whether the field has bytes in the record, unlike a derived, a piped or a typed one.
func (f *field) stored() bool { return f.derived == nil && f.piped == nil && f.typed == nil }

// bytesOf returns a field's bytes, whether or not the record is of a type that has it.
// The policy is for a record that ends too soon; views.Ignore pads it with blanks.
func (f *file) bytesOf(field *field, short views.Policy) *views.Expr {
	if f.record == nil {
		nullable := f.framing.Container == records.Parquet || f.framing.Container == records.JSONLines
		return views.Input(1+field.offset, value.Type{Kind: value.KindBytes, Charset: f.framing.Charset, Optional: nullable}).Named(field.label())
	}
	if f.positions != nil {
		return f.positions.cut(f.record, field, short == views.Ignore).Named(field.label()).Placed(field.at)
	}
	slice := views.Slice(f.record, field.offset, field.format.Length, field.shift).Named(field.label()).Placed(field.at)
	if f.record.Type.Width > 0 {
		return slice
	}
	return slice.Faulting(short)
}

// shortPolicy is the policy for a record that ends within a field of that format.
func (f *file) shortPolicy(field *field, format value.Format) views.Policy {
	if inCharacters(format) && format.Charset == f.framing.Charset || format.Usage == value.Graphic {
		return views.Ignore
	}
	return f.policy(field)
}

// inCharacters reports whether a format spells its values as people write them, so that blanks can pad one.
func inCharacters(format value.Format) bool {
	switch format.Usage {
	case value.Text, value.Edited, value.Numeral, value.Calendar:
		return true
	}
	return false
}

// policy is what the `invalid` key of a field, or else of its file, says of an unreadable number or date.
func (f *file) policy(field *field) views.Policy {
	if cmp.Or(field.invalid.value, f.spec.Invalid.value) == "empty" {
		return views.Blank
	}
	return views.Fail
}

func (f *file) decode(field *field, stored *views.Expr, format value.Format) *views.Expr {
	if format.Type().Kind == value.KindText {
		format.LowValuesPad = format.Length > 0 && !field.binary
		format.CountsCharacters = f.positions != nil
	}
	e := views.Decode(stored, format, f.collation).Named(field.label()).Placed(field.at)
	if e.Type.Kind == value.KindText {
		return e
	}
	return e.Faulting(f.policy(field))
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
		case field.typed != nil:
			return f.withDefault(field, f.inForce(field, field.typed))
		case field.derived != nil:
			return f.inForce(field, f.derive(field))
		}
		if field.carriedByEntry() {
			return field.byNumber(f.valueOf)
		}
		stored := f.bytesOf(field, f.shortPolicy(field, field.format))
		return f.withDefault(field, f.inForce(field, f.decode(field, stored, field.format)))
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
	formula := f.scope.formula(impliedText(field.at, field.name), &spec.formulaSpec)
	formula.leaveLookups = true
	statements := formula.lower(f.scope, 0)
	if !formula.settle() {
		return nil
	}
	x := fold(statements, nil)
	if x.Op == views.OpDecode { // which keeps the name that messages about its bytes need
		return x
	}
	return x.Named(field.name).Placed(field.at)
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

// carriedByEntry reports whether a field under each comes from a different header for each entry.
func (f *field) carriedByEntry() bool {
	header := f.header()
	return header != nil && anyEntries(header.subscripts) > 0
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
		present := views.Both(f.presence(field.group), field.inUse)
		if field.when.given() {
			s := f.newScope(field)
			s.deciding = field
			present = views.Both(present, s.conditionOf(field.when))
		}
		return present
	})
}
