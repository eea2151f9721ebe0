package host

import (
	"bytes"
	"slices"

	"github.com/onepass/onepass/internal/value"
	"github.com/onepass/onepass/internal/value/zos"
)

// numberForm writes accumulators into the cells of one column. z/OS has a
// direct route for common forms and a general one, and they round differently.
type numberForm struct {
	value.Format
	direct  bool
	general *zos.General
}

// directMasks have pictures that the direct route knows, up to widestDirect.
var directMasks = []value.Mask{
	"LN10N", "LN12Y", "LN13Y", "LY10N", "LY11Y", "LY12Y", "PY10N", "PYN2Y", "PY12Y", "PY22Y",
	"RY10N", "RY11Y", "RY12Y", "UN10N", "UN12Y", "UN13Y", "UY10N", "UY11Y", "UY12Y",
}

const (
	widestDirect       = 23
	longestDirectValue = 16
	// generalScale is the decimals to which the general route rounds first.
	generalScale = 8
)

func newNumberForm(f value.Format) *numberForm {
	n := &numberForm{Format: f, general: zos.NewGeneral(f)}
	if f.Mask == "" {
		stored := f.Usage == value.Packed || f.Usage == value.Zoned || f.Usage == value.Binary && f.Signed
		n.direct = stored && f.Length <= longestDirectValue
		return n
	}
	picture := spellPicture(f.Mask, f.Length)
	known := slices.ContainsFunc(directMasks, func(m value.Mask) bool { return bytes.Equal(picture, spellPicture(m, f.Length)) })
	n.direct = f.Length <= widestDirect && (known || len(bytes.Trim(picture, "9")) == 0)
	if n.Mask = f.Mask.Picture(f.Length).Mask(); n.Mask == "UN13Y" {
		n.Mask = "LN13Y" // the direct route shows its minus all the same
	}
	return n
}

// spellPicture returns the picture of a mask at a width, such as -ZZ,ZZ9.99.
func spellPicture(m value.Mask, width int) []byte {
	const manyDigits = 30
	ones, _, _ := value.ParseDecimal("-" + string(bytes.Repeat([]byte{'1'}, manyDigits)))
	picture, fixed := m.Append(nil, ones, 0), bytes.Count(m.Append(nil, value.Int128{}, 0), []byte{'0'})
	sign := picture[0]
	for i := range slices.Backward(picture) {
		switch {
		case picture[i] != '0' && picture[i] != '1':
		case fixed > 0:
			picture[i], fixed = '9', fixed-1
		default:
			picture[i] = 'Z'
		}
	}
	if picture = picture[max(len(picture)-width, 0):]; sign != '1' && width > 0 {
		picture[0] = sign
	}
	return picture
}

// put fills a cell. Infinity and not-a-number show as zero.
func (f *numberForm) put(cell []byte, a *amount) zos.Fault {
	if a.unbounded {
		a = &amount{}
	}
	scale := generalScale
	if f.direct {
		if scale = f.Decimals; f.Mask != "" {
			scale = f.Mask.Decimals()
		}
	}
	n, ok := value.Rescale(a.digits, int(a.scale), scale, value.HalfEven)
	switch {
	case !ok:
		return overflow(cell)
	case f.direct && f.Mask != "":
		return f.putFloating(cell, n, scale)
	}
	fault := f.general.Put(cell, n, scale)
	if fault == zos.Wrapped && f.direct && (f.Length == 2 || f.Length > 4) {
		return overflow(cell)
	}
	return fault
}

// putFloating is the direct route with a picture, where a leading sign takes a position only if it is needed.
func (f *numberForm) putFloating(cell []byte, n value.Int128, scale int) zos.Fault {
	var room [64]byte
	text, negative := f.Mask.Append(room[:0], n, scale), n.Sign() < 0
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

func overflow(cell []byte) zos.Fault {
	value.Fill(cell, '#')
	zos.Charset.EncodeASCII(cell)
	return zos.Filled
}
