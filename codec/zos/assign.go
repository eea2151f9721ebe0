package zos

import (
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
)

// Assign returns the routine for COLUMN = item: from the item's bytes to the
// column's. The column's Mask is the code that the view gives it, valid or not.
func (r Rules) Assign(from, to value.Format, output Output) Routine {
	to = output.target(to)
	from.Mask, from.Justify = "", value.Left
	routine := r.routine(describe(from)+" to "+describe(to), Bytes(to.Length), from, to)
	switch {
	case IsDateAssignment(from, to):
		var convert Converter
		convert, routine.Defect = r.assignDate(from, to)
		routine.New = func() Func { return eachRow(to.Length, oncePerDate(convert)) }
	case from.Usage == value.Text && to.Usage == value.Text:
		routine.New = func() Func { return assignText(from.Length, to) }
	case !isDirectMove(from, to):
		routine.New = generalMove(asNumber(from), NewGeneral(to)).routine
	case asNumber(from) == asNumber(to) && from.Usage != value.Binary && !r.NoPackedCopy:
		routine.New = func() Func { return copyUnchecked(asNumber(from)) }
	default:
		m, defect := r.directMove(asNumber(from), asNumber(to))
		routine.New, routine.Defect = m.routine, defect
	}
	if convert := routine.New; output == Key {
		routine.New = func() Func { return oncePerKey(convert(), from.Length, to.Length) }
	}
	return routine
}

// Convert returns the general path from one format to another, a value at a
// time, as the format phase uses it. The target's Mask, if valid, is applied.
func (r Rules) Convert(from, to value.Format) Converter {
	switch {
	case IsDateAssignment(from, to):
		convert, _ := r.assignDate(from, to)
		return convert
	case from.Usage == value.Text && to.Usage == value.Text:
		return placeText(to.Justify)
	}
	return NewGeneral(to).from(asNumber(from))
}

// MovesUnread reports whether z/OS copies a number's bytes to a column of just its format, so that nothing can be lost.
func (r Rules) MovesUnread(from, to value.Format) bool {
	alike := from.Usage == to.Usage && asNumber(from) == asNumber(to) && !IsDateAssignment(from, to)
	decimal := from.Usage == value.Zoned || from.Usage == value.Packed
	return alike && to.Length <= LongestDirect && (from.Usage == value.Binary || decimal && !r.NoPackedCopy)
}

// IsDateAssignment reports whether an assignment respells a date. Otherwise date codes are dropped.
func IsDateAssignment(from, to value.Format) bool {
	return from.Date != "" && to.Date != "" && (from.Date != to.Date || from.Usage != to.Usage)
}

// LongestDirect is the most bytes that the machine's decimal instructions write, and so the direct path.
const LongestDirect = 16

func isDirectMove(from, to value.Format) bool {
	return IsDirect(from) && IsDirect(to) && to.Length <= LongestDirect
}

// IsDirect reports whether the direct path knows a format. Text counts as zoned.
func IsDirect(f value.Format) bool {
	return f.Usage == value.Text || f.Usage == value.Zoned || f.Usage == value.Packed || f.Usage == value.Binary
}

func placeText(justify value.Justify) Converter {
	return func(cell, stored []byte) Fault {
		justify.Place(cell, stored, Blank)
		return ""
	}
}

// assignText copies text of some length, filled with blanks or cut on the right.
func assignText(length int, to value.Format) Func {
	switch {
	case to.Justify != value.Left:
		return eachRow(to.Length, placeText(to.Justify))
	case to.Length <= length:
		return alias(to.Length)
	}
	// Whole blocks are quicker than exact copies. What they overrun is written next.
	type block = [16]byte
	var blanks block
	value.Fill(blanks[:], Blank)
	return func(dst *vector.Vector, args []*vector.Vector, rows vector.Rows, _ func(int, string)) {
		cells, src := reserveCells(dst, rows, to.Length), args[0]
		for i, row := range rows {
			cell, text := cells[i*to.Length:], src.Data[src.Start[row%vector.Size]:]
			for at := 0; at < length; at += len(blanks) {
				*(*block)(cell[at:]) = block(text[at:])
			}
			for at := length; at < to.Length; at += len(blanks) {
				*(*block)(cell[at:]) = blanks
			}
		}
	}
}

// alias returns a Func whose result points at the first bytes of its argument. Nothing is copied.
func alias(length int) Func {
	lengths := new([vector.Size]uint32)
	for i := range lengths {
		lengths[i] = uint32(length)
	}
	return func(dst *vector.Vector, args []*vector.Vector, _ vector.Rows, _ func(int, string)) {
		dst.Data = args[0].Data
		dst.Start = args[0].Start
		dst.Len = lengths
		dst.Fixed = length
	}
}

// generalMove is the general path, which cuts surplus decimals off unless a mask rounds them.
func generalMove(from value.Format, g *General) move {
	m := move{from: from, to: g.to, rounding: value.Cut, positive: value.Plus, convert: g.from(from)}
	hasSign := func(f value.Format) bool { return f.Usage == value.Zoned || f.Usage == value.Packed }
	switch {
	case g.pictured:
		m.edit = g
	case from.Usage == value.BCD:
		m.positive = value.Unsigned
	case hasSign(from) && hasSign(g.to) && g.to.Signed:
		m.slow = true // The plus sign written is the source's.
	}
	return m
}

const decimalsIgnored = "z/OS moves an unsigned binary number to an unsigned binary column without regard to their decimals"

// directMove is the direct path, which rounds half to even.
func (r Rules) directMove(from, to value.Format) (m move, defect string) {
	binary := from.Usage == value.Binary || to.Usage == value.Binary
	m = move{from: from, to: to, rounding: value.HalfEven, positive: value.Plus}
	if !binary && from.Usage != to.Usage && from.Decimals == to.Decimals && from.Signed == to.Signed {
		m.carriesSign, m.convert = true, moveUnchecked(from, to)
		return m, ""
	}
	// Between binary numbers, an unsigned target makes z/OS read a short source as unsigned too.
	toUnsigned := from.Usage == to.Usage && binary && !to.Signed && from.Length <= 4
	if toUnsigned && !from.Signed && to.Length <= 4 && from.Decimals != to.Decimals {
		defect = decimalsIgnored
		if r.Defects {
			m.from.Decimals = to.Decimals
		}
	}
	m.convert = func(cell, stored []byte) Fault {
		x := read(&m.from, stored)
		fault := x.faults.whenChecked()
		if toUnsigned && x.sign == value.Minus {
			x.n, fault = x.n.Add(value.Int(1<<(8*from.Length))), SignLost
		}
		return worse(fault, r.putDirect(&to, cell, x))
	}
	return m, defect
}

func (r Rules) putDirect(to *value.Format, cell []byte, x number) Fault {
	n, whole := x.rescale(to.Decimals, value.HalfEven)
	fault, fits := putNumber(to, cell, n, numberOf(n, 0).sign)
	switch {
	case whole && fits:
		return fault
	case to.Usage == value.Packed:
		return r.overflow()
	case to.Usage == value.Binary:
		return Wrapped
	}
	return HighDigitsLost
}

// copyUnchecked copies between text and zoned of one length, and reports the bytes that are no number.
func copyUnchecked(f value.Format) Func {
	decoder, same := fastDecoder(f), alias(f.Length)
	values := vector.New(vector.Column{Type: value.Type{Kind: value.KindNumber}})
	return func(dst *vector.Vector, args []*vector.Vector, rows vector.Rows, fault func(int, string)) {
		same(dst, args, rows, fault)
		values.Reset()
		rest := decodeValid(decoder, values, args[0], rows)
		for row := range rest.All() {
			report(fault, row, read(&f, args[0].Bytes(row)).faults.whenUnchecked())
		}
	}
}

// moveUnchecked moves digits and sign between zoned and packed, whatever they are.
func moveUnchecked(from, to value.Format) Converter {
	return func(cell, stored []byte) Fault {
		var room digitBuffer
		digits, sign, faults := appendNibbles(room[:0], &from, stored)
		if !putNibbles(&to, cell, digits, sign) {
			return HighDigitsLost
		}
		return faults.whenUnchecked()
	}
}
