package output

import (
	"sync"

	"github.com/onepass/onepass/store"
	"github.com/onepass/onepass/vector/ordered"
)

// worthWriting is the least that repays a call to the system.
const worthWriting = 16 << 10

// gathering joins small pieces, which a view that selects few records leaves for every unit.
type gathering struct {
	store.Output
	held []byte
}

// Reserve holds a small piece back. What is held leaves once it is worth writing, or before a large piece.
func (g *gathering) Reserve(p []byte) func() error {
	var writes []func() error
	if len(p) < worthWriting {
		g.held = append(g.held, p...)
		p = nil
	}
	if len(g.held) >= worthWriting || len(g.held) > 0 && len(p) > 0 {
		writes = append(writes, g.send())
	}
	if len(p) > 0 {
		writes = append(writes, g.Output.Reserve(p))
	}
	return ordered.InTurn(writes, nil)
}

var spareBuffers = sync.Pool{New: func() any { return new([]byte) }}

// send gives what is held its place. Its buffer serves again once it is written.
func (g *gathering) send() func() error {
	buffer := spareBuffers.Get().(*[]byte)
	*buffer, g.held = g.held, (*buffer)[:0]
	write := g.Output.Reserve(*buffer)
	return func() error {
		defer spareBuffers.Put(buffer)
		return write()
	}
}

func (g *gathering) Write(p []byte) (int, error) { return store.WriteReserved(g, p) }

func (g *gathering) Finish(records int64) error {
	if len(g.held) > 0 {
		if _, err := g.Output.Write(g.held); err != nil {
			return err
		}
	}
	return g.Output.Finish(records)
}
