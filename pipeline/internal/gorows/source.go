package gorows

import (
	"context"
	"errors"
	"fmt"
	"io"
	"reflect"
	"strings"

	"github.com/onepass/onepass/store"
	"github.com/onepass/onepass/views"
)

// Source is a program's rows.
type Source struct {
	Row reflect.Type
	// Range calls visit with each row, as an addressable value, until either has an error.
	Range func(visit func(row reflect.Value) error) error
}

// Supply returns a storage in which each source is a stream, at the path that
// the pass reads it from. It refuses a source whose structs do not suit its file.
func Supply(beneath store.Storage, sources map[string]Source, pass *views.Pass) (store.Storage, error) {
	s := storage{Storage: beneath, supplies: map[string]supply{}}
	for _, file := range pass.Files {
		if len(file.Partitions) == 0 {
			continue
		}
		path := file.Partitions[0].Path
		name, supplied := strings.CutPrefix(path, views.SuppliedFolder)
		if !supplied {
			continue
		}
		// The file may be listed twice, as events and as a reference, and each listing has its own readers.
		encoder, err := newEncoder(sources[name].Row, file, bytesRead(pass, file))
		if err != nil {
			return nil, fmt.Errorf("source %s: %w", name, err)
		}
		s.supplies[path] = supply{sources[name], encoder}
	}
	return s, nil
}

type storage struct {
	store.Storage
	// supplies are by path.
	supplies map[string]supply
}

type supply struct {
	Source
	*encoder
}

func (s storage) Size(ctx context.Context, path string) (int64, error) {
	if _, supplied := s.supplies[path]; supplied {
		return -1, nil
	}
	return s.Storage.Size(ctx, path)
}

// Open starts a goroutine that ranges over the rows.
func (s storage) Open(ctx context.Context, path string) (store.Input, error) {
	supply, supplied := s.supplies[path]
	if !supplied {
		return s.Storage.Open(ctx, path)
	}
	reader, writer := io.Pipe()
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		defer context.AfterFunc(ctx, func() { writer.CloseWithError(context.Cause(ctx)) })()
		// If the program's iterator calls runtime.Goexit, this is the outcome.
		err := errors.New("the source stopped without reaching its end")
		defer func() {
			if cause := recover(); cause != nil {
				err = fmt.Errorf("the source panicked: %v", cause)
			}
			writer.CloseWithError(err)
		}()
		err = supply.writeTo(writer)
	}()
	return stream{reader, ended}, nil
}

func (s supply) writeTo(w io.Writer) error {
	const chunk = 64 << 10
	var (
		buffer []byte
		room   scratch
		number int64
	)
	err := s.Range(func(row reflect.Value) (err error) {
		number++
		if buffer, err = s.append(buffer, row, &room); err != nil {
			return fmt.Errorf("row %d: %w", number, err)
		}
		if len(buffer) >= chunk {
			_, err = w.Write(buffer)
			buffer = buffer[:0]
		}
		return err
	})
	if err != nil {
		return sourceError{err}
	}
	_, err = w.Write(buffer)
	return err
}

// sourceError keeps a program's own io.EOF from passing for the end of the stream.
type sourceError struct{ error }

func (e sourceError) Is(target error) bool {
	return target != io.EOF && target != io.ErrUnexpectedEOF && errors.Is(e.error, target) //nolint:errorlint // The target is a sentinel.
}

func (e sourceError) As(target any) bool { return errors.As(e.error, target) }

// stream is a store.Input.
type stream struct {
	*io.PipeReader
	ended <-chan struct{}
}

func (stream) Size() int64                       { return -1 }
func (stream) ReadAt([]byte, int64) (int, error) { return 0, errors.ErrUnsupported }

// Close waits for the program's iterator to return, so that none of its code runs once the run has ended.
func (s stream) Close() error {
	err := s.PipeReader.Close()
	<-s.ended
	return err
}

// bytesRead returns the expressions by which a pass takes bytes from a file: the inputs that are a table's cells, or the slices of a record.
func bytesRead(pass *views.Pass, file *views.File) (read []*views.Expr) {
	visit := func(reads *views.File, e *views.Expr) {
		if reads == file && (e.Op == views.OpInput && e.Input > 0 || e.Op == views.OpSlice && e.Args[0].Op == views.OpInput && e.Args[0].Input == 0) {
			read = append(read, e)
		}
	}
	walker := views.Walker{Visit: visit}
	for _, view := range pass.Views {
		for _, source := range view.Sources {
			walker.Source(source)
		}
	}
	if file.Claimed != nil {
		for part := range file.Claimed.Parts() {
			visit(file, part)
		}
	}
	return read
}
