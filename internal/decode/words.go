package decode

import (
	"encoding/binary"
	"unsafe"

	"github.com/onepass/onepass/internal/vector"
)

const (
	eachByte = 0x0101010101010101
	highBits = 0x80 * eachByte
)

// place is the address of a byte of a value. Loads from it have no bounds
// checks, which would cost as much as the decoding: vector.Slack makes them safe.
type place struct{ p unsafe.Pointer }

func dataOf(v *vector.Vector) place { return place{unsafe.Pointer(unsafe.SliceData(v.Data))} }

func (p place) at(offset uint32) place { return place{unsafe.Add(p.p, offset)} }
func (p place) byte() byte             { return *(*byte)(p.p) }
func (p place) big() uint64            { return binary.BigEndian.Uint64((*[8]byte)(p.p)[:]) }
func (p place) little() uint64         { return binary.LittleEndian.Uint64((*[8]byte)(p.p)[:]) }
func (p place) little16() uint64       { return uint64(binary.LittleEndian.Uint16((*[2]byte)(p.p)[:])) }
func (p place) little32() uint64       { return uint64(binary.LittleEndian.Uint32((*[4]byte)(p.p)[:])) }

// firstBytes masks the first n bytes, if there are so many, of a little-endian word.
func firstBytes(n int) uint64 { return 1<<(8*min(max(n, 0), 8)) - 1 }

// overNine is zero if every byte is a digit's value. Otherwise its lowest bit is
// in the lowest byte that is not.
func overNine(digits uint64) uint64 { return (digits + 0x76*eachByte | digits) & highBits }

// halfOverNine is zero if every half-byte is a digit's value.
func halfOverNine(digits uint64) uint64 { return digits & (digits<<1 | digits<<2) & (0x88 * eachByte) }

// joinBytes turns eight digits, the first in the lowest byte, into their number.
func joinBytes(digits uint64) uint64 {
	digits = digits * (10<<8 + 1) >> 8 & 0x00FF00FF00FF00FF
	digits = digits * (100<<16 + 1) >> 16 & 0x0000FFFF0000FFFF
	return digits * (10000<<32 + 1) >> 32
}

// joinHalves turns sixteen digits, the last in the lowest half-byte, into their number.
func joinHalves(digits uint64) uint64 {
	digits -= digits >> 4 & (0x0F * eachByte) * (1<<4 - 10)
	digits -= digits >> 8 & 0x00FF00FF00FF00FF * (1<<8 - 100)
	digits -= digits >> 16 & 0x0000FFFF0000FFFF * (1<<16 - 1e4)
	return digits - digits>>32*(1<<32-1e8)
}

// narrow makes a stage of one that writes only the low halves of its results.
func narrow(decode stage) stage {
	return func(dst, src *vector.Vector, rows vector.Rows) vector.Mask {
		left := decode(dst, src, rows)
		if dst.Form == vector.Wide {
			for _, row := range rows {
				dst.High[row%vector.Size] = dst.Low[row%vector.Size] >> 63
			}
		}
		return left
	}
}

// ofLength gives a stage only the rows of one length, and leaves the others.
func ofLength(length int, decode stage) stage {
	var room *[vector.Size]uint16
	return func(dst, src *vector.Vector, rows vector.Rows) (left vector.Mask) {
		if src.Fixed != length {
			lengths := src.Len
			for _, row := range rows {
				if lengths[row%vector.Size] != uint32(length) {
					left.Set(int(row))
				}
			}
		}
		if !left.Any() {
			return decode(dst, src, rows)
		}
		if room == nil {
			room = new([vector.Size]uint16)
		}
		whole := rows.Mask()
		whole.Remove(&left)
		rest := decode(dst, src, whole.Rows(room))
		left.Add(&rest)
		return left
	}
}
