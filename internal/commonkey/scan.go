package commonkey

import (
	"bytes"
	"context"
	"slices"
	"sync"

	"github.com/onepass/onepass/internal/records"
	"github.com/onepass/onepass/internal/store"
	"github.com/onepass/onepass/internal/value"
	"github.com/onepass/onepass/internal/vector"
)

const (
	// blockSize is about how many bytes of whole groups a thread takes at a time.
	blockSize = 256 << 10
	// MaxGroup is the most bytes that the records with one key may take.
	MaxGroup = 256 << 20
)

// Scan is one reading of a merged source. Its threads take turns to merge a
// block of groups, and then run their views side by side.
type Scan struct {
	ctx        context.Context
	inputs     store.Inputs
	merge      *Merge
	partitions []records.Partition
	options    records.Options

	mu   sync.Mutex
	unit vector.Unit
	// next is the first of the merge's partitions not yet begun, and cursors read the current one.
	next      int
	cursors   []*cursor
	delivered int64
	key       []byte
	failed    bool
	counts    []records.Count
}

// NewScan returns a scan of the partitions, which are named by the DD names of
// the merge's files. It heeds only the options' FirstUnit, Limit, Progress and
// Sequential; a Sequential scan has one Reader.
func NewScan(ctx context.Context, inputs store.Inputs, merge *Merge, partitions []records.Partition, options records.Options) *Scan {
	s := &Scan{ctx: ctx, inputs: inputs, merge: merge, partitions: partitions, options: options, unit: options.FirstUnit}
	for _, p := range partitions {
		s.counts = append(s.counts, records.Count{Name: p.Name, Path: p.Path})
	}
	return s
}

// Counts returns what has been read of each partition. The scan has ended.
func (s *Scan) Counts() []records.Count {
	s.Close()
	return s.counts
}

// Close closes the files.
func (s *Scan) Close() {
	for _, c := range s.cursors {
		for i, count := range c.scan.Counts() {
			s.counts[c.sources[i]].Records += count.Records
			s.counts[c.sources[i]].Bytes += count.Bytes
		}
		c.scan.Close()
	}
	s.cursors = nil
}

// open starts on the next partition's files.
func (s *Scan) open() error {
	files := s.merge.Partitions[s.next]
	s.next, s.delivered = s.next+1, 0
	for _, file := range files {
		c := &cursor{entity: s.merge.Entities[file.entity]}
		c.prefix, _ = value.CP1047.AppendEncoded(nil, []byte(file.prefix)) // it was read from that code page
		var bound []records.Partition
		for i, p := range s.partitions {
			if p.Name == file.DD {
				bound, c.sources, c.paths = append(bound, p), append(c.sources, i), append(c.paths, p.Path)
			}
		}
		var err error
		if c.scan, err = records.NewScan(s.ctx, s.inputs, bound, records.Options{Sequential: true, Threads: 1, Progress: s.options.Progress}); err != nil {
			return err
		}
		c.reader, s.cursors = c.scan.NewReader(), append(s.cursors, c)
		if err := c.advance(); err != nil {
			return err
		}
	}
	return nil
}

func (s *Scan) commonKey(c *cursor) []byte { return c.head[c.entity.keyAt:][:s.merge.BreakLength] }

// fill merges groups into a block, and closes the partition's files at its end.
func (s *Scan) fill(b *block) error {
	for len(b.data) < blockSize {
		var lowest *cursor
		for _, c := range s.cursors {
			if c.head != nil && (lowest == nil || bytes.Compare(s.commonKey(c), s.commonKey(lowest)) < 0) {
				lowest = c
			}
		}
		if lowest == nil {
			s.Close()
			return nil
		}
		s.key = append(s.key[:0], s.commonKey(lowest)...)
		first := len(b.records)
		if err := s.appendGroup(b); err != nil {
			b.records = b.records[:first]
			return err
		}
		if s.delivered += int64(len(b.records) - first); s.options.Limit > 0 && s.delivered >= s.options.Limit {
			b.records = b.records[:len(b.records)-int(s.delivered-s.options.Limit)]
			s.Close()
			return nil
		}
	}
	return nil
}

// appendGroup adds every record that has the current key, and their directory.
func (s *Scan) appendGroup(b *block) error {
	start, first := len(b.data), len(b.records)
	b.entries = b.entries[:0]
	cursors := s.cursors
	for _, entity := range s.merge.Entities {
		n := 0
		for n < len(cursors) && cursors[n].entity == entity {
			n++
		}
		sorted, err := s.appendEntity(b, cursors[:n], start)
		if err != nil {
			return err
		}
		cursors, b.entries = cursors[n:], append(b.entries, uint32(2*(len(b.records)-first)))
		if !sorted {
			b.entries[len(b.entries)-1]++
		}
	}
	end := len(b.data)
	for _, r := range b.records[first:] {
		b.data = little.AppendUint32(b.data, r.start-uint32(start))
	}
	b.data = little.AppendUint32(b.data, uint32(end-start))
	for _, entry := range b.entries {
		b.data = little.AppendUint32(b.data, entry)
	}
	for i := range b.records[first:] {
		b.records[first+i].groupStart, b.records[first+i].groupLength = uint32(start), uint32(len(b.data)-start)
	}
	return nil
}

// appendEntity merges the records with the current key from one entity's files.
func (s *Scan) appendEntity(b *block, cursors []*cursor, groupStart int) (sorted bool, err error) {
	var previous []byte
	for sorted = true; ; {
		c, err := s.nextOf(cursors)
		if c == nil || err != nil {
			return sorted, err
		}
		if len(b.data)-groupStart > MaxGroup {
			return false, c.fault("the records with the common key X'%X' take more than %d MB", s.key, MaxGroup>>20)
		}
		if e := c.entity; e.collapse != '1' || previous == nil || !e.repeats(previous, c.head) {
			if previous != nil && e.collapse == 'M' && e.order(previous, c.head) == 0 {
				b.data[b.records[len(b.records)-1].start+prefixLength-1] = superseded
			}
			sorted = sorted && (previous == nil || bytes.Compare(e.key(previous), e.key(c.head)) <= 0)
			b.records = append(b.records, record{origin: c.origin(), start: uint32(len(b.data)), length: uint32(prefixLength + len(c.head))})
			b.data = append(append(b.data, c.prefix...), c.head...)
			previous = b.data[len(b.data)-len(c.head):]
		}
		if err := c.advance(); err != nil {
			return false, err
		}
		if c.head != nil && !c.entity.duplicates && bytes.Compare(s.commonKey(c), s.key) < 0 {
			return false, c.fault("the common key X'%X' is lower than the X'%X' before it: sort the file on its key, as bytes", s.commonKey(c), s.key)
		}
	}
}

// superseded is the category X, in EBCDIC.
const superseded = 0xE7

// nextOf returns the one of an entity's files whose next record comes first in the current group, or nil.
func (s *Scan) nextOf(cursors []*cursor) (next *cursor, err error) {
	for _, c := range cursors {
		if c.head == nil || !bytes.Equal(s.commonKey(c), s.key) {
			continue
		}
		order := -1
		if next != nil {
			order = c.entity.order(c.head, next.head)
		}
		if order == 0 && !c.entity.duplicates && c.entity.collapse == 0 {
			at := next.origin()
			return nil, c.fault("record %d of %s has the same key, X'%X': if entity %s may repeat one, give it a DUPS line",
				at.record, at.path, c.entity.key(c.head), c.entity.Name)
		} else if order < 0 {
			next = c
		}
	}
	return next, nil
}

// block is some whole groups.
type block struct {
	data    []byte
	records []record
	entries []uint32
}

type record struct {
	origin
	start, length, groupStart, groupLength uint32
}

type origin struct {
	path   string
	record int64
}

// Reader reads units of a Scan, for one thread.
type Reader struct {
	scan  *Scan
	block block
	// taken counts the block's records that have been given, of which the latest batch starts at first.
	first, taken int
	err          error
	// more says that a Sequential unit has further blocks.
	more  bool
	batch records.Batch
}

// NewReader returns a Reader for one more thread.
func (s *Scan) NewReader() *Reader {
	return &Reader{scan: s, batch: records.Batch{Inputs: []*vector.Vector{vector.New(vector.Column{}), vector.New(vector.Column{})}}}
}

// NextUnit takes the next unit. Its records come from several files, so the partition is always 0.
func (r *Reader) NextUnit() (unit vector.Unit, partition int, ok bool, err error) {
	s := r.scan
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.ctx.Err(); err != nil || s.failed || len(s.partitions) == 0 || s.cursors == nil && s.next == len(s.merge.Partitions) {
		return s.unit, 0, false, err
	}
	r.load()
	s.unit++
	return s.unit - 1, 0, true, nil
}

func (r *Reader) load() {
	s, b := r.scan, &r.block
	b.data, b.records, r.taken, r.err = b.data[:0], b.records[:0], 0, nil
	if s.cursors == nil {
		r.err = s.open()
	}
	if r.err == nil {
		r.err = s.fill(b)
	}
	b.data = slices.Grow(b.data, vector.Slack)[:len(b.data)+vector.Slack]
	s.failed, r.more = r.err != nil, s.options.Sequential && s.cursors != nil
}

// Next returns up to most records of the unit, or nil at its end. The batch's
// First means nothing: Origin says where a record came from.
func (r *Reader) Next(most int) (*records.Batch, error) {
	for r.taken == len(r.block.records) {
		if r.err != nil || !r.more {
			return nil, r.err
		}
		r.load()
	}
	r.first, r.taken = r.taken, min(r.taken+min(most, vector.Size), len(r.block.records))
	whole, groups := r.batch.Inputs[0], r.batch.Inputs[1]
	whole.Data, groups.Data, r.batch.Count = r.block.data, r.block.data, r.taken-r.first
	for row, record := range r.block.records[r.first:r.taken] {
		whole.Start[row], whole.Len[row] = record.start, record.length
		groups.Start[row], groups.Len[row] = record.groupStart, record.groupLength
	}
	return &r.batch, nil
}

// Origin returns the file and the record number of a row of the latest batch.
func (r *Reader) Origin(row int) (path string, record int64) {
	at := r.block.records[r.first+row].origin
	return at.path, at.record
}
