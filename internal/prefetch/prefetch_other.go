//go:build !amd64

package prefetch

import (
	"unsafe"

	"github.com/onepass/onepass/internal/vector"
)

func each(unsafe.Pointer, int, []int32) {}

func listed(unsafe.Pointer, int, *[vector.Size]int32, vector.Rows) {}
