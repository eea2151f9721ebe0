//go:build !purego

package raw

import "golang.org/x/sys/cpu"

// translateBlocks translates whole blocks of 64 bytes, if the processor is quick at that, and returns how many bytes they are.
func translateBlocks(text []byte, table *[256]byte) int {
	n := len(text) &^ 63
	switch {
	case n > 0 && cpu.X86.HasAVX512VBMI && cpu.X86.HasAVX512BW:
		translateVBMI(&text[0], n, table)
	case n > 0 && cpu.X86.HasAVX2:
		translateAVX2(&text[0], n, table)
	default:
		return 0
	}
	return n
}

//go:noescape
func translateVBMI(text *byte, n int, table *[256]byte)

//go:noescape
func translateAVX2(text *byte, n int, table *[256]byte)
