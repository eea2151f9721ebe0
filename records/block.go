package records

import (
	"bytes"
	"math"

	"github.com/onepass/onepass/vector"
)

// headroom is kept free before a block, for the record that the block before left unfinished.
const headroom = 64 << 10

// buffer holds a block in data[headroom:], and vector.Slack bytes after it.
type buffer struct{ data []byte }

// room returns the place for a block of n bytes.
func (b *buffer) room(n int) []byte {
	if need := headroom + n + vector.Slack; need > len(b.data) {
		b.data = make([]byte, need)
	}
	return b.data[headroom:][:n]
}

// block is a range of a source's body.
type block struct {
	source *source
	offset int64
	length int
	// skipped blocks precede the share. They are cut only to count their records.
	skipped bool
	// last ends the share, and final the file.
	last, final bool
	// reach is how far into the stored file the block ends, and stored is what it adds to the count of bytes.
	reach, stored int64
	// filled holds a stream's block, and prior the fixed record before any block.
	filled *buffer
	prior  []byte
	// before and after link the blocks of all but fixed records.
	before, after *handover
	err           error
}

// blockAt plans the block at an offset, as if the body had no end.
func (s *source) blockAt(offset int64) block {
	size := s.scan.options.BlockSize
	if length := s.Framing.Length; s.Framing.Kind == Fixed {
		count := max(size/length, 1)
		if count > vector.Size {
			count -= count % vector.Size // so that every batch is full
		}
		size = count * length
	} else if t := s.body.table; t != nil && t.batchBytes > 0 && size > t.batchBytes {
		size -= size % t.batchBytes // A batch of a few rows costs nearly as much as a full one.
	}
	b := block{source: s, offset: offset, skipped: offset < s.from}
	end := s.to
	if b.skipped {
		end = s.from
	}
	b.length = int(min(int64(size), end-offset))
	b.last = !b.skipped && offset+int64(b.length) == s.to
	return b
}

// pump queues the blocks of a stream.
func (s *source) pump() {
	var prior []byte
	for offset := int64(0); ; {
		b := s.blockAt(offset)
		b.filled, b.prior = s.scan.buffers.Get().(*buffer), prior
		data := b.filled.room(b.length)
		b.length, b.err = fill(s.body.stream, data)
		if b.err != nil {
			b.skipped, b.last, b.final = false, true, true
		}
		if isEOF(b.err) {
			b.err = nil
		}
		if n := s.Framing.Length; s.Framing.Kind == Fixed && s.scan.options.Overlap && b.length >= n {
			prior = bytes.Clone(data[b.length-n : b.length])
		}
		b.reach = s.body.consumed.Load()
		offset += int64(b.length)
		select {
		case s.queue <- b:
		case <-s.ctx.Done():
			return
		}
		if b.last {
			return
		}
	}
}

// next claims the source's next block. The claimant calls release when it has read the block.
func (s *source) next() block {
	b := s.await()
	if !b.last {
		s.users.Add(1)
	}
	if b.err != nil {
		return b
	}
	counted := s.countedWith(&b)
	b.stored, s.counted = counted-s.counted, counted
	if s.Framing.Kind != Fixed {
		b.before, b.after = s.link, &handover{done: make(chan struct{}), tallied: make(chan struct{})}
		s.link = b.after
	}
	return b
}

// countedWith returns how much of the share's stored bytes has been read, once a block has.
func (s *source) countedWith(b *block) int64 {
	switch {
	case s.size < 0:
		return b.reach
	case b.last:
		return s.storedTo - s.storedFrom
	}
	return max(min(b.reach, s.storedTo)-s.storedFrom, s.counted)
}

// await returns the next block, once the source is open. A stream's is already filled.
func (s *source) await() block {
	select {
	case <-s.ready:
	case <-s.ctx.Done():
		return block{source: s, last: true, err: s.ctx.Err()}
	}
	if s.err != nil {
		return block{source: s, last: true, err: s.err}
	}
	if s.queue != nil {
		select {
		case b := <-s.queue:
			return b
		case <-s.ctx.Done():
			return block{source: s, last: true, err: s.ctx.Err()}
		}
	}
	b := s.blockAt(s.offset)
	if rest := s.body.size - s.offset; rest <= int64(b.length) && s.to == math.MaxInt64 {
		b.length, b.last, b.final = int(rest), true, true
	}
	s.offset += int64(b.length)
	b.reach = s.offset
	return b
}
