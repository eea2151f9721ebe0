package fixed

import (
	"cmp"

	"github.com/onepass/onepass/format/output"
	"github.com/onepass/onepass/value"
)

const (
	// unboundedText is the length of text that has no bound of its own.
	unboundedText = 256
	// mostDigits is as many as COBOL can read.
	mostDigits = 31
)

// StoredFormat completes a column's declared format.
func StoredFormat(c *output.Column, charset value.Charset) value.Format {
	f := c.Format
	f.Charset = charset
	if f.Usage == value.Numeral || f.Usage == value.Calendar {
		// How a CSV file spelled its cells says nothing of how they are stored.
		f = value.Format{Length: f.Length, Mask: f.Mask, Date: c.DateLook, Charset: charset}
	}
	if f.Length > 0 && (f.Usage != value.Text || c.Kind != value.KindNumber) {
		return f
	}
	switch c.Kind {
	case value.KindNumber:
		f.Decimals, f.Digits = c.Scale, 0
		f.Signed = true
		f.Justify = value.Right
		// There is always a digit before the point.
		digits := max(min(cmp.Or(c.Digits, mostDigits), mostDigits), c.Scale+1)
		f.Length = cmp.Or(f.Length, numberLength(&f, digits))
	case value.KindDate:
		if f.Usage == value.Text {
			f.Length = cmp.Or(f.Date.Width(), len(value.AppendDate(nil, longestDates[c.Grain], c.Grain)))
		} else {
			f.Length = numberLength(&f, len(cmp.Or(f.Date, c.Grain.Layout())))
		}
	default:
		f.Usage, f.Length = value.Text, cmp.Or(c.Width, unboundedText)
	}
	return f
}

var longestDates = map[value.Grain]int64{
	value.Day: 9999_12_31, value.Month: 9999_12, value.Year: 9999, value.Moment: 9999_12_31_23_59_59_99, value.Clock: 23_59_59_99,
	value.MicroMoment: 1, value.MicroClock: 1,
}

// numberLength returns the bytes that a format needs for any number of so many digits.
func numberLength(f *value.Format, digits int) int {
	switch f.Usage {
	case value.Zoned:
		if f.Sign.Separate() {
			return digits + 1
		}
		return digits
	case value.Packed, value.SortablePacked:
		return digits/2 + 1
	case value.BCD:
		return (digits + 1) / 2
	case value.Binary, value.SortableBinary:
		for _, size := range []struct{ digits, bytes int }{{4, 2}, {9, 4}, {18, 8}} {
			if digits <= size.digits {
				return size.bytes
			}
		}
		return 16
	}
	lowest := value.Int(1).Sub(value.Pow10(min(digits, value.MaxDigits)))
	if f.Mask != "" {
		return len(f.Mask.Append(nil, lowest, f.Decimals))
	}
	return len(value.AppendDecimal(nil, lowest, f.Decimals))
}
