package compute

import "golang.org/x/sys/cpu"

func init() {
	if cpu.X86.HasAVX2 {
		greater64, equal64 = greater64AVX2, equal64AVX2
	}
}

//go:noescape
func greater64AVX2(a, b *[64]int64) uint64

//go:noescape
func equal64AVX2(a, b *[64]int64) uint64
