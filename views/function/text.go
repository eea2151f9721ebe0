package function

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"unicode"
	"unicode/utf8"

	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/views"
)

var textFunctions = []*Function{{
	Name: "LEFT", Params: []Param{aText, aLength},
	Gives:   "the first characters; blank for a length below 1",
	rewrite: fixedPart(func(x *views.Expr, n []int) *views.Expr { return views.Substring(x, 0, n[0]) }),
	result:  likeFirst,
	kernel:  cutting(func(r *row, text []byte) (int, int) { return 0, r.skip(text, r.whole(1)) }),
}, {
	Name: "RIGHT", Params: []Param{aText, aLength},
	Gives:   "the last characters",
	rewrite: fixedPart(func(x *views.Expr, n []int) *views.Expr { return views.Right(x, n[0]) }),
	result:  likeFirst,
	kernel:  cutting(func(r *row, text []byte) (int, int) { return r.skip(text, r.count(text)-r.whole(1)), len(text) }),
}, {
	Name: "SUBSTR", Params: []Param{aText, {Name: "start", Kind: Whole}, aLength},
	Gives:   "the characters from start to start + length − 1, as far as the text has them",
	rewrite: fixedPart(func(x *views.Expr, n []int) *views.Expr { return views.Substring(x, n[0]-1, n[1]) }),
	result:  likeFirst,
	kernel: cutting(func(r *row, text []byte) (int, int) {
		before := r.whole(1) - 1
		return r.skip(text, before), r.skip(text, before+max(r.whole(2), 0))
	}),
}, {
	Name: "UPPER", Params: []Param{aText},
	Gives:  "the text in upper case. A letter stays as it is if the encoding lacks its capital",
	result: likeFirst, kernel: changingCase(unicode.ToUpper),
}, {
	Name: "LOWER", Params: []Param{aText},
	Gives:  "the text in lower case",
	result: likeFirst, kernel: changingCase(unicode.ToLower),
}, {
	Name: "TRIM", Params: []Param{aText},
	Gives:  "the text without blanks at either end",
	result: likeFirst,
	kernel: func(c *Call) views.RoutineFunc {
		blank := c.Args[0].Type.Charset.Blank()
		return func(dst *vector.Vector, args []*vector.Vector, rows vector.Rows, _ func(int, string)) {
			trimLeft(dst, args[0], rows, blank)
		}
	},
}, {
	Name: "LENGTH", Params: []Param{aText},
	Gives:  "the number of characters",
	result: wholeOf(9),
	kernel: counting(func(r *row) int64 { return int64(r.count(r.subject())) }),
}, {
	Name: "POSITION", Params: []Param{aText, {Name: "part", Kind: Text}},
	Gives:  "the position of the part's first occurrence, or 0",
	result: wholeOf(9),
	kernel: counting(func(r *row) int64 {
		if before, _, found := bytes.Cut(r.subject(), r.text(1)); found {
			return int64(r.count(before) + 1)
		}
		return 0
	}),
}, {
	Name: "SPLIT", Params: []Param{aText, {Name: "separator", Kind: Text}, {Name: "n", Kind: Whole}},
	Gives:  "the n-th of the pieces between separators; blank if there is none",
	result: likeFirst, kernel: splitting,
}, {
	Name: "REPLACE", Params: []Param{aText, {Name: "old", Kind: Text}, {Name: "new", Kind: Text}},
	Gives:  "the text with new in place of every old",
	result: replacedType,
	kernel: func(c *Call) views.RoutineFunc { return spelling(c, replace) },
}, {
	Name: "LPAD", Params: []Param{aText, aLength, {Name: "fill", Kind: Text}},
	Gives:  "the text padded on the left to that length; longer text is not cut",
	result: paddedType,
	kernel: func(c *Call) views.RoutineFunc { return spelling(c, padLeft) },
}, RightPad, {
	Name: "SHA256", Params: []Param{aText},
	Gives:   "the hash of the text in UTF-8, as 64 lower-case hex digits",
	rewrite: inUTF8,
	result:  func(c *Call) value.Type { return c.textOf(2 * sha256.Size) },
	kernel: func(c *Call) views.RoutineFunc {
		return spelling(c, remembering(func(r *row, dst []byte) []byte {
			sum := sha256.Sum256(r.subject())
			return hex.AppendEncode(dst, sum[:])
		}))
	},
}, Unpadded}

// RightPad is RPAD, the one function whose trailing blanks count when its text is joined to other text.
var RightPad = &Function{
	Name: "RPAD", Params: []Param{aText, aLength, {Name: "fill", Kind: Text}},
	Gives:  "the text padded on the right to that length. `&` keeps this padding, even if it is blanks",
	result: paddedType,
	kernel: func(c *Call) views.RoutineFunc { return spelling(c, padRight) },
}

// inUTF8 is the rewrite of a function whose kernel reads only UTF-8.
func inUTF8(c *Call) (*views.Expr, *Mistake) {
	c.Args[0] = views.Recode(c.Args[0], value.UTF8)
	return nil, nil
}

// mostCharacters bounds a start or a length that is a constant.
const mostCharacters = 32_760

// count returns a start or a length, if it is a constant within bounds.
func count(x *views.Expr) (int, bool) {
	n, narrow := x.Int.Int64()
	return int(n), x.Op == views.OpConstant && narrow && n >= 1 && n <= mostCharacters
}

// fixedPart rewrites the taking of a part whose start and length are constants, which gives it a known width.
func fixedPart(part func(text *views.Expr, counts []int) *views.Expr) func(*Call) (*views.Expr, *Mistake) {
	return func(c *Call) (*views.Expr, *Mistake) {
		var counts []int
		for i, arg := range c.Args[1:] {
			n, ok := count(arg)
			switch {
			case ok:
				counts = append(counts, n)
			case arg.Op == views.OpConstant && arg.Name == "": // a parameter may be 0, as it is under check
				return nil, mistakef(1+i, "a start or a length is from 1 to %d", mostCharacters)
			}
		}
		text := c.Args[0]
		if len(counts) < len(c.Args)-1 {
			return nil, nil
		}
		e := part(text, counts)
		if text.Type.Width > 0 && e.Offset >= text.Type.Width && text.Op != views.OpConstant {
			return nil, mistakef(1, "the start %d is past the end of the text, which has at most %d characters", e.Offset+1, text.Type.Width)
		}
		return e, nil
	}
}

func splitting(c *Call) views.RoutineFunc {
	separator := c.Args[1]
	n, constant := count(c.Args[2])
	if !constant || separator.Op != views.OpConstant || len(separator.Text) != 1 {
		return cutting(piece)(c)
	}
	return func(dst *vector.Vector, args []*vector.Vector, rows vector.Rows, _ func(int, string)) {
		splitAt(dst, args[0], rows, separator.Text[0], separator.Type.Charset.Blank(), n)
	}
}

func piece(r *row, text []byte) (start, end int) {
	separator := r.text(1)
	for n := r.whole(2); n >= 1; n-- {
		before, _, found := bytes.Cut(text[start:], separator)
		switch found = found && len(separator) > 0; {
		case n == 1 && found:
			return start, start + len(before)
		case n == 1:
			return start, len(text)
		case !found:
			return 0, 0
		}
		start += len(before) + len(separator)
	}
	return 0, 0
}

func replacedType(c *Call) value.Type {
	if old, with := c.Args[1], c.Args[2]; old.Op == views.OpConstant && with.Op == views.OpConstant && len(with.Text) <= len(old.Text) {
		return likeFirst(c)
	}
	return c.textOf(0)
}

func replace(r *row, dst []byte) []byte {
	text, old, with := r.subject(), r.text(1), r.text(2)
	for len(old) > 0 {
		before, after, found := bytes.Cut(text, old)
		if !found {
			break
		}
		dst, text = append(append(dst, before...), with...), after
		if len(with) > len(old) && len(dst)+len(text) > longestText {
			r.fail(tooLong)
			return dst[:0]
		}
	}
	return append(dst, text...)
}

func paddedType(c *Call) value.Type {
	t := c.Args[0].Type
	length, constant := count(c.Args[1])
	switch {
	case !constant || t.Width == 0:
		return c.textOf(0)
	case t.Charset == value.UTF8:
		length *= utf8.UTFMax
	}
	return c.textOf(max(t.Width, length))
}

func padLeft(r *row, dst []byte) []byte {
	text := r.subject()
	return append(appendFill(r, dst, text), text...)
}

func padRight(r *row, dst []byte) []byte {
	text := r.subject()
	return appendFill(r, append(dst, text...), text)
}

// appendFill appends as much of the fill as the text lacks of the length.
func appendFill(r *row, dst, text []byte) []byte {
	length, fill := r.whole(1), r.text(2)
	if length > mostCharacters {
		r.fail("text can be filled to at most 32,760 characters")
		return dst
	}
	for missing := length - r.count(text); missing > 0 && len(fill) > 0; missing -= r.count(fill) {
		dst = append(dst, fill[:r.skip(fill, missing)]...)
	}
	return dst
}

// changingCase makes a kernel that changes text a byte for a byte through a table, and then redoes any row of UTF-8 that is more than ASCII.
func changingCase(change func(rune) rune) func(*Call) views.RoutineFunc {
	return func(c *Call) views.RoutineFunc {
		charset := c.Args[0].Type.Charset
		table := caseTable(charset, change)
		return func(dst *vector.Vector, args []*vector.Vector, rows vector.Rows, _ func(int, string)) {
			if !translate(dst, args[0], rows, table, charset == value.UTF8) {
				return
			}
			for _, row := range rows {
				if text := args[0].Bytes(int(row)); utf8.RuneCount(text) < len(text) {
					dst.Len[row] = uint32(len(changeRunes(dst.Bytes(int(row))[:0], text, change)))
				}
			}
		}
	}
}

func caseTable(charset value.Charset, change func(rune) rune) *[256]byte {
	table := new([256]byte)
	for b := range table {
		table[b] = byte(b)
		r, _ := utf8.DecodeRune(charset.AppendUTF8(nil, table[b:b+1]))
		if changed, ok := charset.AppendEncoded(nil, utf8.AppendRune(nil, change(r))); ok && len(changed) == 1 {
			table[b] = changed[0]
		}
	}
	return table
}

// changeRunes never makes text longer, so that it keeps to its type. That leaves a few phonetic letters as they are.
func changeRunes(dst, text []byte, change func(rune) rune) []byte {
	for len(text) > 0 {
		r, size := utf8.DecodeRune(text)
		if changed := change(r); utf8.RuneLen(changed) <= size {
			dst = utf8.AppendRune(dst, changed)
		} else {
			dst = append(dst, text[:size]...)
		}
		text = text[size:]
	}
	return dst
}
