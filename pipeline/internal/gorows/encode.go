package gorows

import (
	"bytes"
	"encoding"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"time"

	"github.com/onepass/onepass/records"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/views"
)

// encoder turns structs into the JSON lines or the fixed records of one file.
type encoder struct {
	cells []cell
	// blank is a record of blanks. It is nil for JSON lines.
	blank []byte
}

// cell is a member with the field that it fills.
type cell struct {
	member
	field *views.Field
	typ   value.Type
	// spell appends the member's value as text. It is nil for a date.
	spell func(dst []byte, v reflect.Value) ([]byte, error)
	// lead is what goes before the value in a JSON line.
	lead []byte
}

// scratch is room that one goroutine reuses from cell to cell.
type scratch struct {
	spelled, encoded []byte
	date             [64]byte
}

// newEncoder refuses a struct that leaves out any of the bytes that the pass reads.
func newEncoder(row reflect.Type, file *views.File, read []*views.Expr) (*encoder, error) {
	fields := slices.DeleteFunc(slices.Clone(file.Fields), func(f *views.Field) bool { return f.Derived })
	names := make([]string, len(fields))
	for i, f := range fields {
		names[i] = f.Name
	}
	members, err := matchMembers(row, names, "field")
	if err != nil {
		return nil, err
	}
	e := new(encoder)
	for _, m := range members {
		c, err := newCell(m, fields[m.partner])
		if err != nil {
			return nil, err
		}
		e.cells = append(e.cells, c)
	}
	framing := &file.Partitions[0].Framing
	if framing.Kind == records.CSV {
		return e, e.layOutObject(framing.Fields, read)
	}
	e.blank = bytes.Repeat([]byte{framing.Charset.Blank()}, framing.Length)
	return e, e.checkRecord(read)
}

func newCell(m member, field *views.Field) (cell, error) {
	c := cell{member: m, field: field, typ: field.Format.Type()}
	switch usage := field.Format.Usage; {
	case c.typ.Kind == value.KindReal || usage == value.National || usage == value.Graphic:
		return c, fmt.Errorf("%s: a Go source cannot fill the %s field %s", m.name, usage, field.Name)
	case c.typ.Kind == value.KindDate && m.Type == timeType:
		return c, nil
	case c.typ.Kind != value.KindDate && m.Type != timeType:
		c.spell = m.speller()
	}
	if c.spell == nil {
		return c, m.mismatch("field "+field.Name, c.typ)
	}
	return c, nil
}

// speller returns nil for a type that has no exact spelling, such as a float.
func (m member) speller() func(dst []byte, v reflect.Value) ([]byte, error) {
	switch {
	case implements[encoding.TextAppender](m):
		return func(dst []byte, v reflect.Value) ([]byte, error) {
			return v.Addr().Interface().(encoding.TextAppender).AppendText(dst)
		}
	case implements[encoding.TextMarshaler](m):
		return func(dst []byte, v reflect.Value) ([]byte, error) {
			text, err := v.Addr().Interface().(encoding.TextMarshaler).MarshalText()
			return append(dst, text...), err
		}
	case m.Kind() == reflect.String:
		return func(dst []byte, v reflect.Value) ([]byte, error) { return append(dst, v.String()...), nil }
	case m.isSigned():
		return func(dst []byte, v reflect.Value) ([]byte, error) { return strconv.AppendInt(dst, v.Int(), 10), nil }
	case m.isUnsigned():
		return func(dst []byte, v reflect.Value) ([]byte, error) { return strconv.AppendUint(dst, v.Uint(), 10), nil }
	}
	return nil
}

func missing(read *views.Expr) error {
	return fmt.Errorf("the pass reads field %s, which the struct lacks", read.Name)
}

// layOutObject gives each cell its key, which is the heading of its column.
func (e *encoder) layOutObject(columns []records.Field, read []*views.Expr) error {
	filledBy := map[string]string{}
	opening := byte('{')
	for i, c := range e.cells {
		key := columns[c.field.Offset].Header
		if other := filledBy[key]; other != "" {
			return fmt.Errorf("%s and %s both fill the column %s", other, c.name, key)
		}
		filledBy[key] = c.name
		e.cells[i].lead = append(appendQuoted([]byte{opening}, []byte(key)), ':')
		opening = ','
	}
	for _, input := range read {
		if filledBy[columns[input.Input-1].Header] == "" {
			return missing(input)
		}
	}
	return nil
}

// checkRecord sees that the cells do not overlap, and that they fill every byte that is read.
func (e *encoder) checkRecord(read []*views.Expr) error {
	filledBy := make([]string, len(e.blank))
	for _, c := range e.cells {
		for i, other := range filledBy[c.field.Offset:][:c.field.Format.Length] {
			if other != "" {
				return fmt.Errorf("%s and %s both fill byte %d of the record", other, c.name, c.field.Offset+i+1)
			}
			filledBy[c.field.Offset+i] = c.name
		}
	}
	for _, slice := range read {
		if len(slice.Args) > 1 {
			return fmt.Errorf("the place of field %s varies, as in a table, and a struct cannot fill it: give the records through a read exit", slice.Name)
		}
		if slices.Contains(filledBy[slice.Offset:][:slice.Length], "") {
			return missing(slice)
		}
	}
	return nil
}

// append appends one row.
func (e *encoder) append(dst []byte, row reflect.Value, room *scratch) (_ []byte, err error) {
	start := len(dst)
	dst = append(dst, e.blank...)
	for i := range e.cells {
		c := &e.cells[i]
		v := reflect.Indirect(row.FieldByIndex(c.index))
		if e.blank == nil {
			dst, err = c.appendJSON(append(dst, c.lead...), v, room)
		} else {
			err = c.put(dst[start+c.field.Offset:][:c.field.Format.Length], v, room)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", c.name, err)
		}
	}
	if e.blank == nil {
		dst = append(dst, "}\n"...)
	}
	return dst, nil
}

// appendJSON leaves it to the file's reader to find fault with a number that its field cannot hold, so that the row can be rejected.
func (c *cell) appendJSON(dst []byte, v reflect.Value, room *scratch) (_ []byte, err error) {
	switch {
	case !v.IsValid():
		return append(dst, "null"...), nil
	case c.spell == nil:
		err := c.putDate(room.date[:], v)
		return appendQuoted(dst, value.Trim(room.date[:], ' ')), err
	case c.typ.Kind == value.KindText:
		room.spelled, err = c.spell(room.spelled[:0], v)
		return appendQuoted(dst, room.spelled), err
	}
	n, scale, err := c.number(v, room)
	// With just the field's decimals, neither 12 nor 1.200 can be taken for another number.
	if scaled, fits := value.Rescale(n, scale, c.typ.Scale, value.Cut); fits && n.LowDigits(max(scale-c.typ.Scale, 0)).IsZero() {
		n, scale = scaled, c.typ.Scale
	}
	return value.AppendDecimal(dst, n, scale), err
}

// appendQuoted appends a JSON string. Unlike encoding/json, it keeps bytes that are not UTF-8, for the file's reader to refuse.
func appendQuoted(dst, text []byte) []byte {
	dst = append(dst, '"')
	for _, b := range text {
		if b < ' ' || b == '"' || b == '\\' {
			dst = fmt.Appendf(dst, `\u%04x`, b)
		} else {
			dst = append(dst, b)
		}
	}
	return append(dst, '"')
}

// put fills a field of a record, which holds blanks so far.
func (c *cell) put(dst []byte, v reflect.Value, room *scratch) (err error) {
	format := &c.field.Format
	switch {
	case !v.IsValid() && (format.Usage == value.Text || c.typ.Optional && format.InCharacters()):
		return nil
	case !v.IsValid():
		return fmt.Errorf("it is nil, and the %s field %s cannot be empty", format.Usage, c.field.Name)
	case c.spell == nil:
		return c.putDate(dst, v)
	case c.typ.Kind == value.KindNumber:
		return c.putNumber(dst, v, room)
	}
	if room.spelled, err = c.spell(room.spelled[:0], v); err != nil {
		return err
	}
	var complete bool
	if room.encoded, complete = format.Charset.AppendEncoded(room.encoded[:0], value.Trim(room.spelled, ' ')); !complete {
		return fmt.Errorf("%s lacks a character of %q", format.Charset.Name(), room.spelled)
	}
	if len(room.encoded) > len(dst) {
		return fmt.Errorf("%q does not fit the %d bytes of field %s", room.spelled, len(dst), c.field.Name)
	}
	copy(dst, room.encoded)
	return nil
}

func (c *cell) number(v reflect.Value, room *scratch) (n value.Int128, scale int, err error) {
	if room.spelled, err = c.spell(room.spelled[:0], v); err != nil {
		return n, 0, err
	}
	return value.ParseDecimal(string(room.spelled))
}

func (c *cell) putNumber(dst []byte, v reflect.Value, room *scratch) error {
	format := &c.field.Format
	n, scale, err := c.number(v, room)
	if err != nil {
		return err
	}
	if err := format.PutNumber(dst, n, scale); err != nil || format.Usage != value.Numeral && format.Usage != value.Edited {
		return err
	}
	// Such a field may have marks or a picture by which the plain digits would be misread.
	meant, _ := value.Rescale(n, scale, c.typ.Scale, value.Cut)
	if read, fault := format.ReadNumeral(dst); fault != value.NoFault || read != meant {
		return fmt.Errorf("a Go source cannot spell %s with the marks or the picture of field %s", room.spelled, c.field.Name)
	}
	return nil
}

// putDate takes a time as its own clock shows it, and keeps the parts that the field has.
func (c *cell) putDate(dst []byte, v reflect.Value) error {
	t := v.Addr().Interface().(*time.Time)
	year, month, day := t.Date()
	hour, minute, second := t.Clock()
	if c.typ.Grain.Dateless() {
		year, month, day = 1970, 1, 1
	}
	if year < 1 || year > 9999 {
		return errors.New("the date is outside the years 1 to 9999")
	}
	micros := time.Date(year, month, day, hour, minute, second, t.Nanosecond(), time.UTC).UnixMicro()
	return c.field.Format.PutDate(dst, value.FromMicros(micros, c.typ.Grain), c.typ.Grain)
}
