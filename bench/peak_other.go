//go:build !linux

package main

import "os"

// peakOf returns 0: only Linux's peaks are measured.
func peakOf(*os.ProcessState) int64 { return 0 }
