package workfile

import (
	"fmt"
	"sync"

	"github.com/onepass/onepass/internal/vector"
)

type sink struct {
	file  *Writer
	index int
}

func (s sink) Writer() vector.Writer {
	return &viewWriter{file: s.file, spec: &s.file.specs[s.index], view: &s.file.manifest.Views[s.index]}
}

// encoders are shared by all views, as a file may have hundreds on each thread.
var encoders = sync.Pool{New: func() any { return new(encoder) }}

// viewWriter makes blocks of one view's rows, for one thread. A block ends with its unit at the latest.
type viewWriter struct {
	file   *Writer
	spec   *Spec
	view   *StoredView
	number vector.Unit
	unit   *unit
	// records is the open block.
	records []byte
	count   int64
}

func (w *viewWriter) Begin(number vector.Unit) (err error) {
	w.number = number
	w.unit, err = w.file.join(number)
	return err
}

func (w *viewWriter) Write(b *vector.Batch) error {
	if len(b.Rows) == 0 {
		return nil
	}
	e := encoders.Get().(*encoder)
	defer encoders.Put(e)
	if err := w.write(e, *b); err != nil {
		return fmt.Errorf("view %s: %w", w.view.View.Name, err)
	}
	return nil
}

// write adds a batch to the open block, in halves if it is larger than a block.
func (w *viewWriter) write(e *encoder, b vector.Batch) (err error) {
	size := e.measure(w.view.layout, b, w.file.shortest)
	switch {
	case size > blockSize && len(b.Rows) > 1:
		half := len(b.Rows) / 2
		if err := w.write(e, vector.Batch{Rows: b.Rows[:half], Columns: b.Columns}); err != nil {
			return err
		}
		return w.write(e, vector.Batch{Rows: b.Rows[half:], Columns: b.Columns})
	case size > largestRecord:
		return fmt.Errorf("an extract record would pass the limit of %d MB", largestRecord>>20)
	}
	if w.records, err = e.append(w.records); err != nil {
		return err
	}
	w.count += int64(len(b.Rows))
	if len(w.records) < w.file.blockSize {
		return nil
	}
	return w.flush()
}

// flush ends the open block.
func (w *viewWriter) flush() (err error) {
	if w.count == 0 {
		return nil
	}
	u := w.unit
	u.mu.Lock()
	defer u.mu.Unlock()
	lane, compression := u.lane, w.file.manifest.Compression
	start, size := len(lane.Buffer), len(w.records)
	if compression == Plain && start == 0 && size >= blockSize/2 {
		// A large block changes places with the lane's buffer, which spares copying it.
		lane.Buffer, w.records = w.records, lane.Buffer
	} else if lane.Buffer, err = compression.append(lane.Buffer, w.records); err != nil {
		return err
	}
	b := newBlock(u.size, lane.Buffer[start:], size, w.count)
	b.Partition = w.spec.Partition(w.number)
	u.blocks = append(u.blocks, placedBlock{&b, w.view})
	u.size += b.Stored
	w.records, w.count = w.records[:0], 0
	return lane.Flush()
}

func (w *viewWriter) End() error {
	if err := w.flush(); err != nil {
		return err
	}
	return w.file.leave(w.unit)
}
