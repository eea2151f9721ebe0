// Package hugepage makes large arrays on huge pages where the system has them,
// which makes their first touch, and reading them at random, several times cheaper.
package hugepage

import (
	"strings"
	"unsafe"
)

// Size is the bytes of a huge page.
const Size = 2 << 20

// Make is make([]T, n), for a T that holds no pointers. An array as large as
// a huge page gets whole ones.
func Make[T any](n int) []T {
	return allocate[T](n, func(bytes int) []byte { return make([]byte, bytes) })
}

// Unset is Make for an array that is going to be filled, and so may hold anything at first. Clearing
// it would make all its pages resident at once, while what it is filled from still takes its own.
func Unset[T any](n int) []T {
	return allocate[T](n, func(bytes int) []byte {
		var room strings.Builder // which alone in the standard library grows without clearing
		room.Grow(bytes)
		room.WriteByte(0)
		return unsafe.Slice(unsafe.StringData(room.String()), bytes)
	})
}

func allocate[T any](n int, large func(bytes int) []byte) []T {
	var one T
	bytes := n * int(unsafe.Sizeof(one))
	if bytes < Size {
		return make([]T, n)
	}
	pages := (bytes + Size - 1) / Size
	room := large((pages + 1) * Size)
	room = room[-uintptr(unsafe.Pointer(&room[0]))%Size:][:pages*Size]
	Advise(room)
	return unsafe.Slice((*T)(unsafe.Pointer(&room[0])), n)
}
