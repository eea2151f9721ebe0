package format

import (
	"github.com/onepass/onepass/format/output"
	"github.com/onepass/onepass/vector"
)

// totalWriters are the writers that show totals, as one.
type totalWriters struct {
	vector.Writers[output.TotalWriter]
}

func (t totalWriters) WriteLines(b *vector.Batch, levels *output.Levels) error {
	return t.Each(func(w output.TotalWriter) error { return w.WriteLines(b, levels) })
}

// writers are one thread's writers of all a view's outputs, each also among the flat or the totalled.
type writers struct {
	vector.Writers[vector.Writer]
	flat     vector.Writers[vector.Writer]
	totalled totalWriters
}

func newWriters(files []file) (all writers) {
	for _, f := range files {
		w := f.Writer()
		all.Writers = append(all.Writers, w)
		if f.showsTotals {
			all.totalled.Writers = append(all.totalled.Writers, w.(output.TotalWriter))
		} else {
			all.flat = append(all.flat, w)
		}
	}
	return all
}
