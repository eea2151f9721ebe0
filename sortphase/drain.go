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
	d := &drain{ctx: ctx, pool: p, shape: s.layout.shape(s.ragged.Load()), newReader: newReader, readers: make([]Reader, p.threads)}
	if s.top.splitters == nil {
		total := sizeOf(pieces)
		if total == 0 {
			return nil
		}
		if total <= int64(p.partSize) {
			return d.deliver([]part{{pieces: pieces}})
		}
		w := p.borrow()
		s.top.splitters = w.sampleMemory(&d.shape, slabs, p, bucketsFor(total, int64(p.partSize), p))
		p.restore(w)
	}
	if err := s.top.keep(ctx, &d.shape, pieces); err != nil {
		return err
	}
	return d.level(&s.top)
}

type drain struct {
	ctx       context.Context
	pool      *Pool
	shape     shape
	newReader func() Reader
	readers   []Reader // by thread
	units     uint32
	// joined is set while the parts are those of one group, which share a unit.
	joined bool
}

// part is rows that are sorted together: pieces, or else a range of a level's buckets.
type part struct {
	pieces     []piece
	level      *level
	first, end int
	// ordered rows have one key, so they are handed on a little at a time, however many they are.
	ordered bool
}

// level delivers a level's rows.
func (d *drain) level(l *level) error {
	p := d.pool
	p.mu.Lock()
	p.stats.Levels = max(p.stats.Levels, l.depth)
	p.mu.Unlock()

	var parts []part
	var last int64 // the size of the last part, if it can grow
	for b, size := range l.sizes() {
		// A single key needs no sorting, so it can be cut anywhere, unless it is a group that must stay whole.
		single := l.splitters.single[b]
		group := single && d.shape.WholeGroups && !d.joined
		switch {
		case size == 0:
		case single && !group && size > int64(p.partSize):
			for _, pieces := range spans(l.pieces(nil, b, b+1), int64(p.partSize)) {
				parts, last = append(parts, part{pieces: pieces}), 0
			}
		case group && !d.shape.Stable && size > int64(p.partSize):
			parts, last = append(parts, part{level: l, first: b, end: b + 1, ordered: true}), 0
		case size > p.partLimit:
			if err := d.deliver(parts); err != nil {
				return err
			}
			parts, last = nil, 0
			oversized := d.split
			if group {
				oversized = d.join
			}
			// Making room for the bucket may move the level's runs to disk.
			if err := oversized(l, b, size); err != nil {
				return err
			}
		case last > 0 && last+size <= int64(p.partSize):
			parts[len(parts)-1].end, last = b+1, last+size
		default:
			parts, last = append(parts, part{level: l, first: b, end: b + 1}), size
		}
	}
	return d.deliver(parts)
}

// join delivers a bucket that is one large group as one unit, once it is in the order of the units that it came in.
func (d *drain) join(l *level, bucket int, size int64) error {
	return d.inUnit(d.reader(0), d.take(1), func() error {
		d.joined = true
		defer func() { d.joined = false }()
		return d.split(l, bucket, size)
	})
}

// split delivers a bucket through a level of its own.
func (d *drain) split(parent *level, bucket int, size int64) (err error) {
	p := d.pool
	need := min(size+size/4, p.limit)
	fits, err := p.makeRoom(need)
	if err == nil && !fits {
		if err = parent.evict(d.ctx, &d.shape); err == nil {
			fits, err = p.makeRoom(need)
		}
	}
	if err != nil {
		return err
	}
	child := &level{pool: p, depth: parent.depth + 1}
	defer func() { err = errors.Join(err, child.close()) }()
	add, buckets := child.keep, bucketsFor(size, int64(p.partSize), p)
	if !fits || need == p.limit {
		add, buckets = child.send, min(buckets, bucketsFor(p.runSize, frameSize, p))
	}
	pieces := parent.pieces(nil, bucket, bucket+1)
	if child.splitters, err = d.sample(pieces, buckets); err != nil {
		return err
	}
	if err := add(d.ctx, &d.shape, pieces); err != nil {
		return err
	}
	return d.level(child)
}

// sample chooses splitters from a sixteenth of the pieces, spread over them all.
func (d *drain) sample(pieces []piece, buckets int) (*splitters, error) {
	chosen := make([]piece, min(max(len(pieces)/16, fewestBuckets), 4*buckets, len(pieces)))
	for i := range chosen {
		chosen[i] = pieces[(2*i+1)*len(pieces)/(2*len(chosen))]
	}
	w := d.pool.borrow()
	defer d.pool.restore(w)
	sample := newSample(&d.shape, sizeOf(chosen), d.pool, buckets)
	for i := range chosen {
		data, err := w.view(chosen[i : i+1])
		if err != nil {
			return nil, err
		}
		sample.draw(data)
	}
	return sample.splitters(w, d.shape.WholeGroups && !d.joined), nil
}

// deliver sorts parts and hands them on.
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
	first := d.take(len(parts))
	return d.pool.each(d.ctx, len(parts), func(w *workspace, thread, i int) error {
		reader := d.reader(thread)
		return d.inUnit(reader, first+uint32(i), func() error { return d.hand(w, &parts[i], reader) })
	})
}

// take returns the first of n new units.
func (d *drain) take(n int) uint32 {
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

func (d *drain) hand(w *workspace, p *part, to Reader) error {
	pieces := p.pieces
	if p.level != nil {
		w.pieces = p.level.pieces(w.pieces[:0], p.first, p.end)
		pieces = w.pieces
		defer clear(pieces)
	}
	if !p.ordered {
		return d.handSorted(w, pieces, to)
	}
	for _, some := range spans(pieces, int64(d.pool.partSize)) {
		if err := cmp.Or(d.handSorted(w, some, to), context.Cause(d.ctx)); err != nil {
			return err
		}
	}
	return nil
}

func (d *drain) handSorted(w *workspace, pieces []piece, to Reader) error {
	data, err := w.view(pieces)
	if err != nil {
		return err
	}
	order := w.sort(&d.shape, data)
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
