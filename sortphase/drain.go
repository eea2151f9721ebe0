package sortphase

import (
	"cmp"
	"context"
	"errors"
)

// Reader receives sorted rows on one thread. The readers together get a stream of units
// under the rules of vector.Sink. The stream has at least one unit if there is a row.
type Reader interface {
	Begin(unit uint32) error
	// Rows receives the next rows, at most BatchRows; at holds their offsets in data. Both
	// slices are valid only during the call. The reader may overwrite the rows.
	Rows(data []byte, at []uint32) error
	End() error
}

// Drain hands the sorted rows to readers and closes the sorter. It calls newReader once for each thread that
// takes part. All of this sorter's writers must have finished. Other sorters may be draining at the same time.
func (s *Sorter) Drain(ctx context.Context, newReader func() Reader) (err error) {
	p, slabs := s.pool, s.stopWriting()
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
		w := p.getWorkspace()
		s.top.splitters = p.splittersOf(w, d.shape, slabs, p.bucketsFor(total, p.partSize))
		p.putWorkspace(w)
	}
	if err := s.top.addInMemory(ctx, d.shape, pieces); err != nil {
		return err
	}
	return d.deliverLevel(&s.top)
}

// drain is the state of one call of Drain. Only the calling thread changes it, except that
// each thread sets its own entry in readers.
type drain struct {
	ctx       context.Context
	pool      *Pool
	shape     *shape
	newReader func() Reader
	readers   []Reader // by thread
	units     uint32   // so far
	// withinGroup is set while a group of equal keys is delivered in several parts, which all go into one unit.
	withinGroup bool
}

// part is a set of rows that are sorted together. It is either a list of pieces, or the
// buckets of a level from first up to end.
type part struct {
	pieces     []piece
	level      *level
	first, end int
	size       int64 // bytes in those buckets
	// oneKey is set if all the rows have the same key. They are then in order already, and are
	// handed on in chunks however many they are.
	oneKey bool
}

// keepsGroups reports whether rows with equal keys must stay in one part. That is needless
// while withinGroup is set, because all the parts then share a unit.
func (d *drain) keepsGroups() bool { return d.shape.WholeGroups && !d.withinGroup }

// deliverLevel groups a level's buckets into parts, and delivers the parts in key order.
func (d *drain) deliverLevel(l *level) error {
	p := d.pool
	p.mu.Lock()
	p.stats.Levels = max(p.stats.Levels, l.depth)
	p.mu.Unlock()

	var parts []part
	for b, size := range l.sizes() {
		bucket := part{level: l, first: b, end: b + 1, size: size}
		largeSingle := l.splitters.oneKey[b] && size > p.partSize
		switch last := len(parts) - 1; {
		case size == 0:
		case largeSingle && !d.keepsGroups():
			// One key needs no sorting, so it can be cut anywhere.
			for _, pieces := range groupBySize(l.pieces(nil, b, b+1), p.partSize) {
				parts = append(parts, part{pieces: pieces})
			}
		case largeSingle && !d.shape.Stable:
			bucket.oneKey = true
			parts = append(parts, bucket)
		case size > p.partLimit:
			// Deliver the earlier parts first, because making room for this bucket may move their runs to disk.
			if err := d.deliver(parts); err != nil {
				return err
			}
			parts = nil
			oversized := d.splitBucket
			if largeSingle {
				oversized = d.deliverGroup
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

// deliverGroup delivers, as one unit, a bucket that holds one large group of equal keys. A
// stable sort must still order the group's rows by input unit, so the bucket is split on that.
func (d *drain) deliverGroup(l *level, bucket int, size int64) error {
	return d.inUnit(d.reader(0), d.newUnits(1), func() error {
		d.withinGroup = true
		defer func() { d.withinGroup = false }()
		return d.splitBucket(l, bucket, size)
	})
}

// splitBucket delivers an oversized bucket by splitting it into a new level. The new level
// stays in memory if there is room.
func (d *drain) splitBucket(parent *level, bucket int, size int64) (err error) {
	p := d.pool
	fits, err := d.makeRoom(parent, size+size/4) // slabs are not filled to the brim
	if err != nil {
		return err
	}
	child := &level{pool: p, depth: parent.depth + 1}
	defer func() { err = errors.Join(err, child.close()) }()
	add, buckets := child.addInMemory, p.bucketsFor(size, p.partSize)
	if !fits {
		add, buckets = child.addOnDisk, min(buckets, p.bucketsFor(p.runSize, frameSize))
	}
	pieces := parent.pieces(nil, bucket, bucket+1)
	if child.splitters, err = d.sample(pieces, buckets); err != nil {
		return err
	}
	if err := add(d.ctx, d.shape, pieces); err != nil {
		return err
	}
	return d.deliverLevel(child)
}

// makeRoom tries to free size bytes, and reports whether they now fit. It spills other sorters first, and then l.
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

// sample chooses splitters from a subset of the pieces, taken at even intervals.
func (d *drain) sample(pieces []piece, buckets int) (*splitters, error) {
	chosen := make([]piece, min(max(len(pieces)/sparseness, fewestBuckets), 4*buckets, len(pieces)))
	for i := range chosen {
		chosen[i] = pieces[(2*i+1)*len(pieces)/(2*len(chosen))]
	}
	w := d.pool.getWorkspace()
	defer d.pool.putWorkspace(w)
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

// deliver sorts parts and hands them to the readers. Normally all threads work, and each part
// is a unit. While withinGroup is set, the calling thread adds the parts to the group's unit.
func (d *drain) deliver(parts []part) error {
	if d.withinGroup {
		return d.pool.forEach(d.ctx, 1, func(w *workspace, _, _ int) error {
			for i := range parts {
				if err := cmp.Or(d.sendPart(w, &parts[i], d.reader(0)), context.Cause(d.ctx)); err != nil {
					return err
				}
			}
			return nil
		})
	}
	first := d.newUnits(len(parts))
	return d.pool.forEach(d.ctx, len(parts), func(w *workspace, thread, i int) error {
		reader := d.reader(thread)
		return d.inUnit(reader, first+uint32(i), func() error { return d.sendPart(w, &parts[i], reader) })
	})
}

// newUnits allocates n unit numbers and returns the first.
func (d *drain) newUnits(n int) uint32 {
	d.units += uint32(n)
	return d.units - uint32(n)
}

// inUnit calls do between the reader's Begin and End. It ends the unit even if do fails,
// because the readers of other threads may be waiting for this unit to end.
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

// sendPart gives the rows of a part to a reader, in order.
func (d *drain) sendPart(w *workspace, p *part, to Reader) error {
	pieces := p.pieces
	if p.level != nil {
		w.pieces = p.level.pieces(w.pieces[:0], p.first, p.end)
		pieces = w.pieces
		defer clear(pieces) // so that the workspace keeps no slab alive
	}
	if !p.oneKey {
		return d.sortAndSend(w, pieces, to)
	}
	for _, some := range groupBySize(pieces, d.pool.partSize) {
		if err := cmp.Or(d.sortAndSend(w, some, to), context.Cause(d.ctx)); err != nil {
			return err
		}
	}
	return nil
}

func (d *drain) sortAndSend(w *workspace, pieces []piece, to Reader) error {
	data, err := w.gather(pieces)
	if err != nil {
		return err
	}
	discardFrames(pieces)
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
