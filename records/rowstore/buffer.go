package rowstore

import "github.com/onepass/onepass/vector"

// Buffer is the part of a store that holds a copy of some rows as vectors, in dense batches
// whose room is used again. It is for one thread, and for rows that are wanted again at once.
type Buffer struct {
	Schema vector.Schema
	// Batches hold the rows, with their Shared if they came with it.
	Batches []*vector.Batch
	Rows    int64
	// Memory is about the bytes that the rows take.
	Memory int64
	// made has the Batches, and then those that are free.
	made []*vector.Batch
}

// Reset empties the buffer.
func (b *Buffer) Reset() { b.Batches, b.Rows, b.Memory = nil, 0, 0 }

// Add copies the rows of a batch. Columns beyond those of the Schema are left out.
func (b *Buffer) Add(from *vector.Batch) {
	for rows := from.Rows; len(rows) > 0; {
		to := b.batchWithRoom()
		at := len(to.Rows)
		n := min(len(rows), vector.Size-at)
		for i, v := range to.Columns {
			b.Memory += v.CopyRows(vector.FirstRows(at + n)[at:], from.Columns[i], rows[:n])
		}
		if from.Shared != nil {
			for i, row := range rows[:n] {
				to.Shared[at+i] = from.Shared[row]
			}
		}
		to.Rows, rows = vector.FirstRows(at+n), rows[n:]
	}
	b.Rows += int64(len(from.Rows))
}

func (b *Buffer) batchWithRoom() *vector.Batch {
	n := len(b.Batches)
	if n > 0 && len(b.Batches[n-1].Rows) < vector.Size {
		return b.Batches[n-1]
	}
	if n == len(b.made) {
		b.made = append(b.made, &vector.Batch{Columns: b.Schema.Vectors(), Shared: new([vector.Size]uint8)})
	}
	b.Batches = b.made[:n+1]
	batch := b.Batches[n]
	batch.Rows = nil
	for _, v := range batch.Columns {
		v.Reset()
	}
	return batch
}
