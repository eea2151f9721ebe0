package vector

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestRowsListsTheSetInOrder(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 2000 {
		var m Mask
		for range r.IntN(1 << r.IntN(14)) {
			m.Set(r.IntN(Size))
		}
		var want Rows
		for row := range m.All() {
			want = append(want, uint16(row))
		}
		var room [Size]uint16
		if got := room[:listGo(m, &room)]; !slices.Equal(got, want) {
			t.Fatalf("in Go, %x lists %v, want %v", m, got, want)
		}
		if first := FirstMask(len(want)); first.Rows(&room).Mask() != first || len(want) > 0 && !first.Rows(&room).Dense() {
			t.Fatalf("the first %d rows are not listed as dense", len(want))
		}
		if got := m.Rows(new([Size]uint16)); !slices.Equal(got, want) || got.Mask() != m {
			t.Fatalf("%x lists %v, want %v", m, got, want)
		}
	}
}

func TestMasksActAsSets(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		var a, b, in, out Mask
		for range r.IntN(1 << r.IntN(14)) {
			[]*Mask{&a, &b}[r.IntN(2)].Set(r.IntN(Size))
		}
		either := a
		either.Add(&b)
		anyIn, anyOut := a.Split(&b, &in, &out)
		count := 0
		for row := range Size {
			if x, y := a.Has(row), b.Has(row); either.Has(row) != (x || y) || in.Has(row) != (x && y) || out.Has(row) != (x && !y) {
				t.Fatalf("%x and %x go wrong at row %d", a, b, row)
			} else if x {
				count++
			}
		}
		if a.Count() != count || anyIn != (in.First() >= 0) || anyOut != (out.First() >= 0) || b.Covers(&a) == anyOut {
			t.Fatalf("%x and %x are wrongly counted or compared", a, b)
		}
	}
}
