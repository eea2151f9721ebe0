package columns

import (
	"context"
	"errors"
	"iter"
	"math"

	"github.com/onepass/onepass/internal/value"
	"github.com/onepass/onepass/internal/vector"
	"github.com/onepass/onepass/sortphase"
)

// widestShort is the widest text that has a fixed place in a row. Whole words
// can be read that far from the start of any value.
const widestShort = vector.Slack

var errType = errors.New("a value is larger than its type allows")

// newKeyCodec returns the codec of a key, the column that it decodes to, and whether that restores the values.
func newKeyCodec(ctx context.Context, pool *sortphase.Pool, c vector.Column, descending bool) (keyCodec, vector.Column, bool) {
	var flip uint64
	if descending {
		flip = math.MaxUint64
	}
	switch {
	case c.Dictionary != nil:
		return newCodedKey(ctx, pool, c, flip), c, true
	case !c.Spanned() && numberSize(c.Type) > 8:
		return &wideKey{numberSize(c.Type), flip}, c, true
	case !c.Spanned():
		return &numberKey{newPacking(numberSize(c.Type)), flip}, c, true
	case c.Kind == value.KindReal:
		return &longKey{column: c, flip: byte(flip), spell: appendReal}, c, false
	case c.Kind == value.KindText && c.Charset == value.UTF8 && c.Collation != value.ByCodePoint:
		spell := func(dst, text []byte) []byte { return c.Collation.AppendKey(dst, text, c.Charset) }
		return &longKey{column: c, flip: byte(flip), spell: spell}, c, false
	}
	order, holder := orderOf(c)
	if c.Width == 0 || c.Width > widestShort {
		return &longKey{column: c, flip: byte(flip), order: order}, holder, true
	}
	return &shortKey{column: c, flip: flip, order: order}, holder, true
}

// newValueCodec returns the codec of any other column, and whether it may need a tail.
func newValueCodec(c vector.Column) (codec valueCodec, tails bool) {
	switch {
	case c.Dictionary != nil:
		return &codedValue{newPacking(codeSize(c.Dictionary))}, false
	case !c.Spanned():
		// A count has one digit, and partial counts seldom outgrow two bytes.
		return &numberValue{newPacking(min(max(numberSize(c.Type), 2), 8))}, true
	case c.Width == 0 || c.Width > widestShort:
		return &longValue{c}, true
	}
	return &shortValue{c}, false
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
