package format

import (
	"errors"

	"github.com/onepass/onepass/format/output"
	"github.com/onepass/onepass/internal/vector"
)

// fanOut is several writers as one.
type fanOut[W vector.Writer] []W

func (f fanOut[W]) each(do func(W) error) error {
	for _, w := range f {
		if err := do(w); err != nil {
			return err
		}
	}
	return nil
}

func (f fanOut[W]) Begin(unit vector.Unit) error {
	return f.each(func(w W) error { return w.Begin(unit) })
}

func (f fanOut[W]) Write(b *vector.Batch) error {
	return f.each(func(w W) error { return w.Write(b) })
}

// End ends the unit for every writer, since other threads may be waiting in any of them.
func (f fanOut[W]) End() (err error) {
	for _, w := range f {
		err = errors.Join(err, w.End())
	}
	return err
}

// totalWriters are the writers that show totals, as one.
type totalWriters struct{ fanOut[output.TotalWriter] }

func (t totalWriters) WriteLines(b *vector.Batch, levels *output.Levels) error {
	return t.each(func(w output.TotalWriter) error { return w.WriteLines(b, levels) })
}

// writers are one thread's writers of all a view's outputs, each also among the flat or the totalled.
type writers struct {
	fanOut[vector.Writer]
	flat     fanOut[vector.Writer]
	totalled totalWriters
}

func newWriters(files []file) (all writers) {
	for _, f := range files {
		w := f.Writer()
		all.fanOut = append(all.fanOut, w)
		if f.showsTotals {
			all.totalled.fanOut = append(all.totalled.fanOut, w.(output.TotalWriter))
		} else {
			all.flat = append(all.flat, w)
		}
	}
	return all
}
