package compute

import (
	"github.com/onepass/onepass/internal/raw"
	"github.com/onepass/onepass/internal/vector"
)

// Assembly replaces these where the processor allows, and takes a fifth of the time or less.
var (
	markGreater, markEqual = markGreaterGo, markEqualGo
	markAnswered           = markAnsweredGo
	siftEnds               = siftEndsGo

	mergeNumbers merger[int64] = mergeGo
	mergeCodes   merger[int32] = mergeGo
)

// mark sets each word of holds in which asked has a row.
func mark(holds, asked *vector.Mask, test func(row int) bool) {
	for i := range asked {
		if asked[i] == 0 {
			continue
		}
		var word uint64
		for row := range 64 {
			word = word>>1 | bit(test(64*i+row))<<63
		}
		holds[i] = word
	}
}

func markGreaterGo(holds *vector.Mask, a, b int64s, asked *vector.Mask) {
	mark(holds, asked, func(row int) bool { return a[row] > b[row] })
}

func markEqualGo(holds *vector.Mask, a, b int64s, asked *vector.Mask) {
	mark(holds, asked, func(row int) bool { return a[row] == b[row] })
}

// markAnsweredGo takes a bit for each code.
func markAnsweredGo(holds *vector.Mask, codes *[vector.Size]int32, answers []uint32, asked *vector.Mask) {
	mark(holds, asked, func(row int) bool { return answers[uint32(codes[row])/32]>>(uint32(codes[row])%32)&1 != 0 })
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
func siftEndsGo(passed *flags, text *vector.Vector, rows vector.Rows, apart uint32, first, last byte) {
	data, starts, lengths := raw.Of(text.Data), text.Start, text.Len
	firsts, lasts := eachByte*uint64(first), eachByte*uint64(last)
	for _, row := range rows {
		i := row % vector.Size
		var zeroBytes uint64
		for at, end := starts[i], starts[i]+lengths[i]; at+apart < end; at += 8 {
			differ := (data.Little(at) ^ firsts) | (data.Little(at+apart) ^ lasts)
			zeroBytes |= (differ - eachByte) &^ differ & lowBytes(end-apart-at)
		}
		passed.set(i, zeroBytes&(0x80*eachByte) != 0)
	}
}
