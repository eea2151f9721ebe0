package sortphase

import "fmt"

// workspace is the memory that one thread reuses for whichever sorter it serves.
type workspace struct {
	// rows holds rows gathered to be sorted, partitioned or written. packed holds a compressed frame.
	rows, packed   []byte
	pieces         []piece
	buckets        []uint16
	entries, spare []uint64
	starts         [BatchRows]uint32
	// next is where the next row of each bucket goes.
	next [mostBuckets]uint32
}

// resized makes a buffer n long with Slack to spare, without keeping its contents.
func resized[T any](buffer *[]T, n int) []T {
	if cap(*buffer) < n+Slack {
		*buffer = make([]T, n+n/4+Slack)
	}
	*buffer = (*buffer)[:n]
	return *buffer
}

// gather copies the rows of pieces into one buffer, which is valid until the next call. Even a single
// piece is copied, because the Slack after it holds another thread's rows, which readers change in place.
func (w *workspace) gather(pieces []piece) ([]byte, error) {
	rest := resized(&w.rows, int(sizeOf(pieces)))
	for i := range pieces {
		p := &pieces[i]
		if p.frame == nil {
			copy(rest, p.rows)
		} else if err := w.read(rest[:p.frame.size], p.file, p.frame); err != nil {
			return nil, fmt.Errorf("the sort cannot read its temporary file (check the disk of --temp): %w", err)
		}
		rest = rest[p.size():]
	}
	return w.rows, nil
}
