package summary

import (
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/vector/keys"
)

// spellGo puts another digit after each row's number. Its twin does every row of
// the batch, listed or not, where that is quicker.
func spellGo(dst, high *keys.IDs, radix int32, digits *keys.IDs, rows vector.Rows) {
	for _, row := range rows {
		dst[row%vector.Size] = high[row%vector.Size]*radix + digits[row%vector.Size]
	}
}

// lookUpGo sets groups[i] to one less than what the array holds at the place of
// rows[i], and reports whether none is negative.
func lookUpGo(array []int32, places *keys.IDs, rows vector.Rows, groups *keys.IDs) (all bool) {
	lacking := int32(0)
	for i, row := range rows {
		g := array[places[row%vector.Size]] - 1
		groups[i], lacking = g, lacking|g
	}
	return lacking >= 0
}
