package views

import (
	"slices"
	"unicode/utf8"

	"github.com/onepass/onepass/value"
)

// These operations count the characters of text, and the bytes of bytes.

// widthOf returns t with room for that many characters.
func widthOf(t value.Type, characters int) value.Type {
	t.Width = characters
	if t.Kind == value.KindText && t.Charset == value.UTF8 {
		t.Width *= utf8.UTFMax
	}
	return t
}

// Substring is up to length characters of x, after skipping some. Bytes must have them all.
func Substring(x *Expr, skip, length int) *Expr {
	e := derive(OpSubstring, widthOf(x.Type, length), x)
	e.Offset, e.Length = skip, length
	return e
}

// Right is the last characters of text, not counting its trailing blanks.
func Right(x *Expr, length int) *Expr {
	e := derive(OpRight, widthOf(x.Type, length), x)
	e.Length = length
	return e
}

// Pad is x at exactly that length, filled with blanks or cut on the right.
// Cutting anything but blanks is a fault.
func Pad(x *Expr, length int) *Expr {
	e := derive(OpPad, widthOf(x.Type, length), x)
	e.Length = length
	return e
}

// Concat joins texts, or bytes. A piece of text loses its trailing blanks unless it is a constant, or joined itself.
func Concat(pieces ...*Expr) *Expr {
	t := pieces[0].Type
	if slices.ContainsFunc(pieces, func(p *Expr) bool { return p.Type.Charset != t.Charset }) {
		t = InUTF8(t)
	}
	t.Width = 0
	for _, p := range pieces {
		width := p.Type.Width
		if p.Type.Charset != t.Charset {
			width = InUTF8(p.Type).Width
		}
		if width == 0 { // unknown, and so is the sum
			t.Width = 0
			break
		}
		t.Width += width
	}
	return derive(OpConcat, t, pieces...)
}

// Recode is text in another charset. A character that the charset lacks is a fault.
func Recode(x *Expr, charset value.Charset) *Expr {
	if x.Type.Charset == charset {
		return x
	}
	t := x.Type
	t.Charset = charset
	if charset == value.UTF8 {
		t = InUTF8(x.Type)
	}
	return derive(OpRecode, t, x)
}
