package host_test

import (
	"fmt"
	"testing"

	"github.com/onepass/onepass/internal/tests/formattest"
	"github.com/onepass/onepass/records"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/views"
)

// BenchmarkMedia formats a key, two data columns and two sums, with eight records to a key.
func BenchmarkMedia(b *testing.B) {
	for _, media := range []views.HostMedia{views.HostFile, views.HostDelimited, views.HostReport} {
		for kind, name := range map[views.Kind]string{views.Detail: "detail", views.Summary: "summary"} {
			v := newView(kind, media)
			v.Outputs[0].Framing, v.Outputs[0].Charset, v.Host.LineSize = records.Fixed, value.CP1047, 100
			v.key("", text(10), views.HostKey{Subtotal: true})
			v.data("", text(8))
			v.data("", text(22))
			v.number("", masked(16, "LY12Y"), views.HostSum)
			v.number("", value.Format{Usage: value.Packed, Length: 8, Decimals: 2, Signed: true}, views.HostSum)
			batch := vector.Batch{Rows: vector.FirstRows(vector.Size), Shared: new([vector.Size]uint8)}
			for _, c := range v.Columns {
				column := vector.New(vector.Column{Type: c.Type})
				for row := range vector.Size {
					batch.Shared[row] = uint8(min(row%8, 1))
					if c.Type.Spanned() {
						column.SetBytes(row, fmt.Appendf(nil, "%*d", c.Type.Width, row/8))
					} else {
						column.Low[row] = int64(row-100) * 1234e6
					}
				}
				batch.Columns = append(batch.Columns, column)
			}
			b.Run(string(media)+"/"+name, func(b *testing.B) { formattest.Benchmark(b, v.View, []vector.Batch{batch, batch, batch, batch}) })
		}
	}
}
