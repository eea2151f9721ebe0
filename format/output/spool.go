package output

import (
	"bytes"
	"io"
	"slices"

	"github.com/onepass/onepass/store"
)

// Spool holds bytes until their turn comes: in memory while they are few, and
// then in a temporary file. It is for one thread at a time.
type Spool struct {
	scratch store.Scratch
	memory  int64
	file    store.Temp
	spilled int64
	tail    []byte
}

// NewSpool returns a spool that keeps up to memory bytes in memory.
func (s *Spec) NewSpool(memory int64) *Spool { return &Spool{scratch: s.Scratch, memory: memory} }

// Len returns the number of bytes held.
func (s *Spool) Len() int64 { return s.spilled + int64(len(s.tail)) }

// Append adds a copy of p.
func (s *Spool) Append(p []byte) (err error) {
	if int64(len(s.tail)+len(p)) <= s.memory {
		if len(s.tail)+len(p) > cap(s.tail) {
			// Left to itself, append would copy a long tail many times over.
			s.tail = slices.Grow(s.tail, max(len(p), min(len(s.tail), int(s.memory)-len(s.tail))))
		}
		s.tail = append(s.tail, p...)
		return nil
	}
	if s.file == nil {
		if s.file, err = s.scratch.Temp(); err != nil {
			return err
		}
	}
	for _, part := range [][]byte{s.tail, p} {
		if _, err := s.file.WriteAt(part, s.spilled); err != nil {
			return err
		}
		s.spilled += int64(len(part))
	}
	s.tail = s.tail[:0]
	return nil
}

// Reserve makes the spool an ordered.Target.
func (s *Spool) Reserve(p []byte) func() error {
	err := s.Append(p)
	return func() error { return err }
}

// Reader reads the bytes held.
func (s *Spool) Reader() io.Reader { return s.Section(0, s.Len()) }

// Section reads some of the bytes held.
func (s *Spool) Section(offset, length int64) io.Reader {
	inFile := min(max(s.spilled-offset, 0), length)
	tail := s.tail[max(offset-s.spilled, 0):][:length-inFile]
	if inFile == 0 {
		return bytes.NewReader(tail)
	}
	return io.MultiReader(io.NewSectionReader(s.file, offset, inFile), bytes.NewReader(tail))
}

// Write is Append.
func (s *Spool) Write(p []byte) (int, error) { return len(p), s.Append(p) }

// Take empties the spool and returns its bytes, which are then the caller's. In exchange it
// gets a spare buffer, which it either keeps or returns with the bytes in it.
func (s *Spool) Take(spare []byte) (all []byte, err error) {
	if s.spilled == 0 && int64(cap(spare)) <= s.memory {
		all, s.tail = s.tail, spare[:0]
		return all, nil
	}
	all = slices.Grow(spare[:0], int(s.Len()))[:s.Len()]
	_, err = io.ReadFull(s.Reader(), all)
	s.spilled, s.tail = 0, s.tail[:0]
	return all, err
}

// Close frees the memory, and removes the temporary file if there is one.
func (s *Spool) Close() error {
	s.tail = nil
	if s.file == nil {
		return nil
	}
	return s.file.Close()
}
