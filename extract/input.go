package extract

import (
	"context"

	"github.com/onepass/onepass/internal/commonkey"
	"github.com/onepass/onepass/internal/records"
	"github.com/onepass/onepass/internal/store"
	"github.com/onepass/onepass/internal/vector"
	"github.com/onepass/onepass/views"
)

// input is the records of a file: a records.Scan, or a commonkey.Scan.
type input interface {
	Counts() []records.Count
	Close()
}

// reader reads an input for one thread.
type reader interface {
	NextUnit() (unit vector.Unit, partition int, ok bool, err error)
	Next(most int) (*records.Batch, error)
}

func openInput(ctx context.Context, inputs store.Inputs, file *views.File, options records.Options) (input, func() reader, error) {
	if file.Merge != nil {
		merged := commonkey.NewScan(ctx, inputs, file.Merge, file.Partitions, options)
		return merged, func() reader { return merged.NewReader() }, nil
	}
	plain, err := records.NewScan(ctx, inputs, file.Partitions, options)
	return plain, func() reader { return plain.NewReader() }, err
}
