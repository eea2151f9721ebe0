package extractfile

import (
	"context"
	"encoding/json"
	"fmt"
	"sync"
	"time"

	"github.com/onepass/onepass/store"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/vector/ordered"
	"github.com/onepass/onepass/views"
)

const (
	// blockSize is where a block ends, if its file has few views. It stays in the second-level cache.
	blockSize = 256 << 10
	// A file's views share openBlocks for their unfinished blocks, and on each thread
	// threadBuffers for their unfinished fragments, down to smallestShare each.
	openBlocks    = 16 << 20
	threadBuffers = 4 << 20
	smallestShare = 16 << 10
)

// shareOf returns what each of so many views may fill of some room.
func shareOf(room, views int) int { return min(max(room/max(views, 1), smallestShare), blockSize) }

// Options shape an extract file.
type Options struct {
	Compression Compression
	// Rank is the file's place, from 1, among those of its run.
	Rank    int
	RunDate time.Time
	// Memory bounds the records that wait for their turn.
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
	stage    store.Stage
	name     string
	output   store.Output
	stream   *ordered.Stream // of fragments, to the gatherer
	gatherer *gatherer
	specs    []Spec
	manifest Manifest
	// fragmentSize is where a fragment ends, unless its unit does first.
	fragmentSize int
	// shortest is the least length of a record.
	shortest int

	mu    sync.Mutex
	units map[vector.Unit]*unit // those that are open
	lanes []*ordered.Lane       // idle
}

// unit is the way that all views' fragments of one unit take.
type unit struct {
	mu   sync.Mutex
	lane *ordered.Lane
	open int // views that have not ended it
}

// Create stages an extract file.
func Create(ctx context.Context, stage store.Stage, name string, options Options, specs []Spec) (*Writer, error) {
	w := &Writer{
		stage:        stage,
		name:         name,
		specs:        specs,
		manifest:     Manifest{Compression: options.Compression, Rank: options.Rank, RunDate: options.RunDate},
		fragmentSize: shareOf(threadBuffers, len(specs)),
		units:        map[vector.Unit]*unit{},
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
	// Records wait in three places: as fragments, as finished blocks, and compressed.
	memory := max(options.Memory-int64(len(specs)*shareOf(openBlocks, len(specs))), 0) / 3
	w.gatherer = newGatherer(ctx, w.output, &w.manifest, memory)
	w.stream = ordered.New(ctx, w.gatherer, memory)
	return w, nil
}

// Sink returns the sink of the view at that index in the specs.
func (w *Writer) Sink(index int) vector.Sink { return sink{w, index} }

// Close ends the file with its header and control records, and stages its
// manifest, which keeps run. Every unit must have ended.
func (w *Writer) Close(run json.RawMessage, limitReached map[views.ViewID]bool) (*Manifest, error) {
	if err := w.gatherer.flush(); err != nil {
		return nil, err
	}
	m := &w.manifest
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
	m.index(w.gatherer.blocks)
	return m, w.writeManifest()
}

// writeClosing writes the header and control records, in blocks of their own.
func (w *Writer) writeClosing() error {
	m := &w.manifest
	var closing fragment
	for record := range m.closingRecords() {
		closing.records = append(closing.records, record.bytes...)
		closing.count++
		if len(closing.records) < blockSize && record.view != nil {
			continue
		}
		write := w.gatherer.place(nil, closing)
		if err := write(); err != nil {
			return err
		}
		closing = fragment{records: closing.records[:0]}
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

// join returns a unit, which it begins if no other view has.
func (w *Writer) join(number vector.Unit) (*unit, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if u := w.units[number]; u != nil {
		return u, nil
	}
	u := &unit{open: len(w.specs)}
	w.units[number] = u
	if last := len(w.lanes) - 1; last >= 0 {
		u.lane, w.lanes = w.lanes[last], w.lanes[:last]
	} else {
		u.lane = w.stream.Lane()
	}
	return u, u.lane.Begin(number)
}

// leave ends a unit for one view.
func (w *Writer) leave(number vector.Unit, u *unit) error {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.open--
	if u.open > 0 {
		return nil
	}
	err := u.lane.End()
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.units, number)
	w.lanes = append(w.lanes, u.lane)
	return err
}
