// Package cell prints values as UTF-8 text: one at a time with Append, or whole
// batches as lines with a Layout.
//
// Text loses its padding. Numbers are plain with all their decimals, and dates
// are ISO, unless a Look says otherwise. An empty value is nothing.
package cell

import (
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
)

// Look is a column's type, and the way that its user wants it spelled.
type Look struct {
	value.Type
	Mask value.Mask
	Date value.DateLayout
}

// Append appends a row of v.
func (l *Look) Append(dst []byte, v *vector.Vector, row int) []byte {
	switch {
	case v.Empty.Has(row):
		return dst
	case l.Spanned():
		return l.appendText(dst, v.Bytes(row))
	case l.Kind == value.KindDate && l.Date != "":
		return l.Date.Append(dst, v.Low[row], l.Grain)
	case l.Kind == value.KindDate:
		return value.AppendDate(dst, v.Low[row], l.Grain)
	case l.Mask != "":
		return l.Mask.Append(dst, v.Int(row), l.Scale)
	default:
		return value.AppendDecimal(dst, v.Int(row), l.Scale)
	}
}

func (l *Look) appendText(dst, text []byte) []byte {
	return l.Charset.AppendUTF8(dst, value.Trim(text, l.Charset.Blank()))
}

// spelled reports whether the user's mask or layout applies.
func (l *Look) spelled() bool {
	return l.Kind == value.KindDate && l.Date != "" || l.Kind == value.KindNumber && l.Mask != ""
}
