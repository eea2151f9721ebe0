package summary

import (
	"github.com/onepass/onepass/internal/raw"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/vector/keys"
)

var spell = spellGo

// spellGo puts another digit after each row's number. Its twin does every row of
// the batch, listed or not, where that is quicker.
func spellGo(dst, high *keys.IDs, radix int32, digits *keys.IDs, rows vector.Rows) {
	_, _, _ = dst[0], high[0], digits[0]
	for _, row := range rows {
		dst[row%vector.Size] = high[row%vector.Size]*radix + digits[row%vector.Size]
	}
}

// lookUp sets groups[i] to one less than what the array holds at the place of
// rows[i], and reports whether none is negative.
func lookUp(array []int32, places *keys.IDs, rows vector.Rows, groups *keys.IDs) (all bool) {
	_, _ = places[0], groups[0]
	group := func(i int) int32 {
		g := *raw.At(array, int(*raw.At(places[:], int(*raw.At(rows, i))))) - 1
		*raw.At(groups[:], i) = g
		return g
	}
	lacking, i := int32(0), 0
	for ; i < len(rows)-3; i += 4 {
		lacking |= group(i) | group(i+1) | group(i+2) | group(i+3)
	}
	for ; i < len(rows); i++ {
		lacking |= group(i)
	}
	return lacking >= 0
}
