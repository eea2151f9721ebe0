package compute

import (
	"math/bits"

	"github.com/onepass/onepass/internal/raw"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
)

// Assembly replaces these where the processor allows, and takes from a half to a tenth of the time.
var (
	markGreater, markEqual  = markGreaterGo, markEqualGo
	markAbove, markMatching = markAboveGo, markMatchingGo
	markAnswered            = markAnsweredGo
	siftEnds                = siftEndsGo

	multiply, divideByReciprocal = multiplyGo, divideByReciprocalGo

	mergeNumbers merger[int64] = mergeGo
	mergeCodes   merger[int32] = mergeGo
)

// The marking kernels set each word of holds in which asked has a row.

// wordOf tests the 64 rows of a mask's i-th word. It is small enough to be inlined, and so then is the test.
func wordOf(i int, test func(row uint) bool) (word uint64) {
	for row := range uint(64) {
		word = word>>1 | raw.One[uint64](test((64*uint(i)+row)%vector.Size))<<63
	}
	return word
}

func markGreaterGo(holds *vector.Mask, a, b int64s, asked *vector.Mask) {
	for i := range asked {
		if asked[i] != 0 {
			holds[i] = wordOf(i, func(row uint) bool { return a[row] > b[row] })
		}
	}
}

func markEqualGo(holds *vector.Mask, a, b int64s, asked *vector.Mask) {
	for i := range asked {
		if asked[i] != 0 {
			holds[i] = wordOf(i, func(row uint) bool { return a[row] == b[row] })
		}
	}
}

func markAboveGo(holds *vector.Mask, a int64s, limit int64, asked *vector.Mask) {
	for i := range asked {
		if asked[i] != 0 {
			holds[i] = wordOf(i, func(row uint) bool { return a[row] > limit })
		}
	}
}

func markMatchingGo(holds *vector.Mask, words int64s, keep, want uint64, asked *vector.Mask) {
	for i := range asked {
		if asked[i] != 0 {
			holds[i] = wordOf(i, func(row uint) bool { return uint64(words[row])&keep == want })
		}
	}
}

// markAnsweredGo takes a bit for each code.
func markAnsweredGo(holds *vector.Mask, codes *[vector.Size]int32, answers []uint32, asked *vector.Mask) {
	for i := range asked {
		if asked[i] != 0 {
			holds[i] = wordOf(i, func(row uint) bool { return answers[uint32(codes[row])/32]>>(uint32(codes[row])%32)&1 != 0 })
		}
	}
}

// A merger sets every row of dst: from in if it is one of the rows, and otherwise from out.
type merger[T any] func(dst *[vector.Size]T, rows *vector.Mask, in, out *[vector.Size]T)

func mergeGo[T any](dst *[vector.Size]T, rows *vector.Mask, in, out *[vector.Size]T) {
	*dst = *out
	for row := range rows.All() {
		dst[row] = in[row]
	}
}

// siftEndsGo passes the rows that have first, and last so far after it.
func siftEndsGo(passed *vector.Flags, text *vector.Vector, rows vector.Rows, apart uint32, first, last byte) {
	data, starts, lengths := raw.Of(text.Data), text.Start, text.Len
	firsts, lasts := raw.EachByte*uint64(first), raw.EachByte*uint64(last)
	for _, row := range rows {
		i := row % vector.Size
		var zeroBytes uint64
		for at, end := starts[i], starts[i]+lengths[i]; at+apart < end; at += 8 {
			differ := (data.Little(at) ^ firsts) | (data.Little(at+apart) ^ lasts)
			zeroBytes |= (differ - raw.EachByte) &^ differ & raw.FirstBytes(int(end-apart-at))
		}
		passed.Set(i, zeroBytes&(raw.HighBits) != 0)
	}
}

func multiplyGo(dst, a, b int64s, rows vector.Rows) bool {
	var overflow int64
	for _, row := range rows {
		i := row % vector.Size
		x, y := a[i], b[i]
		high, low := bits.Mul64(uint64(x), uint64(y))
		dst[i] = int64(low)
		// The signed product fits if its high half only repeats the sign.
		overflow |= (int64(high) - x>>63&y - y>>63&x) ^ int64(low)>>63
	}
	return overflow == 0
}

// divideByReciprocalGo adds half to each magnitude, keeps the top of its product with
// the reciprocal, and gives it back its sign. It returns the greatest of those sums.
func divideByReciprocalGo(dst, src int64s, rows vector.Rows, half, reciprocal uint64, shift uint) (greatest uint64) {
	for _, row := range rows {
		x := src[row%vector.Size]
		raised := value.Magnitude(x) + half
		quotient, _ := bits.Mul64(raised, reciprocal)
		dst[row%vector.Size] = signed(quotient>>(shift%64), x)
		greatest = max(greatest, raised)
	}
	return greatest
}
