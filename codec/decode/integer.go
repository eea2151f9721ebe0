package decode

import (
	"math"
	"math/bits"

	"github.com/onepass/onepass/internal/raw"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
)

// integer holds what the stages for zoned, packed and binary numbers work out beforehand.
type integer struct {
	format value.Format
	length uint32
	// spare is the bits by which the number's first, or only, word falls short of eight bytes.
	spare uint64
	// most is the largest magnitude allowed, if an int64 can pass that.
	most   uint64
	digits int
	zeros  uint64
	// signs has an entry for each byte that can hold the sign.
	signs [256]signByte
	// high holds the upper halves of a batch of long numbers.
	high *[vector.Size]int64
}

// signByte is what a zoned or packed number's byte with the sign means.
type signByte struct {
	factor int8 // 1 or -1, or 0 if the byte is invalid
	digit  uint8
}

func newInteger(f value.Format) *integer {
	k := &integer{
		format: f, length: uint32(f.Length), spare: uint64(-8*f.Length) % 64,
		most: math.MaxInt64, digits: f.MostDigits(), zeros: uint64(f.Charset.Zero()) * raw.EachByte,
	}
	if k.digits < len(value.Pow10Int64) {
		k.most = uint64(value.Pow10Int64[k.digits] - 1)
	}
	for b := range k.signs {
		digit, sign := f.Charset.ZonedDigit(byte(b))
		if f.Usage == value.Packed {
			sign = value.PreferredSign(byte(b))
		} else if f.Sign.Separate() {
			digit, sign = 0, f.Charset.SeparateSign(byte(b))
		}
		if sign != 0 && f.AllowsSign(sign) {
			k.signs[b] = signByte{1, digit}
			if sign == 0xD {
				k.signs[b].factor = -1
			}
		}
	}
	return k
}

// integerStages reads numbers or, if days is set, CCYYMMDD dates.
func integerStages(f value.Format, days bool) []stage {
	k := newInteger(f)
	decode := k.wordStage()
	if decode == nil || f.LittleEndian {
		return nil
	}
	if days {
		decode = realDays(decode)
	}
	stages := append(integerLanes(k, days), decode)
	for i, decode := range stages {
		if f.Decimals < 0 {
			decode = scaled(value.Pow10(-f.Decimals), decode)
		}
		stages[i] = ofLength(f.Length, decode)
	}
	return stages
}

// wordStage returns nil for the rare formats that are read a byte at a time.
func (k *integer) wordStage() stage {
	switch f, short := &k.format, k.length <= 8; {
	case f.Usage == value.Zoned && f.Sign == value.Trailing && short:
		return narrow(k.shortZoned)
	case f.Usage == value.Zoned && f.Sign == value.Trailing && f.Length <= 16:
		return narrow(k.doubleZoned)
	case f.Usage == value.Zoned:
		return k.wide(k.anyZoned)
	case f.Usage == value.Packed && short:
		return narrow(k.shortPacked)
	case f.Usage == value.Packed && f.Length <= 16:
		return k.wide(k.longPacked)
	case !short:
		return nil
	case f.Usage == value.Binary || f.Usage == value.SortableBinary:
		return narrow(k.binary)
	}
	return narrow(k.digitPairs)
}

// scaled supplies the zeros of a picture that ends in P.
func scaled(factor value.Int128, decode stage) stage {
	return func(dst, src *vector.Vector, rows vector.Rows) vector.Mask {
		left := decode(dst, src, rows)
		for _, row := range rows {
			if n, ok := dst.Int(int(row)).Mul(factor); ok {
				dst.SetInt(int(row), n)
			}
		}
		return left
	}
}

// wide makes a stage of one that writes upper halves to k.high. The vector stays Narrow if it can.
func (k *integer) wide(decode stage) stage {
	k.high = new([vector.Size]int64)
	return func(dst, src *vector.Vector, rows vector.Rows) vector.Mask {
		left := decode(dst, src, rows)
		low, high, differs := dst.Low, k.high, int64(0)
		for _, row := range rows {
			differs |= high[row%vector.Size] ^ low[row%vector.Size]>>63
		}
		if differs != 0 || dst.Form == vector.Wide {
			dst.Widen()
			for _, row := range rows {
				dst.High[row%vector.Size] = high[row%vector.Size]
			}
		}
		return left
	}
}

// withSign gives a magnitude its sign, without a branch.
func withSign(n value.Int128, factor int8) (low, high int64) {
	flip := uint64(factor >> 7)
	sum, carry := bits.Add64(n.Low^flip, 0, flip&1)
	return int64(sum), n.High ^ int64(flip) + int64(carry)
}

func (k *integer) shortZoned(dst, src *vector.Vector, rows vector.Rows) (left vector.Mask) {
	data, starts, low := raw.Of(src.Data), src.Start, dst.Low
	for _, row := range rows[k.plainZoned(low, data, starts, rows):] {
		i := row % vector.Size
		word := data.Little(starts[i])
		last := k.signs[word<<(k.spare%64)>>56]
		digits := (word^k.zeros)<<(k.spare%64)&(1<<56-1) | uint64(last.digit)<<56
		n := joinBytes(digits)
		low[i] = int64(n) * int64(last.factor)
		if overNine(digits) != 0 || last.factor == 0 || n > k.most {
			left.Set(int(i))
		}
	}
	return left
}

// plainZoned reads rows for as long as they have only digits and no sign, as keys and dates do. It returns how many it read.
//
//go:noinline
func (k *integer) plainZoned(low *[vector.Size]int64, data raw.Bytes, starts *[vector.Size]uint32, rows vector.Rows) int {
	if k.signs[byte(k.zeros)].factor != 1 || k.digits < int(k.length) {
		return 0
	}
	zeros, spare := k.zeros, k.spare%64
	_, _ = low[0], starts[0]
	for done, row := range rows {
		i := uint(row) % vector.Size
		digits := (data.Little(starts[i]) ^ zeros) << spare
		if overNine(digits) != 0 {
			return done
		}
		low[i] = int64(joinBytes(digits))
	}
	return len(rows)
}

func (k *integer) doubleZoned(dst, src *vector.Vector, rows vector.Rows) (left vector.Mask) {
	data, starts, low := raw.Of(src.Data), src.Start, dst.Low
	for _, row := range rows {
		i := row % vector.Size
		head := (data.Little(starts[i]) ^ k.zeros) << (k.spare % 64)
		word := data.Little(starts[i] + k.length - 8)
		last := k.signs[word>>56]
		tail := (word^k.zeros)&(1<<56-1) | uint64(last.digit)<<56
		n := joinBytes(head)*1e8 + joinBytes(tail)
		low[i] = int64(n) * int64(last.factor)
		if overNine(head)|overNine(tail) != 0 || last.factor == 0 || n > k.most {
			left.Set(int(i))
		}
	}
	return left
}

// anyZoned reads the bytes beside the sign's a word at a time, then adds that byte's digit.
func (k *integer) anyZoned(dst, src *vector.Vector, rows vector.Rows) (left vector.Mask) {
	plain := k.length - 1
	if plain == 0 {
		return rows.Mask()
	}
	first, signAt, headLength := uint32(0), plain, (plain-1)%8+1
	if k.format.Sign == value.Leading || k.format.Sign == value.LeadingSeparate {
		first, signAt = 1, 0
	}
	data, starts, bound := raw.Of(src.Data), src.Start, value.Pow10(k.digits)
	for _, row := range rows {
		field := data.From(int(starts[row%vector.Size]))
		sign := k.signs[*field.Byte(signAt)]
		digits := (field.Little(first) ^ k.zeros) << ((64 - 8*headLength) % 64)
		n, faults := value.Int128{Low: joinBytes(digits)}, overNine(digits)
		if k.format.Sign == value.Leading {
			n.Low += uint64(sign.digit) * uint64(value.Pow10Int64[headLength])
		}
		for offset := headLength; offset < plain; offset += 8 {
			digits = field.Little(first+offset) ^ k.zeros
			n, faults = n.MulAdd(1e8, joinBytes(digits)), faults|overNine(digits)
		}
		if k.format.Sign == value.Trailing {
			n = n.MulAdd(10, uint64(sign.digit))
		}
		dst.Low[row%vector.Size], k.high[row%vector.Size] = withSign(n, sign.factor)
		if faults != 0 || sign.factor == 0 || n.Sub(bound).High >= 0 {
			left.Set(int(row))
		}
	}
	return left
}

// packedWorth has what each byte adds to a packed number's magnitude: for each place in a number of eight
// bytes, and then nothing for the places after its end. A byte that is not digits makes the sum too large for any field.
var packedWorth = func() (worth [16][256]uint64) {
	for place := range 8 {
		for b := range worth[place] {
			tens, units := b>>4, b&15
			if place == 7 {
				units = 0 // it is the sign
			}
			worth[place][b] = uint64(10*tens+units) * uint64(value.Pow10Int64[14-2*place]) / 10
			if tens > 9 || units > 9 {
				worth[place][b] = 1 << 60
			}
		}
	}
	return worth
}()

// shortPacked looks up each byte, which takes half the instructions of joining the digits in a word.
func (k *integer) shortPacked(dst, src *vector.Vector, rows vector.Rows) (left vector.Mask) {
	data, starts, low, last := raw.Of(src.Data), src.Start, dst.Low, k.length-1
	worth, most := (*[8][256]uint64)(packedWorth[7-last:]), min(k.most, 1e15)
	_, _ = low[0], starts[0]
	for _, row := range rows {
		i := uint(row) % vector.Size
		b := data.Word(starts[i])
		n := worth[0][b[0]] + worth[1][b[1]] + worth[2][b[2]] + worth[3][b[3]]
		if last >= 4 {
			n += worth[4][b[4]] + worth[5][b[5]] + worth[6][b[6]] + worth[7][b[7]]
		}
		factor := int64(k.signs[b[last%8]].factor)
		low[i] = int64(n) * factor
		if factor == 0 || n > most {
			left.Set(int(i))
		}
	}
	return left
}

func (k *integer) longPacked(dst, src *vector.Vector, rows vector.Rows) (left vector.Mask) {
	data, starts, bound := raw.Of(src.Data), src.Start, value.Pow10(k.digits)
	for _, row := range rows {
		field := data.From(int(starts[row%vector.Size]))
		head, tail := field.Big(0)>>(k.spare%64), field.Big(k.length-8)
		n := value.Int128{Low: joinHalves(head)}.MulAdd(1e15, joinHalves(tail>>4))
		factor := k.signs[tail&15].factor
		dst.Low[row%vector.Size], k.high[row%vector.Size] = withSign(n, factor)
		if halfOverNine(head)|halfOverNine(tail>>4) != 0 || factor == 0 || n.Sub(bound).High >= 0 {
			left.Set(int(row))
		}
	}
	return left
}

// digitPairs reads BCD and sortable packed numbers.
func (k *integer) digitPairs(dst, src *vector.Vector, rows vector.Rows) (left vector.Mask) {
	var marker uint64
	if k.format.Usage == value.SortablePacked {
		marker = 0xF << 60
	}
	data, starts, low := raw.Of(src.Data), src.Start, dst.Low
	for _, row := range rows {
		i := row % vector.Size
		word := data.Big(starts[i])
		flip := int64(^word&marker) >> 63
		word ^= uint64(flip) ^ marker
		digits := word >> (k.spare % 64)
		n := joinHalves(digits)
		low[i] = int64(n) ^ flip - flip
		if halfOverNine(digits)|word&marker != 0 || n > k.most {
			left.Set(int(i))
		}
	}
	return left
}

func (k *integer) binary(dst, src *vector.Vector, rows vector.Rows) (left vector.Mask) {
	// Flipping the top bit of two's complement makes a sortable number, which is the value plus a bias.
	var flip, bias, least uint64
	if k.format.HoldsSign() {
		bias, least = 1<<63>>k.spare, -k.most
		if k.format.Usage == value.Binary {
			flip = bias
		}
	}
	data, starts, low, span, spare := raw.Of(src.Data), src.Start, dst.Low, k.most-least, k.spare
	_, _ = low[0], starts[0]
	for _, row := range rows {
		i := uint(row) % vector.Size
		n := data.Big(starts[i])>>(spare%64) ^ flip - bias
		low[i] = int64(n)
		if n-least > span {
			left.Set(int(i))
		}
	}
	return left
}
