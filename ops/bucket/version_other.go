//go:build !linux

package bucket

import "io/fs"

func changeTime(fs.FileInfo) int64 { return 0 }

// OpenForWriting reports whether a process is known to have a file open for writing, which only Linux tells.
func OpenForWriting(string) bool { return false }
