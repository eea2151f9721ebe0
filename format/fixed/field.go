package fixed

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"unicode"
	"unicode/utf16"

	"github.com/onepass/onepass/format/output"
	"github.com/onepass/onepass/internal/value"
	"github.com/onepass/onepass/internal/vector"
)

const (
	// unboundedText is the length of text that has no bound of its own.
	unboundedText = 256
	// mostDigits is as many as COBOL can read.
	mostDigits = 31
)

// field is a column's place in the record.
type field struct {
	*output.Column
	index, start int
	stored       value.Format
	// recoding is nil unless the column is text that is stored as text, from the left.
	recoding *recoding
}

// storedFormat completes a column's declared format.
func storedFormat(c *output.Column, charset value.Charset) value.Format {
	f := c.Format
	f.Charset = charset
	if f.Usage == value.Numeral || f.Usage == value.Calendar {
		// How a CSV file spelled its cells says nothing of how they are stored.
		f = value.Format{Length: f.Length, Mask: f.Mask, Date: c.DateLook, Charset: charset}
	}
	if f.Length > 0 && (f.Usage != value.Text || c.Kind != value.KindNumber) {
		return f
	}
	declared := f.Length
	digits := min(max(cmp.Or(c.Digits, mostDigits), c.Scale+1), max(mostDigits, c.Scale+1))
	switch c.Kind {
	case value.KindNumber:
		f.Decimals, f.Signed, f.Digits, f.Justify = c.Scale, true, 0, value.Right
		f.Length = cmp.Or(declared, numberLength(&f, digits))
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
}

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

// put stores the rows of v in records, which are blank.
func (f *field) put(records []byte, length int, v *vector.Vector, rows vector.Rows) (err error) {
	if f.putNumbers(records[f.start:], length, v, rows) {
		return nil
	}
	var room textRoom
	for i, listed := range rows {
		cell, row := records[i*length+f.start:][:f.stored.Length], int(listed)
		switch {
		case v.Empty.Has(row):
		case f.recoding != nil && f.recoding.put(cell, v.Bytes(row)):
		case f.Kind == value.KindNumber:
			err = f.stored.PutNumber(cell, v.Int(row), f.Scale)
		case f.Kind == value.KindDate:
			err = f.stored.PutDate(cell, v.Low[row], f.Grain)
		case f.stored.Usage == value.IEEEFloat:
			err = putIEEE(cell, string(v.Bytes(row)))
		case f.stored.Usage == value.HexFloat:
			err = putHexFloat(cell, string(v.Bytes(row)))
		default:
			err = f.putText(cell, v.Bytes(row), &room)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// putNumbers stores all the rows at once, if they are numbers or dates that need no second look.
func (f *field) putNumbers(cells []byte, stride int, v *vector.Vector, rows vector.Rows) bool {
	asDigits := f.Kind == value.KindDate && (f.stored.Date == "" || f.stored.Date == f.Grain.Layout())
	if f.Kind != value.KindNumber && !asDigits || v.Form != vector.Narrow || v.Empty.Any() {
		return false
	}
	var numbers [vector.Size]int64
	for i, row := range rows {
		numbers[i] = v.Low[row%vector.Size]
	}
	return f.stored.PutNumbers(cells, stride, numbers[:len(rows)], f.Scale)
}

// recoding turns text from one charset into another, where a byte gives a byte.
type recoding struct {
	// bytes has notByte for each of the others.
	bytes [256]uint16
	same  bool
	blank byte
}

const notByte = 1 << 8

func newRecoding(from, to value.Charset) *recoding {
	r := &recoding{same: from == to, blank: from.Blank()}
	var utf8, encoded []byte
	for b := range r.bytes {
		utf8 = from.AppendUTF8(utf8[:0], []byte{byte(b)})
		var ok bool
		encoded, ok = to.AppendEncoded(encoded[:0], utf8)
		if r.bytes[b] = notByte; ok && len(encoded) == 1 && (from != value.UTF8 || b <= unicode.MaxASCII) {
			r.bytes[b] = uint16(encoded[0])
		}
	}
	return r
}

// put stores text in a blank cell, or returns false to have the whole cell filled the slow way.
func (r *recoding) put(cell, text []byte) bool {
	if len(text) > len(cell) {
		if text = value.Trim(text, r.blank); len(text) > len(cell) {
			return false
		}
	}
	if r.same {
		copy(cell, text)
		return true
	}
	var seen uint16
	for i, b := range text {
		cell[i], seen = byte(r.bytes[b]), seen|r.bytes[b]
	}
	return seen < notByte
}

type textRoom struct{ utf8, encoded []byte }

func (f *field) putText(cell, text []byte, room *textRoom) error {
	text = value.Trim(text, f.Charset.Blank())
	encoded, err := f.encode(text, room)
	switch {
	case err != nil:
		return err
	case len(encoded) > len(cell):
		return fmt.Errorf("%q takes %d bytes and does not fit %d: raise the `length`", f.Charset.AppendUTF8(nil, text), len(encoded), len(cell))
	case f.stored.Usage == value.National:
		for n := copy(cell, encoded); n+1 < len(cell); n += 2 {
			binary.BigEndian.PutUint16(cell[n:], ' ')
		}
	default:
		f.stored.Justify.Place(cell, encoded, f.stored.Charset.Blank())
	}
	return nil
}

func (f *field) encode(text []byte, room *textRoom) (encoded []byte, err error) {
	national := f.stored.Usage == value.National
	if f.Charset == f.stored.Charset && !national {
		return text, nil
	}
	room.utf8, room.encoded = f.Charset.AppendUTF8(room.utf8[:0], text), room.encoded[:0]
	if national {
		for _, unit := range utf16.Encode([]rune(string(room.utf8))) {
			room.encoded = binary.BigEndian.AppendUint16(room.encoded, unit)
		}
	} else {
		room.encoded, err = output.AppendEncoded(room.encoded, room.utf8, f.stored.Charset)
	}
	return room.encoded, err
}

func putIEEE(cell []byte, decimal string) error {
	x, err := strconv.ParseFloat(decimal, 8*len(cell))
	if len(cell) == 4 {
		binary.BigEndian.PutUint32(cell, math.Float32bits(float32(x)))
	} else {
		binary.BigEndian.PutUint64(cell, math.Float64bits(x))
	}
	return err
}

// putHexFloat stores the nearest IBM float: a sign, a power of 16 plus 64, and a fraction.
func putHexFloat(cell []byte, decimal string) error {
	x, _, err := big.ParseFloat(decimal, 10, 256, big.ToNearestEven)
	if err != nil {
		return err
	}
	clear(cell)
	if x.Sign() == 0 {
		return nil
	}
	negative, bits := x.Signbit(), 8*(len(cell)-1)
	power := max((x.Abs(x).MantExp(nil)+3)>>2, -64)
	fraction, _ := x.Add(x.SetMantExp(x, bits-4*power), big.NewFloat(0.5)).Uint64()
	if fraction>>bits != 0 {
		fraction, power = fraction>>4, power+1
	}
	if power > 63 {
		return fmt.Errorf("%s does not fit a hexadecimal float", decimal)
	}
	new(big.Int).SetUint64(fraction).FillBytes(cell)
	if cell[0] = byte(power + 64); negative {
		cell[0] |= 0x80
	}
	return nil
}
