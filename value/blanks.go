package value

import (
	"encoding/binary"
	"math/bits"
)

// Trim returns text without its trailing blanks.
func Trim(text []byte, blank byte) []byte {
	n := len(text)
	for ; n >= 8; n -= 8 {
		if word := binary.LittleEndian.Uint64(text[n-8:]) ^ uint64(blank)*eachByte; word != 0 {
			return text[:n-bits.LeadingZeros64(word)/8]
		}
	}
	for n > 0 && text[n-1] == blank {
		n--
	}
	return text[:n]
}

// Fill sets every byte of cell to b.
func Fill(cell []byte, b byte) {
	if len(cell) < 8 {
		for i := range cell {
			cell[i] = b
		}
		return
	}
	word := uint64(b) * eachByte
	for i := 0; i < len(cell)-8; i += 8 {
		binary.LittleEndian.PutUint64(cell[i:], word)
	}
	binary.LittleEndian.PutUint64(cell[len(cell)-8:], word)
}

// Place fills cell with text and blanks. Text that is too long keeps its left part.
func (j Justify) Place(cell, text []byte, blank byte) {
	before := 0
	if j != Left {
		text = Trim(text, blank)
		before = max(len(cell)-len(text), 0)
		if j == Centre {
			before /= 2
		}
	}
	after := before + copy(cell[before:], text)
	Fill(cell[:before], blank)
	Fill(cell[after:], blank)
}
