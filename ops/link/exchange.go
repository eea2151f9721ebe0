// Package link hands batches of files from site to site. docs/exchange.md is its manual.
//
// Two sites are joined by a leaf-node connection between accounts that each keeps for the
// other alone. In it, each has an outbox stream, and an inbox whose source is the other's
// outbox. That much is the server's work, and delivers messages in order, at least once.
//
// Once only comes from the records. The source has one for each batch that it has exported,
// with an export-done message for each subscription; the target has one for each batch
// that it has heard of, which outlives the import. Every step first does what can safely be
// done again, and then changes one record, so a manager may die anywhere.
//
// Commands change records through an Exchange, with or without a manager. Only Serve,
// in the manager, sends, receives and imports. The files are in the store:
//
//	exchange/site.json                     this site's name, and its peers with their credentials
//	exchange/exports/EXPORT/RUN.TRY/       a batch's files, each under its index, until it is purged
//	exchange/batches/SITE/EXPORT/RUN.TRY/  the same at the target, until it is imported
//	exchange/imports/                      where a link imports to, unless it names a folder
package link

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/onepass/onepass/ops"
	"github.com/onepass/onepass/ops/counter"
	"github.com/onepass/onepass/ops/site"
)

const bucketName = "exchange"

// Exchange is a site's links, subscriptions, batches and messages.
type Exchange struct {
	Home
	client   *ops.Client
	counters *counter.Counters
	bucket   site.Bucket

	subscriptions, links site.Table[End]
	exports              site.Table[Export]
	batches              site.Table[Batch]
	// latest has the highest run of each export.
	latest site.Table[int]
	// unexported has the services' published runs that are still to be exported, and marks how far the runs have been read.
	unexported site.Table[ops.Outcome]
	marks      site.Table[uint64]
	// presence says which peers were connected when the manager last looked.
	presence site.Table[bool]
}

// Open opens the exchange of a site. Of one that was not reached by its store, there is no Home, and only PurgeRun is of use.
func Open(ctx context.Context, client *ops.Client) (*Exchange, error) {
	counters, err := counter.Open(ctx, client)
	if err != nil {
		return nil, err
	}
	bucket, err := client.Bucket(ctx, bucketName, 0)
	if err != nil {
		return nil, err
	}
	return &Exchange{
		Home: HomeIn(client.Folder), client: client, counters: counters, bucket: bucket,
		subscriptions: site.NewTable[End](bucket, string(Subscription)),
		links:         site.NewTable[End](bucket, string(Link)),
		exports:       site.NewTable[Export](bucket, "export"),
		batches:       site.NewTable[Batch](bucket, "batch"),
		latest:        site.NewTable[int](bucket, "latest"),
		unexported:    site.NewTable[ops.Outcome](bucket, "unexported"),
		marks:         site.NewTable[uint64](bucket, "mark"),
		presence:      site.NewTable[bool](bucket, "presence"),
	}, nil
}

// Connected reports whether a peer is connected to this site's manager.
func (x *Exchange) Connected(ctx context.Context, peer string) (bool, error) {
	present, err := x.presence.Get(ctx, peer)
	// A connection through a pipe is to a server that this command had to start.
	return present != nil && *present && x.client.Conn.ConnectedAddr() != "pipe", err
}

// ErrNoStore refuses what can be done only where the site's files are.
var ErrNoStore = refuse("links are kept in a store folder: run this on the manager's machine, with --store and no --server")

// refuse is for a request that is wrong, and has changed nothing.
func refuse(format string, args ...any) error {
	return ops.Refused(fmt.Errorf(format, args...))
}

// amend changes a record if there is one and the function says so, and reports whether it did.
func amend[T any](ctx context.Context, table site.Table[T], key string, change func(*T) bool) (changed bool, err error) {
	_, err = table.Change(ctx, key, func(record *T) (*T, error) {
		if changed = record != nil && change(record); !changed {
			return nil, nil
		}
		return record, nil
	})
	return changed && err == nil, err
}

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
		if b.revision = revision; r.settled() {
			delete(b.open, r.key())
		} else {
			b.open[r.key()] = r
		}
		return nil
	})
	return slices.Collect(maps.Values(b.open)), err
}
