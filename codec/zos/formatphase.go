package zos

import (
	"bytes"
	"slices"
	"strings"

	"github.com/onepass/onepass/value"
)

// Pictured returns a column's format with the mask that the format phase gives it.
func (o Output) Pictured(f value.Format) value.Format {
	switch {
	case f.Mask == "" || f.Date != "":
		f.Mask = ""
	case f.Usage == value.Edited || f.Usage != value.Text && o == Delimited:
		f.Usage = value.Edited
		f.Mask = value.EditedMask(f.Decimals, f.Signed || f.Mask[0] == 'L')
	case !f.Mask.Valid() || f.Usage != value.Masked && o != Report:
		f.Mask = ""
	}
	return f
}

// directMasks have pictures that the direct route knows, up to widestDirect.
var directMasks = []value.Mask{
	"LN10N", "LN12Y", "LN13Y", "LY10N", "LY11Y", "LY12Y", "PY10N", "PYN2Y", "PY12Y", "PY22Y",
	"RY10N", "RY11Y", "RY12Y", "UN10N", "UN12Y", "UN13Y", "UY10N", "UY11Y", "UY12Y",
}

const widestDirect = 23

// TakesDirectRoute reports whether the format phase rounds a cell's number half to even. Other cells
// take the general path. The format must come from Pictured. z/OS compares pictures and not mask codes,
// so a narrow cell takes the direct route if its picture is the end of a known one.
func TakesDirectRoute(f value.Format) bool {
	if f.Mask == "" {
		return f.Length <= LongestDirect && (f.Usage == value.Packed || f.Usage == value.Zoned || f.Usage == value.Binary && f.Signed)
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
