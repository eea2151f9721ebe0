package zos

import "github.com/onepass/onepass/value"

// General converts numbers to one target format, by z/OS's general path.
type General struct {
	to value.Format
	// picture shapes the number if pictured is set. A mask rounds, and a bare edited number cuts.
	picture  value.Picture
	pictured bool
	rounding value.Rounding
	// keepLow keeps the low digits of a number that is too large, instead of filling the cell.
	keepLow bool
}

// NewGeneral prepares a target. Its Mask, if valid, is applied whatever its usage.
func NewGeneral(to value.Format) *General {
	g := &General{to: asNumber(to), rounding: value.Cut}
	switch {
	case to.Mask.Valid():
		g.picture = to.Mask.Picture(to.Length)
		g.pictured = true
		g.rounding = value.HalfAway
	case to.Usage == value.Edited:
		g.picture = value.EditedMask(to.Decimals, to.Signed).Picture(to.Length)
		g.pictured = true
	case to.Usage == value.Masked:
		g.to.Signed = false
	}
	return g
}

// Put fills a cell with a number.
func (g *General) Put(cell []byte, n value.Int128, scale int) Fault {
	return g.put(cell, numberOf(n, scale))
}

func numberOf(n value.Int128, scale int) number {
	if n.High < 0 {
		return number{n: n, scale: scale, sign: value.Minus}
	}
	return number{n: n, scale: scale, sign: value.Plus}
}

func (g *General) put(cell []byte, x number) Fault {
	if g.pictured {
		return g.edit(cell, x)
	}
	n, whole := x.rescale(g.to.Decimals, value.Cut)
	if g.to.Usage == value.SortablePacked && n.IsZero() {
		x.sign = value.Plus // so that zero has one key
	}
	fault, fits := putNumber(&g.to, cell, n, x.sign)
	switch {
	case whole && fits:
		return fault
	case g.to.Usage == value.Binary:
		// This path keeps as many digits as the column's largest number has, before it keeps the low bytes.
		putNumber(&g.to, cell, n.LowDigits(min(g.to.Capacity(), value.MaxDigits)), x.sign)
		return Wrapped
	case g.keepLow:
		return HighDigitsLost
	}
	value.Fill(cell, hash)
	return Filled
}

// edit fills a cell through the picture.
func (g *General) edit(cell []byte, x number) (fault Fault) {
	if whole := g.picture.Whole(); g.keepLow && whole >= 0 && !x.n.Fits(whole+x.scale) {
		x.n, fault = x.n.LowDigits(whole+x.scale), HighDigitsLost
	}
	switch fit := g.picture.Put(cell, x.n, x.scale, g.rounding, Charset); {
	case fit == value.TooLarge || x.faults&tooLong != 0:
		value.Fill(cell, hash)
		return Filled
	case fit == value.CarryLost:
		return CarryLost
	case x.n.High < 0 && !g.picture.Mask().Signed():
		if shown, _ := x.rescale(g.picture.Mask().Decimals(), g.rounding); !shown.IsZero() {
			return SignLost
		}
	}
	return fault
}

// putNumber stores as much of n as fits. A target with no sign takes the magnitude.
func putNumber(to *value.Format, cell []byte, n value.Int128, sign byte) (fault Fault, fits bool) {
	if !to.HoldsSign() {
		if n.High < 0 {
			fault = SignLost
		}
		n, sign = n.Abs(), value.Unsigned
	}
	to.PutInteger(cell, n, sign)
	return fault, to.Holds(n)
}

// from returns the converter from a source format to this target. The format must come from asNumber.
func (g *General) from(from value.Format) Converter {
	return func(cell, stored []byte) Fault { return g.convert(cell, &from, stored) }
}

func (g *General) convert(cell []byte, from *value.Format, stored []byte) Fault {
	x := read(from, stored)
	switch {
	case x.faults&malformed != 0 || g.pictured && x.faults.whenUnchecked() == InvalidDigits:
		value.Fill(cell, Blank)
		return BadData
	case isBinary(&g.to) && (x.faults&badDigit != 0 || x.faults&badSign != 0 && from.Usage == value.Packed):
		value.Fill(cell, 0)
		return DataException
	case x.faults&badDigit != 0:
		g.copyNibbles(cell, from, stored, x.sign)
		return InvalidDigits
	}
	return worse(x.faults.whenUnchecked(), g.put(cell, x))
}

// copyNibbles moves digits that are not all valid, shifted to the target's decimals.
func (g *General) copyNibbles(cell []byte, from *value.Format, stored []byte, sign byte) {
	digits, _, _ := appendNibbles(nil, from, stored)
	shift := g.to.Decimals - from.Decimals
	digits = append(digits, make([]byte, max(shift, 0))...)
	digits = digits[:max(len(digits)+min(shift, 0), 0)]
	if !g.to.HoldsSign() {
		sign = value.Unsigned
	}
	if !putNibbles(&g.to, cell, digits, sign) {
		value.Fill(cell, hash)
	}
}

// putNibbles stores digits and a sign whatever they are, and reports whether all but leading zeros fit.
func putNibbles(to *value.Format, cell, digits []byte, sign byte) (fits bool) {
	to.PutInteger(cell, value.Int128{}, sign)
	fits = true
	for place := range digits {
		digit, half := digits[len(digits)-1-place], place
		if to.Usage == value.Packed {
			half++
		}
		switch {
		case place >= to.Capacity():
			fits = fits && digit == 0
		case to.Usage == value.Zoned:
			cell[len(cell)-1-place] |= digit
		default:
			cell[len(cell)-1-half/2] ^= digit << (half % 2 * 4)
		}
	}
	return fits
}
