//go:build !purego

package cell

import "golang.org/x/sys/cpu"

func init() {
	if cpu.X86.HasAVX2 && cpu.X86.HasBMI1 && cpu.X86.HasBMI2 {
		join, printSlots, pack, recode = joinAVX2, printSlotsVector, packAVX2, recodeAVX2
	}
}

func printSlotsVector(arena []byte, spans []span, values []int64, p *picture) bool {
	whole := len(values) &^ 3
	if whole > 0 && !printSlotsAVX2(arena, spans, values[:whole], p) ||
		!printSlotsPortable(arena[slot*whole:], spans[whole:], values[whole:], p) {
		return false
	}
	for i := whole; i < len(values); i++ {
		spans[i].start += uint32(slot * whole)
	}
	return true
}

//go:noescape
func joinAVX2(dst []byte, strips []strip, rows int) (n int)

// printSlotsAVX2 takes values four at a time.
//
//go:noescape
func printSlotsAVX2(arena []byte, spans []span, values []int64, p *picture) (ok bool)

//go:noescape
func packAVX2(arena []byte, spans []span, data []byte, starts, lengths []uint32, r *recoder, short bool) (n int, suspect bool)

//go:noescape
func recodeAVX2(text []byte, marks []uint32, r *recoder) (special bool)
