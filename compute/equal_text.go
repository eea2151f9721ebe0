package compute

import (
	"encoding/binary"

	"github.com/onepass/onepass/internal/raw"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/views"
)

// bindEquality binds = and <> for text. It compares the first eight bytes as integers, and compares in full only if
// those are equal and a value may be longer.
func (n *Node) bindEquality(relation views.Relation, order func(x, y []byte) int) {
	g, a, b := n.graph, n.Args[0], n.Args[1]
	left, right := g.prefixesOf(a, a.Column.Charset), g.prefixesOf(b, a.Column.Charset)
	blanks := raw.EachByte * uint64(a.Column.Charset.Blank())
	if g.prefixes == nil {
		g.prefixes = new([2][vector.Size]int64)
	}
	// Bytes of unequal length differ even if the surplus is blank.
	lengthsMatter := a.Column.Kind == value.KindBytes && (a.Column.Width == 0 || a.Column.Width != b.Column.Width)
	n.bindTest(func(rows *vector.Mask) vector.Mask {
		var equal vector.Mask
		var whole bool
		ours, theirs := &g.prefixes[0], &g.prefixes[1]
		switch column := transposedWords(a.Vector); {
		case !b.Constant:
			leftWhole, rightWhole := left(ours, g.Rows(rows)), right(theirs, g.Rows(rows))
			equal = g.compareInts(ours, views.Equal, theirs, rows)
			whole = leftWhole && rightWhole
		case column == nil:
			leftWhole, rightWhole := left(ours, g.Rows(rows)), right(theirs, vector.FirstRows(1))
			equal = g.matchWords(ours, ^uint64(0), uint64(theirs[0]), rows)
			whole = leftWhole && rightWhole
		default:
			whole = right(theirs, vector.FirstRows(1))
			if want, keep := uint64(theirs[0]), raw.FirstBytes(a.Vector.Fixed); (want^blanks)&^keep == 0 {
				equal = g.matchWords(column, keep, want, rows)
			}
		}
		equal.Keep(rows)
		if !whole || lengthsMatter {
			for row := range equal.All() {
				if order(a.Vector.Bytes(row), b.Vector.Bytes(row)) != 0 {
					equal.Clear(row)
				}
			}
		}
		if relation == views.NotEqual {
			return rows.Without(&equal)
		}
		return equal
	})
}

// matchWords returns the rows whose word equals want in the bits of keep. The result is undefined outside rows.
func (g *Graph) matchWords(words int64s, keep, want uint64, rows *vector.Mask) vector.Mask {
	markMatching(&g.marks, words, keep, want&keep, rows)
	return g.marks
}

// A prefixes function stores the first eight bytes of each row, padded with blanks, and reports whether every row
// fitted.
type prefixes func(dst int64s, rows vector.Rows) (whole bool)

func (g *Graph) prefixesOf(n *Node, charset value.Charset) prefixes {
	v := n.Vector
	blanks := raw.EachByte * uint64(charset.Blank())
	prefix := func(text []byte) (word int64, whole bool) {
		whole = true
		if n.Column.Kind == value.KindText {
			text, whole = recode(nil, value.Trim(text, n.Column.Charset.Blank()), n.Column.Charset, charset)
		}
		padded := binary.LittleEndian.AppendUint64(nil, blanks)
		copy(padded, text)
		return int64(binary.LittleEndian.Uint64(padded)), whole && len(text) <= 8
	}
	switch d := n.Column.Dictionary; {
	case n.Constant:
		word, whole := prefix(v.Bytes(0))
		return func(dst int64s, rows vector.Rows) bool {
			for _, row := range rows {
				dst[row%vector.Size] = word
			}
			return whole
		}
	case d != nil:
		type entries struct {
			words []int64
			whole bool
		}
		table := share(g, n.Expr, "prefixes "+string(charset), func() entries {
			t := entries{words: make([]int64, d.Len()), whole: true}
			for code := range t.words {
				word, whole := prefix(d.Bytes(int32(code)))
				t.words[code], t.whole = word, t.whole && whole
			}
			return t
		})
		return func(dst int64s, rows vector.Rows) bool {
			codes, words := v.Code, table.words
			for _, row := range rows {
				dst[row%vector.Size] = words[codes[row%vector.Size]]
			}
			return table.whole
		}
	}
	return func(dst int64s, rows vector.Rows) bool { return loadPrefixes(dst, v, blanks, rows) }
}

func loadPrefixes(dst int64s, text *vector.Vector, blanks uint64, rows vector.Rows) (whole bool) {
	data, starts, lengths := raw.Of(text.Data), text.Start, text.Len
	_, _ = dst[0], starts[0]
	if text.Fixed > 0 {
		keep := raw.FirstBytes(text.Fixed)
		blanks &^= keep
		for _, row := range rows {
			dst[row%vector.Size] = int64(data.Little(starts[row%vector.Size])&keep | blanks)
		}
		return text.Fixed <= 8
	}
	var longest uint32
	for _, row := range rows {
		i := row % vector.Size
		keep := raw.FirstBytes(int(lengths[i]))
		dst[i] = int64(data.Little(starts[i])&keep | blanks&^keep)
		longest = max(longest, lengths[i])
	}
	return longest <= 8
}
