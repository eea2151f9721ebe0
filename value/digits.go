package value

import "encoding/binary"

// eachByte times a byte repeats it through a word.
const eachByte = 0x0101010101010101

// digitRoom holds the digits of any Int128, with a word to spare before them.
type digitRoom [56]byte

// spell returns the last count digits of n in ASCII, with leading zeros and no sign.
func (room *digitRoom) spell(n Int128, count int) []byte {
	n = n.Abs()
	for end := len(room); end > len(room)-count; end -= 8 {
		var group uint64
		n, group = n.cutEight()
		binary.BigEndian.PutUint64(room[end-8:], SpreadDigits(group)|'0'*eachByte)
	}
	return room[len(room)-count:]
}

// cutEight parts the last eight digits from a magnitude.
func (a Int128) cutEight() (rest Int128, last uint64) {
	if a.High == 0 {
		return Int128{Low: a.Low / 1e8}, a.Low % 1e8
	}
	rest, low := a.QuoRem(Int(1e8))
	return rest, low.Low
}

// SpreadDigits returns the eight digits of n, which is below 10^8, one to a byte, the
// last in the lowest. Each step halves every group at once, dividing by multiplying.
func SpreadDigits(n uint64) uint64 {
	n += n / 1e4 * (1<<32 - 1e4)
	n += (n * 10486 >> 20 & 0x7F0000007F) * (1<<16 - 100)
	return n + (n*103>>10&0x000F000F000F000F)*(1<<8-10)
}

// PackDigits returns the last sixteen digits of n, one to a half-byte.
func PackDigits(n uint64) uint64 { return PackEight(uint32(n/1e8%1e8))<<32 | PackEight(uint32(n%1e8)) }

// PackEight is PackDigits for a number below 10^8, in half the time.
func PackEight(n uint32) uint64 {
	return uint64(packedQuads[n/1e4%quadRoom])<<16 | uint64(packedQuads[n%1e4])
}

// quadRoom is a power of two, so that a mask spares the bounds check.
const quadRoom = 1 << 14

// packedQuads has the four digits of each number below 10,000, one to a half-byte.
var packedQuads = func() (quads [quadRoom]uint16) {
	for n := range 10_000 {
		quads[n] = uint16(n/1000<<12 | n/100%10<<8 | n/10%10<<4 | n%10)
	}
	return quads
}()
