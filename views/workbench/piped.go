package workbench

import (
	"slices"

	"github.com/onepass/onepass/internal/value"
	"github.com/onepass/onepass/internal/value/zos"
	"github.com/onepass/onepass/views"
	"github.com/onepass/onepass/views/logictext"
	"github.com/onepass/onepass/views/workbench/export"
)

// An arithmetic result in a packed column goes through a pipe or token as a number,
// and is packed only for a reader that wants its bytes. Most want its value.

// dataType is the type in which a DT column holds its value.
func (r *reader) dataType(view *export.View, column *export.Column) value.Type {
	f := column.Format
	t := value.Type{Kind: value.KindNumber, Digits: f.Capacity(), Scale: f.Decimals}
	// The number must say all that the bytes do, and go to the calculated area unchanged.
	exact := f.Usage == value.Packed && f.Signed && f.Date == "" && !r.rules.SurviveOverflow &&
		t.Scale <= min(r.rules.Decimals(), t.Digits) && t.Digits-t.Scale <= zos.CalculatedDigits-r.rules.Decimals()
	if exact && view.Kind == views.ExtractOnly && alwaysCalculated(view, column.Number-1) &&
		slices.ContainsFunc(r.export.Writes(view), func(w export.Write) bool { return w.File != nil && w.File.Pipe }) {
		return t
	}
	return bytesType(f.Length)
}

// alwaysCalculated reports whether a column is sure to hold an arithmetic result whenever it is read or written.
func alwaysCalculated(view *export.View, column int) bool {
	for _, source := range view.Sources {
		program, _ := source.Columns[column].Logic.Parse(logictext.ColumnLogic)
		if len(program) != 1 || !assignsArithmetic(program[0]) || source.Filter.Mentions("WRITE") || source.Output.Mentions("COL.") ||
			slices.ContainsFunc(source.Columns, func(c export.ColumnSource) bool { return c.Logic.Mentions("COL.") || c.Logic.Mentions("WRITE") }) {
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

// unpacked is the value that a result gives such a column.
func (s *scope) unpacked(x operand, to value.Format) *views.Expr {
	routine := s.rules.Unpacked(decimalsOf(x.number), to)
	number := s.orZero(s.rounded(x.number, routine.Type.Scale, x.at), views.Number(value.Int128{}, routine.Type.Scale), zeroInArithmetic, x.at)
	return s.apply(routine, number).Placed(x.at)
}

// packedFormat is that of the column whose number has a type.
func packedFormat(t value.Type) value.Format {
	return value.Format{Usage: value.Packed, Length: (t.Digits + 1) / 2, Decimals: t.Scale, Signed: true, Charset: zos.Charset}
}

// packed is the bytes of what a DT column or a pipe's input holds.
func (r *reader) packed(held *views.Expr) *views.Expr {
	if held.Type.Kind != value.KindNumber {
		return held
	}
	routine, _ := r.rules.Store(held.Type.Scale, packedFormat(held.Type), zos.File)
	return r.apply(routine, held)
}

// pipedNumber returns the number that a field of a piped record was packed from, if it is just that; or nil.
func pipedNumber(record *views.Expr, f *export.Field) *views.Expr {
	piece, offset := pieceWith(record, f.Offset, f.Format.Length)
	if piece.Op != views.OpApply || offset != 0 {
		return nil
	}
	number := piece.Args[0]
	if from := packedFormat(number.Type); f.Format.Usage != from.Usage || f.Format.Length != from.Length || f.Format.Decimals != from.Decimals {
		return nil
	}
	return number.Named(f.Name)
}

// pipeRecord is the bytes of a pipe's record.
func (r *reader) pipeRecord(file *views.File) *views.Expr {
	var inputs []*views.Expr
	for i, t := range file.Pipe {
		inputs = append(inputs, r.packed(views.Input(i, t)))
	}
	return joined(inputs)
}
