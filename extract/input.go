package extract

import (
	"context"

	"github.com/onepass/onepass/records"
	"github.com/onepass/onepass/records/commonkey"
	"github.com/onepass/onepass/records/parquet"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/views"
)

// Rows is the finished rows of the views that later stages read.
type Rows interface {
	// Schema describes a view's rows. A column with a dictionary keeps its codes.
	Schema(view *views.View) vector.Schema
	// Open starts a reading of them, for the table of a lookup or, if that is "", as a source.
	Open(view *views.View, lookup string, options records.Options) records.Source
}

// open starts a reading of a file of any kind. The lookup is the one that it is read for, if any.
func (e *Extractor) open(ctx context.Context, file *views.File, lookup string, options records.Options) (records.Source, error) {
	switch {
	case file.View != nil:
		return e.options.Rows.Open(file.View, lookup, options), nil
	case file.Merge != nil:
		return commonkey.NewScan(ctx, e.options.Inputs, file.Merge, file.Partitions, options), nil
	}
	open := func(files []records.Partition, options records.Options) (records.Source, error) {
		if len(files) > 0 && files[0].Framing.Container == records.Parquet {
			return parquet.NewSource(ctx, e.options.Inputs, files, options)
		}
		return records.NewScan(ctx, e.options.Inputs, files, options)
	}
	if inOrder := options.Sequential || options.Overlap || options.Limit > 0; inOrder && records.Concatenated(file.Partitions) {
		return records.Concatenate(ctx, e.options.Inputs, file.Partitions, options, open)
	}
	return open(file.Partitions, options)
}
