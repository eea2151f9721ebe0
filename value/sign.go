package value

// The preferred signs of zoned and packed numbers, as half-bytes.
const (
	Plus     = 0xC
	Minus    = 0xD
	Unsigned = 0xF
)

// ZonedDigit reads the byte of a zoned number that holds the sign. The sign is
// Plus, Minus or Unsigned, or 0 if the byte is invalid.
func (c Charset) ZonedDigit(b byte) (digit, sign byte) {
	if c.EBCDIC() {
		if b&15 > 9 {
			return 0, 0
		}
		return b & 15, PreferredSign(b >> 4)
	}
	switch {
	case isDigit(b):
		return b - '0', Unsigned
	case b == '{':
		return 0, Plus
	case b == '}':
		return 0, Minus
	case b >= 'A' && b <= 'I':
		return b - 'A' + 1, Plus
	case b >= 'J' && b <= 'R':
		return b - 'J' + 1, Minus
	case b >= 'p' && b <= 'y': // as COBOL compilers for ASCII machines write it
		return b - 'p', Minus
	}
	return 0, 0
}

// PreferredSign returns Plus, Minus or Unsigned for a sign half-byte, and 0 for a digit.
func PreferredSign(half byte) byte {
	const table uint64 = 0xFCDCDC_0000000000 // a half-byte for each of F down to 0
	return byte(table>>(half&15*4)) & 15
}

// SeparateSign reads a sign that has a byte of its own: Plus, Minus, or otherwise 0.
func (c Charset) SeparateSign(b byte) byte {
	switch plus, minus := c.signs(); b {
	case plus:
		return Plus
	case minus:
		return Minus
	}
	return 0
}

func (c Charset) signs() (plus, minus byte) {
	if c.EBCDIC() {
		return 0x4E, 0x60
	}
	return '+', '-'
}

// AllowsSign reports whether a number may carry a preferred sign. In an
// unsigned zoned number even a plus is suspect, being a letter where a digit belongs.
func (f *Format) AllowsSign(sign byte) bool {
	return f.HoldsSign() || sign == Unsigned || sign == Plus && (f.Usage == Packed || f.Sign.Separate())
}

// preferredSigns returns the half-bytes for plus and minus.
func (f *Format) preferredSigns() [2]byte {
	if f.HoldsSign() {
		return [2]byte{Plus, Minus}
	}
	return [2]byte{Unsigned, Unsigned}
}
