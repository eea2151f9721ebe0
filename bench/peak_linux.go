package main

import (
	"os"
	"syscall"
)

// peakOf returns the most bytes that a process had resident.
func peakOf(state *os.ProcessState) int64 {
	return int64(state.SysUsage().(*syscall.Rusage).Maxrss) << 10 //nolint:unconvert // it has 32 bits on some processors
}
