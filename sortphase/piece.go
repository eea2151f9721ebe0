package sortphase

import "github.com/onepass/onepass/store"

// piece is some whole rows, in memory or in a frame of a temporary file.
type piece struct {
	rows []byte
	// owner, if set, is the slab that holds these rows and no others. It goes back to the pool
	// once the rows are copied.
	owner *slab

	file  store.Temp
	frame *frame
}

func (p *piece) size() int {
	if p.frame != nil {
		return int(p.frame.size)
	}
	return len(p.rows)
}

func piecesOf(slabs []*slab) []piece {
	pieces := make([]piece, len(slabs))
	for i, s := range slabs {
		pieces[i] = piece{rows: s.rows, owner: s}
	}
	return pieces
}

func sizeOf(pieces []piece) (total int64) {
	for i := range pieces {
		total += int64(pieces[i].size())
	}
	return total
}

// groupBySize groups pieces, in order, into the fewest lists of at most that size. A larger piece stands alone.
func groupBySize(pieces []piece, most int64) (groups [][]piece) {
	first, size := 0, int64(0)
	for i := range pieces {
		n := int64(pieces[i].size())
		if size > 0 && size+n > most {
			groups = append(groups, pieces[first:i])
			first, size = i, 0
		}
		size += n
	}
	if first < len(pieces) {
		groups = append(groups, pieces[first:])
	}
	return groups
}
