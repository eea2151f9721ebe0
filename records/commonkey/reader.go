package commonkey

import (
	"slices"

	"github.com/onepass/onepass/vector"
)

// Reader reads units of a Scan, for one thread.
type Reader struct {
	scan  *Scan
	block block
	// taken counts the block's records that have been given, of which the latest batch starts at first.
	first, taken int
	err          error
	// more says that a Sequential unit has further blocks.
	more  bool
	batch vector.Records
}

// Reader returns a reader for one more thread.
func (s *Scan) Reader() vector.Reader {
	r := &Reader{scan: s}
	r.batch = vector.Records{Inputs: vector.Schema{{}, {}}.Vectors(), Origin: r.origin}
	return r
}

// NextUnit takes the next unit. Its records come from several files, so the partition is always 0.
func (r *Reader) NextUnit() (unit vector.Unit, partition int, ok bool, err error) {
	s := r.scan
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.ctx.Err(); err != nil || s.failed || len(s.partitions) == 0 || s.cursors == nil && s.next == len(s.merge.partitions) {
		return s.unit, 0, false, err
	}
	r.load()
	s.unit++
	return s.unit - 1, 0, true, nil
}

// load merges the next block. An error waits until the groups before it have been given.
func (r *Reader) load() {
	s, b := r.scan, &r.block
	b.data, b.records = b.data[:0], b.records[:0]
	r.taken, r.err = 0, nil
	if s.cursors == nil {
		r.err = s.open()
	}
	if r.err == nil {
		r.err = s.fill(b)
	}
	b.data = slices.Grow(b.data, vector.Slack)[:len(b.data)+vector.Slack]
	s.failed = r.err != nil
	r.more = s.options.Sequential && s.cursors != nil
}

// Next returns up to most records of the unit, or nil at its end. The batch's
// First means nothing: Origin says where a record came from. It lasts until the next call.
func (r *Reader) Next(most int) (*vector.Records, error) {
	for r.taken == len(r.block.records) {
		if r.err != nil || !r.more {
			return nil, r.err
		}
		r.load()
	}
	r.first = r.taken
	r.taken = min(r.taken+min(most, vector.Size), len(r.block.records))
	whole, groups := r.batch.Inputs[0], r.batch.Inputs[1]
	whole.Data, groups.Data = r.block.data, r.block.data
	r.batch.Count = r.taken - r.first
	for row, record := range r.block.records[r.first:r.taken] {
		whole.Start[row], whole.Len[row] = record.start, record.length
		groups.Start[row], groups.Len[row] = record.groupStart, record.groupLength
	}
	return &r.batch, nil
}

// origin returns the file and the record number of a row of the latest batch.
func (r *Reader) origin(row int) (path string, record int64) {
	at := r.block.records[r.first+row].origin
	return at.path, at.record
}
