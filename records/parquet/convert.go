package parquet

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"strconv"
	"time"

	"github.com/parquet-go/parquet-go/format"

	"github.com/onepass/onepass/records"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
)

// conversion turns a column's stored values into a field's input, which takes one of three forms:
//
//   - a number or a date of the field's Type, if it has one;
//   - a big-endian double, for a field whose format is a float;
//   - text as a CSV's cell would hold it, which the field's format then reads.
type conversion struct {
	column *Column
	field  records.Field
	// Words from least to most are sound, and need only be multiplied by factor and then have offset added.
	// A day's number is then turned into its digits.
	least, most, factor, offset int64

	// refused lists the values of the last batch that the field cannot hold.
	refused []refusal
	text    []byte
}

type refusal struct {
	index  int
	reason string
}

const (
	// firstDay and lastDay are the numbers, from 1970, of 0001-01-01 and 9999-12-31.
	firstDay, lastDay = -719_162, 2_932_896
	// julian1970 is the Julian day of 1970-01-01, from which an INT96 timestamp counts.
	julian1970 = 2_440_588
)

// newConversion fails if the field cannot read the column.
func newConversion(column *Column, field records.Field) (conversion, error) {
	c := conversion{column: column, field: field, least: 1} // so far, no word is sound
	has, wants := column.Type, field.Type
	switch {
	case column.Unreadable != "":
		return c, errors.New("it is " + column.Unreadable + ", and cannot be read")
	case column.allNull:
	case wants == nil && field.Format.Usage == value.IEEEFloat && has.Kind != value.KindReal && has.Kind != value.KindNumber,
		wants != nil && (wants.Kind != has.Kind || wants.Grain != has.Grain || wants.Scale < has.Scale):
		return c, errors.New("it has another type here than in the first file: list the field with `type: text`, or read the files apart")
	case wants == nil || column.spanned():
	case wants.Kind == value.KindNumber && wants.Scale-has.Scale < len(value.Pow10Int64):
		c.factor, c.most = value.Pow10Int64[wants.Scale-has.Scale], math.MaxInt64
		if wants.Digits < len(value.Pow10Int64) {
			c.most = value.Pow10Int64[wants.Digits] - 1
		}
		c.most /= c.factor
		if c.least = -c.most; column.unsigned {
			c.least = 0
		}
	case wants.Kind == value.KindNumber:
	case wants.Grain == value.Day:
		c.least, c.most, c.factor = firstDay, lastDay, 1
	case column.nanos >= 1000:
		c.factor, c.offset = column.nanos/1000, value.FromMicros(0, wants.Grain)
		c.least, c.most = firstDay*value.MicrosInDay/c.factor, ((lastDay+1)*value.MicrosInDay-1)/c.factor
		if wants.Grain == value.MicroClock {
			c.least, c.most = 0, (value.MicrosInDay-1)/c.factor
		}
	}
	return c, nil
}

// convertWords converts stored words in place, if all are sound, and otherwise leaves them as they are.
func (c *conversion) convertWords(words []int64) bool {
	if c.least > c.most {
		return false
	}
	least, span := c.least, uint64(c.most-c.least)
	for _, word := range words {
		if uint64(word-least) > span {
			return false
		}
	}
	switch factor, offset := c.factor, c.offset; {
	case c.field.Type.Kind == value.KindDate && c.field.Type.Grain == value.Day:
		for i, day := range words {
			words[i] = digitsOfDay(day)
		}
	case factor != 1 || offset != 0:
		for i, word := range words {
			words[i] = word*factor + offset
		}
	}
	return true
}

func digitsOfDay(number int64) int64 {
	year, month, day := time.Unix(number*24*60*60, 0).UTC().Date()
	return int64(year*10000 + int(month)*100 + day)
}

// convert gives dst the first count stored values, which may be words that are already converted.
func (c *cursor) convert(dst *vector.Vector, count int, converted bool) {
	stored := &c.values
	dst.Reset()
	c.refused, dst.Fixed, dst.Plain = c.refused[:0], 0, false
	switch {
	case c.field.Type != nil && !c.column.spanned() && (converted || c.convertWords(stored.Low[:count])):
		dst.Low, stored.Low = stored.Low, dst.Low
	case c.field.Type != nil:
		for i := range count {
			n, err := c.exact(stored, i)
			if dst.SetInt(i, n); err != nil {
				c.refused = append(c.refused, refusal{i, err.Error()})
			}
		}
	case c.column.Type.Kind == value.KindText && c.column.spanned() && !c.column.uuid && count > 0:
		dst.Start, stored.Start = stored.Start, dst.Start
		dst.Len, stored.Len = stored.Len, dst.Len
		dst.Data, dst.Fixed, dst.Plain = stored.Data, stored.Fixed, stored.Plain
	default:
		c.text = c.text[:0]
		for i := range count {
			start := len(c.text)
			c.text = c.appendCell(c.text, stored, i)
			dst.Start[i], dst.Len[i] = uint32(start), uint32(len(c.text)-start)
		}
		c.text = append(c.text, make([]byte, vector.Slack)...)
		dst.Data = c.text
	}
}

// exact returns a stored number or date in the field's type. With an error comes a harmless value.
func (c *conversion) exact(stored *vector.Vector, i int) (value.Int128, error) {
	wants := c.field.Type
	if c.column.Type.Kind != wants.Kind {
		return value.Int128{}, errors.New("it has a value, though its type says that it has none")
	}
	if wants.Kind == value.KindNumber {
		n, fits := c.integer(stored, i)
		if fits {
			n, fits = value.Rescale(n, c.column.Type.Scale, wants.Scale, value.Cut)
		}
		if !fits || !n.Fits(wants.Digits) {
			return value.Int128{}, fmt.Errorf("the number has more than the %d digits that its type allows", wants.Digits)
		}
		return n, nil
	}
	day, nanos := c.moment(stored, i)
	harmless := value.Int(value.FromMicros(0, wants.Grain))
	switch {
	case wants.Grain == value.MicroClock && day != 0:
		return harmless, errors.New("the time is not one of a day")
	case day < firstDay || day > lastDay:
		return harmless, errors.New("the date is outside the years 1 to 9999: if it stands for none, give the field `invalid: empty`")
	case nanos%1000 != 0:
		return harmless, errors.New("the time is finer than a microsecond: list the field with `type: text` to keep it whole, or `type: date` for its day")
	}
	return value.Int(value.FromMicros(day*value.MicrosInDay+nanos/1000, wants.Grain)), nil
}

// integer returns a stored number without its point, and whether that fits 128 bits.
func (c *conversion) integer(stored *vector.Vector, i int) (_ value.Int128, fits bool) {
	if !c.column.spanned() {
		if c.column.unsigned {
			return value.Int128{Low: uint64(stored.Low[i])}, true
		}
		return value.Int(stored.Low[i]), true
	}
	// It is big-endian two's complement, of any length.
	digits := stored.Bytes(i)
	var sign byte
	if len(digits) > 0 && digits[0] >= 0x80 {
		sign = 0xFF
	}
	for len(digits) > 16 && digits[0] == sign && (digits[1]^sign) < 0x80 {
		digits = digits[1:]
	}
	if len(digits) > 16 {
		return value.Int128{}, false
	}
	var whole [16]byte
	binary.BigEndian.PutUint64(whole[:], uint64(int8(sign)))
	binary.BigEndian.PutUint64(whole[8:], uint64(int8(sign)))
	copy(whole[16-len(digits):], digits)
	return value.Int128{High: int64(binary.BigEndian.Uint64(whole[:])), Low: binary.BigEndian.Uint64(whole[8:])}, true
}

// moment returns a stored date or time as the number of its day from 1970, and the nanoseconds into that.
func (c *conversion) moment(stored *vector.Vector, i int) (day, nanos int64) {
	count, unit := stored.Low[i], c.column.nanos
	switch {
	case c.column.physical == format.Int96:
		parts := stored.Bytes(i)
		day, count, unit = int64(int32(le.Uint32(parts[8:])))-julian1970, int64(le.Uint64(parts)), 1
	case unit == 0:
		return count, 0
	}
	inDay := 1000 * value.MicrosInDay / unit
	day, count = day+count/inDay, count%inDay
	if count < 0 {
		day, count = day-1, count+inDay
	}
	return day, count * unit
}

// appendCell appends a stored value as text, or as a double if that is what the field wants.
func (c *conversion) appendCell(dst []byte, stored *vector.Vector, i int) []byte {
	if c.field.Format.Usage != value.IEEEFloat {
		start := len(dst)
		dst = c.appendText(dst, stored, i)
		if kind := c.column.Type.Kind; kind == value.KindNumber || kind == value.KindReal {
			return records.WithPoint(dst, start, records.PointOf(&c.field.Format))
		}
		return dst
	}
	bits := uint64(stored.Low[i])
	if c.column.physical != format.Double {
		// By way of its shortest decimal, the float 0.1 becomes the double 0.1.
		var room [64]byte
		x, err := strconv.ParseFloat(string(c.appendText(room[:0], stored, i)), 64)
		if bits = math.Float64bits(x); err != nil {
			bits = math.Float64bits(math.NaN())
		}
	}
	return binary.BigEndian.AppendUint64(dst, bits)
}

func (c *conversion) appendText(dst []byte, stored *vector.Vector, i int) []byte {
	switch column, word := c.column, stored.Low[i]; {
	case column.physical == format.Float:
		return strconv.AppendFloat(dst, float64(math.Float32frombits(uint32(word))), 'f', -1, 32)
	case column.physical == format.Double:
		return strconv.AppendFloat(dst, math.Float64frombits(uint64(word)), 'f', -1, 64)
	case column.Type.Kind == value.KindNumber:
		if n, fits := c.integer(stored, i); fits {
			return value.AppendDecimal(dst, n, column.Type.Scale)
		}
		return fmt.Appendf(dst, "X'%X'", stored.Bytes(i))
	case column.Type.Kind == value.KindDate:
		return c.appendMoment(dst, stored, i)
	case column.uuid:
		id := stored.Bytes(i)
		return fmt.Appendf(dst, "%x-%x-%x-%x-%x", id[:4], id[4:6], id[6:8], id[8:10], id[10:])
	case column.spanned():
		return append(dst, stored.Bytes(i)...)
	default:
		return strconv.AppendBool(dst, word != 0)
	}
}

func (c *conversion) appendMoment(dst []byte, stored *vector.Vector, i int) []byte {
	day, nanos := c.moment(stored, i)
	layout := "2006-01-02T15:04:05.999999999"
	switch grain := c.column.Type.Grain; {
	case day < firstDay || day > lastDay || grain == value.MicroClock && day != 0:
		return fmt.Appendf(dst, "(day %d from 1970)", day)
	case grain == value.Day:
		layout = time.DateOnly
	case grain == value.MicroClock:
		layout = "15:04:05.999999999"
	}
	return time.Unix(day*24*60*60, nanos).UTC().AppendFormat(dst, layout)
}
