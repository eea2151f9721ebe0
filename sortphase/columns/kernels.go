package columns

import (
	"math/bits"

	"github.com/onepass/onepass/internal/raw"
)

// These kernels have faster twins in assembly, which may work on up to seven rows too many.

// depositGo puts numbers into a slot that is clear.
func depositGo(s *slot, planes *[2]plane, numbers []int64) {
	bias, flip, shift := s.bias, s.flip, s.shift
	mask, unused := raw.FirstBytes(s.size), uint(64-8*s.size)%64
	first, second := planes[0][:len(numbers)], planes[1][:len(numbers)]
	bigEndian, straddles := s.bigEndian, int(shift)+8*s.size > 64
	for i, n := range numbers {
		code := (uint64(n)+bias)&mask ^ flip
		if bigEndian {
			code = bits.ReverseBytes64(code << (unused % 64))
		}
		first[i] |= code << (shift % 64)
		if straddles {
			second[i] |= code >> (-shift % 64)
		}
	}
}

// extractGo takes numbers from a slot. It reports whether any code may be below firstCode.
func extractGo(s *slot, planes *[2]plane, numbers []int64) bool {
	bias, flip, shift := s.bias, s.flip, s.shift
	mask, unused := raw.FirstBytes(s.size), uint(64-8*s.size)%64
	var below uint64
	first, second := planes[0][:len(numbers)], planes[1][:len(numbers)]
	bigEndian, straddles := s.bigEndian, int(shift)+8*s.size > 64
	for i := range numbers {
		code := first[i] >> (shift % 64)
		if straddles {
			code |= second[i] << (-shift % 64)
		}
		if code &= mask; bigEndian {
			code = bits.ReverseBytes64(code) >> (unused % 64)
		}
		code ^= flip
		numbers[i] = int64(code - bias)
		below |= code - firstCode
	}
	return int64(below) < 0
}

// reachGo returns a bound on the codes of numbers, which is huge if any is below firstCode.
func reachGo(numbers []int64, bias uint64) (all uint64) {
	for _, n := range numbers {
		code := uint64(n) + bias
		all |= code | (code - firstCode)
	}
	return all
}

// storeGo copies size bytes of the planes to rows, from the first given on.
func storeGo(rows raw.Bytes, at []uint32, planes []plane, size, first int) {
	for p := 0; 8*p < size; p++ {
		words, keep := rows.From(8*p), ^raw.FirstBytes(size-8*p)
		for i := first; i < len(at); i++ {
			words.Merge(at[i], keep, planes[p][i])
		}
	}
}

// loadGo copies at least size bytes of rows to the planes, from the first given on.
func loadGo(rows raw.Bytes, at []uint32, planes []plane, size, first int) {
	for p := 0; 8*p < size; p++ {
		words := rows.From(8 * p)
		for i := first; i < len(at); i++ {
			planes[p][i] = words.Little(at[i])
		}
	}
}

// shortKeys is the longest whole key that compareShort takes.
const shortKeys = 32

// compareShortGo sets shared, for each row but the first, from the number of leading bytes that it has in common with the row before.
func compareShortGo(keys raw.Bytes, starts []uint32, keysWithin *[shortKeys + 1]uint8, shared []uint8) {
	for i := 1; i < len(starts); i++ {
		shared[i] = keysWithin[commonBytes(keys, starts[i-1], starts[i], shortKeys)]
	}
}

// commonBytes counts the leading bytes that two keys have in common. For equal keys the count may pass size.
func commonBytes(keys raw.Bytes, a, b, size uint32) (n uint32) {
	for ; n < size; n += 8 {
		if differ := keys.Little(a+n) ^ keys.Little(b+n); differ != 0 {
			return n + uint32(bits.TrailingZeros64(differ)/8)
		}
	}
	return n
}
