package compute

import (
	"github.com/onepass/onepass/internal/raw"
	"github.com/onepass/onepass/vector"
)

// Assembly replaces these where the processor allows, and takes from a half to a tenth of the time.
var (
	markGreater, markEqual  = markGreaterGo, markEqualGo
	markAbove, markMatching = markAboveGo, markMatchingGo
	markAnswered            = markAnsweredGo
	siftEnds                = siftEndsGo
)

// The mark kernels test 64 rows at a time. They write a word of holds only if that word of asked is not zero.

func markGreaterGo(holds *vector.Mask, a, b int64s, asked *vector.Mask) {
	for w := range asked {
		if asked[w] != 0 {
			holds[w] = vector.MaskWord(w, func(i uint) uint64 {
				return raw.FourBits(a[i] > b[i], a[i+1] > b[i+1], a[i+2] > b[i+2], a[i+3] > b[i+3])
			})
		}
	}
}

func markEqualGo(holds *vector.Mask, a, b int64s, asked *vector.Mask) {
	for w := range asked {
		if asked[w] != 0 {
			holds[w] = vector.MaskWord(w, func(i uint) uint64 {
				return raw.FourBits(a[i] == b[i], a[i+1] == b[i+1], a[i+2] == b[i+2], a[i+3] == b[i+3])
			})
		}
	}
}

func markAboveGo(holds *vector.Mask, a int64s, limit int64, asked *vector.Mask) {
	for w := range asked {
		if asked[w] != 0 {
			holds[w] = vector.MaskWord(w, func(i uint) uint64 {
				return raw.FourBits(a[i] > limit, a[i+1] > limit, a[i+2] > limit, a[i+3] > limit)
			})
		}
	}
}

func markMatchingGo(holds *vector.Mask, words int64s, keep, want uint64, asked *vector.Mask) {
	for w := range asked {
		if asked[w] != 0 {
			holds[w] = vector.MaskWord(w, func(i uint) uint64 {
				return raw.FourBits(uint64(words[i])&keep == want, uint64(words[i+1])&keep == want, uint64(words[i+2])&keep == want, uint64(words[i+3])&keep == want)
			})
		}
	}
}

// markAnsweredGo looks up each row's code in answers, a bitmap indexed by code.
func markAnsweredGo(holds *vector.Mask, codes *[vector.Size]int32, answers []uint32, asked *vector.Mask) {
	answer := func(i uint) uint64 { return uint64(answers[uint32(codes[i])/32] >> (uint32(codes[i]) % 32) & 1) }
	for w := range asked {
		if asked[w] != 0 {
			holds[w] = vector.MaskWord(w, func(i uint) uint64 { return answer(i) + 2*answer(i+1) + 4*(answer(i+2)+2*answer(i+3)) })
		}
	}
}

// siftEndsGo passes the rows that have the byte first at some offset i, and the byte last at i+apart.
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
