package columns

import "golang.org/x/sys/cpu"

// translate may change the words up to the next multiple of eight.
func translate(words []uint64, size int, table *[256]byte) {
	if !cpu.X86.HasAVX2 {
		translateGo(words, size, table)
		return
	}
	translateAVX2(&words[0], len(words), table)
}

//go:noescape
func translateAVX2(words *uint64, n int, table *[256]byte)
