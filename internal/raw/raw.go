// Package raw is what inner loops need to work on bytes a word at a time.
//
// Its loads and stores have no bounds checks, which would double the instructions of
// such a loop. Callers keep within a buffer, and every buffer of rows ends in
// slack for the last word.
package raw

import (
	"encoding/binary"
	"unsafe"
)

// Bytes is the start of a buffer.
type Bytes struct{ start unsafe.Pointer }

// Of returns the start of data.
func Of(data []byte) Bytes { return Bytes{unsafe.Pointer(unsafe.SliceData(data))} }

// From returns the buffer that starts n bytes further on.
func (b Bytes) From(n int) Bytes { return Bytes{unsafe.Add(b.start, n)} }

// Byte returns the place of one byte.
func (b Bytes) Byte(at uint32) *byte { return (*byte)(unsafe.Add(b.start, at)) }

// Half returns the place of four bytes.
func (b Bytes) Half(at uint32) *[4]byte { return (*[4]byte)(unsafe.Add(b.start, at)) }

// Word returns the place of eight bytes.
func (b Bytes) Word(at uint32) *[8]byte { return (*[8]byte)(unsafe.Add(b.start, at)) }

// Pair returns the place of sixteen bytes.
func (b Bytes) Pair(at uint32) *[16]byte { return (*[16]byte)(unsafe.Add(b.start, at)) }

// Big reads a big-endian word.
func (b Bytes) Big(at uint32) uint64 { return binary.BigEndian.Uint64(b.Word(at)[:]) }

// Little reads a little-endian word.
func (b Bytes) Little(at uint32) uint64 { return binary.LittleEndian.Uint64(b.Word(at)[:]) }

// Little32 reads the first four bytes of a little-endian word.
func (b Bytes) Little32(at uint32) uint64 { return uint64(binary.LittleEndian.Uint32(b.Half(at)[:])) }

// Little16 reads the first two.
func (b Bytes) Little16(at uint32) uint64 {
	return uint64(binary.LittleEndian.Uint16((*[2]byte)(unsafe.Add(b.start, at))[:]))
}

// PutBig writes a big-endian word.
func (b Bytes) PutBig(at uint32, word uint64) { binary.BigEndian.PutUint64(b.Word(at)[:], word) }

// Merge replaces the bits of a little-endian word that keep lacks. Word has none that keep has.
func (b Bytes) Merge(at uint32, keep, word uint64) {
	place := b.Word(at)[:]
	binary.LittleEndian.PutUint64(place, binary.LittleEndian.Uint64(place)&keep|word)
}

// PutLittle writes a little-endian word.
func (b Bytes) PutLittle(at uint32, word uint64) { binary.LittleEndian.PutUint64(b.Word(at)[:], word) }

// At is &s[i] without the bounds check.
func At[T any](s []T, i int) *T {
	return (*T)(unsafe.Add(unsafe.Pointer(unsafe.SliceData(s)), uintptr(i)*unsafe.Sizeof(s[0])))
}
