//go:build !purego

package records

import (
	"math/bits"

	"github.com/onepass/onepass/internal/assembly"
	"github.com/onepass/onepass/vector"
)

// columnBytes is the size of rowPlaces, for gatherAVX2.
const columnBytes = 4 * vector.Size //nolint:unused // The assembly uses it.

// bytePlaces lists the set bits of each byte, for listDenseAVX2.
var bytePlaces [256][8]uint8

func init() {
	if !assembly.Supported {
		return
	}
	classifyWords, listSparse, listDense, gatherEdges, spansBetween = classifyAVX2, listSparseBMI, listDenseAVX2, gatherAVX2, spansAVX2
	for b := range bytePlaces {
		for i, rest := 0, uint8(b); rest != 0; i, rest = i+1, rest&(rest-1) {
			bytePlaces[b][i] = uint8(bits.TrailingZeros8(rest))
		}
	}
}

func classifyAVX2(text []byte, s *specials, ends, delimiters, quotes []uint64, unplain []bool) bool
func listSparseBMI(places []uint32, bitmap []uint64, base uint32) int
func listDenseAVX2(places []uint32, bitmap []uint64, base uint32) int
func gatherAVX2(edges *[groupColumns]rowPlaces, firsts *rowPlaces, places []uint32, n int)
func spansAVX2(starts, lengths, left, right *rowPlaces, n int) (mayBeEmpty bool)
