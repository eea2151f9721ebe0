package decode

import (
	"unsafe"

	"golang.org/x/sys/cpu"

	"github.com/onepass/onepass/internal/value"
	"github.com/onepass/onepass/internal/vector"
)

// vectorPlan is what the assembly needs to know of a field of up to eight bytes.
type vectorPlan struct {
	// factors has, for each sign half-byte, 0x01 for plus, 0x80 for minus, or 0 if it is invalid.
	factors [16]byte
	spare   uint64
	most    uint64
	// zeros has the digit 0 in each of the field's bytes, once those are at the top of a word.
	zeros uint64
}

// The kernels decode rows 0 to count-1, a multiple of four, and report whether all were valid.

//go:noescape
func packedAVX2(low *[vector.Size]int64, data unsafe.Pointer, starts *[vector.Size]uint32, count int, plan *vectorPlan) bool

//go:noescape
func zonedAVX2(low *[vector.Size]int64, data unsafe.Pointer, starts *[vector.Size]uint32, count int, plan *vectorPlan) bool

// realDaysAVX2 reports whether count numbers, a multiple of four, are all CCYYMMDD
// dates other than leap days.
//
//go:noescape
func realDaysAVX2(low *[vector.Size]int64, count int) bool

// withVectors does dense batches four rows at a time. Its twin, decode, does the
// others, and any batch that has an invalid row.
func (k *integer) withVectors(decode stage) stage {
	if !cpu.X86.HasAVX2 {
		return decode
	}
	kernel, plan := packedAVX2, &vectorPlan{spare: k.spare, most: k.most}
	signOf := func(half int) int8 { return k.signs[half].factor }
	if k.format.Usage == value.Zoned {
		kernel, plan.zeros = zonedAVX2, k.zeros<<k.spare
		// Only where the last byte's low half is its digit, which in ASCII rules out a sign.
		signOf = func(half int) int8 {
			if !k.format.Charset.EBCDIC() && half != '0'>>4 {
				return 0
			}
			return k.signs[half<<4].factor
		}
	}
	for half := range plan.factors {
		plan.factors[half] = [...]byte{0x80, 0, 0x01}[signOf(half)+1]
	}
	return func(dst, src *vector.Vector, rows vector.Rows) vector.Mask {
		if count := len(rows) &^ 3; count > 0 && rows.Dense() && kernel(dst.Low, dataOf(src).p, src.Start, count, plan) {
			rows = rows[count:]
		}
		return decode(dst, src, rows)
	}
}

// allRealDays reports whether it is sure that the rows are all CCYYMMDD dates.
func allRealDays(low *[vector.Size]int64, rows vector.Rows) bool {
	return cpu.X86.HasAVX2 && rows.Dense() && len(rows)%4 == 0 && realDaysAVX2(low, len(rows))
}
