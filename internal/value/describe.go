package value

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// String returns the name that a pass file gives the usage.
func (u Usage) String() string {
	return [...]string{
		"text", "zoned", "packed", "sortable_packed", "binary", "sortable_binary", "bcd",
		"edited", "masked", "hexadecimal float", "IEEE float", "national", "number", "date",
	}[u]
}

// Separate reports whether the sign has a byte of its own.
func (s SignPlace) Separate() bool { return s == TrailingSeparate || s == LeadingSeparate }

// binaryDigits is the digits of the largest unsigned integer of each length.
var binaryDigits = [...]int{0, 3, 5, 8, 10, 13, 15, 17, 20, 22, 25, 27, 29, 32, 34, 37, 39}

// Capacity returns the most digits that the bytes can spell, whatever the picture allows.
func (f Format) Capacity() int {
	switch {
	case f.Length <= 0 || f.Usage == Numeral:
		return MaxDigits
	case f.Usage == Packed || f.Usage == SortablePacked:
		return 2*f.Length - 1
	case f.Usage == BCD:
		return 2 * f.Length
	case f.Usage == Binary && f.Signed && f.Length == 8, f.Usage == SortableBinary && f.Length == 8:
		return 19
	case f.Usage == Binary || f.Usage == SortableBinary:
		return binaryDigits[min(f.Length, 16)]
	case f.Usage == Zoned && f.Sign.Separate():
		return f.Length - 1
	}
	return f.Length
}

// MostDigits returns the most digits that a valid stored integer has.
func (f Format) MostDigits() int {
	digits := f.Capacity()
	if f.Usage == Edited || f.Usage == Masked {
		digits += max(f.Decimals, 0) // The text need not show its decimals.
	}
	if f.Digits > 0 {
		digits = min(digits, f.Digits)
	}
	return min(digits, MaxDigits+min(f.Decimals, 0))
}

// Type returns the type of the values that the format holds.
func (f Format) Type() Type {
	inCell := f.Usage == Numeral || f.Usage == Calendar
	if grain, dated := f.Date.Grain(); dated {
		return Type{Kind: KindDate, Grain: grain, Optional: inCell}
	}
	switch f.Usage {
	case Text:
		return Type{Kind: KindText, Charset: f.Charset, Width: f.Length}
	case National:
		return Type{Kind: KindText, Width: f.Length / 2 * 3}
	case HexFloat, IEEEFloat:
		return Type{Kind: KindReal}
	case Calendar:
		return Type{Kind: KindDate, Grain: Day, Optional: true}
	}
	scale := max(f.Decimals, 0)
	return Type{Kind: KindNumber, Scale: scale, Digits: max(f.MostDigits()-min(f.Decimals, 0), scale), Optional: inCell}
}

// Validate reports why values cannot be read or stored in the format.
func (f Format) Validate() error {
	switch {
	case f.Usage > Calendar || f.Charset != UTF8 && pageNumber(f.Charset) < 0:
		return errors.New("unknown type or encoding")
	case f.Length < 0:
		return errors.New("a length cannot be negative")
	case f.Decimals > MaxDigits || f.Decimals <= -MaxDigits || f.Digits > MaxDigits:
		return fmt.Errorf("a number has at most %d digits", MaxDigits)
	case f.Mask != "" && !f.Mask.Valid():
		_, err := ParseMask(string(f.Mask))
		return err
	case f.Point != 0 && f.Point == f.Thousands:
		return errors.New("`decimal` and `thousands` cannot be the same mark")
	case strings.ContainsAny(string([]rune{f.Point, f.Thousands}), "0123456789+-()"):
		return errors.New("`decimal` and `thousands` cannot be digits or signs")
	}
	if err := f.validateLength(); err != nil || f.Date == "" {
		return err
	}
	return f.validateDate()
}

func (f Format) validateLength() error {
	least, most := 1, 16
	switch f.Usage {
	case Text, Edited, Masked, Numeral, Calendar:
		return nil
	case HexFloat, IEEEFloat:
		if f.Length != 4 && f.Length != 8 {
			return errors.New("a floating-point field is 4 or 8 bytes long")
		}
	case National:
		if f.Length%2 != 0 {
			return errors.New("a national field has two bytes for each character")
		}
		return nil
	case Zoned:
		if most = MaxDigits; f.Sign.Separate() {
			least, most = 2, MaxDigits+1
		}
	case Packed, SortablePacked:
		most = MaxDigits/2 + 1
	case BCD:
		most = MaxDigits / 2
	}
	if f.Length < least || f.Length > most {
		return fmt.Errorf("a %s field needs a length of %d to %d bytes", f.Usage, least, most)
	}
	return nil
}

func (f Format) validateDate() error {
	switch {
	case f.Usage == Calendar || f.Usage == Text && f.Length == 0:
		return nil
	case f.Usage == Text:
		if f.Length < len(f.Date) {
			return fmt.Errorf("%d bytes cannot hold a date in the layout %s", f.Length, f.Date)
		}
	case f.Usage == HexFloat || f.Usage == IEEEFloat || f.Usage == National || f.Decimals != 0:
		return errors.New("only text or a whole number can hold a date")
	case !f.Date.Numeric():
		return fmt.Errorf("a %s field holds only digits, so not a date in the layout %s", f.Usage, f.Date)
	case f.Capacity() < len(f.Date):
		return fmt.Errorf("%d digits cannot hold a date in the layout %s", f.Capacity(), f.Date)
	}
	return nil
}

// IsNumeric is the class test: whether the bytes are digits, with a sign only if the format is signed.
func (f Format) IsNumeric(stored []byte) bool {
	switch f.Usage {
	case Binary, SortableBinary, HexFloat, IEEEFloat:
		return true
	case Zoned, Packed, SortablePacked, BCD:
		f.Digits = 0
		_, flaw := f.ReadInteger(stored)
		return flaw == Sound || flaw == TooManyDigits
	case Edited, Masked, Numeral:
		_, flaw := f.ReadNumeral(stored)
		return flaw == Sound && len(Trim(stored, f.Charset.Blank())) > 0
	case National:
		for character := range slices.Chunk(stored, 2) {
			if len(character) < 2 || character[0] != 0 || character[1]-'0' > 9 {
				return false
			}
		}
		return len(stored) > 0
	}
	zero := f.Charset.Zero()
	return len(stored) > 0 && !slices.ContainsFunc(stored, func(b byte) bool { return b-zero > 9 })
}
