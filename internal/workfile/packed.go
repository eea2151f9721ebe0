package workfile

import (
	"encoding/binary"
	"math"
	"sync"

	"github.com/onepass/onepass/internal/raw"
	"github.com/onepass/onepass/internal/value"
	"github.com/onepass/onepass/internal/vector"
	"github.com/onepass/onepass/views"
)

// plus is the sign of a packed number, and one more is minus.
const plus = 0xC

// digits returns the most that a packed field holds.
func (f *field) digits() int { return min(2*f.Length-1-f.zeros(), value.MaxDigits) }

// allSmall reports whether the numbers fit a packed field, and one word of digits.
func (f *field) allSmall(v *vector.Vector, rows vector.Rows) bool {
	return f.Length <= 16 && magnitudes(v, rows) < value.Pow10(min(f.digits(), 16)).Low-1
}

func (e *encoder) measureEntries(f *field, v *vector.Vector, small bool) {
	sizes := e.ownSizes()
	for i, row := range e.rows {
		if v.Empty.Has(int(row)) {
			continue
		}
		length := f.Length
		if !small && !v.Int(int(row)).Fits(f.digits()) {
			length = longestPacked
		}
		sizes[i].areas[views.CT] += uint32(numberSize + length)
		sizes[i].entries++
	}
}

// packAny writes a DT number or a CT entry of any size, and reports whether all fit.
func (e *encoder) packAny(f *field, v *vector.Vector) bool {
	entry, format, zeros := f.area == views.CT, value.Format{Usage: value.Packed}, value.Pow10(f.zeros())
	for i, row := range e.rows {
		n, number, length := v.Int(int(row)), f.number, uint32(f.Length)
		switch {
		case entry && v.Empty.Has(int(row)):
			continue
		case n.Fits(f.digits()):
			n, _ = n.Mul(zeros)
		case entry && n.Fits(value.MaxDigits):
			number, length = number|longEntry, longestPacked
		default:
			return false
		}
		if entry {
			binary.BigEndian.PutUint16(e.data[e.at[i]:], number)
			e.at[i] += numberSize
		}
		format.PutInteger(e.data[e.at[i]:][:length], n, plus+byte(uint64(n.High)>>63))
		e.at[i] += length
	}
	return true
}

// fourDigits packs a number below 10,000. Two lookups take half the time of value.PackDigits.
var fourDigits = sync.OnceValue(func() *[1 << 14]uint16 {
	table := new([1 << 14]uint16)
	for n := range uint64(1e4) {
		table[n] = uint16(value.PackDigits(n))
	}
	return table
})

// packSmall is packAny for numbers that are allSmall.
func (e *encoder) packSmall(f *field, v *vector.Vector) {
	rows, at := e.rows, e.at[:len(e.rows)]
	digits := e.digits[:len(rows)]
	packDigits(digits, v.Low, rows)
	// A cell is written as the words that start at its column number, at its own start, and 8 bytes before its end.
	data, number, lead, length := raw.Of(e.data), uint64(f.number)<<48, uint32(0), uint32(f.Length)
	if f.area == views.CT {
		lead = numberSize
	}
	sparse, zeros, low := lead != 0 && v.Empty.Any(), uint(4+4*f.zeros())%64, v.Low
	for i, row := range rows {
		if sparse && v.Empty.Has(int(row)) {
			continue
		}
		start, last := at[i]+lead, digits[i]<<zeros|plus|uint64(low[row%vector.Size])>>63
		data.PutBig(at[i], number)
		if length > 8 {
			data.PutBig(start, digits[i]>>(-zeros%64)<<(-(8*length)%64))
			data.PutBig(start+length-8, last)
		} else {
			data.PutBig(start, last<<(-(8*length)%64))
		}
		at[i] = start + length
	}
}

func packDigits(digits []uint64, numbers *[vector.Size]int64, rows vector.Rows) {
	table := fourDigits()
	eight := func(n uint32) uint64 { return uint64(table[n/1e4%(1<<14)])<<16 | uint64(table[n%1e4%(1<<14)]) }
	for i, row := range rows[:len(digits)] {
		n := numbers[row%vector.Size]
		if magnitude := uint64((n ^ n>>63) - n>>63); magnitude < 1e8 {
			digits[i] = eight(uint32(magnitude))
		} else {
			digits[i] = eight(uint32(magnitude/1e8))<<32 | eight(uint32(magnitude%1e8))
		}
	}
}

// entries reads the CT entries of one column. A record whose next entry is another's has none for it.
func (d *decoder) entries(f *field, v *vector.Vector, at []uint32) bool {
	data, ends, size, number := raw.Of(d.data), d.ends[:len(at)], uint32(numberSize+f.Length), f.number
	var absent, long vector.Mask
	for i, start := range at {
		left, found := ends[i]-start, uint16(data.Big(start)>>48)
		switch {
		case found == number && left >= size:
			at[i] = start + size
		case found == number|longEntry && left >= numberSize+longestPacked:
			at[i] = start + numberSize + longestPacked
			long.Set(i)
		default:
			absent.Set(i)
		}
	}
	v.Empty = absent
	v.Empty.Add(&long)
	valid := d.packed(f, v, at)
	v.Empty = absent
	for row := range long.All() {
		valid = valid && unpackAny(v, row, d.data[at[row]-longestPacked:at[row]], 0)
	}
	return valid
}

// packed reads the numbers that end at ends, in the rows that are not empty. The others become zero.
func (d *decoder) packed(f *field, v *vector.Vector, ends []uint32) bool {
	words, skipped := raw.Of(d.words.Data), v.Empty
	large := narrow(words, raw.Of(d.data), ends, uint(f.Length), uint(f.zeros()))
	if f.Length > 16 {
		for i, end := range ends {
			if !skipped.Has(i) && binary.BigEndian.Uint32(d.data[end-uint32(f.Length):])>>(8*(longestPacked-f.Length)) != 0 {
				large.Set(i)
			}
		}
	}
	large.Remove(&skipped)
	for _, rows := range [...]*vector.Mask{&skipped, &large} {
		for row := range rows.All() {
			words.PutBig(uint32(8*row), plus)
		}
	}
	bad := d.unpack.Decode(v, d.words, vector.FirstRows(len(ends)))
	valid := !bad.Any()
	v.Empty = skipped
	for row := range large.All() {
		valid = valid && unpackAny(v, row, d.data[ends[row]-uint32(f.Length):ends[row]], f.zeros())
	}
	return valid
}

// narrow copies packed numbers to words, without their last zeros, and returns
// those whose last 16 bytes held more than that. Each ends past a control area.
func narrow(words, data raw.Bytes, ends []uint32, length, zeros uint) (large vector.Mask) {
	const all = uint64(math.MaxUint64)
	lowMask, highMask, shift := ^(all << (8 * length)), ^(all << (8 * (max(length, 8) - 8))), 4*zeros%64
	dropped := uint64(1)<<shift<<4 - 16
	for i, end := range ends {
		high, low := data.Big(end-16)&highMask, data.Big(end-8)&lowMask
		words.PutBig(uint32(8*i), (high<<1<<(^shift%64)|low>>shift)&^15|low&15)
		if high>>shift|low&dropped != 0 {
			large.Set(i)
		}
	}
	return large
}

// unpackAny reads a packed number of any size that ends in some surplus zeros.
func unpackAny(v *vector.Vector, row int, cell []byte, zeros int) bool {
	n, flaw := (&value.Format{Usage: value.Packed, Length: len(cell), Signed: true}).ReadInteger(cell)
	magnitude, rest := n.Abs().QuoRem(value.Pow10(zeros))
	v.SetInt(row, magnitude.NegIf(n.Sign() < 0))
	return flaw == value.Sound && rest.IsZero()
}
