//go:build !purego

package cell

import "github.com/onepass/onepass/internal/assembly"

func init() {
	if assembly.Supported {
		printSlots, pack = printSlotsVector, packAVX2
	}
}

// printSlotsVector adds zeros to make the values a multiple of four.
func printSlotsVector(arena []byte, spans []span, values []int64, p *picture) bool {
	if len(values)%4 != 0 {
		var room [stripRows]int64
		values = room[:(copy(room[:], values)+3)&^3]
	}
	return printSlotsAVX2(arena, spans, values, p)
}

// printSlotsAVX2 takes values four at a time.
//
//go:noescape
func printSlotsAVX2(arena []byte, spans []span, values []int64, p *picture) (ok bool)

//go:noescape
func packAVX2(arena []byte, spans []span, data []byte, starts, lengths []uint32, r *recoder, short bool) (n int, suspect bool)
