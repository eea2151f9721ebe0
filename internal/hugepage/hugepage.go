// Package hugepage makes large arrays on huge pages where the system has them,
// which makes their first touch, and reading them at random, several times cheaper.
package hugepage

import "unsafe"

// Size is the bytes of a huge page.
const Size = 2 << 20

// Make is make([]T, n), for a T that holds no pointers. An array as large as
// a huge page gets whole ones.
func Make[T any](n int) []T {
	var one T
	bytes := n * int(unsafe.Sizeof(one))
	if bytes < Size {
		return make([]T, n)
	}
	pages := (bytes + Size - 1) / Size
	room := make([]byte, (pages+1)*Size)
	room = room[-uintptr(unsafe.Pointer(&room[0]))%Size:][:pages*Size]
	Advise(room)
	return unsafe.Slice((*T)(unsafe.Pointer(&room[0])), n)
}
