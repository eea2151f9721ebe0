package extract

import (
	"context"
	"errors"
	"fmt"
	"math/bits"
	"slices"

	"github.com/onepass/onepass/extract/reference"
	"github.com/onepass/onepass/internal/compute"
	"github.com/onepass/onepass/internal/control"
	"github.com/onepass/onepass/internal/value"
	"github.com/onepass/onepass/internal/vector"
	"github.com/onepass/onepass/logictable"
	"github.com/onepass/onepass/views"
)

// join is the state of one join in the current batch.
type join struct {
	// A merger changes the table with each batch.
	table  *reference.Table
	prober *reference.Prober
	flaws  *flaws
	keys   []*vector.Vector
	// hits holds the table's row for each record, or 0.
	hits  [vector.Size]int32
	tally *joinTally
	// lookups are the nodes that read the records found.
	lookups []*compute.Node

	batch uint64
	// made is the records for which some view has searched, and asked those that view has needed.
	made, asked vector.Mask
	view        *views.View
	// The latest JOIN row split its records into known and open, and the latest search missed some.
	known, open, missed vector.Mask
}

func (m *machine) bindJoin(n *compute.Node) {
	compiled := m.worker.phase.program.Joins[n.Expr.Index-1]
	j := &join{table: m.worker.phase.tables[compiled.Table], flaws: m.worker.phase.flaws[compiled.Table]}
	m.joins[compiled.ID] = j
	var args []*compute.Node
	for _, e := range n.Expr.Args {
		args = append(args, m.graph.Node(e))
	}
	guard, parts := args[0], args[1:]
	n.Guard(guard, parts...)

	find := m.bindSearch(j, compiled, guard, parts)
	var sought vector.Mask
	n.Run = func(rows *vector.Mask) {
		guard.Need(rows)
		sought = rows.And(&guard.Holds)
		for _, part := range parts {
			part.Need(&sought)
		}
		found := find(&sought)
		n.Holds.Add(&found)
		missed := rows.Without(&found)
		for row := range missed.All() {
			j.hits[row] = 0
		}
	}
}

// bindSearch returns the search of a join, which gives the rows that it finds a record for.
func (m *machine) bindSearch(j *join, compiled *logictable.Join, guard *compute.Node, parts []*compute.Node) func(*vector.Mask) vector.Mask {
	table, last := compiled.Table, parts[max(len(parts)-1, 0):]
	if table == nil {
		m.bindTally(j, compiled, parts[:len(parts)-1])
		return func(rows *vector.Mask) vector.Mask { return rows.Without(&last[0].Vector.Empty) }
	}
	shown := slices.Clip(parts[:len(table.Keys)])
	if table.Source.Merged {
		m.mergers = append(m.mergers, newMerger(m.worker.phase, j, compiled, guard, shown))
	} else {
		j.prober = j.table.NewProber()
	}
	var asOf, within *vector.Vector
	if table.Source.Dates != nil {
		asOf = parts[len(table.Keys)].Vector
	}
	if table.Range != nil {
		within, shown = last[0].Vector, append(shown, last[0])
	}
	m.bindTally(j, compiled, shown)
	keys := j.keys[:len(table.Keys)]
	return func(rows *vector.Mask) vector.Mask {
		return j.prober.Find(keys, asOf, within, m.graph.Rows(rows), &j.hits)
	}
}

// bindTally gives a join its counts, and the keys that the control report shows.
func (m *machine) bindTally(j *join, compiled *logictable.Join, keys []*compute.Node) {
	var schema vector.Schema
	for _, key := range keys {
		j.keys, schema = append(j.keys, key.Vector), append(schema, key.Column)
	}
	j.tally = m.worker.tally.ofJoin(compiled, schema)
}

func (m *machine) bindLookup(n *compute.Node) {
	found, index := m.graph.Node(n.Expr.Args[0]), n.Expr.Index
	j := m.joins[found.Expr.Index]
	n.Args = []*compute.Node{found}
	if j.table != nil {
		n.Column.Dictionary = j.table.Column(index).Dictionary
	}
	n.Vector = vector.New(n.Column)
	n.Run = func(rows *vector.Mask) {
		j.table.Gather(index, n.Vector, &j.hits, m.graph.Rows(rows))
		j.checkFlaws(n, rows)
		// A record's other values are in the cache now, and will not be a few views later.
		for _, other := range j.lookups {
			other.Anticipate()
		}
	}
	if j.table != nil {
		j.lookups = append(j.lookups, n)
	}
	if j.table == nil && (n.Column.Kind == value.KindText || n.Column.Kind == value.KindReal) {
		// A merged table's dictionary lasts only a batch, so its codes cannot travel.
		coded, room := &vector.Vector{Code: new([vector.Size]int32)}, new(vector.Vector)
		n.Run = func(rows *vector.Mask) {
			list := m.graph.Rows(rows)
			coded.Empty, coded.Dictionary = n.Vector.Empty, j.table.Column(index).Dictionary
			j.table.Gather(index, coded, &j.hits, list)
			*n.Vector = *coded.Spans(list, room)
			j.checkFlaws(n, rows)
		}
	}
}

// loadTable runs a table's set into a builder.
func (p *Phase) loadTable(ctx context.Context, table *logictable.Table) error {
	first := p.workers[0].newMachine(table.Set)
	schema := first.sites[0].schema()
	builder := reference.NewBuilder(p.specOf(table, schema))
	ledger, flaws := newLedger(0, nil), newFlaws(table)
	err := p.scan(ctx, table.Set, ledger, func(w *worker, set *logictable.Set) job {
		m := first
		if w != p.workers[0] {
			m = w.newMachine(set)
		}
		return newLoadJob(m, builder.Writer(), schema, flaws)
	})
	if flaws.count > 0 {
		builder.KeepPositions()
	}
	var loaded *reference.Table
	if err == nil {
		loaded, err = builder.Finish(ctx, p.options.Threads)
	}
	if err != nil {
		return loadError(table, err)
	}
	p.tables[table], p.flaws[table] = loaded, flaws
	p.tableMemory += loaded.Memory()
	for _, source := range ledger.sources {
		p.ledger.addReference(source)
	}
	return nil
}

// loadError says which file could not be loaded, unless the error does.
func loadError(table *logictable.Table, err error) error {
	if duplicate, ok := errors.AsType[*reference.DuplicateError](err); ok {
		return duplicateError(table, duplicate)
	} else if _, ok := errors.AsType[*control.DataError](err); ok {
		return err
	}
	return fmt.Errorf("loading %s: %w", table.Source.File.Name, err)
}

func (p *Phase) specOf(table *logictable.Table, schema vector.Schema) reference.Spec {
	spec := reference.Spec{
		Keys: schema[:len(table.Keys)], Values: schema[len(schema)-len(table.Values):],
		Duplicates: table.Source.Duplicates,
		Positions:  slices.ContainsFunc(p.program.Joins, func(j *logictable.Join) bool { return j.Table == table && j.Tracked }),
		// The sort needs some memory too.
		Memory: max(p.options.Memory/8*7-p.tableMemory, 1),
	}
	if dates := table.Source.Dates; dates != nil {
		spec.DateFrom, spec.DateTo = dates.From != nil, dates.To != nil
		spec.Grain = schema[len(table.Keys)].Grain
	}
	if bounds := table.Source.Range; bounds != nil {
		spec.Range, spec.RangeFrom, spec.RangeTo = &vector.Column{Type: *table.Range}, bounds.From != nil, bounds.To != nil
	}
	return spec
}

func splitPosition(position int64) (partition int, record int64) {
	return int(position >> logictable.PositionBits), position & (1<<logictable.PositionBits - 1)
}

func duplicateError(table *logictable.Table, duplicate *reference.DuplicateError) error {
	partitions := table.Source.File.Partitions
	firstPartition, firstRecord := splitPosition(duplicate.First)
	partition, record := splitPosition(duplicate.Second)
	earlier := fmt.Sprint("record ", firstRecord)
	if firstPartition != partition {
		earlier += " of " + partitions[firstPartition].Path
	}
	return &control.DataError{Path: partitions[partition].Path, Record: record, Reason: fmt.Sprintf(
		"lookup %s would find both this record and %s for the key %s: remove one, or in a pass file give the lookup `duplicates: first` or `last`",
		table.Lookup, earlier, duplicate.Key)}
}

// positions is a set of reference records: a bit for each, by partition.
type positions [][]uint64

func (p positions) has(partition int, record int64) bool {
	return partition < len(p) && record/64 < int64(len(p[partition])) && p[partition][record/64]>>(record%64)&1 != 0
}

func (p positions) with(partition int, record int64) positions {
	for len(p) <= partition {
		p = append(p, nil)
	}
	for int64(len(p[partition])) <= record/64 {
		p[partition] = append(p[partition], 0)
	}
	p[partition][record/64] |= 1 << (record % 64)
	return p
}

func (p positions) union(other positions) positions {
	for partition, words := range other {
		for i, word := range words {
			for ; word != 0; word &= word - 1 {
				p = p.with(partition, int64(64*i+bits.TrailingZeros64(word)))
			}
		}
	}
	return p
}

// gatherMatched returns the reference records that each tracked lookup found.
func (p *Phase) gatherMatched() map[string]positions {
	matched := map[string]positions{}
	for _, w := range p.workers {
		for compiled, tally := range w.tally.joins {
			matched[compiled.Lookup] = matched[compiled.Lookup].union(tally.matched)
		}
	}
	return matched
}
