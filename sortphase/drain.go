package sortphase

import (
	"cmp"
	"context"
	"errors"
)

// Reader takes sorted rows on one thread. The result is a stream of units under
// the rules of vector.Sink, with at least one unit if there is a row.
type Reader interface {
	Begin(unit uint32) error
	// Rows gives the next rows, at most BatchRows, by where they start in data.
	// Both are valid until it returns, and it may overwrite the rows.
	Rows(data []byte, at []uint32) error
	End() error
}

// Drain hands the rows to readers, which it asks for as threads join in, and
// closes the sorter. No writer may be at work; other sorters may be draining.
func (s *Sorter) Drain(ctx context.Context, newReader func() Reader) (err error) {
	p, slabs := s.pool, s.retire()
	pieces := piecesOf(slabs)
	defer func() {
		s.top.release(pieces)
		err = errors.Join(err, s.top.close())
	}()
	p.mu.Lock()
	p.stats.Rows += s.Rows()
	p.mu.Unlock()
	if s.err != nil {
		return s.err
	}
	d := &drain{ctx: ctx, pool: p, shape: s.shape(), newReader: newReader, readers: make([]Reader, p.threads)}
	if s.top.splitters == nil {
		total := sizeOf(pieces)
		if total == 0 {
			return nil
		}
		if total <= p.partSize {
			return d.deliver([]part{{pieces: pieces}})
		}
		w := p.borrow()
		s.top.splitters = p.splittersOf(w, d.shape, slabs, p.bucketsFor(total, p.partSize))
		p.restore(w)
	}
	if err := s.top.keep(ctx, d.shape, pieces); err != nil {
		return err
	}
	return d.level(&s.top)
}

// drain is one call of Drain. Only the caller's thread changes it, except that each thread sets its own reader.
type drain struct {
	ctx       context.Context
	pool      *Pool
	shape     *shape
	newReader func() Reader
	readers   []Reader // by thread
	units     uint32   // so far
	// joined is set while the parts are those of one group, which share a unit.
	joined bool
}

// part is rows that are sorted together: pieces, or else a range of a level's buckets.
type part struct {
	pieces     []piece
	level      *level
	first, end int
	size       int64 // of that range
	// ordered rows have one key, so they are handed on a little at a time, however many they are.
	ordered bool
}

// keepsGroups reports whether equal keys must stay in one part. Within a joined group they share a unit anyway.
func (d *drain) keepsGroups() bool { return d.shape.WholeGroups && !d.joined }

// level delivers a level's rows.
func (d *drain) level(l *level) error {
	p := d.pool
	p.mu.Lock()
	p.stats.Levels = max(p.stats.Levels, l.depth)
	p.mu.Unlock()

	var parts []part
	for b, size := range l.sizes() {
		bucket := part{level: l, first: b, end: b + 1, size: size}
		largeSingle := l.splitters.single[b] && size > p.partSize
		switch last := len(parts) - 1; {
		case size == 0:
		case largeSingle && !d.keepsGroups():
			// One key needs no sorting, so it can be cut anywhere.
			for _, pieces := range groupBySize(l.pieces(nil, b, b+1), p.partSize) {
				parts = append(parts, part{pieces: pieces})
			}
		case largeSingle && !d.shape.Stable:
			bucket.ordered = true
			parts = append(parts, bucket)
		case size > p.partLimit:
			// The parts so far go first, as making room for the bucket may move their runs to disk.
			if err := d.deliver(parts); err != nil {
				return err
			}
			parts = nil
			oversized := d.split
			if largeSingle {
				oversized = d.join
			}
			if err := oversized(l, b, size); err != nil {
				return err
			}
		case last >= 0 && parts[last].level != nil && parts[last].size+size <= p.partSize:
			parts[last].end = b + 1
			parts[last].size += size
		default:
			parts = append(parts, bucket)
		}
	}
	return d.deliver(parts)
}

// join delivers a bucket that is one large group as one unit, once it is in the order of the units that it came in.
func (d *drain) join(l *level, bucket int, size int64) error {
	return d.inUnit(d.reader(0), d.newUnits(1), func() error {
		d.joined = true
		defer func() { d.joined = false }()
		return d.split(l, bucket, size)
	})
}

// split delivers a bucket through a level of its own, in memory if there is room.
func (d *drain) split(parent *level, bucket int, size int64) (err error) {
	p := d.pool
	fits, err := d.makeRoom(parent, size+size/4) // slabs are not filled to the brim
	if err != nil {
		return err
	}
	child := &level{pool: p, depth: parent.depth + 1}
	defer func() { err = errors.Join(err, child.close()) }()
	add, buckets := child.keep, p.bucketsFor(size, p.partSize)
	if !fits {
		add, buckets = child.send, min(buckets, p.bucketsFor(p.runSize, frameSize))
	}
	pieces := parent.pieces(nil, bucket, bucket+1)
	if child.splitters, err = d.sample(pieces, buckets); err != nil {
		return err
	}
	if err := add(d.ctx, d.shape, pieces); err != nil {
		return err
	}
	return d.level(child)
}

// makeRoom frees as much of size as it can, by spilling other sorters and then the level, and reports whether it all fits.
func (d *drain) makeRoom(l *level, size int64) (fits bool, err error) {
	p := d.pool
	need := min(size, p.limit)
	if fits, err = p.makeRoom(need); err == nil && !fits {
		if err := l.evict(d.ctx, d.shape); err != nil {
			return false, err
		}
		fits, err = p.makeRoom(need)
	}
	return fits && size < p.limit, err
}

// sample chooses splitters from some of the pieces, spread over them all.
func (d *drain) sample(pieces []piece, buckets int) (*splitters, error) {
	chosen := make([]piece, min(max(len(pieces)/sparseness, fewestBuckets), 4*buckets, len(pieces)))
	for i := range chosen {
		chosen[i] = pieces[(2*i+1)*len(pieces)/(2*len(chosen))]
	}
	w := d.pool.borrow()
	defer d.pool.restore(w)
	sample := d.pool.newSample(d.shape, sizeOf(chosen), buckets)
	for i := range chosen {
		data, err := w.gather(chosen[i : i+1])
		if err != nil {
			return nil, err
		}
		sample.draw(data)
	}
	return sample.splitters(w, d.keepsGroups()), nil
}

// deliver sorts parts and hands them on: each as a unit, on all threads, unless they are joined.
func (d *drain) deliver(parts []part) error {
	if d.joined {
		return d.pool.each(d.ctx, 1, func(w *workspace, _, _ int) error {
			for i := range parts {
				if err := cmp.Or(d.hand(w, &parts[i], d.reader(0)), context.Cause(d.ctx)); err != nil {
					return err
				}
			}
			return nil
		})
	}
	first := d.newUnits(len(parts))
	return d.pool.each(d.ctx, len(parts), func(w *workspace, thread, i int) error {
		reader := d.reader(thread)
		return d.inUnit(reader, first+uint32(i), func() error { return d.hand(w, &parts[i], reader) })
	})
}

// newUnits returns the first of n more units.
func (d *drain) newUnits(n int) uint32 {
	d.units += uint32(n)
	return d.units - uint32(n)
}

// inUnit ends the unit even after a failure, because other threads may be waiting for that in their readers.
func (d *drain) inUnit(reader Reader, unit uint32, do func() error) error {
	if err := reader.Begin(unit); err != nil {
		return err
	}
	return cmp.Or(do(), reader.End())
}

func (d *drain) reader(thread int) Reader {
	if d.readers[thread] == nil {
		d.readers[thread] = d.newReader()
	}
	return d.readers[thread]
}

// hand gives the rows of a part to a reader, in order.
func (d *drain) hand(w *workspace, p *part, to Reader) error {
	pieces := p.pieces
	if p.level != nil {
		w.pieces = p.level.pieces(w.pieces[:0], p.first, p.end)
		pieces = w.pieces
		defer clear(pieces) // so that the workspace keeps no slab alive
	}
	if !p.ordered {
		return d.handSorted(w, pieces, to)
	}
	for _, some := range groupBySize(pieces, d.pool.partSize) {
		if err := cmp.Or(d.handSorted(w, some, to), context.Cause(d.ctx)); err != nil {
			return err
		}
	}
	return nil
}

func (d *drain) handSorted(w *workspace, pieces []piece, to Reader) error {
	data, err := w.gather(pieces)
	if err != nil {
		return err
	}
	order := w.sort(d.shape, data)
	for len(order.entries) > 0 {
		at := w.starts[:min(len(order.entries), BatchRows)]
		for i := range at {
			at[i] = order.start(i)
		}
		order.entries = order.entries[len(at):]
		if err := to.Rows(data, at); err != nil {
			return err
		}
	}
	return nil
}
