package records

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"sync"
	"sync/atomic"

	"github.com/onepass/onepass/internal/store"
	"github.com/onepass/onepass/internal/vector"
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
	// stored is how far into the stored file the block reaches.
	stored int64
	// filled holds a stream's block, and prior the fixed record before any block.
	filled *buffer
	prior  []byte
	// before and after link the blocks of all but fixed records.
	before, after *handover
	err           error
}

// source is a partition while it is being read.
type source struct {
	Partition
	scan   *Scan
	number int
	ctx    context.Context
	cancel context.CancelFunc

	// size is that of the stored file, or -1. The share is from storedFrom to storedTo of it.
	size, storedFrom, storedTo int64

	// These are settled when ready is closed.
	ready    chan struct{}
	err      error
	body     *body
	from, to int64      // the share, within the body
	queue    chan block // a stream's blocks

	// These belong to whoever calls next.
	offset   int64
	reported int64
	link     *handover

	// users counts the blocks not yet read, and one more until the last is claimed.
	users          atomic.Int32
	records, bytes atomic.Int64

	mu     sync.Mutex
	input  store.Input
	closed bool
}

func newSource(scan *Scan, number int, p Partition) *source {
	if p.Path == "" {
		// No records need no header row and no trailer.
		p.Framing = Framing{Length: 1, Headers: p.Framing.Headers}
	}
	s := &source{Partition: p, scan: scan, number: number, to: math.MaxInt64, ready: make(chan struct{})}
	s.ctx, s.cancel = context.WithCancel(scan.ctx)
	s.users.Store(1)
	return s
}

// fault says where an error was met.
func (s *source) fault(record int64, err error) error {
	if s.Path == "-" {
		return &Error{"standard input", record, err}
	}
	return &Error{s.Path, record, err}
}

// survey notes the size. Only what cannot be opened twice stays open.
func (s *source) survey() error {
	if s.Path == "" {
		return nil
	}
	if n := s.Framing.Length; s.Framing.Kind == Fixed && (n < 1 || n > MaxLength) {
		return s.fault(0, fmt.Errorf("the record length is %d, and must be from 1 to %d", n, MaxLength))
	}
	input, err := s.scan.inputs.Open(s.scan.ctx, s.Path)
	if err != nil {
		return err
	}
	s.size, s.storedTo = input.Size(), input.Size()
	if s.size < 0 || s.Path == "-" {
		return s.keep(input)
	}
	return input.Close()
}

// keep makes input the one that close closes.
func (s *source) keep(input store.Input) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.ctx.Err(); err != nil {
		_ = input.Close() // Nothing was read.
		return err
	}
	s.input = input
	return nil
}

func (s *source) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.cancel()
	if s.input != nil && !s.closed {
		s.closed = true
		_ = s.input.Close() // Closing cannot spoil what was read.
	}
}

func (s *source) release() {
	if s.users.Add(-1) == 0 {
		s.close()
	}
}

// reopen opens the file again, and checks that it is as the survey found it.
func (s *source) reopen() (store.Input, error) {
	input, err := s.scan.inputs.Open(s.scan.ctx, s.Path)
	if err != nil {
		return nil, fmt.Errorf("the file was there when the run began, but now: %w", err)
	}
	if size := input.Size(); size != s.size {
		_ = input.Close() // Nothing was read.
		if size < s.size {
			return nil, errShrank
		}
		return nil, fmt.Errorf("the file grew from %d to %d bytes during the run: run again once it is complete", s.size, size)
	}
	return input, nil
}

// verify checks that a file that took more than one read has not changed meanwhile.
func (s *source) verify(b *block) error {
	if !b.last || b.offset == 0 || s.size < 0 || s.Path == "-" {
		return nil
	}
	input, err := s.reopen()
	if err != nil {
		return err
	}
	return input.Close()
}

// run opens the source and, if it is a stream, reads it to the end.
func (s *source) run(queueLength int) {
	s.err = s.open()
	if s.body != nil {
		defer s.body.close()
	}
	if s.err == nil && s.body.stream != nil {
		s.queue = make(chan block, queueLength)
	}
	close(s.ready)
	if s.queue != nil {
		s.pump()
	}
}

func (s *source) open() (err error) {
	if s.Path == "" {
		s.body = &body{file: bytes.NewReader(nil)}
		return nil
	}
	if s.input == nil {
		input, err := s.reopen()
		if err != nil {
			return err
		}
		if err := s.keep(input); err != nil {
			return err
		}
	}
	if s.body, err = s.openBody(); err != nil {
		return err
	}
	if err := s.place(s.body); err != nil {
		return err
	}
	if s.Framing.Kind == Fixed && s.body.stream == nil {
		s.offset = s.from
	}
	return nil
}

func (s *source) openBody() (*body, error) { return openBody(s.input, s.Path, &s.Framing) }

// blockAt plans the block at an offset, as if the body had no end.
func (s *source) blockAt(offset int64) block {
	size := s.scan.options.BlockSize
	if length := s.Framing.Length; s.Framing.Kind == Fixed {
		count := max(size/length, 1)
		if count > vector.Size {
			count -= count % vector.Size
		}
		size = count * length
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
		b.stored = s.body.consumed.Load()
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

// next claims the source's next block, whose stored becomes the bytes that it
// adds to the count. The claimant calls release when it has read the block.
func (s *source) next() block {
	b := s.await()
	if !b.last {
		s.users.Add(1)
	}
	if b.err != nil {
		b.stored = 0
		return b
	}
	if s.size >= 0 {
		b.stored = max(min(b.stored, s.storedTo)-s.storedFrom, s.reported)
		if b.last {
			b.stored = s.storedTo - s.storedFrom
		}
	}
	b.stored, s.reported = b.stored-s.reported, b.stored
	if s.Framing.Kind != Fixed {
		b.before, b.after = s.link, &handover{done: make(chan struct{})}
		s.link = b.after
	}
	return b
}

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
	b.stored = s.offset
	return b
}
