package pipeline

import (
	"sync/atomic"

	"github.com/onepass/onepass/vector"
)

// counter is a vector.Sink that counts the rows on their way to another, as each unit ends.
type counter struct {
	next vector.Sink
	rows *atomic.Int64
	// ended, if set, is told the count so far.
	ended func(rows int64)
}

func (c counter) Writer() vector.Writer { return &countingWriter{Writer: c.next.Writer(), counter: c} }

type countingWriter struct {
	vector.Writer
	counter counter
	inUnit  int64
}

func (w *countingWriter) Write(batch *vector.Batch) error {
	w.inUnit += int64(len(batch.Rows))
	return w.Writer.Write(batch)
}

func (w *countingWriter) End() error {
	if w.inUnit > 0 {
		if rows := w.counter.rows.Add(w.inUnit); w.counter.ended != nil {
			w.counter.ended(rows)
		}
		w.inUnit = 0
	}
	return w.Writer.End()
}
