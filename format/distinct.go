package format

import (
	"math/bits"
	"slices"

	"github.com/onepass/onepass/vector"
)

// distinctBits gives 512 partitions, so that with ten million pairs one partition and its hash table fit the cache.
const distinctBits = 9

// reduceToDistinct adds the steps that give a column the count of each group's different values.
func (r *route) reduceToDistinct(column, values int, by []int) {
	var afterCounting int
	r.dropEmpty(values)
	r.schema[values].Optional = false
	r.holdPairs(by, values, noColumn, distinctBits, func(p *pairs) error {
		return p.countDistinct(column, func() vector.Writer { return r.lastSegment().chain(r.newTally(), afterCounting) })
	})
	r.sort(Sort{Keys: ascending(slices.Concat(by, []int{values})...), WholeGroups: true})
	r.countDistinct(column, len(by))
	afterCounting = len(r.lastSegment().steps)
}

// countDistinct adds a step for rows that are sorted on depth keys and then on a value. For each group in a batch it
// keeps one row, with the count of the group's values that have not come before.
func (r *route) countDistinct(column, depth int) {
	r.then(func(_ *tally, next vector.Writer) vector.Writer {
		counts := vector.New(wholeNumber)
		var room [vector.Size]uint16
		return batchStep{next, func(b *vector.Batch) error {
			heads, head := append(room[:0], 0), 0
			var n int64
			for row, shared := range b.Shared[:len(b.Rows)] {
				if int(shared) < depth && row > 0 {
					counts.Low[head], heads, head, n = n, append(heads, uint16(row)), row, 0
				}
				if int(shared) <= depth {
					n++
				}
			}
			counts.Low[head] = n
			b.Rows, b.Shared, b.Columns[column] = heads, nil, counts
			return nil
		}}
	}, column)
}

// countDistinct counts the different values of each group among the held pairs, without a sort. Equal pairs are in the
// same partition, so each thread counts in partitions of its own, and then writes a row for each group that it met.
func (p *pairs) countDistinct(column int, newWriter func() vector.Writer) error {
	return p.onThreads(1<<p.partitionBits, func(first, end int) error {
		counts := make([]int64, p.groups.Rows)
		var seen pairSet
		for partition := first; partition < end; partition++ {
			chunks := p.chunks(partition)
			seen.reset(min(len(chunks)*chunkPairs, 1<<15))
			for _, chunk := range chunks {
				seen.add(chunk, counts)
			}
		}
		return p.write(newWriter(), func(out *pairWriter) {
			for group, n := range counts {
				if n > 0 {
					row := out.addRow(uint32(group))
					out.column(column).Low[row] = n
				}
			}
		})
	})
}

// pairSet is a hash table of the pairs of one partition.
type pairSet struct {
	// slots holds indexes into members, counted from 1. A vacant slot is 0.
	slots   []uint32
	members []pair
}

// reset empties the set, and gives it room for so many members.
func (s *pairSet) reset(room int) {
	size := 4 << bits.Len(uint(room))
	s.slots, s.members = slices.Grow(s.slots[:0], size)[:size], s.members[:0]
	clear(s.slots)
}

// add adds some pairs, and counts those that are new for their groups.
func (s *pairSet) add(chunk []pair, counts []int64) {
	if members := s.members; 4*(len(members)+len(chunk)) > len(s.slots) {
		s.reset(len(members) + len(chunk))
		s.add(members, make([]int64, len(counts))) // each goes back to the place that it has
	}
	slots, members := s.slots, s.members
	mask := uint64(len(slots) - 1)
	for _, one := range chunk {
		// The leading bits of the hash are the same throughout a partition.
		for i := one.hash() >> (32 - distinctBits); ; i++ {
			member := slots[i&mask]
			if member == 0 {
				members = append(members, one)
				slots[i&mask] = uint32(len(members))
				counts[one.group]++
				break
			}
			if members[member-1] == one {
				break
			}
		}
	}
	s.members = members
}
