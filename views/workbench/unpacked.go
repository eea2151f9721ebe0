package workbench

import (
	"slices"

	"github.com/onepass/onepass/codec/zos"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/views"
	"github.com/onepass/onepass/views/logictext"
	"github.com/onepass/onepass/views/workbench/export"
)

// A view that stores an arithmetic result in a packed column, and writes it to a pipe or token, passes on the
// number itself. Most readers want the value, so the number is packed only for a reader that wants the bytes.

// dataTypes returns the types in which a view's DT columns hold their values.
func (r *reader) dataTypes(view *export.View) (types []value.Type) {
	unpacks := !view.Formatted() && !r.rules.SurviveOverflow && view.WritesPipe() && !slices.ContainsFunc(view.Sources, usesColumnsEarly)
	for i, c := range view.Columns {
		if c.Area != views.DT {
			continue
		}
		t, exact := r.unpackedType(c.Format)
		if !unpacks || !exact || !alwaysCalculated(view, i) {
			t = zos.Bytes(c.Format.Length)
		}
		types = append(types, t)
	}
	return types
}

// unpackedType returns the numeric type of a packed column. exact reports whether the number can stand in
// for the bytes: the bytes can be rebuilt from it, and it fits the calculated area without rounding.
func (r *reader) unpackedType(f value.Format) (t value.Type, exact bool) {
	t = value.Type{Kind: value.KindNumber, Digits: f.Capacity(), Scale: f.Decimals}
	return t, f.Usage == value.Packed && f.Signed && f.Date == "" &&
		t.Scale <= min(r.rules.Decimals(), t.Digits) && t.Digits-t.Scale <= zos.CalculatedDigits-r.rules.Decimals()
}

// usesColumnsEarly reports whether a source may read, assign or write a column apart from that column's own logic.
func usesColumnsEarly(source *export.Source) bool {
	return source.Filter.Mentions("WRITE") || source.Output.Mentions("COL.") ||
		slices.ContainsFunc(source.Columns, func(c export.ColumnSource) bool { return c.Logic.Mentions("COL.") || c.Logic.Mentions("WRITE") })
}

// alwaysCalculated reports whether, in every source, a column's logic is one assignment of an arithmetic result.
func alwaysCalculated(view *export.View, column int) bool {
	for _, source := range view.Sources {
		program, _ := source.Columns[column].Logic.Parse(logictext.ColumnLogic)
		if len(program) != 1 || !assignsArithmetic(program[0]) {
			return false
		}
	}
	return true
}

func assignsArithmetic(statement logictext.Statement) bool {
	if a, ok := statement.(*logictext.Assign); ok && a.Casts.Usage == nil {
		e, ok := a.Value.(*logictext.Binary)
		return ok && e.Op != logictext.Concatenate
	}
	return false
}

// unpacked returns the number that an arithmetic result gives a column that is kept unpacked.
func (s *scope) unpacked(x operand, to value.Format) *views.Expr {
	routine := s.rules.Unpacked(decimalsOf(x.number), to)
	number := s.orElse(s.rounded(x.number, routine.Type.Scale, x.at), views.Number(value.Int128{}, routine.Type.Scale), zeroInArithmetic, x.at)
	return s.apply(routine, number).Placed(x.at)
}

// packed returns the bytes of a DT column or a pipe's input, packing the value if it is kept as a number.
func (r *reader) packed(held *views.Expr) *views.Expr {
	if held.Type.Kind != value.KindNumber {
		return held
	}
	routine, _ := r.rules.Store(held.Type.Scale, packedFormat(held.Type), zos.File)
	return r.apply(routine, held)
}

// pipedNumber returns the number behind a field of a piped record, if the field is exactly one unpacked column. Otherwise it returns nil.
func pipedNumber(record *views.Expr, f *export.Field) *views.Expr {
	piece, offset := columnContaining(record, f.Offset, f.Format.Length)
	if piece.Op != views.OpApply || offset != 0 {
		return nil
	}
	number := piece.Args[0]
	if from := packedFormat(number.Type); f.Format.Usage != from.Usage || f.Format.Length != from.Length || f.Format.Decimals != from.Decimals {
		return nil
	}
	return number.Named(f.Name)
}

// packedFormat is the signed packed format that holds the numbers of a type.
func packedFormat(t value.Type) value.Format {
	return value.Format{Usage: value.Packed, Length: (t.Digits + 1) / 2, Decimals: t.Scale, Signed: true, Charset: zos.Charset}
}
