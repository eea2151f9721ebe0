package split

import (
	"cmp"
	"fmt"
	"sync"

	"github.com/onepass/onepass/format/bundle"
	"github.com/onepass/onepass/format/output"
	"github.com/onepass/onepass/store"
	"github.com/onepass/onepass/vector/ordered"
)

// parts is the ordered.Target that keeps each value's bundles until its file is written.
type parts struct {
	spec  *output.Spec
	byKey map[string]*part
	// held is the memory that the parts take, and spilled the size of the temporary file.
	held, spilled int64
	spill         store.Temp
	// writes are those that the piece in hand has called for.
	writes []func() error
	err    error
}

// part is the lines of one value: those that were spilled, and then the rest.
type part struct {
	extents []extent
	bundles []byte

	// shown is the value for a title or a sheet's name, and label for a file's name.
	shown, label string
	// rank counts the values that came before it.
	rank   int
	result output.Result
}

// extent is some whole bundles in the temporary file.
type extent struct {
	offset int64
	length int
}

const (
	longestExtent = 256 << 10
	// Past mostHeld, extents are long enough that more memory would gain nothing.
	leastHeld, mostHeld = 64 << 10, 128 << 20
)

// Reserve adds a piece's bundles to their parts, and leaves any spilling for later.
func (ps *parts) Reserve(piece []byte) func() error {
	for len(piece) > 0 && ps.err == nil {
		var key, shown, lines []byte
		key, piece = bundle.CutFrame(piece)
		shown, piece = bundle.CutFrame(piece)
		lines, piece = bundle.CutFrame(piece)
		ps.err = ps.add(key[bundle.FrameWord:], shown[bundle.FrameWord:], lines)
	}
	writes := ps.writes
	ps.writes = nil
	return ordered.InTurn(writes, ps.err)
}

func (ps *parts) add(key, shown, lines []byte) error {
	p := ps.byKey[string(key)]
	if p == nil {
		most, what := maxFiles, "files"
		if ps.spec.SheetEach {
			most, what = maxSheets, "sheets"
		}
		if len(ps.byKey) == most {
			return fmt.Errorf("output %s: split_by %s has more than %d values, the most %s that one output can have; split by a coarser column",
				ps.spec.Name, ps.spec.Columns[*ps.spec.SplitBy].Name, most, what)
		}
		p = &part{shown: cmp.Or(string(shown), output.BlankKey), rank: len(ps.byKey)}
		ps.byKey[string(key)] = p
	}
	ps.held -= int64(cap(p.bundles))
	p.bundles = append(p.bundles, lines...)
	ps.held += int64(cap(p.bundles))
	switch {
	// Growing parts leave as much again to the garbage collector.
	case ps.held > min(max(ps.spec.Memory/4, leastHeld), mostHeld):
		return ps.spillAll()
	case len(p.bundles) > longestExtent:
		return ps.spillOne(p)
	}
	return nil
}

// spillAll sends every part out in one write, since most may be small.
func (ps *parts) spillAll() error {
	all := make([]byte, 0, ps.held)
	for _, p := range ps.byKey {
		if len(p.bundles) > 0 {
			p.extents = append(p.extents, extent{ps.spilled + int64(len(all)), len(p.bundles)})
		}
		all = append(all, p.bundles...)
		p.bundles = nil
	}
	ps.held = 0
	return ps.spillLater(all, func() {})
}

var spareBuffers = sync.Pool{New: func() any { return new([]byte) }}

// spillOne sends out a large part, which goes on in a spare buffer.
func (ps *parts) spillOne(p *part) error {
	buffer := spareBuffers.Get().(*[]byte)
	*buffer, p.bundles = p.bundles, (*buffer)[:0]
	ps.held += int64(cap(p.bundles) - cap(*buffer))
	p.extents = append(p.extents, extent{ps.spilled, len(*buffer)})
	return ps.spillLater(*buffer, func() { spareBuffers.Put(buffer) })
}

// spillLater gives bundles the next place in the temporary file.
func (ps *parts) spillLater(bundles []byte, written func()) (err error) {
	if ps.spill == nil {
		if ps.spill, err = ps.spec.Scratch.Temp(); err != nil {
			return err
		}
	}
	file, offset := ps.spill, ps.spilled
	ps.spilled += int64(len(bundles))
	ps.writes = append(ps.writes, func() error {
		defer written()
		_, err := file.WriteAt(bundles, offset)
		return err
	})
	return nil
}

func (ps *parts) close() error {
	if ps.spill == nil {
		return nil
	}
	return ps.spill.Close()
}
