package format

import "github.com/onepass/onepass/internal/vector"

// held is a copy of some rows, in dense batches whose room is used again.
type held struct {
	schema vector.Schema
	// batches are the first of those made, and hold the rows.
	batches, made []*vector.Batch
	rows          int64
	// memory is the room that the rows take.
	memory int64
}

func (h *held) reset() { h.batches, h.rows, h.memory = nil, 0, 0 }

func (h *held) add(b *vector.Batch) {
	for rows := b.Rows; len(rows) > 0; {
		to := h.batchWithRoom()
		at := len(to.Rows)
		n := min(len(rows), vector.Size-at)
		for i, v := range to.Columns {
			h.memory += v.CopyRows(vector.FirstRows(at + n)[at:], b.Columns[i], rows[:n])
		}
		for i, row := range rows[:n] {
			to.Shared[at+i] = b.Shared[row]
		}
		to.Rows, rows = vector.FirstRows(at+n), rows[n:]
	}
	h.rows += int64(len(b.Rows))
}

func (h *held) batchWithRoom() *vector.Batch {
	n := len(h.batches)
	if n > 0 && len(h.batches[n-1].Rows) < vector.Size {
		return h.batches[n-1]
	}
	if n == len(h.made) {
		h.made = append(h.made, &vector.Batch{Columns: h.schema.Vectors(), Shared: new([vector.Size]uint8)})
	}
	h.batches = h.made[:n+1]
	b := h.batches[n]
	b.Rows = nil
	for _, v := range b.Columns {
		v.Reset()
	}
	return b
}
