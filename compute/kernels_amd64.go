//go:build !purego

package compute

import (
	"github.com/onepass/onepass/internal/assembly"
	"github.com/onepass/onepass/vector"
)

const batchSize = vector.Size

func init() {
	if !assembly.Supported {
		return
	}
	markGreater, markEqual = markGreaterAVX2, markEqualAVX2
	markAbove, markMatching = markAboveAVX2, markMatchingAVX2
	markAnswered = func(holds *vector.Mask, codes *[batchSize]int32, answers []uint32, asked *vector.Mask) {
		var few [8]uint32
		if copy(few[:], answers) < len(answers) {
			markAnsweredGo(holds, codes, answers, asked)
		} else {
			markAnsweredAVX2(holds, codes, &few, asked)
		}
	}
	siftEnds = func(passed *vector.Flags, text *vector.Vector, rows vector.Rows, apart uint32, first, last byte) {
		siftEndsAVX2(passed, text.Data, text.Start, text.Len, rows, apart, first, last)
	}
}

func markGreaterAVX2(holds *vector.Mask, a, b int64s, asked *vector.Mask)
func markEqualAVX2(holds *vector.Mask, a, b int64s, asked *vector.Mask)
func markAboveAVX2(holds *vector.Mask, a int64s, limit int64, asked *vector.Mask)
func markMatchingAVX2(holds *vector.Mask, words int64s, keep, want uint64, asked *vector.Mask)
func siftEndsAVX2(passed *vector.Flags, data []byte, starts, lengths *[batchSize]uint32, rows vector.Rows, apart uint32, first, last byte)

//go:noescape
func markAnsweredAVX2(holds *vector.Mask, codes *[batchSize]int32, answers *[8]uint32, asked *vector.Mask)
