//go:build !amd64

package records

func classifyWords(text []byte, s *specials, ends, delimiters, quotes []uint64) bool {
	return classifyPortable(text, s, ends, delimiters, quotes)
}

func listWords(places []uint32, bitmap []uint64, base uint32) int {
	return listPortable(places, bitmap, base)
}
