package inputs

import (
	"context"
	"errors"
	"io"
	"sync"

	"github.com/onepass/onepass/exit"
	"github.com/onepass/onepass/exit/runner"
	"github.com/onepass/onepass/store"
)

// exitStorage is a storage in which the file of each read exit is a stream.
type exitStorage struct {
	store.Storage
	exits *runner.Set
}

func (s exitStorage) Size(ctx context.Context, path string) (int64, error) {
	if _, isExit := s.exits.UseAt(path); isExit {
		return -1, nil
	}
	return s.Storage.Size(ctx, path)
}

func (s exitStorage) Open(ctx context.Context, path string) (store.Input, error) {
	if use, isExit := s.exits.UseAt(path); isExit {
		return &exitStream{ctx: ctx, exits: s.exits, use: use}, nil
	}
	return s.Storage.Open(ctx, path)
}

// exitStream starts its exit at the first Read. A scan opens all its streams at
// once, and a file of many partitions should not start as many unloads at once.
type exitStream struct {
	ctx   context.Context
	exits *runner.Set
	use   exit.Use

	start sync.Once
	file  io.ReadCloser
	err   error
}

func (s *exitStream) Read(p []byte) (int, error) {
	s.start.Do(func() { s.file, s.err = s.exits.Read(s.ctx, s.use) })
	if s.err != nil {
		return 0, s.err
	}
	return s.file.Read(p)
}

func (s *exitStream) Close() error {
	s.start.Do(func() { s.err = io.ErrClosedPipe })
	if s.err != nil {
		return nil // The exit never ran.
	}
	return s.file.Close()
}

func (*exitStream) Size() int64                       { return -1 }
func (*exitStream) ReadAt([]byte, int64) (int, error) { return 0, errors.ErrUnsupported }

// isExit reports whether a read exit writes the file with that path.
func (f *Found) isExit(path string) bool {
	_, found := f.program.Pass.Exits.UseAt(path)
	return found
}
