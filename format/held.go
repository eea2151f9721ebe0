package format

import "github.com/onepass/onepass/internal/vector"

// held is a copy of some rows, in dense batches whose room is used again.
type held struct {
	schema  vector.Schema
	batches []*vector.Batch
	rows    int64
	// memory is the room that the rows take.
	memory int64
}

func (h *held) reset() { h.batches, h.rows, h.memory = h.batches[:0], 0, 0 }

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
	if n == cap(h.batches) || h.batches[:n+1][n] == nil {
		h.batches = append(h.batches, &vector.Batch{Columns: newVectors(h.schema), Shared: new([vector.Size]uint8)})
	}
	h.batches = h.batches[:n+1]
	b := h.batches[n]
	b.Rows = nil
	for _, v := range b.Columns {
		v.Reset()
	}
	return b
}

func newVectors(schema vector.Schema) []*vector.Vector {
	vectors := make([]*vector.Vector, len(schema))
	for i, c := range schema {
		vectors[i] = vector.New(c)
	}
	return vectors
}
