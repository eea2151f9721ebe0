// Package decode reads stored bytes as values, a batch at a time and strictly:
// bytes that are not a value of their format are reported, never guessed at.
//
// A decoder is a chain of stages. Each reads the rows that have the shape it is
// quick at, a word at a time, and leaves the rest to the next. What they all
// leave is read by package value, which alone says what is valid.
package decode

import (
	"bytes"

	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
)

// Decoder reads one format, for one thread.
type Decoder struct {
	format value.Format
	typ    value.Type
	stages []stage
	// nothing is nil unless the format lists what stands for no value.
	nothing *nothing

	spans vector.Vector
	rows  *[vector.Size]uint16
	text  []byte
}

// New returns a decoder for a format that has passed Validate.
func New(format value.Format) *Decoder {
	d := &Decoder{format: format, typ: format.Type(), nothing: newNothing(format)}
	switch {
	case d.typ.Kind == value.KindDate:
		d.stages = d.dateStages()
	case d.typ.Kind == value.KindText:
		d.stages = []stage{d.textStage()}
	case d.typ.Kind == value.KindReal:
		d.stages = []stage{floatStage(format)}
	case inText(format.Usage):
		d.stages = append(numeralStages(format), d.eachRow)
	default:
		d.stages = append(integerStages(format, false), d.eachRow)
	}
	return d
}

func inText(u value.Usage) bool { return u == value.Edited || u == value.Masked || u == value.Numeral }

// Decode reads the listed rows of src, which holds bytes, into dst, which has
// the format's type. It returns the rows whose bytes are invalid, and gives them
// a harmless value. A row that is empty in src is empty in dst.
//
// It may be called again in the same batch, for other rows of the same src. Text in dst may alias src.
func (d *Decoder) Decode(dst, src *vector.Vector, rows vector.Rows) (bad vector.Mask) {
	src = src.Spans(rows, &d.spans)
	byWord := d.nothing != nil && d.typ.Kind != value.KindText
	if dst.Empty.Any() || src.Empty.Any() || byWord {
		listed := rows.Mask()
		dst.Empty.Remove(&listed)
		absent := listed.And(&src.Empty)
		if byWord {
			d.nothing.find(src, rows, &absent)
		}
		dst.Empty.Add(&absent)
		if d.typ.Kind != value.KindText && absent.Any() { // text only points at src, whose empty rows have no length
			for row := range absent.All() {
				dst.SetEmpty(row)
			}
			listed.Remove(&absent)
			rows = d.list(&listed)
		}
	}
	for _, decode := range d.stages {
		bad = decode(dst, src, rows)
		if !bad.Any() {
			break
		}
		rows = d.list(&bad)
	}
	return bad
}

// list lists some rows. Most decoders never need the room for that, and a wide file has thousands of decoders.
func (d *Decoder) list(rows *vector.Mask) vector.Rows {
	if d.rows == nil {
		d.rows = new([vector.Size]uint16)
	}
	return rows.Rows(d.rows)
}

// eachRow is the last stage for numbers and dates.
func (d *Decoder) eachRow(dst, src *vector.Vector, rows vector.Rows) (bad vector.Mask) {
	for _, row := range rows {
		n, outcome := d.read(src.Bytes(int(row)))
		dst.SetInt(int(row), n)
		outcome.note(int(row), &dst.Empty, &bad)
	}
	return bad
}

// outcome is what came of reading one number or date.
type outcome uint8

const (
	valid outcome = iota
	empty
	invalid
)

func (o outcome) note(row int, empties, bad *vector.Mask) {
	switch o {
	case empty:
		empties.Set(row)
	case invalid:
		bad.Set(row)
	}
}

func (d *Decoder) read(stored []byte) (value.Int128, outcome) {
	inCell := d.format.Usage == value.Numeral || d.format.Usage == value.Calendar
	if inCell && len(bytes.TrimSpace(d.inUTF8(stored))) == 0 {
		return value.Int128{}, empty
	}
	if d.typ.Kind == value.KindDate {
		date, err := d.readDate(stored)
		if err != nil {
			return value.Int(value.Regrain(0, value.Clock, d.typ.Grain)), invalid
		}
		return value.Int(date), valid
	}
	n, fault := d.readNumber(stored)
	if fault != value.NoFault {
		return value.Int128{}, invalid
	}
	return n, valid
}

func (d *Decoder) readNumber(stored []byte) (value.Int128, value.Fault) {
	if inText(d.format.Usage) {
		return d.format.ReadNumeral(stored)
	}
	n, fault := d.format.ReadInteger(stored)
	if d.format.Decimals < 0 {
		n, _ = value.Rescale(n, d.format.Decimals, 0, value.Cut)
	}
	return n, fault
}

// inUTF8 returns text that is valid until the next call.
func (d *Decoder) inUTF8(stored []byte) []byte {
	if d.format.Charset == value.UTF8 {
		return stored
	}
	d.text = d.format.Charset.AppendUTF8(d.text[:0], stored)
	return d.text
}
