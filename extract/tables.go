package extract

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/onepass/onepass/extract/reference"
	"github.com/onepass/onepass/internal/control"
	"github.com/onepass/onepass/internal/vector"
	"github.com/onepass/onepass/logictable"
)

// loadedTable is a reference table, and the bad values in it.
type loadedTable struct {
	table *reference.Table
	flaws *flaws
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
	if flaws.found {
		builder.KeepPositions()
	}
	var loaded *reference.Table
	if err == nil {
		loaded, err = builder.Finish(ctx, p.options.Threads)
	}
	if err != nil {
		return loadError(table, err)
	}
	p.tables[table] = loadedTable{loaded, flaws}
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
	return &control.DataError{Path: partitions[partition].Path, Record: record, Reason: fmt.Sprintf(
		"lookup %s would find both this record and %s for the key %s: remove the wrong one, or add to the key the field that tells them apart. "+
			"In a pass file, `duplicates: first` or `last` on the lookup would take one by its place, and ignore the other even where they differ",
		table.Lookup, earlier, duplicate.Key)}
}
