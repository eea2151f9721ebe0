package store

import (
	"path"
	"strings"
)

// The endings of a name that mark a file as compressed.
const (
	Gzip = ".gz"
	Zstd = ".zst"
)

// CutCompression returns a name without its Gzip or Zstd ending, in any case, and which of them it had, if either.
func CutCompression(name string) (plain, compression string) {
	extension := path.Ext(name)
	compression = strings.ToLower(extension)
	if compression != Gzip && compression != Zstd {
		return name, ""
	}
	return strings.TrimSuffix(name, extension), compression
}
