//go:build !linux

package link

import "os"

// hardLink would spare a copy, but here nothing shows whether the file would have the access that a new one has.
func hardLink(_, _ string, _ os.FileMode) bool { return false }

func startWriteback(*os.File, int64, int) {}
