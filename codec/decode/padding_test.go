package decode

import (
	"bytes"
	"math/rand/v2"
	"testing"

	"github.com/onepass/onepass/internal/raw"
	"github.com/onepass/onepass/vector"
)

func TestEveryLowValueIsFound(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		count, length := 1+r.IntN(40), 1+r.IntN(50)
		src := &vector.Vector{Fixed: length, Start: &vector.WordStarts}
		if length > 8 || r.IntN(2) == 0 {
			src.Start = new([vector.Size]uint32)
			for row := range count {
				src.Start[row] = uint32(row * (length + 3))
			}
		}
		// The bytes between the fields are all zero, and must not count.
		src.Data = make([]byte, int(src.Start[count-1])+length+vector.Slack)
		for row := range count {
			copy(src.Data[src.Start[row]:], bytes.Repeat([]byte{byte(1 + r.IntN(255))}, length))
		}
		rows, marked := vector.FirstRows(count), r.IntN(2*count)
		if marked < count {
			src.Data[int(src.Start[marked])+r.IntN(length)] = 0
		}
		skipped := r.IntN(2) * r.IntN(count)
		if got := hasLowValue(src, rows[skipped:], new([vector.Size]uint32)); got != (skipped <= marked && marked < count) {
			t.Fatalf("rows %d to %d of %d bytes, with a zero in row %d: got %t", skipped, count, length, marked, got)
		}
		data, starts, first, second := raw.Of(src.Data), src.Start[:count], 1+r.IntN(8), r.IntN(9)
		if hasZero(data, starts, first, second) != hasZeroGo(data, starts, first, second) {
			t.Fatalf("the kernel and its twin differ on % X", src.Data)
		}
	}
}
