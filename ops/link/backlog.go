package link

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/onepass/onepass/ops/site"
)

// record is something that the manager may have work to do on.
type record interface {
	key() string
	settled() bool
}

// backlog follows a table, and holds just the records that are not settled, however long its history.
type backlog[T record] struct {
	table    site.Table[T]
	mutex    sync.Mutex
	revision uint64
	open     map[string]T
}

func newBacklog[T record](table site.Table[T]) *backlog[T] {
	return &backlog[T]{table: table, open: map[string]T{}}
}

// load returns the records as they are now, in no order. They are shared, and only to be read.
func (b *backlog[T]) load(ctx context.Context) ([]T, error) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	err := b.table.Since(ctx, b.revision, func(revision uint64, r T) error {
		b.revision = revision
		if r.settled() {
			delete(b.open, r.key())
		} else {
			b.open[r.key()] = r
		}
		return nil
	})
	return slices.Collect(maps.Values(b.open)), err
}

// bell wakes all who wait for it.
type bell struct {
	mutex sync.Mutex
	rung  chan struct{}
}

func (b *bell) next() <-chan struct{} {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if b.rung == nil {
		b.rung = make(chan struct{})
	}
	return b.rung
}

func (b *bell) ring() {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if b.rung != nil {
		close(b.rung)
		b.rung = nil
	}
}
