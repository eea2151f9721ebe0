package format

import (
	"context"
	"encoding/binary"
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/onepass/onepass/internal/hugepage"
	"github.com/onepass/onepass/internal/offheap"
	"github.com/onepass/onepass/internal/raw"
	"github.com/onepass/onepass/records/rowstore"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/vector/keys"
)

// Neither a median nor a distinct count needs all its values in order. So, before the sort of a side route, a step
// holds the values in memory, each in a pair with the number of its group. median.go and distinct.go then have methods
// that are quicker than sorting. The step gives up if a value does not fit a pair, if there are too many groups, or if
// the memory runs out. All the values then go to the sort, which has no such limits.

// pair is one value of one group.
type pair struct {
	// low is a number, or the first eight bytes of a text that is padded with blanks.
	low int64
	// high is the text's other four bytes or, for a median, how many times the number occurs.
	high  uint32
	group uint32
}

const (
	pairBytes, pairText = 16, 12
	// chunkPairs is how many pairs a partition allocates at a time.
	chunkPairs = 128
	// mostGroups keeps the tables that are indexed by group small enough for the cache.
	mostGroups = 1 << 16
	noColumn   = -1
)

// pairSeed keeps any input from always having the same hashes. No result depends on it.
var pairSeed = [2]uint64{rand.Uint64(), rand.Uint64()}

func (p pair) hash() uint64 {
	high, low := bits.Mul64(uint64(p.low)^pairSeed[0], (uint64(p.high)|uint64(p.group)<<32)^pairSeed[1])
	return (high ^ low) * 0x9E3779B97F4A7C15
}

// pairs holds the values of one side route.
type pairs struct {
	route *route
	// by, values and counts are indexes in a batch. counts is noColumn except for a median.
	by             []int
	values, counts int
	// partitionBits is how many leading bits of a pair's hash choose its partition.
	partitionBits uint
	// toSort returns a writer that starts with the step after this one.
	toSort func() vector.Writer
	gaveUp atomic.Bool

	mu      sync.Mutex
	holders []*pairHolder
	// coder numbers the groups, and groups has their keys in that order.
	coder  *keys.Coder
	groups rowstore.Buffer
}

// holdPairs adds the step that holds pairs, if the values' type fits a pair. Rows with no value pass straight on. When
// the segment ends, method is called to deal with the pairs, unless the step has given up.
func (r *route) holdPairs(by []int, values, counts int, partitionBits uint, method func(*pairs) error) {
	if c := &r.schema[values]; c.Dictionary != nil || c.Spanned() && c.Kind != value.KindText {
		return
	}
	l, schema := r.lastSegment(), project(r.schema, by)
	p := &pairs{route: r, by: by, values: values, counts: counts, partitionBits: partitionBits, coder: keys.NewCoder(schema), groups: rowstore.Buffer{Schema: schema}}
	r.then(func(_ *tally, next vector.Writer) vector.Writer { return batchStep{next, p.newSplitter()} })
	after := len(l.steps)
	p.toSort = func() vector.Writer { return l.chain(r.newTally(), after) }
	l.atEnd(func() error {
		defer p.free()
		if p.groups.Rows == 0 {
			return nil
		}
		if p.gaveUp.Load() {
			return p.sortAll()
		}
		return method(p)
	})
}

// newSplitter returns one thread's function that takes the rows that have values out of a batch, and holds them.
func (p *pairs) newSplitter() func(*vector.Batch) error {
	var holder *pairHolder
	var filledRoom, emptyRoom *[vector.Size]uint16 // made only for a batch that has both kinds of row
	return func(b *vector.Batch) error {
		if p.gaveUp.Load() {
			return nil
		}
		filled, empty := b.Rows, vector.Rows(nil)
		if v := b.Columns[p.values]; v.Empty.Any() {
			rows := b.Rows.Mask()
			values := rows.Without(&v.Empty)
			if !values.Any() {
				return nil
			}
			if filledRoom == nil {
				filledRoom, emptyRoom = new([vector.Size]uint16), new([vector.Size]uint16)
			}
			filled, empty = values.Rows(filledRoom), new(rows.And(&v.Empty)).Rows(emptyRoom)
		}
		if holder == nil {
			holder = p.newHolder()
		}
		if holder.hold(b, filled) {
			b.Rows, b.Shared = empty, nil
		} else {
			p.gaveUp.Store(true)
		}
		return nil
	}
}

// pairHolder has the pairs of one thread.
type pairHolder struct {
	*pairs
	// local numbers the groups without a lock, and numbers maps each local ID to the group's shared number.
	local   *keys.Coder
	numbers []uint32

	// Each partition has an open chunk, and a list of full ones.
	open [][]pair
	full [][][]pair
	// spare is the unused part of the latest block from arena. taken counts the bytes reserved, and held the pairs.
	arena       *offheap.Arena
	spare       []pair
	taken, held int64
}

func (p *pairs) newHolder() *pairHolder {
	n := 1 << p.partitionBits
	h := &pairHolder{pairs: p, local: keys.NewCoder(p.groups.Schema), numbers: []uint32{0}, open: make([][]pair, n), full: make([][][]pair, n), arena: new(offheap.Arena)}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.holders = append(p.holders, h)
	return h
}

// staging is room for one call of hold. A thread has a holder for every side route, but uses one at a time.
type staging struct {
	pairs               [vector.Size]pair
	localIDs, sharedIDs keys.IDs
}

var stagings = sync.Pool{New: func() any { return new(staging) }}

// hold keeps either all of the rows or none, and reports whether it kept them.
func (h *pairHolder) hold(b *vector.Batch, rows vector.Rows) bool {
	room := stagings.Get().(*staging)
	defer stagings.Put(room)
	staged := room.pairs[:len(rows)]
	if !h.reserve(len(rows)) || !h.stageValues(staged, b, rows) || !h.stageGroups(room, project(b.Columns, h.by), rows) {
		return false
	}
	open, shift := h.open, 64-h.partitionBits
	for len(open) == 1 && len(staged) > 0 {
		if len(open[0]) == cap(open[0]) {
			h.openChunk(0)
		}
		n := min(len(staged), cap(open[0])-len(open[0]))
		open[0], staged = append(open[0], staged[:n]...), staged[n:]
	}
	for _, one := range staged {
		i := one.hash() >> shift
		if len(open[i]) == cap(open[i]) {
			h.openChunk(i)
		}
		open[i] = append(open[i], one)
	}
	return true
}

// reserve sees that the run's memory has room for n more pairs, however they fall among the partitions.
func (h *pairHolder) reserve(n int) bool {
	h.held += int64(n)
	// Besides, each chunk has a place in a list, and the last block may be all but empty.
	used := (h.held + min(h.held, int64(len(h.open)))*chunkPairs) * (pairBytes + 1)
	need := used + min(4*used, hugepage.Size)
	if need > h.taken {
		if !h.route.phase.stored.Take(need - h.taken) {
			return false
		}
		h.taken = need
	}
	return true
}

func (h *pairHolder) openChunk(partition uint64) {
	if h.open[partition] != nil {
		h.full[partition] = append(h.full[partition], h.open[partition])
	}
	if len(h.spare) == 0 {
		h.spare = offheap.Take[pair](h.arena, 16*chunkPairs)
	}
	h.open[partition], h.spare = h.spare[:0:chunkPairs], h.spare[chunkPairs:]
}

// stageValues sets the values of the staged pairs, and reports whether every value fits a pair.
func (h *pairHolder) stageValues(staged []pair, b *vector.Batch, rows vector.Rows) bool {
	v, c := b.Columns[h.values], &h.route.schema[h.values]
	if c.Spanned() {
		return stageText(staged, v, rows, c.Charset.Blank())
	}
	for i := 0; v.Form == vector.Wide && i < len(rows); i++ {
		if _, fits := v.Int(int(rows[i])).Int64(); !fits {
			return false
		}
	}
	if h.counts == noColumn {
		for i, row := range rows {
			staged[i] = pair{low: v.Low[row%vector.Size]}
		}
		return true
	}
	var all int64
	numbers, counts := v.Low, b.Columns[h.counts].Low
	for i, row := range rows {
		staged[i].low, staged[i].high = numbers[row%vector.Size], uint32(counts[row%vector.Size])
		all |= counts[row%vector.Size]
	}
	return uint64(all) <= math.MaxUint32
}

func stageText(staged []pair, v *vector.Vector, rows vector.Rows, blank byte) bool {
	text, blanks := raw.Of(v.Data), uint64(blank)*0x0101010101010101
	length, keepLow, keepHigh := uint32(0), uint64(0), uint64(0)
	for i, row := range rows {
		start, n := v.Start[row%vector.Size], v.Len[row%vector.Size]
		if n > pairText && len(value.Trim(v.Data[start:][:n], blank)) > pairText {
			return false
		}
		if n != length {
			length, keepLow, keepHigh = n, raw.FirstBytes(int(n)), raw.FirstBytes(int(n)-8)
		}
		staged[i].low = int64((text.Little(start)^blanks)&keepLow ^ blanks)
		staged[i].high = uint32((text.Little(start+8)^blanks)&keepHigh ^ blanks)
	}
	return true
}

// stageGroups sets the groups of the staged pairs, and reports whether there are still few enough groups.
func (h *pairHolder) stageGroups(room *staging, by []*vector.Vector, rows vector.Rows) bool {
	h.local.Add(by, rows, &room.localIDs)
	if h.local.Len() >= len(h.numbers) && !h.learnGroups(room, by, rows) {
		return false
	}
	for i, row := range rows {
		room.pairs[i].group = h.numbers[room.localIDs[row%vector.Size]]
	}
	return true
}

// learnGroups finds the numbers of the groups that are new to this thread.
func (h *pairHolder) learnGroups(room *staging, by []*vector.Vector, rows vector.Rows) bool {
	rows = firstRows(rows, &room.localIDs, len(h.numbers))
	h.mu.Lock()
	defer h.mu.Unlock()
	h.coder.Add(by, rows, &room.sharedIDs)
	h.groups.Add(&vector.Batch{Rows: firstRows(rows, &room.sharedIDs, int(h.groups.Rows)+1), Columns: by})
	for _, row := range rows {
		h.numbers = append(h.numbers, uint32(room.sharedIDs[row]-1))
	}
	return h.groups.Rows <= mostGroups && h.coder.Memory()+h.groups.Memory <= h.route.threadMemory
}

// firstRows lists the first row that has each ID, from some ID on.
func firstRows(rows vector.Rows, ids *keys.IDs, from int) (first vector.Rows) {
	for _, row := range rows {
		if int(ids[row%vector.Size]) == from+len(first) {
			first = append(first, row)
		}
	}
	return first
}

// chunks lists a partition's chunks, from all the threads.
func (p *pairs) chunks(partition int) (chunks [][]pair) {
	for _, h := range p.holders {
		if h.open[partition] != nil {
			chunks = append(append(chunks, h.full[partition]...), h.open[partition])
		}
	}
	return chunks
}

func (p *pairs) free() {
	for _, h := range p.holders {
		h.arena.Free()
		h.open, h.full, h.spare, h.local, h.numbers = nil, nil, nil, nil, nil
		p.route.phase.stored.Give(h.taken)
	}
	p.holders, p.coder, p.groups = nil, nil, rowstore.Buffer{}
}

// onThreads shares out the items 0 to n-1. Each thread is given a range of them.
func (p *pairs) onThreads(n int, do func(first, end int) error) error {
	var threads errgroup.Group
	count := min(p.route.phase.options.Threads, n)
	for i := range count {
		threads.Go(func() error { return do(i*n/count, (i+1)*n/count) })
	}
	if err := threads.Wait(); err != nil {
		return err
	}
	return context.Cause(p.route.ctx)
}

// sortAll sends every pair to the sort.
func (p *pairs) sortAll() error {
	var chunks [][]pair
	for partition := range 1 << p.partitionBits {
		chunks = append(chunks, p.chunks(partition)...)
	}
	return p.onThreads(len(chunks), func(first, end int) error {
		return p.write(p.toSort(), func(out *pairWriter) {
			for _, chunk := range chunks[first:end] {
				for _, one := range chunk {
					out.addPair(one)
				}
			}
		})
	})
}

// pairWriter turns pairs back into rows of the side route, for one thread.
type pairWriter struct {
	*pairs
	to vector.Writer
	// vectors has one for each column that has been given a value.
	vectors []*vector.Vector
	rows    int
	err     error
}

// write writes the rows that a function adds, as one unit.
func (p *pairs) write(to vector.Writer, add func(*pairWriter)) error {
	return writeUnit(to, 0, func() error {
		out := &pairWriter{pairs: p, to: to, vectors: make([]*vector.Vector, len(p.route.schema))}
		add(out)
		out.flush()
		return out.err
	})
}

func (w *pairWriter) column(column int) *vector.Vector {
	if w.vectors[column] == nil {
		w.vectors[column] = vector.New(w.route.schema[column])
	}
	return w.vectors[column]
}

// addRow adds a row that has a group's keys, and returns its place.
func (w *pairWriter) addRow(group uint32) (row int) {
	if w.rows == vector.Size {
		w.flush()
	}
	from := w.groups.Batches[group/vector.Size]
	for i, column := range w.by {
		w.column(column).CopyRow(w.rows, from.Columns[i], int(group%vector.Size))
	}
	w.rows++
	return w.rows - 1
}

// addPair adds the row that a pair was made of, and returns its place.
func (w *pairWriter) addPair(one pair) (row int) {
	row = w.addRow(one.group)
	if c := &w.route.schema[w.values]; c.Spanned() {
		var text [pairText]byte
		binary.LittleEndian.PutUint64(text[:], uint64(one.low))
		binary.LittleEndian.PutUint32(text[8:], one.high)
		w.column(w.values).SetBytes(row, value.Trim(text[:], c.Charset.Blank()))
		return row
	}
	w.column(w.values).Low[row] = one.low
	if w.counts != noColumn {
		w.column(w.counts).Low[row] = int64(one.high)
	}
	return row
}

func (w *pairWriter) flush() {
	if w.rows > 0 && w.err == nil {
		w.err = w.to.Write(&vector.Batch{Rows: vector.FirstRows(w.rows), Columns: slices.Clone(w.vectors)})
	}
	for _, v := range w.vectors {
		if v != nil {
			v.Reset()
		}
	}
	w.rows = 0
}
