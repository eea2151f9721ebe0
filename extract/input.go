package extract

import (
	"context"

	"github.com/onepass/onepass/internal/commonkey"
	"github.com/onepass/onepass/internal/records"
	"github.com/onepass/onepass/internal/store"
	"github.com/onepass/onepass/views"
)

// openInput starts a reading of a file, of whatever kind.
func openInput(ctx context.Context, inputs store.Inputs, file *views.File, options records.Options) (records.Source, error) {
	if file.Merge != nil {
		return commonkey.NewScan(ctx, inputs, file.Merge, file.Partitions, options), nil
	}
	return records.NewScan(ctx, inputs, file.Partitions, options)
}
