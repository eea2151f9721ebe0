package decode

import (
	"math/bits"
	"strings"

	"github.com/onepass/onepass/internal/raw"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
)

// numeral holds what the stages for numbers in text work out beforehand.
type numeral struct {
	zero, blank, plus, minus byte
	// point and thousands are -1 where no one byte spells them.
	point, thousands int
	signed           bool
	scale            int
	// implied is the decimals of a number that has no point.
	implied int
	// needsPoint is set if only zero may go without one.
	needsPoint bool
	most       uint64
}

const narrowDigits = len(value.Pow10Int64) - 1

func numeralStages(f value.Format) []stage {
	if f.Decimals < 0 || f.Decimals >= narrowDigits || f.InsertsZeros() {
		return nil
	}
	spell := func(r rune) int {
		if text, ok := f.Charset.AppendEncoded(nil, []byte(string(r))); ok && r != 0 && len(text) == 1 {
			return int(text[0])
		}
		return -1
	}
	point, thousands := f.Marks()
	if f.Picture != "" && !strings.ContainsRune(f.Picture, thousands) {
		thousands = 0
	}
	k := &numeral{
		zero: f.Charset.Zero(), blank: f.Charset.Blank(), plus: byte(spell('+')), minus: byte(spell('-')),
		point: spell(point), thousands: spell(thousands), signed: f.Signed, scale: f.Decimals,
		most: uint64(value.Pow10Int64[min(f.MostDigits(), narrowDigits)] - 1),
	}
	if f.ImpliesPoint() {
		k.implied = f.Decimals
	}
	k.needsPoint = f.NoPoint == value.RefusedPoint
	if f.Usage == value.Numeral && f.NoPoint == value.WholeNumber {
		return append(numeralLanes(k), narrow(k.bare), narrow(k.dressed))
	}
	return []stage{narrow(k.dressed)}
}

// regularStages serves the numbers that show all their decimals, and have up to eight digits on each side of the point.
func (k *numeral) regularStages() []stage {
	if k.point < 0 || k.implied != 0 || k.scale > 8 {
		return nil
	}
	return []stage{narrow(k.regular)}
}

// regular finds the point from the length alone, which takes half the time of looking for it.
func (k *numeral) regular(dst, src *vector.Vector, rows vector.Rows) (left vector.Mask) {
	data, starts, lengths, low := raw.Of(src.Data), src.Start, src.Len, dst.Low
	zeros, minus := uint64(k.zero)*raw.EachByte, uint32(k.minus)+256*raw.One[uint32](!k.signed)
	fraction := uint32(k.scale + min(k.scale, 1)) // its bytes, with the point
	_, _, _ = starts[0], lengths[0], low[0]
	for _, row := range rows {
		i := uint(row) % vector.Size
		negative := (uint32(*data.Byte(starts[i])) ^ minus - 1) >> 31
		text, whole := data.From(int(starts[i]+negative)), lengths[i]-negative-fraction
		if whole-1 >= 8 {
			left.Set(int(i))
			continue
		}
		digits := (text.Little(0) ^ zeros) << (-8 * int32(whole) & 63)
		n, faults := joinBytes(digits), overNine(digits)
		if fraction != 0 {
			digits = (text.Little(whole+1) ^ zeros) << (-8 * k.scale & 63)
			n = n*uint64(*raw.At(value.Pow10Int64[:], k.scale)) + joinBytes(digits)
			faults |= overNine(digits) | uint64(int(*text.Byte(whole))^k.point)
		}
		low[i] = int64(n) ^ -int64(negative) + int64(negative)
		if faults != 0 || n > k.most {
			left.Set(int(i))
		}
	}
	return left
}

// bare reads digits with perhaps a leading minus and a point, as programs write them.
func (k *numeral) bare(dst, src *vector.Vector, rows vector.Rows) (left vector.Mask) {
	data, starts, lengths, low := raw.Of(src.Data), src.Start, src.Len, dst.Low
	zeros, unit := uint64(k.zero)*raw.EachByte, uint64(value.Pow10Int64[k.scale])
	minus := uint32(k.minus)
	mostWhole := uint32(narrowDigits - k.scale)
	mostDecimals := uint32(min(k.scale, 8))
	if !k.signed {
		minus = 256
	}
	for _, row := range rows {
		i := row % vector.Size
		negative := ((uint32(*data.Byte(starts[i])) ^ minus) - 1) >> 31
		text, length := data.From(int(starts[i]+negative)), lengths[i]-negative
		word := text.Little(0) ^ zeros
		whole := min(uint32(bits.TrailingZeros64(overNine(word))/8), length)
		n := joinBytes(word << ((64 - 8*whole) % 64))
		if whole == 8 && length > 8 {
			word = text.Little(8) ^ zeros
			more := min(uint32(bits.TrailingZeros64(overNine(word))/8), length-8)
			n, whole = n*uint64(value.Pow10Int64[more])+joinBytes(word<<(64-8*more)), 8+more
		}
		n *= unit
		// An empty cell before a minus has a length of -1.
		sound := whole-1 < mostWhole && int32(length) > 0
		if whole < length {
			decimals := length - whole - 1
			sound = sound && decimals-1 < mostDecimals && int(*text.Byte(whole)) == k.point
			if sound {
				word = (text.Little(whole+1) ^ zeros) << ((64 - 8*decimals) % 64)
				n += joinBytes(word) * uint64(value.Pow10Int64[uint32(k.scale)-decimals])
				sound = overNine(word) == 0
			}
		}
		low[i] = int64(n) ^ -int64(negative) + int64(negative)
		if !sound || n > k.most {
			left.Set(int(i))
		}
	}
	return left
}

// dressed also reads blanks, thousands marks, and a sign at either end.
func (k *numeral) dressed(dst, src *vector.Vector, rows vector.Rows) (left vector.Mask) {
	for _, row := range rows {
		n, ok := k.readDressed(src.Bytes(int(row)))
		dst.Low[row%vector.Size] = n
		if !ok {
			left.Set(int(row))
		}
	}
	return left
}

func (k *numeral) readDressed(text []byte) (int64, bool) {
	for len(text) > 0 && text[0] == k.blank {
		text = text[1:]
	}
	for len(text) > 0 && text[len(text)-1] == k.blank {
		text = text[:len(text)-1]
	}
	if len(text) == 0 {
		return 0, false
	}
	sign := k.plus
	if first, last := text[0], text[len(text)-1]; first == k.minus || first == k.plus {
		sign, text = first, text[1:]
	} else if last == k.minus || last == k.plus {
		sign, text = last, text[:len(text)-1]
	}
	var n uint64
	digits, group, grouped, pointAt := 0, 0, false, -1
	for _, b := range text {
		switch {
		case b-k.zero <= 9:
			n, digits, group = n*10+uint64(b-k.zero), digits+1, group+1
		case pointAt >= 0 || grouped && group != 3:
			return 0, false
		case int(b) == k.point:
			pointAt, grouped = digits, false
		case int(b) == k.thousands && n > 0 && group <= 3:
			group, grouped = 0, true
		default:
			return 0, false
		}
	}
	missing := k.scale - k.implied
	if pointAt >= 0 {
		missing = k.scale - (digits - pointAt)
	}
	if digits == 0 || missing < 0 || digits+missing > narrowDigits || grouped && group != 3 || k.needsPoint && pointAt < 0 && n != 0 {
		return 0, false
	}
	n *= uint64(value.Pow10Int64[missing])
	if sign == k.minus {
		return -int64(n), k.signed && n <= k.most
	}
	return int64(n), n <= k.most
}
