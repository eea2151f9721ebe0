package pipeline

import (
	"github.com/onepass/onepass/extract/reference"
	"github.com/onepass/onepass/sortphase"
	"github.com/onepass/onepass/sortphase/columns"
	"github.com/onepass/onepass/vector"
)

// tableSorter sorts a reference table that has outgrown the memory. Tables load before a stage's sort starts, so it has a pool of its own.
type tableSorter struct {
	*columns.Sorter
	pool *sortphase.Pool
}

func (j *job) newTableSorter(schema vector.Schema, memory int64) reference.Sorter {
	pool := sortphase.NewPool(memory, j.Threads, j.scratch)
	keys := []columns.Key{{Column: len(schema) - 1}}
	return tableSorter{columns.NewSorter(j.ctx, pool, schema, keys, columns.Options{WholeGroups: true}), pool}
}

// Close closes the pool, and with it the sorter.
func (s tableSorter) Close() error { return s.pool.Close() }
