package sortphase

import (
	"fmt"

	"github.com/onepass/onepass/internal/hugepage"
	"github.com/onepass/onepass/internal/offheap"
)

// slab is a block of whole rows.
type slab struct {
	// rows has at least Slack of spare capacity.
	rows  []byte
	unmap func()
}

func (s *slab) room() int { return cap(s.rows) - len(s.rows) - Slack }

// slabRoom returns the bytes of rows that a standard slab holds.
func (p *Pool) slabRoom() int64 { return int64(p.slabSize - Slack) }

// slabBytes returns the size of a slab for room bytes of rows. That is the standard size,
// unless the rows need more, or at most half of it.
func (p *Pool) slabBytes(room int) int {
	size := room + Slack
	if size > p.slabSize/2 {
		return max(size, p.slabSize)
	}
	return size
}

// allocSlab returns an empty slab, even if that passes the memory limit.
func (p *Pool) allocSlab(room int) (*slab, error) {
	size := p.slabBytes(room)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.used += int64(size)
	p.stats.PeakMemory = max(p.stats.PeakMemory, p.used)
	if size == p.slabSize && len(p.free) > 0 {
		return pop(&p.free), nil
	}
	for len(p.free) > 0 && p.used+int64(len(p.free)*p.slabSize) > p.limit {
		spare := pop(&p.free)
		spare.unmap()
		spare.rows = nil // The lists of the sorters that have had the slab may still point at it.
	}
	if size != p.slabSize || size < hugepage.Size {
		return &slab{rows: make([]byte, 0, size), unmap: func() {}}, nil
	}
	memory, unmap, err := offheap.Map(size)
	if err != nil {
		p.used -= int64(size)
		return nil, fmt.Errorf("no memory for sorting (try a lower --memory): %w", err)
	}
	return &slab{rows: memory[:0], unmap: unmap}, nil
}

// freeSlabs returns slabs to the pool. Slabs of the standard size are kept for reuse,
// because fresh memory costs page faults.
func (p *Pool) freeSlabs(slabs ...*slab) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, s := range slabs {
		p.used -= int64(cap(s.rows))
		if cap(s.rows) == p.slabSize {
			s.rows = s.rows[:0]
			p.free = append(p.free, s)
		} else {
			s.rows = nil
		}
	}
}

// makeRoom spills sorters, largest first, until size more bytes fit, and reports whether
// they fit. A sorter that is being drained cannot spill.
func (p *Pool) makeRoom(size int64) (bool, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for p.used+size > p.limit {
		var victim *Sorter
		var most int64
		for s := range p.sorters {
			if s.sealedBytes > most {
				victim, most = s, s.sealedBytes
			}
		}
		switch {
		case p.spilling > 0 && most < p.runSize/2: // the spill under way will free more than this small run would
			p.spilled.Wait()
		case victim == nil:
			return false, nil
		default:
			if err := victim.spillOldest(); err != nil {
				return false, err
			}
		}
	}
	return true, nil
}
