package output

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/onepass/onepass/internal/ordered"
	"github.com/onepass/onepass/internal/vector"
)

// Render appends the bytes of a batch. Levels is nil if all its lines are rows.
// Several threads call it at once.
type Render func(dst []byte, batch *vector.Batch, levels *Levels) ([]byte, error)

// Stream is the part that the formats share: a vector.Sink that renders batches
// on the threads that bring them, passes the bytes on in order, and keeps the
// output's own totals. No piece that it passes on ends within a batch.
type Stream struct {
	pieces *ordered.Stream
	render Render
	rows   atomic.Int64
	*trailer
}

// NewStream returns a stream of the output's rows into target.
func (s *Spec) NewStream(ctx context.Context, target ordered.Target, render Render) *Stream {
	return &Stream{pieces: ordered.New(ctx, target, s.Backlog()), render: render, trailer: newTrailer(s)}
}

// Rows returns how many rows the stream has taken.
func (s *Stream) Rows() int64 { return s.rows.Load() }

// Writer returns a writer that takes rows alone.
func (s *Stream) Writer() vector.Writer { return struct{ vector.Writer }{s.TotalWriter()} }

// TotalWriter returns a writer that takes total lines too.
func (s *Stream) TotalWriter() TotalWriter { return &streamWriter{s.pieces.Lane(), s} }

type streamWriter struct {
	*ordered.Lane
	stream *Stream
}

func (w *streamWriter) Write(batch *vector.Batch) error { return w.WriteLines(batch, nil) }

func (w *streamWriter) WriteLines(batch *vector.Batch, levels *Levels) (err error) {
	if len(batch.Rows) == 0 {
		return nil
	}
	rows := withoutTotals(batch.Rows, levels)
	w.stream.rows.Add(int64(len(rows)))
	w.stream.add(batch.Columns, rows)
	if w.Buffer, err = w.stream.render(w.Buffer, batch, levels); err != nil {
		return err
	}
	return w.Flush()
}

// LevelOf returns a line's level, which is Row if there are no levels.
func LevelOf(levels *Levels, row uint16) uint8 {
	if levels == nil {
		return Row
	}
	return levels[row]
}

func withoutTotals(lines vector.Rows, levels *Levels) vector.Rows {
	isTotal := func(row uint16) bool { return levels[row] != Row }
	if levels == nil || !slices.ContainsFunc(lines, isTotal) {
		return lines
	}
	return slices.DeleteFunc(slices.Clone(lines), isTotal)
}
