//go:build !purego

package decode

import (
	"encoding/binary"

	"github.com/onepass/onepass/internal/assembly"
	"github.com/onepass/onepass/internal/raw"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
)

func init() {
	if !assembly.Supported {
		return
	}
	integerLanes, numeralLanes, templateLanes = (*integer).vectorStages, (*numeral).vectorStages, (*template).vectorStages
	hasZero = func(data raw.Bytes, starts []uint32, first, second int) bool {
		whole := len(starts) &^ 7
		return whole > 0 && lowValuesAVX2(data, &starts[0], whole)&((1<<first-1)|(1<<second-1)<<8) != 0 ||
			hasZeroGo(data, starts[whole:], first, second)
	}
}

// lowValuesAVX2 looks at sixteen bytes from each start. It returns a bit for each of those places, set if any
// of them has zero there. The count is a multiple of eight, and not zero.
func lowValuesAVX2(data raw.Bytes, starts *uint32, count int) uint32

// lanes is the work of an AVX2 kernel, which decodes four values at a time. Each
// kernel is the first stage of its chain, and its twin in Go is the second.
type lanes struct {
	low             *[vector.Size]int64
	data            raw.Bytes
	starts, lengths *[vector.Size]uint32
	count           int // a multiple of four, not zero
	// sound has a byte for every four values, with a bit for each that was decoded.
	sound [vector.Size / 4]uint8

	most  uint64 // the largest magnitude allowed
	spare uint64 // as in integer
	// factors has, for each sign half-byte, 0x01 for plus, 0x80 for minus, or 0 if it is invalid.
	factors [16]byte
	// shapes has one for each length up to tooLong, without and then with a leading minus.
	shapes *[2 * (tooLong + 1)]shape
	minus  uint64
	// limits is the most that each byte may be once a shape has been applied.
	limits [16]byte
	// zoned is the shape of a zoned field.
	zoned shape
}

const tooLong = 17

// shape takes the digits of up to sixteen bytes to the end of a register, and the marks among them to its start.
type shape struct {
	from [16]byte // the place that each byte comes from, or 0x80 for none
	less [16]byte // what is then taken from it: the digit 0, or the mark
}

func newShape() (s shape) {
	for i := range s.from {
		s.from[i] = 0x80
	}
	return s
}

func (s *shape) move(to, from int, less byte) { s.from[to], s.less[to] = byte(from), less }

//go:noescape
func packedAVX2(l *lanes)

//go:noescape
func zonedAVX2(l *lanes)

//go:noescape
func doubleZonedAVX2(l *lanes)

//go:noescape
func shapedAVX2(l *lanes)

// realDaysAVX2 takes from sound the values that are not CCYYMMDD dates, and leap days.
//
//go:noescape
func realDaysAVX2(l *lanes)

// stages runs kernels one after another. Rows that are not dense are first packed together.
func (l *lanes) stages(kernels ...func(*lanes)) []stage {
	type packing struct {
		low             [vector.Size]int64
		starts, lengths [vector.Size]uint32
	}
	var packed *packing
	return []stage{narrow(func(dst, src *vector.Vector, rows vector.Rows) (left vector.Mask) {
		for l.count = len(rows) &^ 3; len(rows) > l.count; rows = rows[:len(rows)-1] {
			left.Set(int(rows[len(rows)-1]))
		}
		if l.count == 0 {
			return left
		}
		l.low, l.data, l.starts, l.lengths = dst.Low, raw.Of(src.Data), src.Start, src.Len
		if !rows.Dense() {
			if packed == nil {
				packed = new(packing)
			}
			l.low, l.starts, l.lengths = &packed.low, &packed.starts, &packed.lengths
			gather(l.starts, src.Start, rows)
			if l.shapes != nil {
				gather(l.lengths, src.Len, rows)
			}
		}
		for _, kernel := range kernels {
			kernel(l)
		}
		if !rows.Dense() {
			to, from := dst.Low, l.low
			for i, row := range rows {
				to[row%vector.Size] = from[uint(i)%vector.Size]
			}
		}
		l.noteUnsound(rows, &left)
		return left
	})}
}

func gather(to, from *[vector.Size]uint32, rows vector.Rows) {
	for i, row := range rows {
		to[uint(i)%vector.Size] = from[row%vector.Size]
	}
}

func (l *lanes) noteUnsound(rows vector.Rows, left *vector.Mask) {
	for first := 0; first < len(rows); first += 32 {
		if binary.LittleEndian.Uint64(l.sound[first/4:]) == 0x0F*raw.EachByte {
			continue
		}
		for i := first; i < min(first+32, len(rows)); i++ {
			if l.sound[i/4]>>(i%4)&1 == 0 {
				left.Set(int(rows[i]))
			}
		}
	}
}

// vectorStages serves zoned and packed fields of up to sixteen bytes. With days set, the numbers must be dates.
func (k *integer) vectorStages(days bool) []stage {
	f := &k.format
	l := &lanes{most: k.most, spare: k.spare, zoned: newShape()}
	var kernels []func(*lanes)
	switch {
	case f.Length > 16 || f.Sign != value.Trailing:
		return nil
	case f.Usage == value.Packed && f.Length <= 8:
		kernels = append(kernels, packedAVX2)
	case f.Usage == value.Packed:
		l.spare = 0
		kernels = append(kernels, k.packedTails)
	case f.Usage == value.Zoned && f.Length <= 8:
		kernels = append(kernels, zonedAVX2)
	case f.Usage == value.Zoned:
		kernels = append(kernels, doubleZonedAVX2)
	default:
		return nil
	}
	for i := range f.Length {
		l.zoned.move(16-f.Length+i, i, f.Charset.Zero())
	}
	for half := range l.factors {
		sign := k.signs[half]
		if f.Usage == value.Zoned {
			// The kernels take the last byte's low half for its digit, which in ASCII rules out a sign.
			sign = k.signs[half<<4]
			if !f.Charset.EBCDIC() && half != '0'>>4 {
				continue
			}
		}
		l.factors[half] = [...]byte{0x80, 0, 0x01}[sign.factor+1]
	}
	if days {
		kernels = append(kernels, realDaysAVX2)
	}
	return l.stages(kernels...)
}

// packedTails decodes the long packed numbers that have all their digits in the last eight bytes.
func (k *integer) packedTails(l *lanes) {
	data, head := l.data, raw.FirstBytes(int(k.length)-8)
	l.data = data.From(int(k.length) - 8)
	packedAVX2(l)
	for i, start := range l.starts[:l.count] {
		l.sound[uint(i)%vector.Size/4] &^= raw.One[uint8](data.Little(start)&head != 0) << (uint(i) % 4)
	}
}

// shapedLanes has as yet no length that is valid. The first marks bytes of a shape are not digits.
func shapedLanes(marks int, most uint64) *lanes {
	l := &lanes{most: most, minus: 256, shapes: new([2 * (tooLong + 1)]shape)}
	for i := range l.shapes {
		l.shapes[i] = newShape()
		l.shapes[i].less[0] = 0xFF
	}
	for i := marks; i < len(l.limits); i++ {
		l.limits[i] = 9
	}
	return l
}

// vectorStages serves the numbers that show all their decimals, in up to fifteen digits.
func (k *numeral) vectorStages() []stage {
	if k.point < 0 || k.implied != 0 {
		return nil
	}
	l := shapedLanes(1, k.most)
	if k.signed {
		l.minus = uint64(k.minus)
	}
	for sign := range 2 {
		for digits := k.scale + 1; digits < 16; digits++ {
			s, at := newShape(), sign
			for i := range digits {
				if i == digits-k.scale {
					s.move(0, at, byte(k.point))
					at++
				}
				s.move(16-digits+i, at, k.zero)
				at++
			}
			if at < tooLong {
				l.shapes[2*at+sign] = s
			}
		}
	}
	return l.stages(shapedAVX2)
}

// vectorStages serves the layouts of up to sixteen bytes that have no time.
func (t *template) vectorStages() []stage {
	if t.length >= tooLong || t.clock != nil {
		return nil
	}
	l, s, marks := shapedLanes(8, 99999999), newShape(), 0
	for i, from := range [...]uint32{t.year, t.year + 1, t.year + 2, t.year + 3, t.month, t.month + 1, t.day, t.day + 1} {
		s.move(8+i, int(from), byte(t.zeros))
	}
	for at := range t.length {
		if shift := at % 8 * 8; t.masks[at/8]>>shift&1 != 0 {
			s.move(marks, at, byte(t.separators[at/8]>>shift))
			marks++
		}
	}
	l.shapes[2*t.length] = s
	return l.stages(shapedAVX2, realDaysAVX2)
}
