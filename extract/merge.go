package extract

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/onepass/onepass/compute"
	"github.com/onepass/onepass/control"
	"github.com/onepass/onepass/extract/reference"
	"github.com/onepass/onepass/logictable"
	"github.com/onepass/onepass/records"
	"github.com/onepass/onepass/records/rowstore"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/vector/keys"
	"github.com/onepass/onepass/views"
)

// merger reads a sorted reference file alongside one partition of sorted events.
// For each batch it loads a table of just the records that have the batch's
// keys, so the join then works as any other, dates and duplicates included.
type merger struct {
	join     *join
	compiled *logictable.Join
	// guard and keys are the event's side.
	guard *compute.Node
	keys  []*compute.Node
	// spec and schema describe the rows that loading writes, which start with their keys.
	spec   reference.Spec
	schema vector.Schema

	// reference runs the table's set on each batch that the reader gives. It writes to the merger.
	reference *job
	input     records.Source
	reader    vector.Reader
	inUnit    bool
	// batch is the reference's latest, and unread those of its rows that no event has passed.
	batch  []*vector.Vector
	unread vector.Rows
	// lastEvent and lastReference hold the latest key of each side.
	lastEvent, lastReference rowstore.Buffer
	// held are the reference records with the key of lastEvent, which the next batch may want again.
	held    rowstore.Buffer
	chosen  vector.Rows
	repeats repeats
}

// newMerger is called while machines are built one at a time.
func newMerger(events *worker, j *join, compiled *logictable.Join, guard *compute.Node, keys []*compute.Node) *merger {
	g := &merger{join: j, compiled: compiled, guard: guard, keys: keys}
	p := events.phase
	m := newWorker(p, events.shared).newMachine(compiled.Table.Set)
	g.schema = m.writes[0].schema()
	g.spec, j.badValues = p.specOf(compiled.Table, g.schema), newBadValues(compiled.Table)
	g.spec.Positions = true
	g.reference = newLoadJob(m, g, g.schema, j.badValues)
	g.lastEvent.Schema, g.lastReference.Schema, g.held.Schema = g.spec.Keys, g.spec.Keys, g.schema
	return g
}

// Begin, Write and End make the merger the writer of the reference's rows. The vectors stay as they are until the next batch.
func (*merger) Begin(vector.Unit) error { return nil }
func (*merger) End() error              { return nil }

func (g *merger) Write(batch *vector.Batch) error {
	g.batch = batch.Columns
	g.unread = slices.DeleteFunc(append(g.unread[:0], batch.Rows...), func(row uint16) bool {
		return slices.ContainsFunc(g.batch[:len(g.keys)], func(key *vector.Vector) bool { return key.Empty.Has(int(row)) })
	})
	g.countRepeats(g.batch, g.unread)
	return g.checkOrder(&g.lastReference, g.batch, g.unread, g.reference.machine.worker.at)
}

// open starts the reference file afresh, for another partition of events.
func (g *merger) open(ctx context.Context) (err error) {
	m := g.reference.machine
	g.input, err = m.worker.phase.open(ctx, m.set.File, g.compiled.Lookup, records.Options{Sequential: true, Threads: 1, Needed: g.reference.neededInputs()})
	if err != nil {
		return err
	}
	g.reader, m.worker.tally.events = g.input.Reader(), eventTallies{}
	g.inUnit, g.unread = false, g.unread[:0]
	g.repeats = repeats{}
	g.lastEvent.Reset()
	g.lastReference.Reset()
	g.held.Reset()
	return nil
}

// read replaces the unread rows with the reference's next batch, and reports whether it had one.
func (g *merger) read(ctx context.Context) (bool, error) {
	g.unread = g.unread[:0]
	for {
		if !g.inUnit {
			unit, partition, ok, err := g.reader.NextUnit()
			if !ok {
				return false, err
			}
			g.inUnit = true
			if err := g.reference.beginUnit(unit, partition); err != nil {
				return false, err
			}
		}
		batch, err := g.reader.Next(g.reference.batchSize())
		if err != nil {
			return false, err
		}
		if batch != nil {
			return true, g.reference.runBatch(ctx, batch, new(unitResult))
		}
		g.inUnit = false
	}
}

// finish reads the rest of the reference, since a record out of order there is a match that was missed.
func (g *merger) finish(ctx context.Context) (err error) {
	for more := true; more && err == nil; {
		more, err = g.read(ctx)
	}
	m := g.reference.machine
	sequencer := m.worker.phase.sequencer
	for _, count := range g.input.Counts() {
		if m.set.File.View == nil {
			sequencer.addReference(control.Source{Name: count.Name, Path: count.Path, Records: count.Records, Bytes: count.Bytes, Titles: count.Titles, Skipped: count.Skipped, AbsentKeys: count.AbsentKeys})
		}
	}
	if err == nil {
		sequencer.addMerged(g.compiled.Table, mergedCounts{m.worker.tally.events, g.repeats.count})
	}
	return err
}

func (g *merger) close() { g.input.Close() }

// load gives the join a table for the batch that the machine has begun.
func (g *merger) load(ctx context.Context, m *machine, live *vector.Mask) error {
	g.guard.Need(live)
	keyed := live.And(&g.guard.Holds)
	columns := make([]*vector.Vector, len(g.keys))
	for i, key := range g.keys {
		key.Need(&keyed)
		keyed.Remove(&key.Vector.Empty)
		// An unreadable key has no place in the order, and is reported if a view uses it.
		keyed.Remove(new(key.Failing(&keyed)))
		columns[i] = key.Vector
	}
	builder := reference.NewBuilder(g.spec)
	w := builder.Writer()
	err := w.Begin(0)
	if rows := m.graph.Rows(&keyed); err == nil && len(rows) > 0 {
		err = g.choose(ctx, w, columns, rows, m.worker.at)
	}
	if err = errors.Join(err, w.End()); err == nil {
		g.join.table, err = builder.Finish(ctx, 1)
	}
	if err != nil {
		return loadError(g.compiled.Table, err)
	}
	g.join.prober = g.join.table.NewProber()
	return nil
}

// choose writes the reference records that have the keys of some events.
func (g *merger) choose(ctx context.Context, w vector.Writer, events []*vector.Vector, rows vector.Rows, at place) error {
	first, last := keyAt{events, int(rows[0])}, keyAt{events, int(rows[len(rows)-1])}
	again := g.lastEvent.Rows > 0 && g.order(firstKey(&g.lastEvent), first) == 0
	if err := g.checkOrder(&g.lastEvent, events, rows, at); err != nil {
		return err
	}
	for i := 0; again && i < len(g.held.Batches); i++ {
		if err := w.Write(g.held.Batches[i]); err != nil {
			return err
		}
	}
	if !again || g.order(first, last) != 0 {
		g.held.Reset()
	}
	for len(rows) > 0 {
		if len(g.unread) == 0 {
			if more, err := g.read(ctx); !more || err != nil {
				return err
			}
		}
		g.chosen = g.chosen[:0]
		for len(rows) > 0 && len(g.unread) > 0 {
			candidate := keyAt{g.batch, int(g.unread[0])}
			switch order := g.order(candidate, keyAt{events, int(rows[0])}); {
			case order > 0:
				rows = rows[1:]
				continue
			case order == 0:
				g.chosen = append(g.chosen, g.unread[0])
				if g.order(candidate, last) == 0 {
					g.held.Add(&vector.Batch{Rows: g.unread[:1], Columns: g.batch})
				}
			}
			g.unread = g.unread[1:]
		}
		if len(g.chosen) > 0 {
			if err := w.Write(&vector.Batch{Rows: g.chosen, Columns: g.batch}); err != nil {
				return err
			}
		}
	}
	return nil
}

// keyAt is a key: one row of some vectors.
type keyAt struct {
	columns []*vector.Vector
	row     int
}

// firstKey returns the first row held; its columns are nil if there is none.
func firstKey(held *rowstore.Buffer) keyAt {
	if held.Rows == 0 {
		return keyAt{}
	}
	return keyAt{held.Batches[0].Columns, 0}
}

func (g *merger) order(a, b keyAt) int {
	for i := range g.spec.Keys {
		t, x, y, order := &g.spec.Keys[i].Type, a.columns[i], b.columns[i], 0
		if t.Spanned() {
			order = keys.Compare(t, x.Bytes(a.row), y.Bytes(b.row))
		} else {
			order = x.Int(a.row).Cmp(y.Int(b.row))
		}
		if order != 0 {
			return order
		}
	}
	return 0
}

func (g *merger) show(key keyAt) string {
	var parts []string
	for i, column := range g.spec.Keys {
		parts = append(parts, key.columns[i].Show(column.Type, key.row))
	}
	return strings.Join(parts, ", ")
}

// checkOrder refuses rows whose keys descend, and holds the last key.
func (g *merger) checkOrder(last *rowstore.Buffer, columns []*vector.Vector, rows vector.Rows, at place) error {
	before := firstKey(last)
	for _, row := range rows {
		key := keyAt{columns, int(row)}
		if before.columns != nil && g.order(before, key) > 0 {
			return &control.DataError{Path: at.path, Record: at.record + int64(row), Reason: fmt.Sprintf(
				"lookup %s merges sorted files, but the key %s comes after %s: sort the file on the key (for one sorted on a mainframe, say `collation: ebcdic`), or leave out `merge`",
				g.compiled.Lookup, g.show(key), g.show(before))}
		}
		before = key
	}
	if len(rows) > 0 {
		last.Reset()
		last.Add(&vector.Batch{Rows: rows[len(rows)-1:], Columns: columns})
	}
	return nil
}

// repeats counts the records of a merged reference file that have the key and the start of an earlier one.
type repeats struct {
	count int64
	// starts are those of the records so far that have the current key.
	starts map[string]bool
}

// countRepeats takes the reference's next rows, before lastReference moves on to them.
func (g *merger) countRepeats(columns []*vector.Vector, rows vector.Rows) {
	if g.spec.Duplicates != views.FirstDuplicate && g.spec.Duplicates != views.LastDuplicate {
		return
	}
	if g.repeats.starts == nil {
		g.repeats.starts = map[string]bool{}
	}
	before := firstKey(&g.lastReference)
	for _, row := range rows {
		key := keyAt{columns, int(row)}
		if before.columns == nil || g.order(before, key) != 0 {
			clear(g.repeats.starts)
		}
		start := g.startOf(key)
		if g.repeats.starts[start] {
			g.repeats.count++
		}
		g.repeats.starts[start], before = true, key
	}
}

// startOf spells the first bound of a record's dates, and of its range, where it has them.
func (g *merger) startOf(record keyAt) string {
	var parts []string
	column := len(g.spec.Keys)
	for _, bounds := range [][2]bool{{g.spec.DateFrom, g.spec.DateTo}, {g.spec.RangeFrom, g.spec.RangeTo}} {
		if bounds[0] || bounds[1] {
			parts = append(parts, record.columns[column].Show(g.schema[column].Type, record.row))
			column++
		}
		if bounds[0] && bounds[1] {
			column++
		}
	}
	return strings.Join(parts, " ")
}
