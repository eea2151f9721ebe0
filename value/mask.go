package value

import (
	"encoding/binary"
	"fmt"
	"strings"
)

// Mask is a GenevaERS numeric mask code, such as LY12Y. Its five characters give
// the sign (L leading, R trailing, P parentheses, U none), whether there are commas,
// the integer digits that are always shown, the decimals, and whether there is a
// point. Every method but Valid needs a valid code.
type Mask string

// fixedCodes are the third characters of masks that always show 0 to 8 integer digits.
const fixedCodes = "N12345678"

// ParseMask checks one of GenevaERS's 90 mask codes.
func ParseMask(code string) (Mask, error) {
	if m := Mask(strings.ToUpper(code)); m.Valid() {
		return m, nil
	}
	return "", fmt.Errorf("%q is not a mask code: LY12Y gives -1,234.50, LN12Y -1234.50, "+
		"RY12Y 1,234.50-, PY12Y (1,234.50) and LY10N -1,235", code)
}

// Valid reports whether m is one of the 90 codes.
func (m Mask) Valid() bool {
	if len(m) != 5 || !strings.ContainsRune("LRPU", rune(m[0])) || m[1] != 'Y' && m[1] != 'N' ||
		!strings.ContainsRune(fixedCodes, rune(m[2])) || m[3]-'0' > 8 {
		return false
	}
	switch fixed, decimals := m.fixed(), m.Decimals(); {
	case decimals == 0 && m[4] != 'N', decimals > 0 && m[4] != 'Y':
		return false
	case m[0] == 'P':
		return m.Grouped() && fixed <= 2 && decimals <= 2
	default:
		return fixed == 1 || decimals == 0 && (fixed == 0 || !m.Grouped())
	}
}

// Decimals returns how many decimals the mask shows.
func (m Mask) Decimals() int { return int(m[3] - '0') }

// Grouped reports whether the mask puts commas between thousands.
func (m Mask) Grouped() bool { return m[1] == 'Y' }

// Signed reports whether the mask shows that a number is negative.
func (m Mask) Signed() bool { return m[0] != 'U' }

// SignFollows reports whether a negative number ends in a minus or a parenthesis.
func (m Mask) SignFollows() bool { return m[0] == 'R' || m[0] == 'P' }

func (m Mask) signLeads() bool { return m[0] == 'L' || m[0] == 'P' }

// fixed returns how many integer digits are always shown.
func (m Mask) fixed() int {
	if m[2] == 'N' {
		return 0
	}
	return int(m[2] - '0')
}

// EditedMask returns the mask of an edited number: one fixed digit, no commas and up to 8 decimals.
func EditedMask(decimals int, signed bool) Mask {
	codes := "UN10NUN11YUN12YUN13YUN14YUN15YUN16YUN17YUN18Y"
	if signed {
		codes = "LN10NLN11YLN12YLN13YLN14YLN15YLN16YLN17YLN18Y"
	}
	return Mask(codes[5*min(max(decimals, 0), 8):][:5])
}

// Append appends a number, rounded half away from zero, with no padding. Zero has no sign.
func (m Mask) Append(dst []byte, n Int128, scale int) []byte {
	if scale > m.Decimals() {
		n, _ = Rescale(n, scale, m.Decimals(), HalfAway)
		scale = m.Decimals()
	}
	var room maskRoom
	return append(dst, room.edit(m, n, scale, n.High < 0, &asciiSymbols)...)
}

// maskRoom holds any number under any mask, ending at maskEnd, with room to overrun on both sides.
type maskRoom [maskEnd + 8]byte

const maskEnd = 72

// symbols are the characters of a masked number, in one family of character sets.
type symbols struct{ zero, point, comma, minus, open, shut, overflow byte }

var (
	asciiSymbols  = symbols{'0', '.', ',', '-', '(', ')', '#'}
	ebcdicSymbols = symbols{0xF0, 0x4B, 0x6B, 0x60, 0x4D, 0x5D, 0x7B}
)

// edit spells a number that has no more decimals than the mask. It writes whole
// groups of digits from the right, and then finds where the number starts.
func (room *maskRoom) edit(m Mask, n Int128, scale int, negative bool, s *symbols) []byte {
	decimals, whole := m.Decimals(), m.fixed()
	if !n.IsZero() {
		whole = max(whole, n.Digits()-scale)
	}
	var spelled digitRoom
	spelled.spell(n, whole+scale)
	zeros := uint64(s.zero) * eachByte
	// eightBefore returns the digits that end so many places from the last.
	eightBefore := func(places int) uint64 {
		return binary.BigEndian.Uint64(spelled[len(spelled)-8-places:])&(0x0F*eachByte) | zeros
	}
	start, end := maskEnd, maskEnd
	if decimals > 0 {
		binary.BigEndian.PutUint64(room[start-8:], eightBefore(0)<<(8*(decimals-scale))|zeros)
		start -= decimals + 1
		room[start] = s.point
	}
	if m.Grouped() {
		for done, at := 0, start; done < whole; done, at = done+3, at-4 {
			binary.BigEndian.PutUint32(room[at-4:], uint32(eightBefore(scale+done))&0xFFFFFF|uint32(s.comma)<<24)
		}
		start -= (whole - 1) / 3
	} else {
		for done := 0; done < whole; done += 8 {
			binary.BigEndian.PutUint64(room[start-done-8:], eightBefore(scale+done))
		}
	}
	start -= whole
	if negative {
		open, shut := s.minus, s.minus
		if m[0] == 'P' {
			open, shut = s.open, s.shut
		}
		if m.SignFollows() {
			room[end] = shut
			end++
		}
		if m.signLeads() && start < end {
			start--
			room[start] = open
		}
	}
	return room[start:end]
}
