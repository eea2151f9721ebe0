package value

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"
)

// PutNumber fills dst, which is as long as the format, with a number. It
// returns an error rather than lose a digit or a sign; only a mask rounds.
func (f Format) PutNumber(dst []byte, n Int128, scale int) error {
	if f.storesInteger() {
		return f.putStored(dst, n, scale)
	}
	switch f.Usage {
	case HexFloat, IEEEFloat, National, Calendar:
		return fmt.Errorf("a number cannot be stored as %s", f.Usage)
	}
	var room [80]byte
	text, justify := room[:0], Right
	if f.Usage == Text {
		justify = f.Justify
	}
	switch {
	case n.High < 0 && (f.Mask != "" && !f.Mask.Signed() || f.Mask == "" && f.Usage != Text && !f.Signed):
		return unsigned(n, scale)
	case f.Mask != "":
		if text = f.Mask.Append(text, n, scale); f.Mask.SignFollows() && !bytes.ContainsAny(text, "-)") {
			text = append(text, ' ')
		}
	case f.Usage == Text:
		text = AppendDecimal(text, n, scale)
	default:
		exact, err := f.rescaleExactly(n, scale, max(f.Decimals, 0))
		if err != nil {
			return err
		}
		text = AppendDecimal(text, exact, max(f.Decimals, 0))
	}
	if len(text) > len(dst) {
		return f.overflow(n, scale)
	}
	if justify == Right {
		Fill(dst, ' ')
		copy(dst[len(dst)-len(text):], text)
	} else {
		justify.Place(dst, text, ' ')
	}
	f.Charset.EncodeASCII(dst)
	return nil
}

func (f *Format) putStored(dst []byte, n Int128, scale int) (err error) {
	stored := n
	if scale != f.Decimals {
		if stored, err = f.rescaleExactly(n, scale, f.Decimals); err != nil {
			return err
		}
	}
	if n.High < 0 && !f.HoldsSign() {
		return unsigned(n, scale)
	}
	if !f.Holds(stored) {
		return f.overflow(n, scale)
	}
	f.PutInteger(dst, stored, f.preferredSigns()[uint64(n.High)>>63])
	return nil
}

// preferredSigns returns the half-bytes for plus and minus.
func (f *Format) preferredSigns() [2]byte {
	if f.HoldsSign() {
		return [2]byte{0xC, 0xD}
	}
	return [2]byte{0xF, 0xF}
}

// PutNumbers is PutNumber for cells that lie stride apart in dst. It does nothing,
// and returns false, unless the format stores integers and each number fits as it is.
func (f *Format) PutNumbers(dst []byte, stride int, numbers []int64, scale int) bool {
	least, most := slices.Min(numbers), slices.Max(numbers)
	if !f.storesInteger() || scale != f.Decimals || least < 0 && !f.HoldsSign() || !f.Holds(Int(least)) || !f.Holds(Int(most)) {
		return false
	}
	signs, length := f.preferredSigns(), f.Length
	if f.Usage == Packed && length <= 8 {
		for i, n := range numbers {
			putLast(dst[i*stride:][:length], PackDigits(uint64(max(n, -n)))<<4|uint64(signs[uint64(n)>>63]))
		}
		return true
	}
	for i, n := range numbers {
		f.PutInteger(dst[i*stride:][:length], Int(n), signs[uint64(n)>>63])
	}
	return true
}

func (f *Format) storesInteger() bool {
	switch f.Usage {
	case Zoned, Packed, SortablePacked, Binary, SortableBinary, BCD:
		return true
	}
	return false
}

// HoldsSign reports whether the format can store a negative number.
func (f *Format) HoldsSign() bool {
	return f.Signed && f.Usage != BCD || f.Usage == SortablePacked || f.Usage == SortableBinary
}

// Holds reports whether PutInteger keeps every digit of n.
func (f *Format) Holds(n Int128) bool {
	if f.Usage != Binary && f.Usage != SortableBinary {
		return n.Fits(f.MostDigits())
	}
	if f.Digits > 0 && !n.Fits(f.Digits) {
		return false
	}
	if !f.HoldsSign() {
		return n.High >= 0 && n.bitLen() <= 8*f.Length
	}
	if n.High < 0 {
		n = Int128{^n.Low, ^n.High}
	}
	return n.bitLen() < 8*f.Length
}

func (f *Format) rescaleExactly(n Int128, from, to int) (Int128, error) {
	scaled, ok := Rescale(n, from, to, Cut)
	if !ok {
		return scaled, f.overflow(n, from)
	}
	if to < from && !n.LowDigits(from-to).IsZero() {
		return scaled, fmt.Errorf("%s has more than %d decimals", AppendDecimal(nil, n, from), to)
	}
	return scaled, nil
}

func (f *Format) overflow(n Int128, scale int) error {
	return fmt.Errorf("%s does not fit %d bytes of %s: raise the `length`", AppendDecimal(nil, n, scale), f.Length, f.Usage.String())
}

func unsigned(n Int128, scale int) error {
	return fmt.Errorf("%s is negative, and its column has no sign", AppendDecimal(nil, n, scale))
}

// PutDate fills dst, which is as long as the format, with a date in the format's
// layout. With none, a number holds the grain's digits, and text holds the ISO
// spelling if that fits and otherwise the digits.
func (f Format) PutDate(dst []byte, date int64, grain Grain) error {
	var room [64]byte
	if f.Usage != Text && f.Usage != Calendar {
		if f.Date != "" && f.Date != grain.Layout() {
			if !f.Date.Numeric() {
				return errors.New("a number cannot hold a date with separators or names")
			}
			return f.PutNumber(dst, intOf(string(f.Date.Append(room[:0], date, grain))), 0)
		}
		return f.PutNumber(dst, Int(date), 0)
	}
	text := AppendDate(room[:0], date, grain)
	if f.Date != "" || len(text) > len(dst) {
		text = cmp.Or(f.Date, grain.Layout()).Append(room[:0], date, grain)
	}
	size := len(text)
	if f.Charset != UTF8 {
		size = utf8.RuneCount(text)
	}
	if size > len(dst) {
		return fmt.Errorf("the date %s does not fit %d bytes: raise the `length`", string(text), len(dst))
	}
	text, _ = f.Charset.AppendEncoded(text[:0], text)
	f.Justify.Place(dst, text, f.Charset.Blank())
	return nil
}
