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
		var twin [Size]uint16
		if got := twin[:listGo(&m, &twin)]; !slices.Equal(got, want) {
			t.Fatalf("in Go, %x lists %v, want %v", m, got, want)
		}
		if first := FirstMask(len(want)); first.Rows(&twin).Mask() != first || len(want) > 0 && !first.Rows(&twin).Dense() {
			t.Fatalf("the first %d rows are not listed as dense", len(want))
		}
		if got := m.Rows(new([Size]uint16)); !slices.Equal(got, want) || got.Mask() != m {
			t.Fatalf("%x lists %v, want %v", m, got, want)
		}
	}
}

func TestMaskKernelsAgreeWithTheirGoTwins(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		var a, b, got, want Mask
		for range r.IntN(1 << r.IntN(14)) {
			[]*Mask{&a, &b}[r.IntN(2)].Set(r.IntN(Size))
		}
		for _, twins := range [][2]func(dst, a, b *Mask) bool{{unite, uniteGo}, {intersect, intersectGo}, {subtract, subtractGo}} {
			if twins[0](&got, &a, &b) != twins[1](&want, &a, &b) || got != want {
				t.Fatalf("%x and %x give %x, want %x", a, b, got, want)
			}
		}
		if exceeds(&a, &b) != exceedsGo(&a, &b) || count(&a) != countGo(&a) {
			t.Fatalf("the twins differ on %x and %x", a, b)
		}
	}
}
