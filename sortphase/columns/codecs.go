package columns

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"math"

	"github.com/onepass/onepass/internal/value"
	"github.com/onepass/onepass/internal/vector"
	"github.com/onepass/onepass/sortphase"
)

const (
	// widestShort is the widest key that has a fixed place in a row. Whole words
	// can be read that far from the start of any value.
	widestShort = vector.Slack
	// widestValue is the same for other text. Rows that differ in size cost more than that many blanks do.
	widestValue = 64
)

var errType = errors.New("a value is larger than its type allows")

// spelling returns, for a column whose key cannot give its values back, what makes the bytes that sort as they do.
func spelling(c vector.Column) func(dst, text []byte) []byte {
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

// longKeys reports whether rows are better off with keys of varying length. That
// goes for wide numbers, which are nearly always small, once the keys vary anyway or are many bytes.
func longKeys(schema vector.Schema, keys []Key) bool {
	size := 0
	for _, key := range keys {
		switch c := schema[key.Column]; {
		case c.Dictionary != nil:
			size += codeSize(c.Dictionary)
		case !c.Spanned():
			size += numberSize(c.Type)
		case spelling(c) != nil || shortWidth(c) == 0:
			return true
		default:
			size += shortWidth(c) + 1
		}
	}
	return size > shortKeys
}

// newKeyCodec adds a key to a segment, and returns its codec and the column that it decodes to.
func newKeyCodec(ctx context.Context, pool *sortphase.Pool, to *segment, c vector.Column, descending, long bool) (codec, vector.Column) {
	var flip uint64
	if descending {
		flip = math.MaxUint64
	}
	switch {
	case c.Dictionary != nil:
		return newCodedKey(ctx, pool, to, c, flip), c
	case !c.Spanned() && numberSize(c.Type) > 8 && long:
		return &longNumber{newVarying(to), byte(flip)}, c
	case !c.Spanned() && numberSize(c.Type) > 8:
		return newWideKey(to, numberSize(c.Type), flip), c
	case !c.Spanned():
		return &numberKey{slot: addNumber(to, numberSize(c.Type), flip)}, c
	}
	key := newTextKey(to, c, flip)
	if spell := spelling(c); spell != nil || shortWidth(c) == 0 {
		return &longKey{textKey: key, spell: spell, varying: newVarying(to)}, key.holder
	}
	return newShortKey(to, key), key.holder
}

// newValueCodec adds any other column to the sorter's rows.
func (s *Sorter) newValueCodec(c vector.Column) codec {
	switch width := cmp.Or(c.Longest, c.Width); {
	case c.Dictionary != nil:
		return &codedValue{slot: s.first.add(codeSize(c.Dictionary), false, 1, 0)}
	case !c.Spanned():
		s.layout.Tails = true
		// A count has one digit, and partial counts seldom outgrow two bytes.
		return &numberValue{addNumber(&s.first, min(max(numberSize(c.Type), 2), 8), 0)}
	case width > 0 && width <= widestValue:
		s.layout.Values += width + 1
		return &shortValue{c, width}
	}
	s.layout.Tails, s.layout.Values = true, s.layout.Values+lengthSize
	return &longValue{c}
}

// empties yields the places in the list of the rows that are empty.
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

// lowBytes masks the first n bytes of a little-endian word.
func lowBytes(n int) uint64 { return ^(uint64(math.MaxUint64) << (8 * uint(n))) }
