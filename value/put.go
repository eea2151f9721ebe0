package value

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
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
	text, err := f.appendNumeral(room[:0], n, scale)
	if err != nil {
		return err
	}
	if len(text) > len(dst) {
		return f.overflowError(n, scale)
	}
	if f.Usage == Text && f.Justify != Right {
		f.Justify.Place(dst, text, ' ')
	} else { // Place would drop the blank that stands for a sign.
		Fill(dst, ' ')
		copy(dst[len(dst)-len(text):], text)
	}
	f.Charset.EncodeASCII(dst)
	return nil
}

// appendNumeral spells a number in ASCII, for a format that stores it as text.
func (f *Format) appendNumeral(dst []byte, n Int128, scale int) ([]byte, error) {
	negative := n.High < 0
	switch {
	case f.Mask != "":
		if negative && !f.Mask.Signed() {
			return nil, negativeError(n, scale)
		}
		dst = f.Mask.Append(dst, n, scale)
		if f.Mask.SignFollows() && !bytes.ContainsAny(dst, "-)") {
			dst = append(dst, ' ')
		}
		return dst, nil
	case f.Usage == Text:
		return AppendDecimal(dst, n, scale), nil
	case negative && !f.Signed:
		return nil, negativeError(n, scale)
	}
	decimals := max(f.Decimals, 0)
	exact, err := f.rescaleExactly(n, scale, decimals)
	return AppendDecimal(dst, exact, decimals), err
}

func (f *Format) putStored(dst []byte, n Int128, scale int) (err error) {
	stored := n
	if scale != f.Decimals {
		if stored, err = f.rescaleExactly(n, scale, f.Decimals); err != nil {
			return err
		}
	}
	if n.High < 0 && !f.HoldsSign() {
		return negativeError(n, scale)
	}
	if !f.Holds(stored) {
		return f.overflowError(n, scale)
	}
	f.PutInteger(dst, stored, f.preferredSigns()[uint64(n.High)>>63])
	return nil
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
			putLast(dst[i*stride:][:length], PackDigits(Magnitude(n))<<4|uint64(signs[uint64(n)>>63]))
		}
		return true
	}
	for i, n := range numbers {
		f.PutInteger(dst[i*stride:][:length], Int(n), signs[uint64(n)>>63])
	}
	return true
}

func (f *Format) rescaleExactly(n Int128, from, to int) (Int128, error) {
	scaled, ok := Rescale(n, from, to, Cut)
	if !ok {
		return scaled, f.overflowError(n, from)
	}
	if to < from && !n.LowDigits(from-to).IsZero() {
		return scaled, fmt.Errorf("%s has more than %d decimals", AppendDecimal(nil, n, from), to)
	}
	return scaled, nil
}

func (f *Format) overflowError(n Int128, scale int) error {
	return fmt.Errorf("%s does not fit %d bytes of %s: raise the `length`", AppendDecimal(nil, n, scale), f.Length, f.Usage)
}

func negativeError(n Int128, scale int) error {
	return fmt.Errorf("%s is negative, and its column has no sign", AppendDecimal(nil, n, scale))
}

// PutDate fills dst, which is as long as the format, with a date in the format's
// layout. With none, a number holds the grain's digits, and text holds the ISO
// spelling if that fits and otherwise the digits.
func (f Format) PutDate(dst []byte, date int64, grain Grain) error {
	if first, last, limited := f.Date.Years(); limited && !grain.Dateless() {
		if year := int(Regrain(date, grain, Year)); year < first || year > last {
			return fmt.Errorf("the year %d would be read back as %d: give the column a `date` with CCYY", year, first+(year-first+10_000)%(last+1-first))
		}
	}
	if f.Usage != Text && f.Usage != Calendar {
		return f.putDateDigits(dst, date, grain)
	}
	var room, encodedRoom [64]byte
	text := AppendDate(room[:0], date, grain)
	if f.Date != "" || len(text) > len(dst) {
		text = cmp.Or(f.Date, grain.Layout()).Append(room[:0], date, grain)
	}
	encoded, ok := f.Charset.AppendEncoded(encodedRoom[:0], text)
	switch {
	case !ok:
		return fmt.Errorf("%s lacks a character of the date %s: change the `date` or the `encoding`", f.Charset.Name(), string(text))
	case len(encoded) > len(dst):
		return fmt.Errorf("the date %s does not fit %d bytes: raise the `length`", string(text), len(dst))
	}
	f.Justify.Place(dst, encoded, f.Charset.Blank())
	return nil
}

func (f *Format) putDateDigits(dst []byte, date int64, grain Grain) error {
	layout := cmp.Or(f.Date, grain.Layout())
	switch {
	case layout == grain.Layout() && grain.Spelled():
		return f.PutNumber(dst, Int(date), 0)
	case !layout.Numeric():
		return errors.New("a number cannot hold a date with separators or names")
	}
	var room [32]byte
	return f.PutNumber(dst, intOf(string(layout.Append(room[:0], date, grain))), 0)
}
