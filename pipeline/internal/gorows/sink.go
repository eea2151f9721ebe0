package gorows

import (
	"context"
	"encoding"
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"time"

	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/views"
)

// Sink is a program's function that takes rows.
type Sink struct {
	Row reflect.Type
	// Take is given each row, as an addressable value that is then reused.
	Take func(row reflect.Value) error
}

// Decoder fills the structs of one sink from the rows of one view. It is for one goroutine.
type Decoder struct {
	Sink
	// Needed says, by index, which of the view's columns the struct has.
	Needed  []bool
	columns []column
	text    []byte
}

// column is a member with the column that fills it.
type column struct {
	member
	set setter
}

// A setter stores a row of a vector, which is not empty, in a member's value.
type setter func(to reflect.Value, from *vector.Vector, row int) error

// NewDecoder refuses a struct that does not suit the view.
func NewDecoder(sink Sink, view *views.View) (*Decoder, error) {
	if view.Host != nil || len(view.Outputs) == 0 || view.Outputs[0].Format == views.Records {
		return nil, errors.New("typed rows are for pass files; take an export's records through a write or a format exit")
	}
	names := make([]string, len(view.Columns))
	for i, c := range view.Columns {
		names[i] = c.Name
	}
	members, err := matchMembers(sink.Row, names, "column")
	if err != nil {
		return nil, err
	}
	d := &Decoder{Sink: sink, Needed: make([]bool, len(names))}
	for _, m := range members {
		t := view.RowValue(m.partner).Type
		set := d.setter(m, t)
		if set == nil {
			return nil, m.mismatch("column "+names[m.partner], t)
		}
		d.Needed[m.partner] = true
		d.columns = append(d.columns, column{m, set})
	}
	return d, nil
}

// setter returns nil if the member cannot hold values of that type exactly.
func (d *Decoder) setter(m member, t value.Type) setter {
	whole := t.Kind == value.KindNumber && t.Scale == 0
	switch {
	case m.Type == timeType && t.Kind == value.KindDate:
		return func(to reflect.Value, from *vector.Vector, row int) error {
			*to.Addr().Interface().(*time.Time) = time.UnixMicro(value.Micros(from.Low[row], t.Grain)).UTC()
			return nil
		}
	case m.Type == timeType:
	case implements[encoding.TextUnmarshaler](m):
		return func(to reflect.Value, from *vector.Vector, row int) error {
			return to.Addr().Interface().(encoding.TextUnmarshaler).UnmarshalText(d.spell(t, from, row))
		}
	case m.Kind() == reflect.String:
		return func(to reflect.Value, from *vector.Vector, row int) error {
			to.SetString(string(d.spell(t, from, row)))
			return nil
		}
	case m.Kind() == reflect.Float64 && t.Kind == value.KindReal:
		return func(to reflect.Value, from *vector.Vector, row int) error {
			x, err := strconv.ParseFloat(string(from.Bytes(row)), 64)
			to.SetFloat(x)
			return err
		}
	case whole && (m.isSigned() || m.isUnsigned()):
		return setInteger
	}
	return nil
}

func setInteger(to reflect.Value, from *vector.Vector, row int) error {
	n := from.Int(row)
	switch narrow, fits := n.Int64(); {
	case to.CanInt() && fits && !to.OverflowInt(narrow):
		to.SetInt(narrow)
	case to.CanUint() && n.High == 0 && !to.OverflowUint(n.Low):
		to.SetUint(n.Low)
	default:
		return fmt.Errorf("%s does not fit %v: use a pipeline.Decimal", value.AppendDecimal(nil, n, 0), to.Type())
	}
	return nil
}

// spell returns a value as UTF-8 text without its padding, a number with all its decimals, and a date as ISO 8601 has it.
// The text lasts until the next call.
func (d *Decoder) spell(t value.Type, from *vector.Vector, row int) []byte {
	switch t.Kind {
	case value.KindText:
		d.text = t.Charset.AppendUTF8(d.text[:0], value.Trim(from.Bytes(row), t.Charset.Blank()))
	case value.KindDate:
		d.text = value.AppendDate(d.text[:0], from.Low[row], t.Grain)
	case value.KindNumber:
		d.text = value.AppendDecimal(d.text[:0], from.Int(row), t.Scale)
	default:
		d.text = append(d.text[:0], from.Bytes(row)...)
	}
	return d.text
}

// Deliver gives the sink all the rows of a source, in order and on the caller's goroutine.
func (d *Decoder) Deliver(ctx context.Context, rows vector.Source) error {
	row := reflect.New(d.Row).Elem()
	for reader := rows.Reader(); ; {
		if _, _, more, err := reader.NextUnit(); !more {
			return err
		}
		for batch, err := reader.Next(vector.Size); batch != nil || err != nil; batch, err = reader.Next(vector.Size) {
			if err == nil {
				err = d.deliverBatch(ctx, batch, row)
			}
			if err != nil {
				return err
			}
		}
	}
}

func (d *Decoder) deliverBatch(ctx context.Context, batch *vector.Records, row reflect.Value) error {
	for i := range batch.Count {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		err := d.fill(row, batch.Inputs, i)
		if err == nil {
			err = d.Take(row)
		}
		if err != nil {
			return fmt.Errorf("row %d: %w", batch.First+int64(i), err)
		}
	}
	return nil
}

var errEmpty = errors.New("the value is empty, which is not zero: make the field a pointer, or give the column a default")

func (d *Decoder) fill(row reflect.Value, from []*vector.Vector, i int) error {
	row.SetZero()
	for c := range d.columns {
		c := &d.columns[c]
		to, values := row.FieldByIndex(c.index), from[c.partner]
		var err error
		switch {
		case !values.Empty.Has(i) && c.optional:
			to.Set(reflect.New(c.Type))
			err = c.set(to.Elem(), values, i)
		case !values.Empty.Has(i):
			err = c.set(to, values, i)
		case !c.optional && c.Kind() != reflect.String:
			err = errEmpty
		}
		if err != nil {
			return fmt.Errorf("%s: %w", c.name, err)
		}
	}
	return nil
}
