//go:build !unix

package store

import (
	"io/fs"
	"os"
)

func groupOf(fs.FileInfo) int   { return noGroup }
func isForeignGroup(error) bool { return false }

// wasClosed is always false here: the runtime does not replace a closed standard stream, so
// using the stream fails by itself.
func wasClosed(*os.File) bool { return false }
