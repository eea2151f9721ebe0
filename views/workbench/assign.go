package workbench

import (
	"bytes"
	"slices"
	"strings"

	"github.com/onepass/onepass/internal/value"
	"github.com/onepass/onepass/internal/value/zos"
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
	if s.assigned[column] = true; stored == nil {
		stored = views.Empty(s.view.Columns[column].Type) // an error has been reported, and nothing will run
	}
	return []views.Statement{&views.Assign{Column: column, Value: stored}}
}

// lookupsOf returns the joins whose failure a value does not yet provide for.
func lookupsOf(e *views.Expr) (joins []*views.Join) {
	for part := range e.Parts() {
		if part.Op == views.OpLookup && !slices.Contains(joins, part.Join) {
			joins = append(joins, part.Join)
		}
	}
	return joins
}

// orZero gives a value its fallback, if it needs a lookup. The reason is set if the fallback is a wrong value.
func (s *scope) orZero(x, fallback *views.Expr, reason string, at views.Position) *views.Expr {
	if lookupsOf(x) == nil {
		return x
	}
	if reason != "" {
		fallback = s.ruled(views.Fault(fallback, reason)).Placed(at)
	}
	return views.Otherwise(x, fallback)
}

const (
	zeroInArithmetic = "a failed lookup in arithmetic makes the whole column zero"
	zeroInTotal      = "a failed lookup puts zero into a total or a calculation"
)

// calculated is the value that an operand gives a CT column, or nil.
func (s *scope) calculated(x operand, column int) *views.Expr {
	if x.form == moment {
		x = operand{form: numeral, at: x.at, number: s.number(x)}
	}
	number, rounding, reason := x.number, value.HalfEven, zeroInArithmetic
	switch {
	case x.form == numeral && s.holds(s.stored[column], x):
		rounding = value.Cut
	case x.form == literal || x.form == filler:
		s.refuseString(x)
		return nil
	case x.form == item && number == nil:
		if !s.readsAsNumber(x.format, x.at) {
			return nil
		}
		if number, reason = s.apply(s.rules.Calculated(x.format), x.bytes()).Placed(x.at), ""; s.summed[column] {
			reason = zeroInTotal
		}
	}
	decimals := s.rules.Decimals()
	scale, whole := min(decimalsOf(number), decimals), zos.CalculatedDigits-decimals
	if t := number.Type; t.Kind != value.KindNumber || t.Scale > scale || t.Digits > whole+scale {
		number = s.ruled(views.Round(number, scale, whole+scale, rounding)).Placed(x.at)
	}
	s.widen(column, number.Type)
	return s.orZero(number, views.Number(value.Int128{}, scale), reason, x.at)
}

func decimalsOf(number *views.Expr) int {
	if number.Type.Kind != value.KindNumber {
		return value.MaxDigits
	}
	return number.Type.Scale
}

// cell is the bytes that an operand gives an SK or DT column, or nil.
func (s *scope) cell(x operand, column int, to value.Format) *views.Expr {
	output := s.exported.Cells()
	if s.exported.Columns[column].Area == views.SK {
		output = zos.Key
	}
	switch {
	case x.form == result && to.Signed && to.Usage != value.Text && x.number.Type.Kind == value.KindNumber:
		// A result of zero has the bytes of the constant, and numbers are quicker to choose between.
		zero := views.Number(value.Int128{}, x.number.Type.Scale)
		return s.storeResult(s.orZero(x.number, zero, zeroInArithmetic, x.at), to, output, x.at)
	case x.form == result:
		return s.orZero(s.storeResult(x.number, to, output, x.at), s.zero(to, output), zeroInArithmetic, x.at)
	case x.form != item:
		return s.constantCell(x.filled(to.Length), to, output)
	case x.pieces != nil && to.Usage == value.Text:
		return s.storePieces(x, column)
	case x.format.Date != "" && to.Date != "" && !zos.Assignable(x.format.Date, to.Date):
		s.refuse(x.at, "<NODTF> before the field moves it as it stands", "a date stored as %s lacks a part of the column's %s", x.format.Date, to.Date)
		return nil
	}
	stored := s.convert(x, to, output)
	if stored != nil && stored.Op == views.OpApply && stored.Args[0].Op == views.OpLookup && x.isText() && to.Usage == value.Text && to.Date == "" {
		// Text is placed without fault, so that can be done once, as the table loads.
		found, placed := stored.Args[0], *stored
		placed.Args = found.Args
		stored = lookUp(found.Join, &placed).Named(found.Name)
	}
	if stored == nil || lookupsOf(stored) == nil {
		return stored
	}
	if to.Usage == value.Text && (x.isText() || x.format.Date != "" && to.Date != "") {
		return views.Otherwise(stored, constant(padded(nil, to.Length)))
	}
	return views.Otherwise(stored, s.zero(to, output))
}

// zero is what a failed lookup stores where a number was meant to go.
func (s *scope) zero(to value.Format, output zos.Output) *views.Expr {
	if to.Usage == value.Text {
		return constant(bytes.Repeat([]byte{zos.Charset.Zero()}, to.Length))
	}
	if to.Date != "" {
		to.Date, to.Mask = "", ""
	}
	stored, _, _ := s.rules.NumberConstant("0", to, output)
	return constant(stored)
}

// convert is an item's bytes in another format, or nil.
func (s *scope) convert(x operand, to value.Format, output zos.Output) *views.Expr {
	from := x.format
	dated := from.Date != "" && to.Date != "" && (from.Date != to.Date || from.Usage != to.Usage)
	alike := from.Usage == to.Usage && from.Length == to.Length && from.Decimals == to.Decimals && from.Signed == to.Signed
	decimal := from.Usage == value.Zoned || from.Usage == value.Packed
	switch {
	case dated && from.Usage == value.Text:
	case !dated && from.Usage == value.Text && to.Usage == value.Text:
		if to.Length <= from.Length && (to.Justify == value.Left || output == zos.Key) {
			return x.fitted(to.Length)
		}
	case !s.readsAsNumber(from, x.at):
		return nil
	case !dated && alike && to.Length <= 16 && (from.Usage == value.Binary || decimal && !s.rules.NoPackedCopy):
		return x.bytes() // z/OS moves the bytes without reading them, so nothing can be lost
	}
	routine := s.rules.Assign(from, to, output)
	s.differs(x.at, routine.Defect)
	return s.apply(routine, x.bytes()).Placed(x.at)
}

func (s *scope) storeResult(number *views.Expr, to value.Format, output zos.Output, at views.Position) *views.Expr {
	routine, scale := s.rules.Store(decimalsOf(number), to, output)
	s.differs(at, routine.Defect)
	return s.apply(routine, s.rounded(number, scale, at)).Placed(at)
}

// rounded is a result at the scale from which it is stored.
func (s *scope) rounded(number *views.Expr, scale int, at views.Position) *views.Expr {
	if t := number.Type; t.Kind != value.KindNumber || t.Scale != scale || t.Digits > 34 {
		return s.ruled(views.Round(number, scale, value.MaxDigits, value.HalfEven)).Placed(at)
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
			pieces, room = append(pieces, s.orZero(piece.fitted(size), constant(padded(nil, size)), "", x.at)), room-size
		}
	}
	switch {
	case x.format.Length > length:
		s.warn(x.at, "", "the joined text has %d bytes, and is cut to the column's %d", x.format.Length, length)
	case room == 0:
	case s.settled[column]:
		pieces = append(pieces, s.columnOperand(column, x.at).read(length-room, room))
	case s.settings.Mainframe:
		pieces = append(pieces, constant(make([]byte, room)))
	default:
		s.differs(x.at, "z/OS leaves the rest of the column unwritten after joined text, and does not fill it with blanks")
		pieces = append(pieces, constant(padded(nil, room)))
	}
	return joined(pieces)
}

// constantCell is the bytes that a numeral, a literal or a moment gives a column, or nil.
func (s *scope) constantCell(x operand, to value.Format, output zos.Output) *views.Expr {
	switch {
	case x.form == moment && to.Date != "":
		return s.momentCell(x, to, output)
	case x.form == moment && to.Usage == value.Text:
		x = literalOf(s.spelled(x, x.format.Date), x.at)
	case x.form == moment:
		x = operand{form: numeral, at: x.at, number: s.number(x)}
	}
	switch {
	case x.form == numeral && s.holds(to, x):
		stored, fault, _ := s.rules.NumberConstant(spelling(x.number), to, output) // the spelling is a number
		return s.faultyConstant(stored, fault, x.at)
	case x.form == numeral:
		return nil
	case to.Usage != value.Text && !x.hex:
		s.refuseString(x)
		return nil
	case len(value.Trim(x.text, zos.Charset.Blank())) > to.Length:
		s.warn(x.at, "", "the string is cut to the column's %d bytes", to.Length)
	}
	return x.fitted(to.Length)
}

func (s *scope) refuseString(x operand) {
	s.refuse(x.at, "write a number without quotes", "a string cannot be assigned to a numeric column")
}

// faultyConstant is a converted constant, which is a fault for any record that uses it if the conversion lost something.
func (s *scope) faultyConstant(stored []byte, fault zos.Fault, at views.Position) *views.Expr {
	if fault == "" {
		return constant(stored)
	}
	s.warn(at, "under strict rules the first record that uses it stops the run", "%s", fault)
	return s.ruled(views.Fault(constant(stored), string(fault))).Placed(at)
}

// holds refuses a numeral that has more digits than a column, counting its decimals.
func (s *scope) holds(to value.Format, x operand) bool {
	text, capacity := spelling(x.number), to.Capacity()
	if to.Usage == value.SortableBinary || to.Usage == value.Binary {
		capacity = value.Format{Usage: value.Binary, Length: to.Length}.Capacity()
	}
	digits := len(strings.TrimLeft(strings.TrimPrefix(text, "-"), "0")) - strings.Count(text, ".")
	if digits > capacity && to.Date == "" {
		s.refuse(x.at, "", "the constant %s has more digits than the column's %d", text, capacity)
		return false
	}
	return true
}
