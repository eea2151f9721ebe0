// Package prefetch asks the processor for the scattered elements that a loop is
// about to use. Such a loop keeps only a few cache misses under way, where one
// that does nothing else keeps as many as the hardware can. No result depends on
// it, any index is safe, and on other processors than amd64 it does nothing.
package prefetch

import (
	"unsafe"

	"github.com/onepass/onepass/internal/vector"
)

// small is the size in bytes of an array that is likely to be in the cache anyway.
const small = 8 << 10

// Each fetches array[i*stride] for each i of indexes.
func Each[T any](array []T, stride int, indexes []int32) {
	if size := int(unsafe.Sizeof(array[0])); len(array)*size > small {
		each(unsafe.Pointer(&array[0]), stride*size, indexes)
	}
}

// Rows fetches array[indexes[row]*stride] for each of rows.
func Rows[T any](array []T, stride int, indexes *[vector.Size]int32, rows vector.Rows) {
	if size := int(unsafe.Sizeof(array[0])); len(array)*size > small {
		listed(unsafe.Pointer(&array[0]), stride*size, indexes, rows)
	}
}
