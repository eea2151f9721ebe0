package workbench

import (
	"bytes"

	"github.com/onepass/onepass/codec/zos"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/views"
	"github.com/onepass/onepass/views/logictext"
)

func (s *scope) assign(a *logictext.Assign) []views.Statement {
	column := s.column
	if a.Column != 0 {
		column = a.Column - 1
	}
	x := s.operand(a.Value)
	if column > s.column {
		s.refuse(a.Position(), "", "COL.%d is past column %d, the last that can be assigned here", a.Column, s.column+1)
		return nil
	}
	var stored *views.Expr
	switch {
	case x.form == broken:
	case s.exported.Columns[column].Area == views.CT:
		stored = s.calculated(x, column)
	case s.view.Columns[column].Type.Kind == value.KindNumber:
		stored = s.unpacked(x, s.stored[column])
	default:
		stored = s.cell(x, column, cast(s.stored[column], a.Casts))
	}
	s.assigned[column] = true
	if stored == nil {
		stored = views.Empty(s.view.Columns[column].Type) // an error has been reported, and nothing will run
	}
	return []views.Statement{&views.Assign{Column: column, Value: stored}}
}

// orElse returns x, with a fallback for the records in which one of x's lookups fails.
// If reason is not empty, the fallback is a wrong value, and using it is a fault.
func (s *scope) orElse(x, fallback *views.Expr, reason string, at views.Position) *views.Expr {
	if s.needs.Joins(x) == nil {
		return x
	}
	if reason != "" {
		fallback = s.withFaultRule(views.Fault(fallback, reason)).Placed(at)
	}
	return views.Otherwise(x, fallback)
}

// The reasons for which the zero of a failed lookup is a wrong value.
const (
	zeroInArithmetic = "a failed lookup in arithmetic makes the whole column zero"
	zeroInTotal      = "a failed lookup puts zero into a total or a calculation"
)

// calculated is the value that an operand gives a CT column, or nil.
func (s *scope) calculated(x operand, column int) *views.Expr {
	if x.form == dateFunction {
		x = s.asNumeral(x)
	}
	number, rounding, reason := x.number, value.HalfEven, zeroInArithmetic
	switch {
	case x.form == broken:
		return nil
	case x.form == literal || x.form == filler:
		s.refuseString(x)
		return nil
	case x.form == numeral && s.holds(s.stored[column], x):
		rounding = value.Cut
	case x.form == item && number == nil:
		if !s.readsAsNumber(x.format, x.at) {
			return nil
		}
		number, reason = s.apply(s.rules.Calculated(x.format), x.bytes()).Placed(x.at), ""
		if s.summed[column] {
			reason = zeroInTotal
		}
	}
	scale := min(decimalsOf(number), s.rules.Decimals())
	digits := zos.CalculatedDigits - s.rules.Decimals() + scale
	if t := number.Type; t.Kind != value.KindNumber || t.Scale > scale || t.Digits > digits {
		number = s.withFaultRule(views.Round(number, scale, digits, rounding)).Placed(x.at)
	}
	s.widen(column, number.Type)
	return s.orElse(number, views.Number(value.Int128{}, scale), reason, x.at)
}

// decimalsOf is the most decimals that a number or a fraction can have.
func decimalsOf(number *views.Expr) int {
	if number.Type.Kind != value.KindNumber {
		return value.MaxDigits
	}
	return number.Type.Scale
}

// cell is the bytes that an operand gives an SK or DT column, or nil.
func (s *scope) cell(x operand, column int, to value.Format) *views.Expr {
	output := s.exported.Host.Media.Cells()
	if s.exported.Columns[column].Area == views.SK {
		output = zos.Key
	}
	switch {
	case x.form == result && to.Signed && to.Usage != value.Text && x.number.Type.Kind == value.KindNumber:
		// Storing a result of zero gives the same bytes as the constant zero. So the fallback
		// is chosen before the store, since choosing between numbers is quicker than between bytes.
		zero := views.Number(value.Int128{}, x.number.Type.Scale)
		return s.storeResult(s.orElse(x.number, zero, zeroInArithmetic, x.at), to, output, x.at)
	case x.form == result:
		return s.orElse(s.storeResult(x.number, to, output, x.at), s.zero(to, output), zeroInArithmetic, x.at)
	case x.form != item:
		return s.constantCell(x.filled(to.Length), to, output)
	case x.pieces != nil && to.Usage == value.Text:
		return s.storePieces(x, column)
	}
	return s.itemCell(x, to, output)
}

// itemCell is the bytes that an item gives a column, or nil. A failed lookup gives blanks or zero.
func (s *scope) itemCell(x operand, to value.Format, output zos.Output) *views.Expr {
	dated := x.format.Date != "" && to.Date != ""
	if dated && !zos.Assignable(x.format.Date, to.Date) {
		s.refuse(x.at, "give the column a date code with only the field's parts; <NODTF> would move the field unconverted, whatever the column's code says", "a date stored as %s lacks a part of the column's %s", x.format.Date, to.Date)
		return nil
	}
	stored := s.convert(x, to, output)
	if stored == nil || s.needs.Joins(stored) == nil {
		return stored
	}
	if to.Usage != value.Text || !x.isText() && !dated {
		return views.Otherwise(stored, s.zero(to, output))
	}
	if stored.Op == views.OpApply && stored.Args[0].Op == views.OpLookup && to.Date == "" {
		// Justifying text cannot fail. So it is done once for each reference record, as the table loads.
		found, placed := stored.Args[0], *stored
		placed.Args = found.Args
		stored = views.Lookup(found.Join, &placed).Named(found.Name)
	}
	return views.Otherwise(stored, blanks(to.Length))
}

// zero is what a failed lookup stores where a number was meant to go.
func (s *scope) zero(to value.Format, output zos.Output) *views.Expr {
	if to.Usage == value.Text {
		return constant(bytes.Repeat([]byte{zos.Charset.Zero()}, to.Length))
	}
	if to.Date != "" {
		to.Date, to.Mask = "", ""
	}
	stored, _ := s.rules.NumberConstant(value.Int128{}, 0, to, output)
	return constant(stored)
}

// convert is an item's bytes in another format, or nil.
func (s *scope) convert(x operand, to value.Format, output zos.Output) *views.Expr {
	switch dated := zos.IsDateAssignment(x.format, to); {
	case x.isText() && dated:
	case x.isText() && to.Usage == value.Text:
		if to.Length <= x.format.Length && (to.Justify == value.Left || output == zos.Key) {
			return x.fitted(to.Length)
		}
	case !s.readsAsNumber(x.format, x.at):
		return nil
	case s.rules.MovesUnread(x.format, to):
		return x.bytes()
	}
	routine := s.rules.Assign(x.format, to, output)
	s.warnOfDefect(x.at, routine.Defect)
	return s.apply(routine, x.bytes()).Placed(x.at)
}

// storeResult is the bytes that an arithmetic result gives a column.
func (s *scope) storeResult(number *views.Expr, to value.Format, output zos.Output, at views.Position) *views.Expr {
	routine, scale := s.rules.Store(decimalsOf(number), to, output)
	s.warnOfDefect(at, routine.Defect)
	return s.apply(routine, s.rounded(number, scale, at)).Placed(at)
}

// resultDigits is the precision of z/OS's arithmetic.
const resultDigits = 34

// rounded is a result at the scale from which it is stored.
func (s *scope) rounded(number *views.Expr, scale int, at views.Position) *views.Expr {
	if t := number.Type; t.Kind != value.KindNumber || t.Scale != scale || t.Digits > resultDigits {
		return s.withFaultRule(views.Round(number, scale, value.MaxDigits, value.HalfEven)).Placed(at)
	}
	return number
}

// storePieces stores a concatenation, which z/OS does a piece at a time and does not pad.
func (s *scope) storePieces(x operand, column int) *views.Expr {
	var pieces []*views.Expr
	length := s.stored[column].Length
	room := length
	for _, piece := range x.pieces {
		if size := min(piece.format.Length, room); size > 0 {
			pieces = append(pieces, s.orElse(piece.fitted(size), blanks(size), "", x.at))
			room -= size
		}
	}
	switch {
	case x.format.Length > length:
		s.warn(x.at, "", "the joined text has %d bytes, and is cut to the column's %d", x.format.Length, length)
	case room == 0:
	case s.alwaysAssigned[column]:
		pieces = append(pieces, s.columnOperand(column, x.at).read(length-room, room))
	case s.repeatsDefect(x.at, "z/OS leaves the rest of the column unwritten after joined text, and does not fill it with blanks"):
		pieces = append(pieces, constant(make([]byte, room)))
	default:
		pieces = append(pieces, blanks(room))
	}
	return joined(pieces)
}
