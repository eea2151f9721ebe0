// Package vectortest makes random vectors for tests, and reads vectors back as
// plain values that can be compared and used as the keys of maps.
package vectortest

import (
	"cmp"
	"math"
	"math/rand/v2"
	"strings"

	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
)

// Value is one row of a vector. Text has no trailing blanks, unless it is bytes.
type Value struct {
	Empty  bool
	Number value.Int128
	Text   string
}

// Int returns a number.
func Int(n int64) Value { return Value{Number: value.Int(n)} }

// Compare orders two values of one of this package's domains. Neither is empty.
func Compare(a, b Value) int { return cmp.Or(a.Number.Cmp(b.Number), cmp.Compare(a.Text, b.Text)) }

// Get reads a row.
func Get(t value.Type, v *vector.Vector, row int) Value {
	got := Value{Empty: v.Empty.Has(row)}
	switch {
	case t.Kind == value.KindText:
		got.Text = string(value.Trim(v.Bytes(row), t.Charset.Blank()))
	case t.Spanned():
		got.Text = string(v.Bytes(row))
	default:
		got.Number = v.Int(row)
	}
	return got
}

// Domain is a column and the values that it takes.
type Domain struct {
	vector.Column
	Values []Value
	codes  map[string][]int32
}

// NewDomain returns up to n values of a random sort: numbers close together, far
// apart or wide; text that is short, long or coded; or bytes. One may be empty.
func NewDomain(r *rand.Rand, n int) *Domain {
	if r.IntN(2) == 0 {
		return NewNumbers(r, n)
	}
	d := &Domain{}
	d.Kind, d.Width = value.KindText, []int{1, 3, 8, 10, 12, 14, 40}[r.IntN(7)]
	letters, exact := "AB z", r.IntN(4) == 0
	if exact {
		d.Kind, letters = value.KindBytes, "A \x00\xDF"
	}
	for range n {
		text := make([]byte, r.IntN(d.Width+1))
		if exact {
			text = make([]byte, d.Width)
		}
		for i := range text {
			text[i] = letters[r.IntN(len(letters))]
		}
		if !exact {
			text = value.Trim(text, ' ')
		}
		d.Values = append(d.Values, Value{Text: string(text)})
	}
	if !exact && r.IntN(3) == 0 {
		d.Dictionary, d.codes = vector.NewDictionary(), map[string][]int32{}
		for _, v := range d.Values {
			d.codes[v.Text] = append(d.codes[v.Text], d.Dictionary.Add([]byte(v.Text)))
		}
	}
	return d.maybeOptional(r)
}

// NewNumbers is NewDomain for numbers alone. They have up to 30 digits.
func NewNumbers(r *rand.Rand, n int) *Domain {
	d := &Domain{}
	d.Kind = value.KindNumber
	sort := r.IntN(5)
	for i := range n {
		v := Int(r.Int64N(2*int64(n)) - int64(n/2))
		switch {
		case sort == 1:
			v = Int(r.Int64N(1e12) - 5e11)
		case sort == 2 && i < 2:
			v = Int(math.MaxInt64 ^ int64(-i))
		case sort == 2:
			v = Int(int64(r.Uint64()))
		case sort == 3 && r.IntN(8) == 0:
			v.Number.High = r.Int64N(1e10) - 5e9
		}
		d.Values = append(d.Values, v)
	}
	return d.maybeOptional(r)
}

func (d *Domain) maybeOptional(r *rand.Rand) *Domain {
	d.Optional = r.IntN(3) == 0
	if d.Optional {
		d.Values = append(d.Values, Value{Empty: true})
	}
	return d
}

// Pick returns one of the values.
func (d *Domain) Pick(r *rand.Rand) Value { return d.Values[r.IntN(len(d.Values))] }

// Fill resets v and puts values[i] in rows[i], in any of the ways that it may be held.
func (d *Domain) Fill(r *rand.Rand, v *vector.Vector, rows vector.Rows, values []Value) {
	v.Reset()
	v.Fixed = 0
	if d.Spanned() && d.Dictionary == nil && !d.Optional && r.IntN(2) == 0 {
		v.Fixed = d.Width
	}
	for i, row := range rows {
		switch x := values[i]; {
		case d.Dictionary != nil && x.Empty:
			v.Code[row] = 0
		case d.Dictionary != nil:
			v.Code[row] = d.codes[x.Text][r.IntN(len(d.codes[x.Text]))]
		case d.Kind == value.KindText && !x.Empty:
			v.SetBytes(int(row), []byte(x.Text+strings.Repeat(" ", max(v.Fixed-len(x.Text), r.IntN(d.Width-len(x.Text)+1)))))
		case d.Spanned():
			v.SetBytes(int(row), []byte(x.Text))
		default:
			v.SetInt(int(row), x.Number)
		}
		if values[i].Empty {
			v.Empty.Set(int(row))
		}
	}
}

// Rows returns a random list of rows, of any length from none to most.
func Rows(r *rand.Rand, most int) vector.Rows {
	n := min(most, []int{0, 1, 3, r.IntN(vector.Size), vector.Size}[r.IntN(5)])
	if r.IntN(2) == 0 {
		return vector.FirstRows(n)
	}
	var mask vector.Mask
	for range n {
		mask.Set(r.IntN(vector.Size))
	}
	return mask.Rows(new([vector.Size]uint16))
}

// Row is a value for each of some domains. The rest are zero.
type Row [12]Value

// Domains are the columns of a stream.
type Domains []*Domain

// NewDomains returns so many domains, each of up to n values.
func NewDomains(r *rand.Rand, columns, n int) (ds Domains) {
	for range columns {
		ds = append(ds, NewDomain(r, n))
	}
	return ds
}

// Schema describes the columns.
func (ds Domains) Schema() (schema vector.Schema) {
	for _, d := range ds {
		schema = append(schema, d.Column)
	}
	return schema
}

// Vectors returns a new vector for each column.
func (ds Domains) Vectors() (vectors []*vector.Vector) {
	for _, d := range ds {
		vectors = append(vectors, vector.New(d.Column))
	}
	return vectors
}

// Pick returns n random rows.
func (ds Domains) Pick(r *rand.Rand, n int) []Row {
	rows := make([]Row, n)
	for i := range rows {
		for c, d := range ds {
			rows[i][c] = d.Pick(r)
		}
	}
	return rows
}

// Fill puts records[i] in rows[i] of the vectors.
func (ds Domains) Fill(r *rand.Rand, vectors []*vector.Vector, rows vector.Rows, records []Row) {
	values := make([]Value, len(rows))
	for c, d := range ds {
		for i := range values {
			values[i] = records[i][c]
		}
		d.Fill(r, vectors[c], rows, values)
	}
}

// Get reads a row of the vectors.
func (ds Domains) Get(vectors []*vector.Vector, row int) (got Row) {
	for c, d := range ds {
		got[c] = Get(d.Type, vectors[c], row)
	}
	return got
}
