// Package kept holds the finished rows of the views that later stages read, and checks each reading.
//
// The rows are counted, and every column of numbers is added up, as they leave their
// view. Each reader does the same with the columns that it takes. The control report
// lists both sides of each such handover, and is out of balance unless they agree.
package kept

import (
	"cmp"
	"errors"
	"slices"
	"sync"

	"github.com/onepass/onepass/control"
	"github.com/onepass/onepass/records"
	"github.com/onepass/onepass/records/rowstore"
	"github.com/onepass/onepass/store"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/views"
)

// Views is the kept rows of one run. It is safe from several threads at once.
type Views struct {
	memory  rowstore.Memory
	scratch store.Scratch

	mu       sync.Mutex
	rows     map[*views.View]*rows
	readings []reading
}

// rows are those of one view.
type rows struct {
	schema vector.Schema
	open   func(records.Options) records.Source
	// left counts the rows as they left the view.
	left func() Tally
	// store is nil for rows that are in a file.
	store *rowstore.Store
}

type reading struct {
	view   *views.View
	lookup string
	got    *Counter
}

// New returns room for rows: in the memory while it lasts, and then in temporary files.
func New(memory rowstore.Memory, scratch store.Scratch) *Views {
	return &Views{memory: memory, scratch: scratch, rows: map[*views.View]*rows{}}
}

// Keep returns the sink for a view's finished rows. Needed says, by index, which columns some reader takes.
func (k *Views) Keep(view *views.View, schema vector.Schema, needed []bool) vector.Sink {
	held, counter := rowstore.New(schema, needed, k.memory, k.scratch), NewCounter(view, needed)
	open := func(options records.Options) records.Source { return held.Open(view.Name, options) }
	k.put(view, &rows{schema: schema, open: open, left: counter.Tally, store: held})
	return vector.Tee{counter, held}
}

// Adopt takes a view's rows from the file in which another process has left them, with their tally as they left the view.
func (k *Views) Adopt(view *views.View, pages rowstore.Pages, left Tally) {
	k.put(view, &rows{schema: pages.Schema, open: pages.Open, left: func() Tally { return left }})
}

func (k *Views) put(view *views.View, r *rows) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.rows[view] = r
}

// Schema describes the rows of a view of an earlier stage.
func (k *Views) Schema(view *views.View) vector.Schema {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.rows[view].schema
}

// Open starts a reading of those rows, for the table of a lookup or, if that is "", as a source.
func (k *Views) Open(view *views.View, lookup string, options records.Options) records.Source {
	k.mu.Lock()
	defer k.mu.Unlock()
	got := NewCounter(view, options.Needed)
	k.readings = append(k.readings, reading{view, lookup, got})
	return countedSource{k.rows[view].open(options), got}
}

// Handovers returns those of the readings since it was last called, which have ended.
func (k *Views) Handovers(stage int) (all []control.Handover) {
	slices.SortStableFunc(k.readings, func(a, b reading) int {
		return cmp.Or(cmp.Compare(a.view.ID, b.view.ID), cmp.Compare(a.lookup, b.lookup))
	})
	for _, r := range k.readings {
		left, got := k.rows[r.view].left(), r.got.Tally()
		h := control.Handover{View: r.view.Name, Stage: stage, Lookup: r.lookup, RowsLeft: left.Rows, RowsGot: got.Rows}
		for _, column := range r.view.Columns {
			if total, read := got.Totals[column.Name]; read {
				h.Totals = append(h.Totals, control.HandoverTotal{Column: column.Name, Left: left.Totals[column.Name], Got: total})
			}
		}
		all = append(all, h)
	}
	k.readings = nil
	return slices.CompactFunc(all, control.Handover.Equal) // A merged lookup reads the rows once for each partition.
}

// Spilled returns the bytes of a view's rows that went to a temporary file.
func (k *Views) Spilled(view *views.View) int64 {
	if r := k.rows[view]; r != nil && r.store != nil {
		return r.store.Spilled()
	}
	return 0
}

// Drop frees the rows of every view that is no longer wanted. No reading may be under way.
func (k *Views) Drop(wanted func(*views.View) bool) (err error) {
	for view, r := range k.rows {
		if wanted(view) {
			continue
		}
		if delete(k.rows, view); r.store != nil {
			err = errors.Join(err, r.store.Close())
		}
	}
	return err
}
