package decode

import (
	"encoding/binary"
	"math"
	"math/big"
	"math/bits"
	"strconv"

	"github.com/onepass/onepass/value"
)

func floatStage(f value.Format) stage {
	var order binary.ByteOrder = binary.BigEndian
	if f.LittleEndian {
		order = binary.LittleEndian
	}
	return spelled("0", func(dst, stored []byte) ([]byte, bool) {
		switch {
		case len(stored) != f.Length:
			return dst, false
		case f.Usage == value.HexFloat:
			return appendHexFloat(dst, stored), true
		}
		x := float64(math.Float32frombits(order.Uint32(stored)))
		if len(stored) == 8 {
			x = math.Float64frombits(order.Uint64(stored))
		}
		if x == 0 {
			x = 0 // Zero has no sign.
		}
		return strconv.AppendFloat(dst, x, 'f', -1, 8*len(stored)), !math.IsNaN(x) && !math.IsInf(x, 0)
	})
}

// appendHexFloat appends the shortest decimal within half a unit of the last place.
func appendHexFloat(dst, stored []byte) []byte {
	var fraction uint64
	for _, b := range stored[1:] {
		fraction = fraction<<8 | uint64(b)
	}
	if fraction == 0 {
		return append(dst, '0')
	}
	if stored[0] >= 0x80 {
		dst = append(dst, '-')
	}
	// The value is fraction / 2^shift.
	shift := 8*(len(stored)-1) - 4*(int(stored[0]&0x7F)-64)
	if shift > 0 && shift < 64 {
		for decimals, unit := range value.Pow10Int64 {
			high, low := bits.Mul64(fraction, uint64(unit))
			nearest, miss := high<<(64-shift)|low>>shift, low&(1<<shift-1)
			if miss > 1<<(shift-1) {
				nearest, miss = nearest+1, 1<<shift-miss
			}
			if 2*miss < uint64(unit) {
				return value.AppendDecimal(dst, value.Int128{Low: nearest}, decimals)
			}
		}
	}
	x := new(big.Float).SetPrec(uint(bits.Len64(fraction))).SetUint64(fraction)
	return x.SetMantExp(x, -shift).Append(dst, 'f', -1)
}
