package format_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	. "github.com/onepass/onepass/internal/tests/formattest"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/views"
)

// benchmark sends sorted rows: three to a period, and about thirty to a customer.
func benchmark(b *testing.B, kind views.Kind, o views.Output) {
	view := NewView(kind, []views.Column{
		Key("customer", Text), Key("period", Whole),
		Aggregated("balance", Money, views.Sum), Aggregated("units", Whole, views.Sum), Aggregated("lines", Whole, views.Count),
	})
	view.Outputs = []views.Output{o}
	var schema vector.Schema
	for _, c := range view.Columns {
		schema = append(schema, vector.Column{Type: c.Type})
	}
	r, batches := rand.New(rand.NewPCG(1, 2)), make([]vector.Batch, 32)
	for i := range batches {
		batch := &batches[i]
		batch.Rows, batch.Shared = vector.FirstRows(vector.Size), new([vector.Size]uint8)
		for _, c := range schema {
			batch.Columns = append(batch.Columns, vector.New(c))
		}
		for row := range vector.Size {
			if n := r.IntN(30); n > 0 && i+row > 0 {
				batch.Shared[row] = 1 + uint8(min(n/10, 1))
			}
			batch.Columns[0].SetBytes(row, fmt.Appendf(nil, "C%09d", r.IntN(1e6)))
			batch.Columns[1].Low[row], batch.Columns[2].Low[row] = 202601+r.Int64N(12), r.Int64N(2e6)-1e6
			batch.Columns[3].Low[row], batch.Columns[4].Low[row] = r.Int64N(500), 1
		}
	}
	Benchmark(b, view, batches)
}

func BenchmarkSummary(b *testing.B) {
	b.Run("engine", func(b *testing.B) { benchmark(b, views.Summary, views.Output{Format: views.CSV, Discard: true}) })
	b.Run("csv", func(b *testing.B) { benchmark(b, views.Summary, views.Output{Format: views.CSV}) })
	b.Run("report", func(b *testing.B) { benchmark(b, views.Summary, views.Output{Format: views.Report}) })
}

func BenchmarkDetail(b *testing.B) {
	b.Run("totals", func(b *testing.B) { benchmark(b, views.Detail, views.Output{Format: views.Report, Discard: true}) })
	b.Run("csv", func(b *testing.B) { benchmark(b, views.Detail, views.Output{Format: views.CSV}) })
	b.Run("report", func(b *testing.B) { benchmark(b, views.Detail, views.Output{Format: views.Report}) })
}
