package runner

import (
	"context"
	"errors"
	"io"
	"sync"

	"github.com/onepass/onepass/exit"
)

// Read starts a read exit, and returns the file that it writes. The file ends
// with io.EOF only if the exit succeeded. Closing the file before its end kills a program.
func (s *Set) Read(ctx context.Context, use exit.Use) (io.ReadCloser, error) {
	b, err := s.find(use)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	r := &reading{use: use}
	var wait func()
	if b.words != nil {
		p, err := start(ctx, b, use, s.timeout)
		if err != nil {
			cancel(err)
			return nil, failure(use, err)
		}
		p.stdin.Close()
		r.from, wait = programFile{p}, p.release
	} else {
		reader, writer := io.Pipe()
		context.AfterFunc(ctx, func() { writer.CloseWithError(context.Cause(ctx)) })
		var function sync.WaitGroup
		function.Go(func() {
			err := guarded(func() error { return b.Read(ctx, use, writer) })
			if errors.Is(err, io.EOF) {
				err = io.ErrUnexpectedEOF // A failure must not pass for the end of the file.
			}
			writer.CloseWithError(err)
		})
		r.from, wait = reader, function.Wait
	}
	r.end = sync.OnceFunc(func() {
		cancel(errAbandoned)
		wait()
		r.mu.Lock()
		defer r.mu.Unlock()
		s.ended(r, use, Count{Bytes: r.bytes})
	})
	s.opened(r, r.end)
	return r, nil
}

// reading is the file of a read exit. It may be closed while another thread reads it.
type reading struct {
	use exit.Use
	end func()

	mu    sync.Mutex
	from  io.Reader
	bytes int64
	err   error
}

func (r *reading) Read(p []byte) (n int, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.err == nil {
		n, r.err = r.from.Read(p)
		r.bytes += int64(n)
		if r.err != io.EOF { //nolint:errorlint // Only a bare io.EOF ends a stream; one that an exit has wrapped is its failure.
			// A reader of records takes an io.ErrUnexpectedEOF for a short last block.
			r.err = failure(r.use, hideEOF(r.err))
		}
	}
	return n, r.err
}

// hideEOF keeps only the text of an error that wraps io.ErrUnexpectedEOF.
func hideEOF(err error) error {
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return errors.New(err.Error())
	}
	return err
}

func (r *reading) Close() error {
	r.end()
	return nil
}

// programFile is a program's standard output, which ends well only if the program does.
type programFile struct{ *process }

func (f programFile) Read(p []byte) (int, error) {
	n, err := f.process.Read(p)
	if err == nil {
		return n, nil
	}
	if failed := f.finish(); failed != nil {
		return n, failed
	}
	return n, err
}
