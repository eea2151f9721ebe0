//go:build !purego

package compute

import (
	"golang.org/x/sys/cpu"

	"github.com/onepass/onepass/vector"
)

const batchSize = vector.Size

func init() {
	if !cpu.X86.HasAVX2 || !cpu.X86.HasBMI2 {
		return
	}
	markGreater, markEqual = markGreaterAVX2, markEqualAVX2
	markAbove, markMatching = markAboveAVX2, markMatchingAVX2
	multiply, divideByReciprocal = multiplyAMD64, divideByReciprocalBMI2
	mergeNumbers, mergeCodes = mergeNumbersAVX2, mergeCodesAVX2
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
func multiplyAMD64(dst, a, b int64s, rows vector.Rows) bool
func divideByReciprocalBMI2(dst, src int64s, rows vector.Rows, half, reciprocal uint64, shift uint) (greatest uint64)
func mergeNumbersAVX2(dst int64s, rows *vector.Mask, in, out int64s)
func mergeCodesAVX2(dst *[batchSize]int32, rows *vector.Mask, in, out *[batchSize]int32)
func siftEndsAVX2(passed *vector.Flags, data []byte, starts, lengths *[batchSize]uint32, rows vector.Rows, apart uint32, first, last byte)

//go:noescape
func markAnsweredAVX2(holds *vector.Mask, codes *[batchSize]int32, answers *[8]uint32, asked *vector.Mask)
