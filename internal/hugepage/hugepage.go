// Package hugepage makes large arrays on huge pages where the system has them,
// which makes touching their memory for the first time several times cheaper.
package hugepage

import "unsafe"

const size = 2 << 20

// Make is make([]T, n). T should hold no pointers.
func Make[T any](n int) []T {
	s := make([]T, n)
	if bytes := uintptr(n) * unsafe.Sizeof(s[0]); bytes >= size {
		Advise(unsafe.Slice((*byte)(unsafe.Pointer(&s[0])), bytes))
	}
	return s
}
