package formattest

import (
	"testing"

	"github.com/onepass/onepass/format"
	"github.com/onepass/onepass/internal/tests/storetest"
	"github.com/onepass/onepass/store"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/views"
)

// Benchmark times one thread on units that each hold the given full batches.
func Benchmark(b *testing.B, view *views.View, batches []vector.Batch) {
	const units = 32
	check := func(err error) {
		if err != nil {
			b.Fatal(err)
		}
	}
	for b.Loop() {
		phase := format.NewPhase(b.Context(), format.Options{Stage: storetest.Discard, Scratch: store.NewLocal().Scratch(b.TempDir()), Memory: 1 << 30})
		formatter, err := phase.Open(view, Input{View: view}.schema(), nil)
		check(err)
		w := formatter.Writer()
		for unit := range vector.Unit(units) {
			check(w.Begin(unit))
			for i := range batches {
				check(w.Write(&batches[i]))
			}
			check(w.End())
		}
		_, err = formatter.Close()
		check(err)
	}
	b.ReportMetric(float64(b.Elapsed())/float64(b.N*units*len(batches)*vector.Size), "ns/row")
}
