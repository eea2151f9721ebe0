//go:build !amd64

package columns

func translate(words []uint64, size int, table *[256]byte) { translateGo(words, size, table) }
