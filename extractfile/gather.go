package extractfile

import (
	"context"
	"encoding/binary"
	"fmt"
	"sync"

	"github.com/zeebo/xxh3"

	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/vector/ordered"
)

// A fragment is some records that one view made of one unit. On its way to the
// gatherer it follows a label, which has the other fields and its size, in four bytes each.
type fragment struct {
	view, partition, count int
	records                []byte
}

const labelSize = 16

func (f *fragment) putLabel(label []byte) {
	for i, n := range [...]int{f.view, f.partition, f.count, len(f.records)} {
		binary.LittleEndian.PutUint32(label[4*i:], uint32(n))
	}
}

// cutFragment takes the first labelled fragment off a piece.
func cutFragment(piece []byte) (f fragment, rest []byte) {
	word := func(i int) int { return int(binary.LittleEndian.Uint32(piece[4*i:])) }
	end := labelSize + word(3)
	return fragment{view: word(0), partition: word(1), count: word(2), records: piece[labelSize:end]}, piece[end:]
}

// gatherer joins each view's fragments into blocks, so that the index grows with the
// bytes written, however few records a view takes from each unit. It is an
// ordered.Target: it sees the fragments in the order of input, whichever threads made them.
type gatherer struct {
	output      ordered.Target
	compression Compression
	// compressed puts blocks back in order, as their places are known only once they are compressed.
	compressed *ordered.Stream
	views      []StoredView
	blockSize  int
	mostBlocks int

	// open has each view's unfinished block, whose records are nil or one of the buffers.
	open    []fragment
	buffers sync.Pool
	// blocks are in their order in the file. They lack their offsets.
	blocks []placedBlock
}

func newGatherer(ctx context.Context, output ordered.Target, m *Manifest, memory int64) *gatherer {
	size := shareOf(openBlocks, len(m.Views))
	return &gatherer{
		output:      output,
		compression: m.Compression,
		compressed:  ordered.New(ctx, output, memory),
		views:       m.Views,
		blockSize:   size,
		mostBlocks:  mostBlocks,
		open:        make([]fragment, len(m.Views)),
		buffers:     sync.Pool{New: func() any { return new(make([]byte, 0, size)) }},
	}
}

// Reserve takes a piece of labelled fragments. Its result writes the blocks that they finish.
func (g *gatherer) Reserve(piece []byte) (write func() error) {
	var writes []func() error
	for len(piece) > 0 {
		var f fragment
		f, piece = cutFragment(piece)
		writes = g.add(writes, f)
	}
	var err error
	if len(g.blocks) > g.mostBlocks {
		err = fmt.Errorf("an extract file would pass the limit of %d blocks: divide the extract with --part", g.mostBlocks)
	}
	return ordered.InTurn(writes, err)
}

// add puts a fragment in its view's block, and appends the writes of any blocks that end.
func (g *gatherer) add(writes []func() error, f fragment) []func() error {
	view, open := &g.views[f.view], &g.open[f.view]
	view.Rows += int64(f.count)
	view.Headers[f.partition].Rows += int64(f.count)
	if open.count > 0 && (open.partition != f.partition || len(open.records)+len(f.records) > g.blockSize) {
		writes = append(writes, g.end(open))
	}
	if open.count == 0 {
		if len(f.records) >= g.blockSize/2 {
			// It will do as a block, which spares copying it while other threads wait.
			return append(writes, g.place(view, f))
		}
		*open = fragment{view: f.view, partition: f.partition, records: *g.buffers.Get().(*[]byte)}
	}
	open.records = append(open.records, f.records...)
	open.count += f.count
	return writes
}

// end places an open block, and leaves it empty.
func (g *gatherer) end(open *fragment) (write func() error) {
	place, buffer := g.place(&g.views[open.view], *open), open.records[:0]
	*open = fragment{}
	return func() error {
		defer g.buffers.Put(&buffer)
		return place()
	}
}

// flush writes the blocks that are still open. Every unit must have ended.
func (g *gatherer) flush() error {
	for i := range g.open {
		if open := &g.open[i]; open.count > 0 {
			if err := g.end(open)(); err != nil {
				return err
			}
		}
	}
	return nil
}

// place makes records the file's next block. They must stay as they are until write returns.
func (g *gatherer) place(view *StoredView, f fragment) (write func() error) {
	number := vector.Unit(len(g.blocks))
	b := &block{Size: int64(len(f.records)), Records: int64(f.count), Partition: f.partition}
	g.blocks = append(g.blocks, placedBlock{b, view})
	if g.compression == Plain {
		write := g.output.Reserve(f.records)
		return func() error {
			b.describe(f.records)
			return write()
		}
	}
	return func() error {
		return g.compressed.Put(number, func(dst []byte) ([]byte, error) {
			stored, err := g.compression.append(dst, f.records)
			b.describe(stored)
			return stored, err
		})
	}
}

func (b *block) describe(stored []byte) {
	b.Stored, b.Checksum = int64(len(stored)), xxh3.Hash(stored)
}
