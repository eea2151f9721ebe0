package commonkey

import (
	"bytes"
	"context"
	"sync"

	"github.com/onepass/onepass/records"
	"github.com/onepass/onepass/store"
	"github.com/onepass/onepass/vector"
)

const (
	// blockSize is about how many bytes of whole groups a thread takes at a time.
	blockSize = 256 << 10
	// maxGroup is the most bytes that the records with one key may take.
	maxGroup = 256 << 20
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
	next    int
	cursors []*cursor
	// delivered counts the records of the current partition, and key is that of the group being merged.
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
	files := s.merge.partitions[s.next]
	s.next, s.delivered = s.next+1, 0
	for _, file := range files {
		c := &cursor{entity: file.entity, prefix: file.prefix}
		var bound []records.Partition
		for i, p := range s.partitions {
			if p.Name == file.DD {
				bound = append(bound, p)
				c.sources = append(c.sources, i)
				c.paths = append(c.paths, p.Path)
			}
		}
		var err error
		if c.scan, err = records.NewScan(s.ctx, s.inputs, bound, records.Options{Sequential: true, Threads: 1, Progress: s.options.Progress}); err != nil {
			return err
		}
		c.reader = c.scan.Reader()
		s.cursors = append(s.cursors, c)
		if err := c.advance(); err != nil {
			return err
		}
	}
	return nil
}

func (s *Scan) commonKey(c *cursor) []byte { return c.head[c.entity.keyAt:][:s.merge.breakLength] }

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
		s.delivered += int64(len(b.records) - first)
		if s.options.Limit > 0 && s.delivered >= s.options.Limit {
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
	cursors := s.cursors // which are in the order of their entities
	for _, e := range s.merge.entities {
		n := 0
		for n < len(cursors) && cursors[n].entity == e {
			n++
		}
		if err := s.appendEntity(b, cursors[:n], start); err != nil {
			return err
		}
		b.endEntity(first)
		cursors = cursors[n:]
	}
	b.endGroup(first, s.merge.groups.Add(1))
	return nil
}

// appendEntity merges the records with the current key from one entity's files.
func (s *Scan) appendEntity(b *block, cursors []*cursor, groupStart int) error {
	var previous []byte
	for {
		c, err := s.nextOf(cursors)
		if c == nil || err != nil {
			return err
		}
		if len(b.data)-groupStart > maxGroup {
			return c.fault("the records with the common key X'%X' take more than %d MB", s.key, maxGroup>>20)
		}
		if e := c.entity; e.collapse != dropRepeats || previous == nil || !e.repeats(previous, c.head) {
			if previous != nil && e.collapse == markSuperseded && e.order(previous, c.head) == 0 {
				b.data[b.records[len(b.records)-1].start+prefixLength-1] = superseded
			}
			b.records = append(b.records, record{origin: c.origin(), start: uint32(len(b.data)), length: uint32(prefixLength + len(c.head))})
			b.data = append(append(b.data, c.prefix...), c.head...)
			previous = b.data[len(b.data)-len(c.head):]
		}
		if err := c.advance(); err != nil {
			return err
		}
		if c.head != nil && !c.entity.duplicates && bytes.Compare(s.commonKey(c), s.key) < 0 {
			return c.fault("the common key X'%X' is lower than the X'%X' before it: sort the file on its key, as bytes", s.commonKey(c), s.key)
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
		if order == 0 && !c.entity.duplicates && c.entity.collapse == keepAll {
			at := next.origin()
			return nil, c.fault("record %d of %s has the same key, X'%X': if entity %s may repeat one, give it a DUPS line",
				at.record, at.path, c.entity.key(c.head), c.entity.name)
		}
		if order < 0 {
			next = c
		}
	}
	return next, nil
}
