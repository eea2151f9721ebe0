// Package vector holds the values of a batch of records, a column at a time,
// and the Sink through which every phase hands batches to the next.
//
// A vector is borrowed: it is valid until the call that passed it returns, and
// only its owner changes it. Rows that a call does not list hold nothing of use.
package vector

import "github.com/onepass/onepass/value"

// Size is the most rows in a batch. Each batch pays for every logic-table row, and to
// bring every table back into the cache: with 32 views, 512 takes a sixth longer.
const Size = 2048

// Slack is how many bytes of Data follow the end of every value, so that a
// kernel may load whole words without looking at the length first.
const Slack = 32

// Form says how a vector holds its numbers in this batch.
type Form uint8

// The forms.
const (
	Narrow Form = iota // Low
	Wide               // Low and High, as the halves of a value.Int128
)

// Vector is one value for each row of a batch. Its value.Type is known to both
// sides beforehand and says which fields are in use. An empty row holds zero,
// or text of no length.
type Vector struct {
	Empty Mask

	Form Form
	Low  *[Size]int64
	High *[Size]int64

	// Row i of text is Data[Start[i]:][:Len[i]], and may end in blanks.
	Data  []byte
	Start *[Size]uint32
	Len   *[Size]uint32
	// Fixed is every row's length, or 0 if they may differ.
	Fixed int

	// Text that has a Dictionary is held in Code alone.
	Code       *[Size]int32
	Dictionary *Dictionary
	// Origin is set if the spans are entries of that dictionary. Code then says which.
	Origin *Dictionary

	// A source may say what it has learnt of an input's text: that it is Plain, which is valid UTF-8
	// without a plus and so needs no checks, or what it comes to as numbers.
	Plain   bool
	Decoded *Decoded

	// arena is the used part of Data, when the vector owns its text.
	arena int
}

// Decoded is the first Count rows of a vector of text, read as numbers in a format.
type Decoded struct {
	Vector
	Format  value.Format
	Count   int
	Invalid Mask
}

// Column describes the vectors of one column throughout a run.
type Column struct {
	value.Type
	// Dictionary is set if the column's vectors hold codes.
	Dictionary *Dictionary
	// Longest, if not 0, is the most bytes that text takes in this stream, whatever its Width allows.
	Longest int
}

// Schema describes the columns of a stream of batches.
type Schema []Column

// Vectors returns a new vector for each column.
func (s Schema) Vectors() []*Vector {
	vectors := make([]*Vector, len(s))
	for i, c := range s {
		vectors[i] = New(c)
	}
	return vectors
}

// New returns a vector with room for the column's values.
func New(c Column) *Vector {
	switch {
	case c.Dictionary != nil:
		return &Vector{Code: new([Size]int32), Dictionary: c.Dictionary}
	case c.Spanned():
		return &Vector{Data: make([]byte, Slack), Start: new([Size]uint32), Len: new([Size]uint32)}
	default:
		return &Vector{Low: new([Size]int64)}
	}
}

// These are what a Borrower points at to begin with. Nothing writes to them.
var (
	noCodes   [Size]int32
	noText    [Slack]byte
	noSpans   [Size]uint32
	noNumbers [Size]int64
)

// Borrower is New for a vector that will only ever point at another's values, and so needs no room of its own.
func Borrower(c Column) *Vector {
	switch {
	case c.Dictionary != nil:
		return &Vector{Code: &noCodes, Dictionary: c.Dictionary}
	case c.Spanned():
		return &Vector{Data: noText[:], Start: &noSpans, Len: &noSpans}
	default:
		return &Vector{Low: &noNumbers}
	}
}

// Reset readies the vector for another batch.
func (v *Vector) Reset() { v.Empty, v.Form, v.arena = Mask{}, Narrow, 0 }

// Int returns a row of numbers.
func (v *Vector) Int(row int) value.Int128 {
	low := v.Low[uint(row)%Size]
	if v.Form == Wide {
		return value.Int128{Low: uint64(low), High: v.High[uint(row)%Size]}
	}
	return value.Int128{Low: uint64(low), High: low >> 63}
}

// SetInt stores a row of numbers, and widens it if it must.
func (v *Vector) SetInt(row int, n value.Int128) {
	v.Low[uint(row)%Size] = int64(n.Low)
	if v.Form == Wide || n.High != int64(n.Low)>>63 {
		v.Widen()
		v.High[uint(row)%Size] = n.High
	}
}

// Widen makes a Narrow vector Wide, keeping its values.
func (v *Vector) Widen() {
	if v.Form != Narrow {
		return
	}
	if v.High == nil {
		v.High = new([Size]int64)
	}
	for i, low := range v.Low {
		v.High[i] = low >> 63
	}
	v.Form = Wide
}

// Extend completes rows that a kernel has stored in Low alone, in case earlier rows made the vector Wide.
func (v *Vector) Extend(rows Rows) {
	if v.Form == Wide {
		for _, row := range rows {
			v.High[row%Size] = v.Low[row%Size] >> 63
		}
	}
}

// SetEmpty makes a row empty, with the zero or the text of no length that such a row holds.
func (v *Vector) SetEmpty(row int) {
	v.Empty.Set(row)
	switch {
	case v.Low != nil:
		v.SetInt(row, value.Int128{})
	case v.Len != nil:
		v.Start[row], v.Len[row] = 0, 0
	case v.Code != nil:
		v.Code[row] = 0
	}
}

// Show spells a row, of the vector's type, for a message.
func (v *Vector) Show(t value.Type, row int) string {
	switch {
	case v.Empty.Has(row):
		return "(empty)"
	case t.Spanned():
		return t.Show(value.Int128{}, v.Bytes(row))
	}
	return t.Show(v.Int(row), nil)
}

// Bytes returns a row of text, coded or not.
func (v *Vector) Bytes(row int) []byte {
	i := uint(row) % Size
	if v.Dictionary != nil {
		return v.Dictionary.Bytes(v.Code[i])
	}
	return v.Data[v.Start[i]:][:v.Len[i]]
}

// Reserve adds n bytes to the text that the vector owns, and returns their place in Data.
func (v *Vector) Reserve(n int) (start int) {
	start = v.arena
	v.arena += n
	if need := v.arena + Slack; need > len(v.Data) {
		v.Data = append(make([]byte, 0, 2*need), v.Data[:start]...)[:2*need]
	}
	return start
}

// Room makes a row n bytes long, in text that the vector owns, and returns it to be filled.
func (v *Vector) Room(row, n int) []byte {
	start := v.Reserve(n)
	v.Start[uint(row)%Size], v.Len[uint(row)%Size] = uint32(start), uint32(n)
	return v.Data[start : start+n]
}

// SetBytes stores a copy of text in a row.
func (v *Vector) SetBytes(row int, text []byte) { copy(v.Room(row, len(text)), text) }

// CopyRow stores a copy of a row of from, which has the same type. If v is
// coded, from has the same dictionary.
func (v *Vector) CopyRow(row int, from *Vector, fromRow int) {
	switch {
	case v.Dictionary != nil:
		v.Code[uint(row)%Size] = from.Code[uint(fromRow)%Size]
	case v.Start != nil:
		v.SetBytes(row, from.Bytes(fromRow))
	default:
		v.SetInt(row, from.Int(fromRow))
	}
	v.Empty.Clear(row)
	if from.Empty.Has(fromRow) {
		v.Empty.Set(row)
	}
}

// Spans returns v itself or, if v is coded, room made to point at the text of its rows.
func (v *Vector) Spans(rows Rows, room *Vector) *Vector {
	if v.Dictionary == nil {
		return v
	}
	if room.Start == nil {
		room.Start, room.Len = new([Size]uint32), new([Size]uint32)
	}
	room.Empty = v.Empty
	room.Data = v.Dictionary.data
	room.Origin = v.Dictionary
	room.Code = v.Code
	v.Dictionary.locate(v.Code, rows, room.Start, room.Len)
	return room
}
