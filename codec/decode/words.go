package decode

import "github.com/onepass/onepass/internal/raw"

// overNine is zero if every byte is a digit's value. Otherwise its lowest bit is
// in the lowest byte that is not.
func overNine(digits uint64) uint64 { return (digits + 0x76*raw.EachByte | digits) & raw.HighBits }

// halfOverNine is zero if every half-byte is a digit's value.
func halfOverNine(digits uint64) uint64 {
	return digits >> 1 & (digits | digits<<1) & (0x44 * raw.EachByte)
}

// joinBytes turns eight digits, the first in the lowest byte, into their number.
func joinBytes(digits uint64) uint64 {
	digits = digits * (10<<8 + 1) >> 8 & 0x00FF00FF00FF00FF
	digits = digits * (100<<16 + 1) >> 16 & 0x0000FFFF0000FFFF
	return digits * (10000<<32 + 1) >> 32
}

// joinHalves turns sixteen digits, the last in the lowest half-byte, into their number.
func joinHalves(digits uint64) uint64 {
	digits -= digits >> 4 & (0x0F * raw.EachByte) * (1<<4 - 10)
	digits -= digits >> 8 & 0x00FF00FF00FF00FF * (1<<8 - 100)
	digits -= digits >> 16 & 0x0000FFFF0000FFFF * (1<<16 - 1e4)
	return digits - digits>>32*(1<<32-1e8)
}
