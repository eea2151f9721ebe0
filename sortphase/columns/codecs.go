package columns

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"math"

	"github.com/onepass/onepass/sortphase"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
)

const (
	// widestShort is the widest text key that gets a fixed place in a row. It equals
	// vector.Slack, so whole words can be read that far from the start of any value.
	widestShort = vector.Slack
	// widestValue is the widest text value that gets a fixed place. Up to this width, padding
	// costs less than rows of varying size do.
	widestValue = 64
)

// codec encodes one column into rows, and decodes it. A key's encoded bytes sort as its values do.
type codec interface {
	// pack fills the column's slots, and adds to the sizes of the rows.
	pack(c *cursor, v *vector.Vector, rows vector.Rows) error
	// put writes whatever lies outside the segments, once the rows have their places.
	put(c *cursor, v *vector.Vector, rows vector.Rows) error
	// get decodes the column. It may rewrite a key within the row, to make text that the vector can point at.
	get(c *cursor, v *vector.Vector)
}

// onlySlots gives an empty put to a codec that stores everything in slots.
type onlySlots struct{}

func (onlySlots) put(*cursor, *vector.Vector, vector.Rows) error { return nil }

var errType = errors.New("a value is larger than its type allows")

// oneWayEncoder returns the function that makes a column's sort key, if the values cannot be
// decoded from that key. For other columns it returns nil.
func oneWayEncoder(c vector.Column) func(dst, text []byte) []byte {
	switch {
	case c.Dictionary != nil:
	case c.Kind == value.KindReal:
		return appendReal
	case c.Kind == value.KindText && c.Charset == value.UTF8 && c.Collation != value.ByCodePoint:
		return func(dst, text []byte) []byte { return c.Collation.AppendKey(dst, text, c.Charset) }
	}
	return nil
}

// shortWidth returns the width of a key's place in a row, or 0 if it is too wide for one.
func shortWidth(c vector.Column) int {
	if width := cmp.Or(c.Longest, c.Width); width <= widestShort {
		return width
	}
	return 0
}

// keysVary reports whether wide numeric keys should be stored with varying length. Their values are nearly always
// small, so that pays if another key varies in length anyway, or if fixed keys would pass shortKeys bytes.
func keysVary(schema vector.Schema, keys []Key) bool {
	size := 0
	for _, key := range keys {
		switch c := schema[key.Column]; {
		case c.Dictionary != nil:
			size += codeSize(c.Dictionary)
		case !c.Spanned():
			size += numberSize(c.Type)
		case oneWayEncoder(c) != nil || shortWidth(c) == 0:
			return true
		default:
			size += shortWidth(c) + 1
		}
	}
	return size > shortKeys
}

// keyMaker chooses the codecs of one sorter's keys.
type keyMaker struct {
	keepCharsets bool
	// ctx and pool are for sorting dictionaries.
	ctx  context.Context
	pool *sortphase.Pool
	// varying is what keysVary says.
	varying bool
}

// add adds a key to a segment, and returns its codec and the column that it decodes to.
func (m *keyMaker) add(to *segment, c vector.Column, descending bool) (codec, vector.Column) {
	var flip uint64
	if descending {
		flip = math.MaxUint64
	}
	switch {
	case c.Dictionary != nil:
		return newCodedKey(m.ctx, m.pool, to, c, flip), c
	case !c.Spanned() && numberSize(c.Type) > 8 && m.varying:
		return &longNumber{newVarying(to), byte(flip)}, c
	case !c.Spanned() && numberSize(c.Type) > 8:
		return newWideKey(to, numberSize(c.Type), flip), c
	case !c.Spanned():
		return &numberKey{slot: to.addSigned(numberSize(c.Type), flip)}, c
	}
	key := newTextKey(to, c, flip, m.keepCharsets)
	if encode := oneWayEncoder(c); encode != nil || shortWidth(c) == 0 {
		return &longKey{textKey: key, encode: encode, varying: newVarying(to)}, key.decoded
	}
	return newShortKey(to, key), key.decoded
}

// newValueCodec adds any other column to the sorter's rows.
func (s *Sorter) newValueCodec(c vector.Column) codec {
	switch width := cmp.Or(c.Longest, c.Width); {
	case c.Dictionary != nil:
		return &codedValue{slot: s.first.addUnsigned(codeSize(c.Dictionary), 0)}
	case !c.Spanned():
		s.layout.Tails = true
		// A count has one digit, and partial counts seldom outgrow two bytes.
		return &numberValue{s.first.addSigned(min(max(numberSize(c.Type), 2), 8), 0)}
	case width > 0 && width <= widestValue:
		s.layout.Values += width + 1
		return &shortValue{c, width}
	}
	s.layout.Tails = true
	s.layout.Values += lengthSize
	return &longValue{c}
}

// empties yields each index i for which rows[i] is empty in v.
func empties(v *vector.Vector, rows vector.Rows) iter.Seq[int] {
	return func(yield func(int) bool) {
		if !v.Empty.Any() {
			return
		}
		for i, row := range rows {
			if v.Empty.Has(int(row)) && !yield(i) {
				return
			}
		}
	}
}
