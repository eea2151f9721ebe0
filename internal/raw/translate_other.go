//go:build !amd64 || purego

package raw

func translateBlocks([]byte, *[256]byte) int { return 0 }
