package host

import (
	"bytes"
	"slices"
	"strings"

	"github.com/onepass/onepass/codec/zos"
	"github.com/onepass/onepass/value"
)

// numberForm writes accumulators into the cells of one column. z/OS has a
// direct route for common forms and a general one, and they round differently.
type numberForm struct {
	value.Format
	direct bool
	// scale is the decimals to which an amount is first rounded, half to even.
	scale   int
	general *zos.General
}

// directMasks have pictures that the direct route knows, up to widestDirect.
var directMasks = []value.Mask{
	"LN10N", "LN12Y", "LN13Y", "LY10N", "LY11Y", "LY12Y", "PY10N", "PYN2Y", "PY12Y", "PY22Y",
	"RY10N", "RY11Y", "RY12Y", "UN10N", "UN12Y", "UN13Y", "UY10N", "UY11Y", "UY12Y",
}

const widestDirect = 23

func newNumberForm(f value.Format, rules zos.Rules) *numberForm {
	n := &numberForm{Format: f, direct: takesDirectRoute(f), scale: rules.Decimals(), general: zos.NewGeneral(f)}
	switch {
	case !n.direct:
	case f.Mask == "":
		n.scale = f.Decimals
	default:
		n.scale, n.Mask = f.Mask.Decimals(), f.Mask.Picture(f.Length).Mask()
		if n.Mask == "UN13Y" {
			n.Mask = "LN13Y" // the direct route shows its minus all the same
		}
	}
	return n
}

// takesDirectRoute goes by the picture and not the mask, so a narrow cell takes it if it is the tail of a known one.
func takesDirectRoute(f value.Format) bool {
	if f.Mask == "" {
		return f.Length <= zos.LongestDirect && (f.Usage == value.Packed || f.Usage == value.Zoned || f.Usage == value.Binary && f.Signed)
	}
	if f.Length > widestDirect {
		return false
	}
	picture := spellPicture(f.Mask, f.Length)
	return strings.Trim(picture, "9") == "" || slices.ContainsFunc(directMasks, func(m value.Mask) bool { return spellPicture(m, f.Length) == picture })
}

// spellPicture returns the picture of a mask at a width of up to widestDirect, such as -ZZ,ZZ9.99.
func spellPicture(m value.Mask, width int) string {
	// A long negative number shows every sign and comma, and zero the digits that are always there.
	long := string(m.Append(nil, value.Pow10(widestDirect).Neg(), 0))
	always := bytes.Count(m.Append(nil, value.Int128{}, 0), []byte("0"))
	picture := []byte(strings.Replace(long, "0", "Z", strings.Count(long, "0")-always))
	picture = bytes.ReplaceAll(picture[len(picture)-width:], []byte("0"), []byte("9"))
	if long[0] != '1' && width > 0 {
		picture[0] = long[0]
	}
	return string(picture)
}

// put fills a cell. Infinity and not-a-number show as zero.
func (f *numberForm) put(cell []byte, a *amount) zos.Fault {
	if a.unbounded {
		a = &amount{}
	}
	n, ok := value.Rescale(a.digits, int(a.scale), f.scale, value.HalfEven)
	switch {
	case !ok:
		return overflow(cell)
	case f.direct && f.Mask != "":
		return f.putFloating(cell, n)
	}
	fault := f.general.Put(cell, n, f.scale)
	if fault != zos.Wrapped || !f.direct {
		return fault
	}
	// The direct route notices a binary overflow at some lengths, and at the others keeps the low bytes.
	if f.Length == 2 || f.Length > 4 {
		return overflow(cell)
	}
	f.PutInteger(cell, n, value.Plus)
	return fault
}

// putFloating is the direct route with a picture, where a leading sign takes a position only if it is needed.
func (f *numberForm) putFloating(cell []byte, n value.Int128) zos.Fault {
	var room [64]byte
	text, negative := f.Mask.Append(room[:0], n, f.scale), n.Sign() < 0
	if f.Mask.SignFollows() && !negative {
		text = append(text, ' ')
	}
	if fault := putText(cell, text, len(cell)-len(text)); fault != "" || !negative || f.Mask.Signed() {
		return fault
	}
	return zos.SignLost
}

// putText fills a cell with ASCII text at an offset, if it fits.
func putText(cell, text []byte, at int) zos.Fault {
	if len(text) > len(cell) {
		return overflow(cell)
	}
	value.Fill(cell, ' ')
	copy(cell[at:], text)
	zos.Charset.EncodeASCII(cell)
	return ""
}

// overflow marks a cell whose value does not fit.
func overflow(cell []byte) zos.Fault {
	value.Fill(cell, hash)
	return zos.Filled
}
