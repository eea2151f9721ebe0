package prefetch

import (
	"unsafe"

	"github.com/onepass/onepass/internal/vector"
)

//go:noescape
func each(base unsafe.Pointer, stride int, indexes []int32)

//go:noescape
func listed(base unsafe.Pointer, stride int, indexes *[vector.Size]int32, rows vector.Rows)
