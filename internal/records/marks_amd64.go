package records

import "golang.org/x/sys/cpu"

var hasAVX2 = cpu.X86.HasAVX2 && cpu.X86.HasBMI1 && cpu.X86.HasPOPCNT

func classifyWords(text []byte, s *specials, ends, delimiters, quotes []uint64) bool {
	if hasAVX2 {
		return classifyAVX2(text, s, ends, delimiters, quotes)
	}
	return classifyPortable(text, s, ends, delimiters, quotes)
}

// listWords may write up to a word's worth of places past those that it counts.
func listWords(places []uint32, bitmap []uint64, base uint32) int {
	if hasAVX2 {
		return listBMI(places, bitmap, base)
	}
	return listPortable(places, bitmap, base)
}

//go:noescape
func classifyAVX2(text []byte, s *specials, ends, delimiters, quotes []uint64) bool

//go:noescape
func listBMI(places []uint32, bitmap []uint64, base uint32) int
