package records

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"regexp"
	"sync"
	"sync/atomic"

	"github.com/onepass/onepass/store"
)

const standardInput = "-"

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
	offset  int64     // of the next block, unless the body is a stream
	counted int64     // the stored bytes of the blocks so far
	link    *handover // from the last of them

	// users counts the blocks not yet read, and one more until the last is claimed.
	users          atomic.Int32
	records, bytes atomic.Int64
	// titles and skipped count the lines that are no records.
	titles, skipped atomic.Int64

	mu     sync.Mutex
	input  store.Input
	closed bool
}

func newSource(scan *Scan, number int, p Partition) *source {
	if p.Path == "" {
		// No records need no header row and no trailer.
		p.Framing = Framing{Length: 1, Fields: p.Framing.Fields}
	}
	s := &source{Partition: p, scan: scan, number: number, to: math.MaxInt64, ready: make(chan struct{})}
	s.ctx, s.cancel = context.WithCancel(scan.ctx)
	s.users.Store(1)
	return s
}

// fault says where an error was met.
func (s *source) fault(record int64, err error) error {
	path := s.Path
	if path == standardInput {
		path = "standard input"
	}
	if s.Framing.Bound {
		err = boundAdvice{err}
	}
	return &Error{Path: path, Record: record, Err: err}
}

// boundAdvice is an error whose advice spells each key of a pass file as the option of a binding.
type boundAdvice struct{ error }

var advisedKey = regexp.MustCompile("`([a-z_]+): ")

func (e boundAdvice) Error() string { return advisedKey.ReplaceAllString(e.error.Error(), "`$1=") }
func (e boundAdvice) Unwrap() error { return e.error }

// opensOnce reports whether opening the file again would not give the same bytes.
func (s *source) opensOnce() bool { return s.size < 0 || s.Path == standardInput }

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
	if s.opensOnce() {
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
	if !b.last || b.offset == 0 || s.opensOnce() {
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

// open finds the body, and the share within it.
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
