package output

import (
	"context"
	"sync/atomic"

	"github.com/onepass/onepass/store"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/vector/ordered"
)

// Render appends the bytes of a batch. Levels is nil if all its lines are rows.
// Several threads call it at once.
type Render func(dst []byte, batch *vector.Batch, levels *Levels) ([]byte, error)

// Stream is the part that the formats share: a vector.Sink that renders batches
// on the threads that bring them, passes the bytes on in order, and keeps the
// output's own totals. No piece that it passes on ends within a batch.
type Stream struct {
	pieces  *ordered.Stream
	render  Render
	rows    atomic.Int64
	trailer *trailer
	// exit is nil unless the rows go through a write exit.
	exit *writeExit
}

// NewStream returns a stream of the output's rows into target.
func (s *Spec) NewStream(ctx context.Context, target ordered.Target, render Render) *Stream {
	return &Stream{pieces: ordered.New(ctx, target, s.Backlog()), render: render, trailer: newTrailer(s)}
}

// Rows returns how many rows the stream has taken.
func (s *Stream) Rows() int64 { return s.rows.Load() }

// Finish finishes a file that holds the stream's rows, once all else has been written to it.
func (s *Stream) Finish(file store.Output) (Result, error) {
	if s.exit != nil {
		return Result{Rows: s.Rows()}, s.exit.finish(s.Rows())
	}
	return Result{Rows: s.Rows()}, file.Finish(s.Rows())
}

// Writer returns a writer that takes rows alone. A format that shows totals returns a TotalWriter in its place.
func (s *Stream) Writer() vector.Writer { return struct{ vector.Writer }{s.TotalWriter()} }

// TotalWriter returns a writer that takes total lines too.
func (s *Stream) TotalWriter() TotalWriter { return &streamWriter{s.pieces.Lane(), s} }

type streamWriter struct {
	*ordered.Lane
	stream *Stream
}

func (w *streamWriter) Write(batch *vector.Batch) error { return w.WriteLines(batch, nil) }

func (w *streamWriter) WriteLines(batch *vector.Batch, levels *Levels) error {
	if len(batch.Rows) == 0 {
		return nil
	}
	rows := WithoutTotals(batch.Rows, levels)
	w.stream.rows.Add(int64(len(rows)))
	w.stream.trailer.add(batch.Columns, rows)
	return w.Add(func(dst []byte) ([]byte, error) { return w.stream.render(dst, batch, levels) })
}
