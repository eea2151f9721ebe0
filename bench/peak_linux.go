package main

import (
	"os"
	"runtime/debug"
	"syscall"
)

// forgetPeak lowers this process's own peak, from which Linux starts a child's.
func forgetPeak() {
	debug.FreeOSMemory()
	_ = os.WriteFile("/proc/self/clear_refs", []byte("5"), 0)
}

// peakOf returns the most bytes that a process had resident.
func peakOf(state *os.ProcessState) int64 {
	return int64(state.SysUsage().(*syscall.Rusage).Maxrss) << 10 //nolint:unconvert // it has 32 bits on some processors
}
