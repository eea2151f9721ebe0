// Package assembly says whether this processor runs the kernels that are written in assembly.
//
// A kernel is an inner loop. Every package chooses its kernels in the same way:
//
//  1. The kernel is a variable, which starts as the loop in Go: var join = joinGo.
//  2. kernels_amd64.go, which the tag purego leaves out of the build, has an init
//     that points the variable at its twin in assembly if Supported is set.
//  3. A test calls both, and requires the same results.
//
// The compiler cannot see through such a variable, so whatever a kernel is given a pointer to must already be on the heap.
package assembly

import "golang.org/x/sys/cpu"

// Supported is set on amd64 with AVX2 and the bit instructions of the same age, from about 2013 on.
var Supported = cpu.X86.HasAVX2 && cpu.X86.HasBMI1 && cpu.X86.HasBMI2 && cpu.X86.HasPOPCNT

// Wide is set if the processor can also shuffle the bytes of 512-bit registers.
var Wide = Supported && cpu.X86.HasAVX512VBMI && cpu.X86.HasAVX512BW
