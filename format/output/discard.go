package output

import (
	"context"
	"sync/atomic"

	"github.com/onepass/onepass/vector"
)

// Discard is the Opener of an output that keeps nothing. It still counts its rows, and its writers are TotalWriters.
func Discard(context.Context, Spec) (File, error) { return new(discarded), nil }

type discarded struct{ rows atomic.Int64 }

func (d *discarded) Writer() vector.Writer       { return d }
func (d *discarded) Begin(vector.Unit) error     { return nil }
func (d *discarded) Write(b *vector.Batch) error { return d.WriteLines(b, nil) }
func (d *discarded) End() error                  { return nil }
func (d *discarded) Close() (Result, error)      { return Result{Rows: d.rows.Load()}, nil }

func (d *discarded) WriteLines(b *vector.Batch, levels *Levels) error {
	d.rows.Add(int64(len(WithoutTotals(b.Rows, levels))))
	return nil
}
