package columns

import (
	"math/rand/v2"
	"runtime"
	"testing"

	"github.com/onepass/onepass/sortphase"
	"github.com/onepass/onepass/store"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
)

type discard struct{}

func (discard) Writer() vector.Writer     { return discard{} }
func (discard) Begin(vector.Unit) error   { return nil }
func (discard) Write(*vector.Batch) error { return nil }
func (discard) End() error                { return nil }

func text(width int) vector.Column {
	return vector.Column{Type: value.Type{Kind: value.KindText, Charset: value.CP037, Width: width}}
}

func number(digits int) vector.Column {
	return vector.Column{Type: value.Type{Kind: value.KindNumber, Digits: digits}}
}

// BenchmarkSort sorts on a name and a month, with three other columns. The name of row i is made from draw(i).
func BenchmarkSort(b *testing.B) {
	const rows = 4 << 20
	r := rand.New(rand.NewPCG(1, 1))
	skewed := func(int) uint64 { return (r.Uint64N(1<<19) >> r.IntN(14)) * 0x9E3779B97F4A7C15 }
	for _, c := range []struct {
		name    string
		key     vector.Column
		common  int // leading bytes of every name
		draw    func(i int) uint64
		memory  int64
		options Options
	}{
		{"skewed", text(10), 0, skewed, 1 << 30, Options{WholeGroups: true}},
		{"stable", text(10), 0, skewed, 1 << 30, Options{Stable: true}},
		{"distinct", text(10), 0, func(int) uint64 { return r.Uint64() }, 1 << 30, Options{Stable: true}},
		{"sorted", text(10), 0, func(i int) uint64 { return uint64(i) << 24 }, 1 << 30, Options{Stable: true}},
		{"reversed", text(10), 0, func(i int) uint64 { return ^uint64(i) << 24 }, 1 << 30, Options{Stable: true}},
		{"equal", text(10), 0, func(int) uint64 { return 0 }, 1 << 30, Options{Stable: true}},
		{"huge groups", text(10), 0, func(int) uint64 { return r.Uint64N(3) << 60 }, 1 << 30, Options{Stable: true, WholeGroups: true}},
		{"unbounded", text(0), 0, skewed, 1 << 30, Options{Stable: true}},
		{"long prefix", text(100), 90, skewed, 1 << 30, Options{Stable: true}},
		{"spilled", text(10), 0, skewed, 32 << 20, Options{Stable: true}},
		{"spilled sorted", text(10), 0, func(i int) uint64 { return uint64(i) << 24 }, 32 << 20, Options{Stable: true}},
		{"spilled often", text(10), 0, skewed, 2 << 20, Options{Stable: true}},
	} {
		b.Run(c.name, func(b *testing.B) {
			schema := vector.Schema{c.key, number(7), number(15), number(10), number(1)}
			names, months := make([]byte, 0, 10*rows), make([]int64, rows)
			for i := range months {
				n := c.draw(i)
				for shift := 60; shift > 20; shift -= 4 {
					names = append(names, "\xC1\xC2\xC3\xC4\xC5\xD1\xD2\xD3\xD4\xD5\xE2\xE3\xE4\xE5\xE6\xE7"[n>>shift&15])
				}
				months[i] = 202601 + r.Int64N(12)*int64(min(n, 1))
			}
			batch := &vector.Batch{Rows: vector.FirstRows(vector.Size)}
			for _, column := range schema {
				batch.Columns = append(batch.Columns, vector.New(column))
			}
			for row := range vector.Size {
				value.Fill(batch.Columns[0].Room(row, c.common+10), 0xC1)
				batch.Columns[2].Low[row] = r.Int64N(1e9)
			}
			for b.Loop() {
				pool := sortphase.NewPool(c.memory, runtime.GOMAXPROCS(0), store.NewLocal().Scratch(b.TempDir()))
				s := NewSorter(b.Context(), pool, schema, []Key{{Column: 0}, {Column: 1}}, c.options)
				w := s.Writer()
				for first := 0; first < rows; first += vector.Size {
					for row := range vector.Size {
						*(*[10]byte)(batch.Columns[0].Bytes(row)[c.common:]) = [10]byte(names[10*(first+row):])
					}
					copy(batch.Columns[1].Low[:], months[first:])
					if w.Begin(vector.Unit(first>>16)) != nil || w.Write(batch) != nil {
						b.Fatal("writing failed")
					}
				}
				if s.Drain(b.Context(), discard{}) != nil || pool.Close() != nil {
					b.Fatal("draining failed")
				}
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N)/rows, "ns/row")
		})
	}
}
