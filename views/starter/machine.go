package starter

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"

	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/views/copybook"
)

// machine writes what a copybook leaves to the machine that made the file: the kind of float, and the order of bytes.
func (d *draft) machine(root *copybook.Item, sample *numberTrial) {
	floats, natives := false, false
	for it := range root.All() {
		floats, natives = floats || it.Format.Usage == value.HexFloat, natives || it.Native()
	}
	host := sample.charset.EBCDIC()
	// The first of the forms that score best is taken, so the usual one for the encoding comes first.
	forms := []numberForm{{true, true}, {true, false}, {false, false}}
	if host {
		slices.Reverse(forms)
	}
	best := slices.MaxFunc(forms, func(a, b numberForm) int { return a.likelihood(sample) - b.likelihood(sample) })
	const guessed = "   # a guess, which the copybook cannot confirm: check a known value, or else try "
	switch {
	case floats && best.ieee:
		d.line(2, "float: ieee%shex", guessed)
	case floats:
		d.line(2, "float: hex%sieee", guessed)
	}
	switch {
	case !natives && (!floats || !best.ieee):
	case best.little:
		d.line(2, "byte_order: little%sbig", guessed)
	case !host:
		d.line(2, "byte_order: big%slittle", guessed)
	}
	if sample.beyondPicture {
		d.line(2, "truncate: binary   # a guess: some COMP numbers have more digits than their pictures, as TRUNC(BIN) allows")
	}
}

type numberForm struct{ ieee, little bool }

// likelihood counts the sample's numbers that are of an everyday size in the form. A float
// counts twice if it also has few decimals, since the wrong kind seldom gives a wild size.
func (form numberForm) likelihood(sample *numberTrial) (score int) {
	ordered := func(stored []byte) []byte {
		if stored = bytes.Clone(stored); form.little {
			slices.Reverse(stored)
		}
		return stored
	}
	for _, stored := range sample.natives {
		if first := ordered(stored)[0]; first == 0 || first == 0xFF {
			score++
		}
	}
	for _, stored := range sample.floats {
		size := math.Abs(form.float(ordered(stored)))
		if size > 1e-6 && size < 1e13 {
			score++
			if cents := size * 100; math.Abs(cents-math.Round(cents)) < 1e-3 && cents >= 1 {
				score++
			}
		}
	}
	return score
}

// float reads a big-endian float closely enough to judge it.
func (form numberForm) float(stored []byte) float64 {
	word := binary.BigEndian.Uint64(append(stored, make([]byte, 8)...))
	switch {
	case !form.ieee && word>>52&0xF == 0: // The host's floats are normalised, so their first hex digit is never 0.
		return 0
	case !form.ieee:
		return math.Ldexp(float64(word&(1<<56-1)), 4*(int(word>>56&0x7F)-64)-56)
	case len(stored) == 4:
		return float64(math.Float32frombits(uint32(word >> 32)))
	}
	return math.Float64frombits(word)
}
