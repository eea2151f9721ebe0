package value

import (
	"errors"
	"fmt"
	"strings"
)

// Validate reports why values cannot be read or stored in the format.
func (f Format) Validate() error {
	switch {
	case f.Usage > Graphic || !f.Charset.known():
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
	case National, Graphic:
		if f.Length%2 != 0 {
			return fmt.Errorf("a %s field has two bytes for each character", f.Usage)
		}
		return nil
	case Zoned:
		most = MaxDigits
		if f.Sign.Separate() {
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
	case f.Usage == HexFloat || f.Usage == IEEEFloat || f.Usage == National || f.Usage == Graphic || f.Decimals != 0:
		return errors.New("only text or a whole number can hold a date")
	case !f.Date.Numeric():
		return fmt.Errorf("a %s field holds only digits, so not a date in the layout %s", f.Usage, f.Date)
	case f.Capacity() < len(f.Date):
		return fmt.Errorf("%d digits cannot hold a date in the layout %s", f.Capacity(), f.Date)
	}
	return nil
}
