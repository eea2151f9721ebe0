package zos

import (
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
)

// The first limit is how many digits of an intermediate result z/OS keeps. A result with more
// digits than the second is stored as zero. Both limits count the decimals.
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
	// A result is stored signed, whatever the column says.
	to.Signed = to.Usage != value.Text || r.Defects
	to = output.target(to)
	packed := to.Usage == value.Packed && to.Length <= LongestDirect
	scale = min(decimals, r.Decimals())
	if packed {
		to.Mask, scale = "", min(decimals, to.Decimals)
	}
	routine = r.routine("result to "+describe(to), Bytes(to.Length), scale, to, declared.Signed)
	if to.Usage == value.Text {
		routine.Defect = resultAsText
		if r.Defects {
			to.Decimals = r.Decimals()
		}
	}
	g := NewGeneral(to)
	m := move{from: value.Format{Decimals: scale}, to: g.to, rounding: value.Cut, positive: value.Plus}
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
			write(reserveCells(dst, rows, to.Length), args[0], rows, &rest)
			for row := range rest.All() {
				report(fault, row, put(dst.Bytes(row), args[0].Int(row)))
			}
		}
	}
	return routine, scale
}

// Unpacked is like Store for a signed packed column, but its routine gives the number and not the packed bytes.
// The argument must have the routine's scale. Do not use Unpacked with SurviveOverflow.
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
		to.PutInteger(cell, n, value.Unsigned)
		switch {
		case !fits || !to.Holds(n.Abs()):
			return ResultOverflow
		case n.Sign() < 0:
			return SignLost
		}
		return ""
	}
}

// storeGeneral stores a result by the general path, where one that is too large stops the run.
func (r Rules) storeGeneral(g *General, cell []byte, n value.Int128, scale int) (fault Fault) {
	if missing := r.Decimals() - scale; !n.Fits(zeroedDigits - missing) {
		n, fault = value.Int128{}, HighDigitsLost
	} else if !n.Fits(keptDigits - missing) {
		n, fault = n.LowDigits(keptDigits-missing), HighDigitsLost
	}
	switch stored := g.Put(cell, n, scale); stored {
	case Filled, Wrapped:
		return ResultOverflow
	default:
		return worse(fault, stored)
	}
}
