//go:build !unix

package store

import (
	"io/fs"
	"os"
)

func groupOf(fs.FileInfo) int   { return noGroup }
func isForeignGroup(error) bool { return false }

// wasClosed is false where nothing stands in for a closed standard stream, whose use then fails by itself.
func wasClosed(*os.File) bool { return false }
