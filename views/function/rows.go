package function

import (
	"encoding/binary"
	"math"
	"unicode/utf8"

	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/vector/memo"
	"github.com/onepass/onepass/views"
)

// This file has the loops that make a kernel of a function of one row.

// row gives a function its arguments in one row of the batch.
type row struct {
	at    uint16
	args  []*vector.Vector
	fault func(row int, reason string)
	// failed is set once the row has a fault.
	failed bool
	// constants holds the text of each argument after the first that is a constant, with its trailing blanks.
	constants [][]byte
	blank     byte
	multibyte bool
	// dateBytes is room for dateKey.
	dateBytes [vector.Slack]byte
}

func newRow(c *Call) *row {
	charset := c.Args[0].Type.Charset
	r := &row{blank: charset.Blank(), multibyte: charset == value.UTF8, constants: make([][]byte, len(c.Args))}
	for i, arg := range c.Args[1:] {
		if arg.Op == views.OpConstant {
			r.constants[1+i] = arg.Text
		}
	}
	return r
}

// subject returns the first argument's text, without its trailing blanks.
func (r *row) subject() []byte {
	v, i := r.args[0], r.at%vector.Size
	return trim(v.Data[v.Start[i]:][:v.Len[i]], r.blank)
}

// trim is value.Trim for text that mostly needs none, since fields come to a kernel Unpadded.
func trim(text []byte, blank byte) []byte {
	for len(text) > 0 && text[len(text)-1] == blank {
		text = text[:len(text)-1]
	}
	return text
}

// text returns a later argument's text. Only a constant keeps its trailing blanks.
func (r *row) text(arg int) []byte {
	if constant := r.constants[arg]; constant != nil {
		return constant
	}
	return value.Trim(r.args[arg].Bytes(int(r.at)), r.blank)
}

func (r *row) whole(arg int) int { return int(wholeAt(r.args[arg], r.at)) }

// wholeAt returns a whole number, held within a range that is past any length or date but cannot overflow.
func wholeAt(v *vector.Vector, row uint16) int64 {
	const most = math.MaxInt32 / 2
	n := v.Low[row%vector.Size]
	if v.Form == vector.Wide && v.High[row%vector.Size] != n>>63 {
		n = v.High[row%vector.Size]>>63 ^ math.MaxInt64
	}
	return min(max(n, -most), most)
}

func (r *row) date() int64 { return r.args[0].Low[r.at%vector.Size] }

// dateKey returns the date as a key of a memo.Text.
func (r *row) dateKey() []byte {
	return binary.LittleEndian.AppendUint64(r.dateBytes[:0], uint64(r.date()))
}

func (r *row) fail(reason string) {
	r.failed = true
	r.fault(int(r.at), reason)
}

// count returns the number of characters in some text.
func (r *row) count(text []byte) int {
	if r.multibyte {
		return utf8.RuneCount(text)
	}
	return len(text)
}

// skip returns how many bytes the first n characters of some text take.
func (r *row) skip(text []byte, n int) (bytes int) {
	if !r.multibyte {
		return min(max(n, 0), len(text))
	}
	for ; n > 0 && bytes < len(text); n-- {
		_, size := utf8.DecodeRune(text[bytes:])
		bytes += size
	}
	return bytes
}

// counting makes a kernel of a function that gives a whole number or a date.
func counting(f func(r *row) int64) func(*Call) views.RoutineFunc {
	return func(c *Call) views.RoutineFunc {
		r := newRow(c)
		return func(dst *vector.Vector, args []*vector.Vector, rows vector.Rows, fault func(int, string)) {
			r.args, r.fault = args, fault
			for _, r.at = range rows {
				dst.Low[r.at%vector.Size] = f(r)
			}
		}
	}
}

// cutting makes a kernel of a function that gives a part of its first argument. Nothing is copied.
func cutting(f func(r *row, text []byte) (start, end int)) func(*Call) views.RoutineFunc {
	return func(c *Call) views.RoutineFunc {
		r := newRow(c)
		return func(dst *vector.Vector, args []*vector.Vector, rows vector.Rows, _ func(int, string)) {
			r.args, dst.Data = args, args[0].Data
			data, starts, lengths := args[0].Data, args[0].Start, args[0].Len
			for _, at := range rows {
				i := at % vector.Size
				r.at = i
				start, end := f(r, trim(data[starts[i]:][:lengths[i]], r.blank))
				dst.Start[i], dst.Len[i] = starts[i]+uint32(start), uint32(end-start)
			}
		}
	}
}

// A speller appends the text that a function gives for a row.
type speller func(r *row, dst []byte) []byte

// longestText bounds what a function makes, as it bounds joined text.
const longestText = 128 << 10

const tooLong = "the result would be longer than 128 KB"

// spelling makes a kernel of a speller.
func spelling(c *Call, spell speller) views.RoutineFunc {
	r := newRow(c)
	var text []byte
	return func(dst *vector.Vector, args []*vector.Vector, rows vector.Rows, fault func(int, string)) {
		r.args, r.fault = args, fault
		for _, r.at = range rows {
			text = spell(r, text[:0])
			dst.SetBytes(int(r.at), text)
		}
	}
}

// remembering spares a costly speller, whose only argument is text or a date, the values that it has met before.
func remembering(spell speller) speller {
	type result struct {
		text   [64]byte
		length uint8
		kept   bool
	}
	var results memo.Text[result]
	return func(r *row, dst []byte) []byte {
		var key []byte
		if r.args[0].Low != nil {
			key = r.dateKey()
		} else {
			key = r.subject()
		}
		known, found := results.Find(key)
		if found && known.kept {
			return append(dst, known.text[:known.length]...)
		}
		r.failed = false
		all := spell(r, dst)
		known.length = uint8(copy(known.text[:], all[len(dst):]))
		known.kept = int(known.length) == len(all)-len(dst) && !r.failed
		return all
	}
}
