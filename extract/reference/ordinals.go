package reference

import (
	"slices"

	"github.com/onepass/onepass/internal/raw"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/vector/keys"
)

// ordinals maps the values of a range's type to int64s in the same order. If the bounds are numbers of up to 18 digits,
// a value maps to itself. Otherwise it maps to its rank among the bounds.
type ordinals struct {
	kind    value.Type
	ranked  bool
	texts   [][]byte
	numbers []value.Int128
}

func (l *load) newOrdinals() ordinals {
	r := ordinals{kind: l.spec.Range.Type, ranked: l.spec.Range.Spanned()}
	for _, index := range []int{l.rangeFrom, l.rangeTo} {
		for hit := int32(1); index >= 0 && int(hit) <= l.rows; hit++ {
			switch c := l.columns[index]; {
			case c.isEmpty(hit):
			case c.Spanned():
				r.texts = append(r.texts, c.bytes(hit))
			default:
				r.numbers = append(r.numbers, c.int(hit))
				r.ranked = r.ranked || c.int(hit).Digits() > 18
			}
		}
	}
	if !r.ranked {
		r.numbers = nil
	}
	slices.SortFunc(r.texts, r.compare)
	slices.SortFunc(r.numbers, value.Int128.Cmp)
	return r
}

func (r *ordinals) compare(a, b []byte) int { return keys.Compare(&r.kind, a, b) }

func (r *ordinals) memory() int64 {
	n := 16 * len(r.numbers)
	for _, text := range r.texts {
		n += 24 + len(text)
	}
	return int64(n)
}

func (r *ordinals) stored(c *column, hit int32) int64 {
	if r.kind.Spanned() {
		return r.text(c.bytes(hit))
	}
	return r.number(c.int(hit))
}

func (r *ordinals) point(v *vector.Vector, row int) int64 {
	if r.kind.Spanned() {
		return r.text(v.Bytes(row))
	}
	return r.number(v.Int(row))
}

func (r *ordinals) text(text []byte) int64 {
	return rank(slices.BinarySearchFunc(r.texts, text, r.compare))
}

func (r *ordinals) number(n value.Int128) int64 {
	if r.ranked {
		return rank(slices.BinarySearchFunc(r.numbers, n, value.Int128.Cmp))
	}
	return n.Clamped()
}

// rank gives odd numbers to the bounds, and even ones to what lies between them.
func rank(before int, isBound bool) int64 { return 2*int64(before) + raw.One[int64](isBound) }
