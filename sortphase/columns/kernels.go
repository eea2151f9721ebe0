package columns

import (
	"math/bits"

	"github.com/onepass/onepass/internal/raw"
)

var (
	// In assembly, these two may work on up to seven rows too many.
	deposit, extract = depositGo, extractGo
	loadChunk        = loadChunkGo
	compareShort     = compareShortGo
)

// placing returns the rotation that takes a code to the slot's place, once any reversal of
// its bytes is done, and the slot's bits in each of its planes.
func (s *slot) placing() (rotation int, inFirst, inSecond uint64) {
	mask := raw.FirstBytes(s.size)
	return int(s.shift) + 8*s.size*raw.One[int](s.bigEndian), mask << s.shift, mask >> (64 - s.shift)
}

// depositGo puts numbers into a slot that is clear.
func depositGo(s *slot, planes *[2]plane, numbers []int64) {
	rotation, inFirst, inSecond := s.placing()
	bias, flip, bigEndian := s.bias, s.flip, s.bigEndian
	first, second := planes[0][:len(numbers)], planes[1][:len(numbers)]
	for i, n := range numbers {
		code := uint64(n) + bias ^ flip
		if bigEndian {
			code = bits.ReverseBytes64(code)
		}
		code = bits.RotateLeft64(code, rotation)
		first[i] |= code & inFirst
		if inSecond != 0 {
			second[i] |= code & inSecond
		}
	}
}

// extractGo takes numbers from a slot. It reports whether any code may be below firstCode.
func extractGo(s *slot, planes *[2]plane, numbers []int64) bool {
	rotation, inFirst, inSecond := s.placing()
	bias, flip, bigEndian := s.bias, s.flip, s.bigEndian
	var below uint64
	first, second := planes[0][:len(numbers)], planes[1][:len(numbers)]
	for i := range numbers {
		code := bits.RotateLeft64(first[i]&inFirst|second[i]&inSecond, -rotation)
		if bigEndian {
			code = bits.ReverseBytes64(code)
		}
		code ^= flip
		numbers[i] = int64(code - bias)
		below |= code - firstCode
	}
	return int64(below) < 0
}

// reach returns a bound on the codes of numbers, which is huge if any is below firstCode.
func reach(numbers []int64, bias uint64) (all uint64) {
	for _, n := range numbers {
		code := uint64(n) + bias
		all |= code | (code - firstCode)
	}
	return all
}

// storeExactly copies size bytes of the planes to rows.
func storeExactly(rows raw.Bytes, at []uint32, planes []plane, size int) {
	for p := 0; 8*p < size; p++ {
		words, keep := rows.From(8*p), ^raw.FirstBytes(size-8*p)
		for i, word := range planes[p][:len(at)] {
			words.Merge(at[i], keep, word)
		}
	}
}

// storeLoosely is storeExactly, except that it may spoil up to a chunk after each row's segment.
// It works from the last chunk to the first, so what it spoils of the next segment is written afterwards.
func storeLoosely(rows raw.Bytes, at []uint32, planes []plane, size int) {
	for p := (size - 1) >> 3 &^ (chunkPlanes - 1); p >= 0; p -= chunkPlanes {
		storeChunk(rows.From(8*p), at, (*[chunkPlanes]plane)(planes[p:]))
	}
}

// load copies at least size bytes of rows to the planes.
func load(rows raw.Bytes, at []uint32, planes []plane, size int) {
	for p := 0; 8*p < size; p += chunkPlanes {
		loadChunk(rows.From(8*p), at, (*[chunkPlanes]plane)(planes[p:]), 0)
	}
}

// storeChunk copies a chunk of planes to the rows.
func storeChunk(rows raw.Bytes, at []uint32, chunk *[chunkPlanes]plane) {
	for i := range chunk[0][:len(at)] {
		row := rows.From(int(at[i]))
		row.PutLittle(0, chunk[0][i])
		row.PutLittle(8, chunk[1][i])
		row.PutLittle(16, chunk[2][i])
		row.PutLittle(24, chunk[3][i])
	}
}

// loadChunkGo copies the other way, from the first row given on.
func loadChunkGo(rows raw.Bytes, at []uint32, chunk *[chunkPlanes]plane, first int) {
	for i := uint(first); i < uint(len(chunk[0][:len(at)])); i++ {
		row := rows.From(int(at[i]))
		chunk[0][i], chunk[1][i], chunk[2][i], chunk[3][i] = row.Little(0), row.Little(8), row.Little(16), row.Little(24)
	}
}

// shortKeys is the longest whole key that compareShort takes.
const shortKeys = 32

// compareShortGo sets shared, for each row but the first, from the number of leading bytes that it has in common with the row before.
func compareShortGo(keys raw.Bytes, starts []uint32, keysWithin *[shortKeys + 1]uint8, shared []uint8) {
	twoWords := keysWithin[16] == keysWithin[shortKeys] // Most keys are so short, and then need no branch.
	for i := 1; i < len(starts); i++ {
		a, b := keys.From(int(starts[i-1])), keys.From(int(starts[i]))
		first, second := a.Little(0)^b.Little(0), a.Little(8)^b.Little(8)
		common := uint(bits.TrailingZeros64(first)+bits.TrailingZeros64(second)&-raw.One[int](first == 0)) / 8
		if !twoWords && common == 16 {
			common = uint(commonBytes(keys, starts[i-1], starts[i], shortKeys))
		}
		shared[i] = keysWithin[common]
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
