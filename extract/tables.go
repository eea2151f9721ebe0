package extract

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/onepass/onepass/control"
	"github.com/onepass/onepass/extract/reference"
	"github.com/onepass/onepass/logictable"
	"github.com/onepass/onepass/vector"
)

// loadedTable is a reference table, the bad values in it, and what loading it counted.
type loadedTable struct {
	of        *logictable.Table
	table     *reference.Table
	badValues *badValues
	sources   []control.Source
	events    eventTallies
}

// loadedTable returns nil for a table that is merged, or not loaded.
func (e *Extractor) loadedTable(table *logictable.Table) *loadedTable {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.tables[table]
}

// Drop frees a table that no later stage searches. It returns the bytes that the table had on disk.
func (e *Extractor) Drop(table *logictable.Table) (spilled int64, err error) {
	loaded := e.tables[table]
	if loaded == nil {
		return 0, nil
	}
	e.options.Budget.HoldTable(-loaded.table.Memory())
	delete(e.tables, table)
	return loaded.table.Spilled(), loaded.table.Close()
}

// Load loads a table, after those that its own set searches. Several may load at once.
func (p *Phase) Load(ctx context.Context, table *logictable.Table, threads int) error {
	l := p.newLoad(table, min(threads, p.options.Threads))
	defer l.close()
	s := &scan{phase: p, set: table.Set, sequencer: newSequencer(nil), lookup: table.Lookup, threads: len(l.workers), newJob: l.newJob}
	if err := s.run(ctx); err != nil {
		return loadError(table, err)
	}
	return l.finish(ctx, s.sources())
}

// LoadsInPassing reports whether a table can be loaded from the batches that a set of the same file gets.
func LoadsInPassing(table *logictable.Table, set *logictable.Set) bool {
	return table.Set.File == set.File && set.File.View == nil && !set.Again && len(table.Set.Calls()) == 0 && parallelismOf(table.Set, Options{}) == parallelism{}
}

// load runs a table's set into a builder, on workers of its own.
type load struct {
	phase   *Phase
	table   *logictable.Table
	workers []*worker
	// first is the first worker's machine, which was built to learn the schema.
	first     *machine
	schema    vector.Schema
	builder   *reference.Builder
	badValues *badValues
}

func (p *Phase) newLoad(table *logictable.Table, threads int) *load {
	l := &load{phase: p, table: table, workers: p.newWorkers(threads), badValues: newBadValues(table)}
	l.first = l.workers[0].newMachine(table.Set)
	l.schema = l.first.writes[0].schema()
	spec := p.specOf(table, l.schema)
	if o := p.options; o.NewSorter != nil {
		spec.Overflow = &reference.Overflow{Memory: o.Budget.TableInMemory(), Scratch: o.Scratch, NewSorter: o.NewSorter}
	}
	l.builder = reference.NewBuilder(spec)
	return l
}

// close frees what a load that has failed still holds. The error of that failure is the one to tell.
func (l *load) close() { _ = l.builder.Close() }

func (l *load) newJob(thread int) *job {
	m := l.first
	if thread > 0 {
		m = l.workers[thread].newMachine(l.table.Set)
	}
	return newLoadJob(m, l.builder.Writer(), l.schema, l.badValues)
}

// finish makes the table, once all the records of those partitions have been read.
func (l *load) finish(ctx context.Context, sources []control.Source) (err error) {
	if l.badValues.found {
		l.builder.KeepPositions()
	}
	loaded := &loadedTable{of: l.table, badValues: l.badValues, events: eventTallies{}}
	if loaded.table, err = l.builder.Finish(ctx, len(l.workers)); err != nil {
		return loadError(l.table, err)
	}
	if l.table.Set.File.View == nil {
		for _, source := range sources {
			source.Rejected = 0 // Only the events lack those.
			loaded.sources = append(loaded.sources, source)
		}
	}
	for _, w := range l.workers {
		loaded.events.addAll(w.tally.events)
	}
	p := l.phase
	p.options.Budget.HoldTable(loaded.table.Memory())
	p.mu.Lock()
	defer p.mu.Unlock()
	p.tables[l.table], p.loaded = loaded, append(p.loaded, loaded)
	return nil
}

// loadError says which file could not be loaded, unless the error does.
func loadError(table *logictable.Table, err error) error {
	if duplicate, ok := errors.AsType[*reference.DuplicateError](err); ok {
		return duplicateError(table, duplicate)
	}
	if broken, ok := errors.AsType[*reference.TreeError](err); ok {
		return treeError(table, broken)
	}
	if _, ok := errors.AsType[*control.DataError](err); ok {
		return err
	}
	return fmt.Errorf("loading %s: %w", table.Source.File.Name, err)
}

// specOf describes a table to its builder, given the schema of the rows that its set writes.
func (p *Phase) specOf(table *logictable.Table, schema vector.Schema) reference.Spec {
	spec := reference.Spec{
		Keys: schema[:len(table.Keys)], Values: schema[len(schema)-len(table.Values):],
		Duplicates: table.Source.Duplicates, Tree: table.Source.Parent != nil,
		Positions: slices.ContainsFunc(p.program.Joins, func(j *logictable.Join) bool { return j.Table == table && j.Tracked }),
		Memory:    p.options.Budget.Table(),
	}
	sortedOn := sync.OnceValue(func() []int { return p.program.SortKeysFrom(table) })
	spec.SortedOn = func(value int) bool { return slices.Contains(sortedOn(), value) }
	if dates := table.Source.Dates; dates != nil {
		spec.DateFrom, spec.DateTo = dates.From != nil, dates.To != nil
		spec.Grain = schema[len(table.Keys)].Grain
	}
	if bounds := table.Source.Range; bounds != nil {
		spec.Range = &vector.Column{Type: *table.Range}
		spec.RangeFrom = bounds.From != nil
		spec.RangeTo = bounds.To != nil
	}
	return spec
}

func duplicateError(table *logictable.Table, duplicate *reference.DuplicateError) error {
	partitions := table.Source.File.Partitions
	firstPartition, firstRecord := logictable.Position(duplicate.First).Split()
	partition, record := logictable.Position(duplicate.Second).Split()
	earlier := fmt.Sprint("record ", firstRecord)
	if firstPartition != partition {
		earlier += " of " + partitions[firstPartition].Path
	}
	if len(table.Keys) == 0 && table.Source.Dates == nil && table.Range == nil {
		return &control.DataError{Path: partitions[partition].Path, Record: record, Reason: fmt.Sprintf(
			"lookup %s has no match, so it would find both this record and %s: remove the wrong one, or give the lookup the match that tells them apart", table.Lookup, earlier)}
	}
	reason := fmt.Sprintf("lookup %s would find both this record and %s for the key %s: remove the wrong one, or add to the key the field that tells them apart",
		table.Lookup, earlier, duplicate.Key)
	if !partitions[partition].Framing.Exported {
		reason += ". In a pass file, `duplicates: first` or `last` on the lookup would take one by its place, and ignore the other even where they differ; `duplicates: all` finds both, for a view with `each`"
	}
	return &control.DataError{Path: partitions[partition].Path, Record: record, Reason: reason}
}

func treeError(table *logictable.Table, broken *reference.TreeError) error {
	advice := "add that record, or correct the parent. If that value marks a root, list it under the field's `empty`"
	switch {
	case broken.Loop:
		advice = "correct one of those parents; a root has none, not even itself"
	case table.Source.Where != nil:
		advice += "; and see that the lookup's `where` keeps the parent"
	}
	partition, record := logictable.Position(broken.Position).Split()
	return &control.DataError{Path: table.Source.File.Partitions[partition].Path, Record: record,
		Reason: fmt.Sprintf("in the tree of lookup %s, %s: %s", table.Lookup, broken.Reason, advice)}
}
