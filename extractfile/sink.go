package extractfile

import (
	"fmt"
	"sync"

	"github.com/onepass/onepass/vector"
)

type sink struct {
	file  *Writer
	index int
}

func (s sink) Writer() vector.Writer {
	return &viewWriter{sink: s, view: &s.file.manifest.Views[s.index], labelled: make([]byte, labelSize)}
}

// encoders are shared by all views, as a file may have hundreds on each thread.
var encoders = sync.Pool{New: func() any { return new(encoder) }}

// viewWriter makes fragments of one view's rows, for one thread.
type viewWriter struct {
	sink
	view   *StoredView
	number vector.Unit
	unit   *unit
	// labelled is room for a label, and then the count records of the open fragment.
	labelled []byte
	count    int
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

// write adds a batch to the open fragment, in halves if it is larger than a block.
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
	if w.labelled, err = e.append(w.labelled); err != nil {
		return err
	}
	w.count += len(b.Rows)
	if len(w.labelled) < labelSize+w.file.fragmentSize {
		return nil
	}
	return w.flush()
}

// flush ends the open fragment.
func (w *viewWriter) flush() error {
	if w.count == 0 {
		return nil
	}
	f := fragment{view: w.index, partition: w.file.specs[w.index].Partition(w.number), count: w.count, records: w.labelled[labelSize:]}
	f.putLabel(w.labelled)
	w.unit.mu.Lock()
	defer w.unit.mu.Unlock()
	lane := w.unit.lane
	if len(lane.Buffer) == 0 && len(f.records) >= blockSize/2 {
		// A large fragment changes places with the lane's buffer, which spares copying it.
		lane.Buffer, w.labelled = w.labelled, lane.Buffer
	} else {
		lane.Buffer = append(lane.Buffer, w.labelled...)
	}
	w.labelled = append(w.labelled[:0], make([]byte, labelSize)...)
	w.count = 0
	return lane.Flush()
}

func (w *viewWriter) End() error {
	if err := w.flush(); err != nil {
		return err
	}
	return w.file.leave(w.number, w.unit)
}
