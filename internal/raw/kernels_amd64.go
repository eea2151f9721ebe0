//go:build !purego

package raw

import "github.com/onepass/onepass/internal/assembly"

func init() {
	if assembly.Supported {
		translate = translateBlocks
	}
}

// translateBlocks gives whole blocks of 64 bytes to the assembly, and the rest to Go.
func translateBlocks(text []byte, table *[256]byte) {
	n := len(text) &^ 63
	if n > 0 && assembly.Wide {
		translateVBMI(&text[0], n, table)
	} else if n > 0 {
		translateAVX2(&text[0], n, table)
	}
	translateGo(text[n:], table)
}

func translateVBMI(text *byte, n int, table *[256]byte)
func translateAVX2(text *byte, n int, table *[256]byte)
