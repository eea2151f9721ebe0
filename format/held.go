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
			h.memory += copyRows(v, vector.FirstRows(at + n)[at:], b.Columns[i], rows[:n])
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

// copyRows copies rows[i] of from to places[i] of v, and returns about how many bytes they take.
func copyRows(v *vector.Vector, places vector.Rows, from *vector.Vector, rows vector.Rows) (size int64) {
	places = places[:len(rows)]
	switch {
	case v.Dictionary != nil:
		for i, row := range rows {
			v.Code[places[i]%vector.Size] = from.Code[row%vector.Size]
		}
	case v.Start != nil:
		for i, row := range rows {
			text := from.Bytes(int(row))
			v.SetBytes(int(places[i]), text)
			size += 2 * int64(len(text)) // a vector's text grows by doubling
		}
	case v.Form == vector.Narrow && from.Form == vector.Narrow:
		for i, row := range rows {
			v.Low[places[i]%vector.Size] = from.Low[row%vector.Size]
		}
	default:
		for i, row := range rows {
			v.SetInt(int(places[i]), from.Int(int(row)))
		}
		size = 8 * int64(len(rows))
	}
	if from.Empty.Any() {
		for i, row := range rows {
			if from.Empty.Has(int(row)) {
				v.Empty.Set(int(places[i]))
			}
		}
	}
	return size + 8*int64(len(rows))
}
