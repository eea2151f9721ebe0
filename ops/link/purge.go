package link

import (
	"cmp"
	"context"
	"slices"

	"github.com/onepass/onepass/ops/stamp"
)

// Purge deletes the files of the selected exports, control reports included, and returns how many
// batches they made. It deletes nothing if an export-done message refers to one of those runs.
func (x *Exchange) Purge(ctx context.Context, s Selection) (int, error) {
	exports, err := x.Exports(ctx, s)
	if err != nil {
		return 0, err
	}
	return x.purge(ctx, exports)
}

func (x *Exchange) purge(ctx context.Context, exports []Export) (n int, err error) {
	for _, e := range exports {
		if peers := e.Awaited(); len(peers) > 0 {
			return 0, refuse("run %d of %s cannot be purged while the export-done message to %s refers to it", e.Run, e.Export, peers[0])
		}
	}
	for _, e := range exports {
		if e.Purged {
			continue
		}
		if x.client.Folder == "" {
			return n, ErrNoStore
		}
		if err := x.exportFolder(e.Export, e.Number).clear(); err != nil {
			return n, err
		}
		e.Purged = true
		if err := x.exports.Put(ctx, e.key(), e); err != nil {
			return n, err
		}
		n++
	}
	return n, nil
}

// PurgeRun deletes what bears a stamp: a service's run with its files and reports, and any batch
// exported under it. It deletes nothing if the run is still to be exported, or a message refers to it.
func (x *Exchange) PurgeRun(ctx context.Context, run stamp.Stamp) error {
	outcome, err := x.client.Outcome(ctx, run)
	if err != nil {
		return err
	}
	if err := cmp.Or(x.noteRuns(ctx), x.counters.CatchUp(ctx)); err != nil {
		return err
	}
	if waiting, err := x.unexported.Get(ctx, string(run)); err != nil || waiting != nil {
		return cmp.Or(err, refuse("run %s cannot be purged until it has been exported", run))
	}
	exports, err := x.Exports(ctx, Selection{})
	if err != nil {
		return err
	}
	if exports = slices.DeleteFunc(exports, func(e Export) bool { return e.Stamp != run }); len(exports) > 0 {
		if _, err := x.purge(ctx, exports); err != nil || outcome == nil {
			return err
		}
	}
	return x.client.Purge(ctx, run)
}
