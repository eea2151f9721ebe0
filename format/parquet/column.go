package parquet

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/onepass/onepass/format/cell"
	"github.com/onepass/onepass/format/output"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
)

var le = binary.LittleEndian

// column maps one of the output's columns to Parquet.
type column struct {
	*output.Column
	index   int
	element format.SchemaElement
	// width is the bytes of a PLAIN value, or 0 for a string, which has its length before it.
	width int
	text  *cell.Layout
}

func newColumn(index int, from *output.Column) column {
	c := column{Column: from, index: index}
	c.element = format.SchemaElement{Name: c.Name, RepetitionType: thrift.New(format.Optional)}
	micros := format.TimeUnit{Value: new(format.MicroSeconds)}
	switch isDate := c.Kind == value.KindDate && !c.PartOfDate; {
	case c.Kind == value.KindNumber && c.Scale <= value.MaxDigits:
		c.setDecimal()
	case c.Kind == value.KindReal && fitsDouble(c.Format):
		c.set(format.Double, 8, nil)
	case isDate && c.Grain == value.Day:
		c.set(format.Int32, 4, new(format.DateType))
		c.element.ConvertedType = thrift.New(deprecated.Date)
	case isDate && c.Grain.Timed():
		c.set(format.Int64, 8, &format.TimestampType{Unit: micros})
		// The format asks for the converted types of local times too, for readers that know no others.
		c.element.ConvertedType = thrift.New(deprecated.TimestampMicros)
	case isDate && c.Grain.Dateless():
		c.set(format.Int64, 8, &format.TimeType{Unit: micros})
		c.element.ConvertedType = thrift.New(deprecated.TimeMicros)
	default:
		c.set(format.ByteArray, 0, new(format.StringType))
		c.element.ConvertedType = thrift.New(deprecated.UTF8)
		look := cell.Look{Type: c.Type}
		if c.PartOfDate {
			look.Date = c.DateLook
		}
		c.text = cell.NewLayout([]cell.Field{{Column: index, Look: look}}, "", cell.Syntax{Escape: appendValid})
	}
	return c
}

// fitsDouble reports whether a double keeps every digit of a floating-point field. An
// 8-byte hexadecimal float has three bits more, so its decimal is written as a string.
func fitsDouble(f value.Format) bool {
	return f.Usage == value.IEEEFloat || f.Usage == value.HexFloat && f.Length == 4
}

func (c *column) set(physical format.Type, width int, logical format.LogicalTypeValue) {
	c.element.Type = thrift.New(physical)
	c.width = width
	c.element.LogicalType.Value = logical
}

func (c *column) setDecimal() {
	precision := int32(min(max(cmp.Or(c.Digits, value.MaxDigits), c.Scale), value.MaxDigits))
	decimal := &format.DecimalType{Scale: int32(c.Scale), Precision: precision}
	switch {
	case precision <= 9:
		c.set(format.Int32, 4, decimal)
	case precision <= 18:
		c.set(format.Int64, 8, decimal)
	default:
		c.set(format.FixedLenByteArray, 16, decimal)
		c.element.TypeLength = thrift.New[int32](16)
	}
	c.element.ConvertedType = thrift.New(deprecated.Decimal)
	c.element.Scale = thrift.New(decimal.Scale)
	c.element.Precision = thrift.New(precision)
}

// appendValid keeps strings UTF-8, without which readers refuse the whole file.
func appendValid(dst, text []byte) (_ []byte, noted bool) {
	if !utf8.Valid(text) {
		text = bytes.ToValidUTF8(text, []byte(string(utf8.RuneError)))
	}
	return append(dst, text...), false
}

// size returns the bytes of the PLAIN value that values start with.
func (c *column) size(values []byte) int {
	if c.width == 0 {
		return 4 + int(le.Uint32(values))
	}
	return c.width
}

// appendPlain appends the PLAIN values of rows, none of which is empty.
func (c *column) appendPlain(dst []byte, columns []*vector.Vector, rows vector.Rows) ([]byte, error) {
	if c.text != nil {
		return c.text.AppendCounted(dst, columns, rows), nil
	}
	v, start := columns[c.index], len(dst)
	dst = slices.Grow(dst, c.width*len(rows))[:start+c.width*len(rows)]
	values := dst[start:]
	switch {
	case c.Kind == value.KindNumber:
		return dst, c.putDecimals(values, v, rows)
	case c.Kind == value.KindReal:
		for i, row := range rows {
			x, err := strconv.ParseFloat(string(v.Bytes(int(row))), 64)
			if err != nil {
				return nil, err
			}
			le.PutUint64(values[8*i:], math.Float64bits(x))
		}
	case c.Grain == value.Day:
		for i, row := range rows {
			le.PutUint32(values[4*i:], uint32(value.DayNumber(v.Low[row%vector.Size])))
		}
	default:
		for i, row := range rows {
			le.PutUint64(values[8*i:], uint64(value.Micros(v.Low[row], c.Grain)))
		}
	}
	return dst, nil
}

func (c *column) putDecimals(values []byte, v *vector.Vector, rows vector.Rows) error {
	precision := int(c.element.Precision.V)
	var largest uint64
	switch c.width {
	case 4:
		for i, row := range rows {
			n := v.Low[row%vector.Size]
			largest = max(largest, value.Magnitude(n))
			le.PutUint32(values[4*i:], uint32(n))
		}
	case 8:
		for i, row := range rows {
			n := v.Low[row%vector.Size]
			largest = max(largest, value.Magnitude(n))
			le.PutUint64(values[8*i:], uint64(n))
		}
	default:
		for i, row := range rows {
			n := v.Int(int(row))
			binary.BigEndian.PutUint64(values[16*i:], uint64(n.High))
			binary.BigEndian.PutUint64(values[16*i+8:], n.Low)
		}
	}
	if v.Form == vector.Narrow && (value.Int128{Low: largest}).Fits(precision) {
		return nil
	}
	for _, row := range rows {
		if n := v.Int(int(row)); !n.Fits(precision) {
			return fmt.Errorf("%s has more than the %d digits of its type", value.AppendDecimal(nil, n, c.Scale), precision)
		}
	}
	return nil
}
