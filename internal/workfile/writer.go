package workfile

import (
	"context"
	"encoding/json"
	"fmt"
	"sync"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/onepass/onepass/internal/ordered"
	"github.com/onepass/onepass/internal/store"
	"github.com/onepass/onepass/internal/vector"
	"github.com/onepass/onepass/views"
)

const (
	// blockSize is where a block ends, if its file has few views. It stays in the second-level cache.
	blockSize = 256 << 10
	// threadBuffers is what the open blocks of one thread share, down to smallestBlock each.
	threadBuffers = 4 << 20
	smallestBlock = 16 << 10
)

// Options shape an extract file.
type Options struct {
	Compression Compression
	// Rank is the file's place, from 1, among those of its run.
	Rank    int
	RunDate time.Time
	// Memory bounds the blocks that wait for their turn.
	Memory int64
}

// Spec describes the rows of one view.
type Spec struct {
	View   *views.View
	Schema vector.Schema
	// Partitions names the source of each header record.
	Partitions []string
	// Partition gives the index in Partitions of a unit that has rows. It never decreases.
	Partition func(vector.Unit) int
}

// Writer writes one extract file. Every view's sink must see every unit, and
// the views must go through the units together, as they do in a scan.
type Writer struct {
	stage     store.Stage
	name      string
	output    store.Output
	stream    *ordered.Stream
	specs     []Spec
	manifest  Manifest
	blockSize int
	shortest  int

	mu    sync.Mutex
	units []*unit
	lanes []*ordered.Lane // idle
}

// unit is the blocks that all views make of one unit. Their offsets count from its start.
type unit struct {
	mu     sync.Mutex
	lane   *ordered.Lane
	open   int // views that have not ended it
	size   int64
	blocks []placedBlock
}

// Create stages an extract file.
func Create(ctx context.Context, stage store.Stage, name string, options Options, specs []Spec) (*Writer, error) {
	w := &Writer{
		stage:     stage,
		name:      name,
		specs:     specs,
		manifest:  Manifest{Compression: options.Compression, Rank: options.Rank, RunDate: options.RunDate},
		blockSize: min(max(threadBuffers/max(len(specs), 1), smallestBlock), blockSize),
	}
	for _, spec := range specs {
		stored := StoredView{View: spec.View, Headers: make([]Header, len(spec.Partitions))}
		for i, index := range spec.View.Extracted() {
			stored.Cells = append(stored.Cells, cellFor(spec.View, &spec.View.Columns[index], spec.Schema[i]))
		}
		for i, source := range spec.Partitions {
			stored.Headers[i].Source = source
		}
		// What could not be read back is better refused before the scan.
		if err := checkView(spec.View, stored.Cells); err != nil {
			return nil, fmt.Errorf("view %s cannot go into an extract file: %w", spec.View.Name, err)
		}
		stored.layout = newLayout(spec.View, stored.Cells)
		w.manifest.Views = append(w.manifest.Views, stored)
	}
	w.shortest = w.manifest.shortestRecord()
	var err error
	if w.output, err = stage.Create(store.Target{Name: name}); err != nil {
		return nil, err
	}
	w.stream = ordered.New(ctx, w.output, options.Memory)
	return w, nil
}

// Sink returns the sink of the view at that index in the specs.
func (w *Writer) Sink(index int) vector.Sink { return sink{w, index} }

// Close ends the file with its header and control records, and stages its
// manifest, which keeps run. Every unit must have ended.
func (w *Writer) Close(run json.RawMessage, limitReached map[views.ViewID]bool) (*Manifest, error) {
	m := &w.manifest
	for _, u := range w.units {
		for _, b := range u.blocks {
			b.Offset += m.Bytes
			b.view.Blocks = append(b.view.Blocks, *b.block)
			b.view.Headers[b.Partition].Rows += b.Records
			b.view.Rows += b.Records
		}
		m.Bytes += u.size
	}
	m.Run, m.Records = run, 1
	for i := range m.Views {
		v := &m.Views[i]
		v.LimitReached = limitReached[v.View.ID]
		m.Records += v.Rows + int64(len(v.Headers))
	}
	if err := w.writeClosing(); err != nil {
		return nil, err
	}
	text, err := m.marshal()
	if err != nil {
		return nil, fmt.Errorf("the manifest of %s: %w", w.name, err)
	}
	output, err := w.stage.Create(store.Target{Name: w.name + ManifestSuffix})
	if err != nil {
		return nil, err
	}
	if _, err := output.Write(text); err != nil {
		return nil, err
	}
	return m, output.Finish(1)
}

func (w *Writer) writeClosing() error {
	m := &w.manifest
	var records []byte
	var count int64
	err := m.closingRecords(func(record []byte, view *StoredView, _ Header) error {
		if records, count = append(records, record...), count+1; len(records) < blockSize && view != nil {
			return nil
		}
		stored, err := m.Compression.append(nil, records)
		if err != nil {
			return err
		}
		m.Closing = append(m.Closing, newBlock(m.Bytes, stored, records, count))
		m.Bytes += int64(len(stored))
		records, count = records[:0], 0
		_, err = w.output.Write(stored)
		return err
	})
	if err != nil {
		return err
	}
	return w.output.Finish(m.Records)
}

func newBlock(offset int64, stored, records []byte, count int64) block {
	return block{Offset: offset, Stored: int64(len(stored)), Size: int64(len(records)), Records: count, Checksum: xxh3.Hash(stored)}
}

// join returns a unit, which it begins if no other view has.
func (w *Writer) join(number vector.Unit) (*unit, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for int(number) >= len(w.units) {
		w.units = append(w.units, &unit{open: len(w.specs)})
	}
	u := w.units[number]
	if u.lane != nil {
		return u, nil
	}
	if last := len(w.lanes) - 1; last >= 0 {
		u.lane, w.lanes = w.lanes[last], w.lanes[:last]
	} else {
		u.lane = w.stream.Lane()
	}
	return u, u.lane.Begin(number)
}

// leave ends a unit for one view.
func (w *Writer) leave(u *unit) error {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.open--; u.open > 0 {
		return nil
	}
	err := u.lane.End()
	w.mu.Lock()
	defer w.mu.Unlock()
	w.lanes = append(w.lanes, u.lane)
	return err
}

type sink struct {
	file  *Writer
	index int
}

func (s sink) Writer() vector.Writer {
	return &viewWriter{file: s.file, spec: &s.file.specs[s.index], view: &s.file.manifest.Views[s.index]}
}

// encoders are shared by all views, as a file may have hundreds on each thread.
var encoders = sync.Pool{New: func() any { return new(encoder) }}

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
	e := encoders.Get().(*encoder)
	defer encoders.Put(e)
	if err := w.write(e, b.Columns, b.Rows); err != nil {
		return fmt.Errorf("view %s: %w", w.view.View.Name, err)
	}
	return nil
}

func (w *viewWriter) write(e *encoder, columns []*vector.Vector, rows vector.Rows) (err error) {
	size := e.measure(w.view.layout, columns, rows, w.file.shortest)
	switch {
	case size > blockSize && len(rows) > 1:
		if err := w.write(e, columns, rows[:len(rows)/2]); err != nil {
			return err
		}
		return w.write(e, columns, rows[len(rows)/2:])
	case size > largestRecord:
		return fmt.Errorf("an extract record would pass the limit of %d MB", largestRecord>>20)
	}
	if w.records, err = e.append(w.records, w.view.layout, columns, int(size)); err != nil {
		return err
	}
	if w.count += int64(len(rows)); len(w.records) < w.file.blockSize {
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
	start := len(u.lane.Buffer)
	if u.lane.Buffer, err = w.file.manifest.Compression.append(u.lane.Buffer, w.records); err != nil {
		return err
	}
	b := newBlock(u.size, u.lane.Buffer[start:], w.records, w.count)
	b.Partition = w.spec.Partition(w.number)
	u.blocks, u.size = append(u.blocks, placedBlock{&b, w.view}), u.size+b.Stored
	w.records, w.count = w.records[:0], 0
	return u.lane.Flush()
}

func (w *viewWriter) End() error {
	if err := w.flush(); err != nil {
		return err
	}
	return w.file.leave(w.unit)
}
