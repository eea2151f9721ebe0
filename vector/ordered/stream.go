// Package ordered puts the work of several threads back in the order of its units.
//
// A [Queue] is a reorder buffer, for results that can wait while their thread goes on.
// The other two types are built on it. [Turns] makes a thread wait until the units before
// its own are done, and a [Stream] writes the bytes that threads render to one file.
package ordered

import (
	"bytes"
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/onepass/onepass/vector"
)

// Target takes a stream's pieces, as a store.Output does. Reserve is called in
// order, by one thread at a time. The functions that it returns are started in
// that order too, and run side by side.
type Target interface {
	Reserve(piece []byte) (write func() error)
}

const (
	// A piece stays in the second-level cache between rendering and copying,
	// beside the input: 256 KB made a conversion to CSV a tenth slower.
	largestPiece  = 96 << 10
	smallestPiece = 4 << 10
	// longQueue is how many placed pieces one thread is left to copy alone.
	longQueue = 32
)

// Stream lets several threads render units at once, and writes their bytes in the order of the units.
//
// Each thread appends to the Buffer of its own Lane, which sends the bytes on in pieces. A piece gets its
// place in the target as soon as all earlier pieces have theirs, and any free thread then copies it there.
// A thread that runs ahead parks its pieces, and waits only once parked pieces fill the stream's memory.
// The thread with the lowest unit never waits for another to render, so threads may feed any number of streams.
//
// Once every unit has ended, every piece has been written: there is nothing to flush.
type Stream struct {
	ctx       context.Context
	target    Target
	memory    int
	pieceSize int
	// largestKept is the largest buffer that the stream keeps for itself. Once it has filled a larger, it keeps none.
	largestKept int
	borrows     atomic.Bool

	mu      sync.Mutex
	changed chan struct{}   // closed to wake the waiting lanes; nil if none waits
	parked  Queue[[][]byte] // the pieces that have no place yet
	ready   []placedPiece
	held    int // bytes of buffers that are parked, ready or being copied
	copying int // threads that are in a write function
	free    [][]byte
	err     error
}

type placedPiece struct {
	piece []byte
	write func() error
}

// New returns a stream that holds back about memory bytes at most, besides a
// piece for each lane. It takes only what its pieces need.
func New(ctx context.Context, target Target, memory int64) *Stream {
	limit := int(min(memory, 1<<30))
	return &Stream{
		ctx:         ctx,
		target:      target,
		memory:      limit,
		pieceSize:   min(max(limit/16, smallestPiece), largestPiece),
		largestKept: max(limit/4, 4*smallestPiece),
	}
}

// lent is a pool of buffers that are too large for one stream to keep. With many streams in little
// memory, a single rendered batch can be more than a stream's share, so all streams borrow from this pool.
var lent = sync.Pool{New: func() any { return new([]byte) }}

// Lane is one thread's way into a stream.
type Lane struct {
	// Buffer is appended to between Begin and End. Pieces are cut only where
	// Flush or End was called.
	Buffer []byte
	stream *Stream
	unit   vector.Unit
}

// Lane returns a lane for one thread.
func (s *Stream) Lane() *Lane { return &Lane{stream: s} }

// Begin starts a unit, under the rules of vector.Sink.
func (l *Lane) Begin(unit vector.Unit) error {
	s := l.stream
	s.mu.Lock()
	defer s.mu.Unlock()
	l.unit = unit
	if l.Buffer == nil {
		l.Buffer = s.reuse()
	}
	return s.err
}

// Add has render append to the buffer, and then flushes.
func (l *Lane) Add(render func(dst []byte) ([]byte, error)) (err error) {
	s := l.stream
	if cap(l.Buffer) == 0 {
		l.Buffer = *lent.Get().(*[]byte)
	}
	if l.Buffer, err = render(l.Buffer); err != nil {
		return err
	}
	if len(l.Buffer) > s.largestKept/2 { // A buffer has up to twice the room that it needs.
		s.borrows.Store(true)
	} else if cap(l.Buffer) > s.largestKept && !s.borrows.Load() {
		borrowed := l.Buffer
		l.Buffer = bytes.Clone(borrowed)
		lent.Put(new(borrowed[:0]))
	}
	return l.Flush()
}

// Flush sends the buffer on its way if it has grown to a piece, or is too large to keep.
func (l *Lane) Flush() error {
	if len(l.Buffer) < l.stream.pieceSize && cap(l.Buffer) <= l.stream.largestKept {
		return nil
	}
	return l.send(false)
}

// End ends the unit.
func (l *Lane) End() error { return l.send(true) }

// send parks the buffer until its turn, which may have come.
func (l *Lane) send(ended bool) error {
	s := l.stream
	s.mu.Lock()
	defer s.mu.Unlock()
	if pieces := s.parked.At(l.unit); len(l.Buffer) > 0 {
		*pieces = append(*pieces, l.Buffer)
		s.held += cap(l.Buffer)
	} else if l.Buffer != nil {
		s.recycle(l.Buffer)
	}
	l.Buffer = nil
	if ended {
		s.parked.End(l.unit)
	}
	if l.unit == s.parked.Head() {
		s.place()
	}
	s.serve(l.unit)
	if !ended {
		l.Buffer = s.reuse()
	}
	return s.err
}

// serve makes the calling thread copy placed pieces, or wait, until it may go on rendering its unit.
func (s *Stream) serve(unit vector.Unit) {
	for s.err == nil {
		full := s.held > s.memory
		// Writes to one file mostly queue for its lock in the kernel, so a
		// second thread joins in only when the first falls behind.
		switch {
		case len(s.ready) > 0 && (s.copying == 0 || len(s.ready) > longQueue || full):
			s.copyNext()
		case full && unit > s.parked.Head():
			s.wait()
		default:
			return
		}
	}
}

func (s *Stream) reuse() (buffer []byte) {
	if last := len(s.free) - 1; last >= 0 {
		buffer, s.free = s.free[last], s.free[:last]
	}
	return buffer
}

func (s *Stream) recycle(buffer []byte) {
	if cap(buffer) <= s.largestKept && !s.borrows.Load() {
		s.free = append(s.free, buffer[:0])
		return
	}
	lent.Put(new(buffer[:0]))
}

// Put renders a whole unit as one piece. It suits a Target whose own writes feed another stream.
func (s *Stream) Put(unit vector.Unit, render func(dst []byte) ([]byte, error)) error {
	lane := s.Lane()
	err := lane.Begin(unit)
	if err == nil {
		err = lane.Add(render)
	}
	return errors.Join(err, lane.End())
}

// InTurn joins several writes into one, which returns err or else the first error of a write.
// Every write runs even after an error, because later units may be waiting for it.
func InTurn(writes []func() error, err error) (write func() error) {
	return func() error {
		for _, write := range writes {
			if failed := write(); err == nil {
				err = failed
			}
		}
		return err
	}
}

// place reserves room in the target for every piece whose earlier pieces all have theirs.
func (s *Stream) place() {
	for more := true; more && s.err == nil; _, more = s.parked.Pop() {
		pieces := s.parked.At(s.parked.Head())
		for _, piece := range *pieces {
			s.ready = append(s.ready, placedPiece{piece, s.target.Reserve(piece)})
		}
		*pieces = nil
	}
	s.wake()
}

// copyNext writes the first placed piece, and unlocks the stream meanwhile.
func (s *Stream) copyNext() {
	next := s.ready[0]
	s.ready = s.ready[1:]
	s.copying++
	s.mu.Unlock()
	err := next.write()
	s.mu.Lock()
	s.copying--
	s.held -= cap(next.piece)
	s.recycle(next.piece)
	s.fail(err)
	s.wake()
}

// wait unlocks the stream until a piece is placed or written, or the context ends.
func (s *Stream) wait() {
	if s.changed == nil {
		s.changed = make(chan struct{})
	}
	changed := s.changed
	s.mu.Unlock()
	select {
	case <-changed:
	case <-s.ctx.Done():
	}
	s.mu.Lock()
	s.fail(context.Cause(s.ctx))
}

func (s *Stream) wake() {
	if s.changed != nil {
		close(s.changed)
		s.changed = nil
	}
}

func (s *Stream) fail(err error) {
	if s.err == nil {
		s.err = err
	}
}
