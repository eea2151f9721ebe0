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
	// shortest is the least length of a record.
	shortest int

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
	m.Run = run
	m.Records = 1 // the control record
	for i := range m.Views {
		v := &m.Views[i]
		v.LimitReached = limitReached[v.View.ID]
		m.Records += v.Rows + int64(len(v.Headers))
	}
	if err := w.writeClosing(); err != nil {
		return nil, err
	}
	return m, w.writeManifest()
}

// writeClosing writes the header and control records, in blocks of their own.
func (w *Writer) writeClosing() error {
	m := &w.manifest
	var records []byte
	var count int64
	for record := range m.closingRecords() {
		records = append(records, record.bytes...)
		count++
		if len(records) < blockSize && record.view != nil {
			continue
		}
		stored, err := m.Compression.append(nil, records)
		if err != nil {
			return err
		}
		if _, err := w.output.Write(stored); err != nil {
			return err
		}
		m.Closing = append(m.Closing, newBlock(m.Bytes, stored, len(records), count))
		m.Bytes += int64(len(stored))
		records, count = records[:0], 0
	}
	return w.output.Finish(m.Records)
}

func (w *Writer) writeManifest() error {
	name := w.name + ManifestSuffix
	text, err := w.manifest.marshal()
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	if len(text) > largestManifest {
		return fmt.Errorf("%s would pass the limit of %d GB: divide the extract with --part", name, largestManifest>>30)
	}
	output, err := w.stage.Create(store.Target{Name: name})
	if err != nil {
		return err
	}
	if _, err := output.Write(text); err != nil {
		return err
	}
	return output.Finish(1)
}

func newBlock(offset int64, stored []byte, size int, records int64) block {
	return block{Offset: offset, Stored: int64(len(stored)), Size: int64(size), Records: records, Checksum: xxh3.Hash(stored)}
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
