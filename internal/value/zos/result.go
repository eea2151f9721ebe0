package zos

import (
	"bytes"
	"fmt"

	"github.com/onepass/onepass/internal/value"
	"github.com/onepass/onepass/internal/vector"
)

// The digits of an intermediate result that z/OS keeps, and those past which it stores zero.
const (
	keptDigits   = 31
	zeroedDigits = 34
)

const resultAsText = "z/OS stores an arithmetic result in an alphanumeric column with its intermediate decimals as further digits"

// Store returns the routine that stores an arithmetic result in a column. Its
// argument is the result as a number, rounded half to even to the given scale.
//
// A result that has fewer decimals than that need not gain any: say how many it
// has, or value.MaxDigits if it is a fraction.
func (r Rules) Store(decimals int, to value.Format, output Output) (routine Routine, scale int) {
	declared := asNumber(to)
	to.Signed = to.Usage != value.Text || r.Defects
	to = output.target(to)
	packed := to.Usage == value.Packed && to.Length <= 16
	if scale = min(decimals, r.Decimals()); packed {
		to.Mask, scale = "", min(decimals, to.Decimals)
	}
	routine = r.routine("result to "+describe(to), bytesType(to.Length), scale, to, declared.Signed)
	if to.Usage == value.Text {
		if routine.Defect = resultAsText; r.Defects {
			to.Decimals = r.Decimals()
		}
	}
	g := NewGeneral(to)
	m := move{from: value.Format{Decimals: scale}, to: g.to, rounding: value.Cut, plus: plus}
	put := func(cell []byte, n value.Int128) Fault { return r.storeGeneral(g, cell, n, scale) }
	switch {
	case packed:
		put = func(cell []byte, n value.Int128) Fault { return r.putDirect(&g.to, cell, numberOf(n, scale)) }
	case g.pictured:
		m.edit = g
	case to.Usage == value.Binary && !declared.Signed:
		m.to, put = declared, unsignedResult(declared, scale)
	}
	routine.New = func() Func {
		write := m.writer()
		return func(dst *vector.Vector, args []*vector.Vector, rows vector.Rows, fault func(int, string)) {
			var rest vector.Mask
			write(allot(dst, rows, to.Length), args[0], rows, &rest)
			for row := range rest.All() {
				report(fault, row, put(dst.Bytes(row), args[0].Int(row)))
			}
		}
	}
	return routine, scale
}

// Unpacked is Store for a signed packed column, but it gives the number and not its
// bytes. Its argument has the routine's scale. It is not for rules that survive overflow.
func (r Rules) Unpacked(decimals int, to value.Format) Routine {
	t := value.Type{Kind: value.KindNumber, Scale: min(decimals, to.Decimals)}
	t.Digits = to.Capacity() - to.Decimals + t.Scale
	routine := r.routine("result to "+describe(to), t, "unpacked", t)
	most := value.Pow10Int64[min(t.Digits, len(value.Pow10Int64)-1)] - 1
	check := func(dst *vector.Vector, args []*vector.Vector, rows vector.Rows, fault func(int, string)) {
		if dst.Form == vector.Narrow && args[0].Form == vector.Narrow && copyWithin(dst.Low, args[0].Low, rows, most) {
			return
		}
		for _, row := range rows {
			n := args[0].Int(int(row))
			if !n.Fits(t.Digits) {
				n = value.Int128{}
				report(fault, int(row), DecimalOverflow)
			}
			dst.SetInt(int(row), n)
		}
	}
	routine.New = func() Func { return check }
	return routine
}

// copyWithin copies numbers, and reports whether none is further from zero than most.
//
//go:noinline
func copyWithin(dst, src *[vector.Size]int64, rows vector.Rows, most int64) bool {
	var greatest uint64
	for _, row := range rows {
		n := src[row%vector.Size]
		dst[row%vector.Size], greatest = n, max(greatest, uint64(n+most))
	}
	return greatest <= uint64(2*most)
}

// unsignedResult stores a result in an unsigned binary column. A negative one
// is stored as if the column were signed, and so reads back as a large number.
func unsignedResult(to value.Format, scale int) func(cell []byte, n value.Int128) Fault {
	return func(cell []byte, n value.Int128) Fault {
		n, fits := value.Rescale(n, scale, to.Decimals, value.Cut)
		switch to.PutInteger(cell, n, signless); {
		case !fits || !to.Holds(n.Abs()):
			return ResultOverflow
		case n.Sign() < 0:
			return SignLost
		}
		return ""
	}
}

func (r Rules) storeGeneral(g *General, cell []byte, n value.Int128, scale int) (fault Fault) {
	if whole := scale - r.Decimals(); !n.Fits(zeroedDigits + whole) {
		n, fault = value.Int128{}, HighDigitsLost
	} else if !n.Fits(keptDigits + whole) {
		n, fault = n.LowDigits(keptDigits+whole), HighDigitsLost
	}
	switch stored := g.Put(cell, n, scale); stored {
	case Filled, Wrapped:
		return ResultOverflow
	default:
		return worse(fault, stored)
	}
}

// NumberConstant returns the bytes that a numeric constant, as written, gives a column.
func (r Rules) NumberConstant(text string, to value.Format, output Output) ([]byte, Fault, error) {
	to = output.target(to)
	n, scale, err := value.ParseDecimal(text)
	if err != nil {
		return nil, "", err
	}
	cell := make([]byte, to.Length)
	switch day := (value.Format{Usage: value.Text, Length: 8, Date: value.Day.Layout()}); {
	case to.Date != "" && !n.IsZero():
		whole, _ := value.Rescale(n, scale, 0, value.Cut)
		stored := make([]byte, day.Length)
		(&value.Format{Usage: value.Zoned, Charset: Charset}).PutInteger(stored, whole, signless)
		convert, _ := r.assignDate(day, to)
		return cell, convert(cell, stored), nil
	case to.Usage == value.Text:
		stored := []byte(text)
		Charset.EncodeASCII(stored)
		value.Left.Place(cell, stored, blank)
		if len(stored) > len(cell) {
			return cell, HighDigitsLost, nil
		}
		return cell, "", nil
	}
	g := NewGeneral(to)
	g.keepLow = true
	return cell, g.Put(cell, n, scale), nil
}

// ParseEdited reads a string constant, in EBCDIC, that stands for a number.
func ParseEdited(text []byte) (n value.Int128, scale int, err error) {
	x := readEdited(value.Trim(text, blank))
	if x.damage != 0 {
		return n, 0, fmt.Errorf("%q is not a number", bytes.TrimSpace(Charset.AppendUTF8(nil, text)))
	}
	return x.n, x.scale, nil
}

// IsNumeric returns the routine for the class test, which gives a condition.
func (r Rules) IsNumeric(from value.Format) Routine {
	usage, signed := from.Usage, from.Signed && from.Usage != value.Text
	routine := r.routine("is numeric "+describe(from), value.Type{Kind: value.KindCondition}, from)
	from = asNumber(from)
	if usage != value.Text && usage != value.Zoned && usage != value.Packed && usage != value.Binary {
		if routine.Defect = "z/OS tests the bytes of this type as if they were zoned"; r.Defects {
			from.Usage = value.Zoned
		}
	}
	test := func(stored []byte) bool {
		last := stored[len(stored)-1]
		switch from.Usage {
		case value.Zoned:
			last >>= 4
		case value.Packed:
			last &= 15
		default:
			return read(&from, stored).damage&^(tooLong|topBit) == 0
		}
		var room [40]byte
		_, _, damage := appendHalves(room[:0], &from, stored)
		return damage == 0 && (last == signless || signed && (last == plus || last == minus))
	}
	routine.New = func() Func {
		return func(dst *vector.Vector, args []*vector.Vector, rows vector.Rows, _ func(int, string)) {
			for _, row := range rows {
				if dst.Low[row%vector.Size] = 0; test(args[0].Bytes(int(row))) {
					dst.Low[row%vector.Size] = 1
				}
			}
		}
	}
	return routine
}
