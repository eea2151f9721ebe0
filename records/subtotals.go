package records

import (
	"bytes"
	"slices"

	"github.com/onepass/onepass/vector"
)

// A file's first subtotal is the sum of all the rows above it, and so is found as any total is. Once `skip`
// leaves it out, each later one is the sum of the rows since a gap: some lines that are no records.

// mostGaps is how many gaps back a group may start. It allows for the groups within it.
const mostGaps = 256

// groups holds a tally's sums as they stood at each of the latest gaps.
type groups struct{ starts [][]int64 }

// before returns the bytes between row i and the row above it. Past the last row, it returns the rest of data.
func (x *index) before(data []byte, i int) []byte {
	from, to := x.origin, len(data)
	if i > 0 {
		from = int(x.starts[i-1] + x.lengths[i-1])
	}
	if i < x.len() {
		to = int(x.starts[i])
	}
	return data[from:to]
}

// isGap reports whether the bytes between two rows are more than one line end.
func isGap(between []byte) bool {
	return len(between) > 2 || len(between) == 2 && between[0] == between[1]
}

// findSubtotals gives the block's tally its groups. It returns the block's rows that have a
// word of `skip`, each with the fields in which it has the sum of a group.
func (r *Reader) findSubtotals(own, above *tally) map[int][]int {
	c := &r.tallier
	if c.table == nil || c.table.totalWords == nil {
		return nil
	}
	own.groups = new(groups)
	if above.groups != nil {
		own.groups.starts = slices.Clone(above.groups.starts)
	}
	found, sums := map[int][]int{}, slices.Clone(above.sums)
	for row := range r.count {
		if starts := own.groups.starts; isGap(r.index.before(r.buffer.data, row)) {
			own.groups.starts = append(starts[max(len(starts)+1-mostGaps, 0):], slices.Clone(sums))
		}
		b := r.tallied(row - row%vector.Size)
		line := b.Inputs[0].Bytes(row - b.from)
		hasWord := slices.ContainsFunc(c.table.totalWords, func(word []byte) bool { return bytes.Contains(line, word) })
		for field, decoder := range c.decoders {
			if decoder == nil {
				continue
			}
			amount := b.amounts[field].Low[row-b.from]
			if hasWord && amount != 0 && slices.ContainsFunc(own.groups.starts, func(start []int64) bool { return sums[field]-start[field] == amount }) {
				found[row] = append(found[row], field)
			}
			sums[field] += amount
		}
	}
	return found
}
