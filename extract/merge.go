package extract

import (
	"context"
	"errors"
	"slices"

	"github.com/onepass/onepass/extract/reference"
	"github.com/onepass/onepass/internal/compute"
	"github.com/onepass/onepass/internal/control"
	"github.com/onepass/onepass/internal/records"
	"github.com/onepass/onepass/internal/vector"
	"github.com/onepass/onepass/logictable"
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

	// reference runs the table's set, a batch at a time. It writes to the merger.
	reference *thread
	input     *records.Scan
	inUnit    bool
	// batch is the reference's latest, and unread those of its rows that no event has passed.
	batch  []*vector.Vector
	unread vector.Rows
	// lastEvent and lastReference hold the latest key of each side.
	lastEvent, lastReference heldRows
	// held are the reference records with the key of lastEvent, which the next batch may want again.
	held   heldRows
	chosen vector.Rows
}

// newMerger is called while machines are built one at a time.
func newMerger(p *Phase, j *join, compiled *logictable.Join, guard *compute.Node, keys []*compute.Node) *merger {
	g := &merger{join: j, compiled: compiled, guard: guard, keys: keys}
	w := newWorker(p)
	m := w.newMachine(compiled.Table.Set)
	g.schema = m.sites[0].schema()
	g.spec, j.flaws = p.specOf(compiled.Table, g.schema), newFlaws(compiled.Table)
	g.spec.Positions = true
	g.reference = &thread{scan: &scan{phase: p, set: compiled.Table.Set, ledger: newLedger(0, nil)}, worker: w}
	g.reference.pace, g.reference.job = paceOf(compiled.Table.Set, p.options), newLoadJob(m, g, g.schema, j.flaws)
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
	return g.checkOrder(&g.lastReference, g.batch, g.unread, g.reference.worker.at)
}

// open starts the reference file afresh, for another partition of events.
func (g *merger) open(ctx context.Context) (err error) {
	t := g.reference
	g.input, err = records.NewScan(ctx, t.phase.options.Inputs, t.set.File.Partitions, records.Options{Sequential: true, Threads: 1})
	if err == nil {
		t.reader = g.input.Reader()
	}
	t.worker.tally.events = eventTallies{}
	g.inUnit, g.unread = false, g.unread[:0]
	g.lastEvent.count, g.lastReference.count, g.held.count = 0, 0, 0
	return err
}

// read replaces the unread rows with the reference's next batch, and reports whether it had one.
func (g *merger) read(ctx context.Context) (bool, error) {
	t := g.reference
	g.unread = g.unread[:0]
	for {
		if !g.inUnit {
			unit, partition, ok, err := t.reader.NextUnit()
			if !ok {
				return false, err
			}
			g.inUnit = true
			t.worker.at = place{unit: unit, partition: partition, path: t.set.File.Partitions[partition].Path}
			t.worker.forget()
		}
		batch, err := t.reader.Next(t.batchSize())
		if err != nil {
			return false, err
		}
		if batch != nil {
			return true, t.runBatch(ctx, batch, new(outcome))
		}
		g.inUnit = false
	}
}

// finish reads the rest of the reference, since a record out of order there is a match that was missed.
func (g *merger) finish(ctx context.Context) (err error) {
	for more := true; more && err == nil; {
		more, err = g.read(ctx)
	}
	ledger := g.reference.phase.ledger
	for _, count := range g.input.Counts() {
		ledger.addReference(control.Source{Name: count.Name, Path: count.Path, Records: count.Records, Bytes: count.Bytes, Titles: count.Titles, Skipped: count.Skipped})
	}
	if err == nil {
		ledger.addMerged(g.compiled.Table, g.reference.worker.tally.events)
	}
	return err
}

func (g *merger) close() {
	if g.input != nil {
		g.input.Close()
		g.input = nil
	}
}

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
	again := g.lastEvent.count > 0 && g.order(g.lastEvent.key(), first) == 0
	if err := g.checkOrder(&g.lastEvent, events, rows, at); err != nil {
		return err
	}
	for i := 0; again && i < g.held.count; i += vector.Size {
		if err := w.Write(&vector.Batch{Rows: vector.FirstRows(min(g.held.count-i, vector.Size)), Columns: g.held.batches[i/vector.Size]}); err != nil {
			return err
		}
	}
	if !again || g.order(first, last) != 0 {
		g.held.count = 0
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
					g.held.add(g.schema, g.batch, candidate.row)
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
