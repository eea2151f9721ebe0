// Package hugepage makes large arrays on huge pages where the system has them,
// which makes their first touch, and reading them at random, several times cheaper.
package hugepage

import "unsafe"

const size = 2 << 20

// Make is make([]T, n), for a T that holds no pointers. An array as large as
// a huge page gets whole ones.
func Make[T any](n int) []T {
	var one T
	bytes := n * int(unsafe.Sizeof(one))
	if bytes < size {
		return make([]T, n)
	}
	pages := (bytes + size - 1) / size
	room := make([]byte, (pages+1)*size)
	room = room[-uintptr(unsafe.Pointer(&room[0]))%size:][:pages*size]
	Advise(room)
	return unsafe.Slice((*T)(unsafe.Pointer(&room[0])), n)
}
