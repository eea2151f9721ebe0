package extractfile

import (
	"encoding/binary"

	"github.com/onepass/onepass/internal/raw"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
)

// entries reads the CT entries of one column. A record whose next entry is another's has none for it.
func (d *decoder) entries(f *field, v *vector.Vector, at []uint32) bool {
	data, ends := raw.Of(d.data), d.ends[:len(at)]
	number, size := f.number, uint32(numberSize+f.Length)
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
	skipped := absent
	skipped.Add(&long)
	valid := d.packed(f, v, at, &skipped)
	v.Empty = absent
	for row := range long.All() {
		valid = valid && unpackAny(v, row, d.data[at[row]-longestPacked:at[row]], 0)
	}
	return valid
}

// packed reads the numbers that end at ends, except that skipped rows become zero. Nearly all
// fit eight bytes once their surplus zeros are gone, and those are decoded together.
func (d *decoder) packed(f *field, v *vector.Vector, ends []uint32, skipped *vector.Mask) (valid bool) {
	words, length := raw.Of(d.words.Data), uint32(f.Length)
	large := narrow(words, raw.Of(d.data), ends, uint(length), uint(f.zeros()))
	if length > wideCT {
		for i, end := range ends {
			// narrow saw the last sixteen bytes, and there are at most four more.
			if !skipped.Has(i) && binary.BigEndian.Uint32(d.data[end-length:])>>(8*(longestPacked-length)) != 0 {
				large.Set(i)
			}
		}
	}
	large.Remove(skipped)
	for _, rows := range [...]*vector.Mask{skipped, &large} {
		for row := range rows.All() {
			words.PutBig(uint32(8*row), value.Plus)
		}
	}
	bad := d.unpack.Decode(v, d.words, vector.FirstRows(len(ends)))
	valid = !bad.Any()
	for row := range large.All() {
		valid = valid && unpackAny(v, row, d.data[ends[row]-length:ends[row]], f.zeros())
	}
	return valid
}

// narrow copies packed numbers to words, without their surplus zeros, and returns those whose last
// sixteen bytes held more than that. It can read so far back, as each follows a control area.
func narrow(words, data raw.Bytes, ends []uint32, length, zeros uint) (large vector.Mask) {
	const sign = 0xF
	// The cell is the low bytes of two big-endian words.
	highMask, lowMask := raw.FirstBytes(int(length)-8), raw.FirstBytes(int(length))
	shift := 4 * zeros % 64
	surplus := (uint64(1)<<shift - 1) << 4
	for i, end := range ends {
		high, low := data.Big(end-16)&highMask, data.Big(end-8)&lowMask
		digits := high<<1<<(^shift%64) | low>>shift // both words, shifted right
		words.PutBig(uint32(8*i), digits&^sign|low&sign)
		if high>>shift|low&surplus != 0 {
			large.Set(i)
		}
	}
	return large
}

// unpackAny reads a packed number of any size that ends in some surplus zeros.
func unpackAny(v *vector.Vector, row int, cell []byte, zeros int) bool {
	format := value.Format{Usage: value.Packed, Length: len(cell), Signed: true}
	n, fault := format.ReadInteger(cell)
	magnitude, rest := n.Abs().QuoRem(value.Pow10(zeros))
	v.SetInt(row, magnitude.NegIf(n.Sign() < 0))
	return fault == value.NoFault && rest.IsZero()
}
