package decode

import (
	"bytes"
	"encoding/binary"
	"regexp"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/onepass/onepass/internal/raw"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
)

func (d *Decoder) textStage() stage {
	decode := aliasText
	switch f := d.format; {
	case f.Usage == value.National:
		return d.converted(appendNational)
	case f.Usage == value.Graphic || f.Charset.MultiByte():
		return d.converted(d.appendMultiByte)
	case f.Charset == value.UTF8 || d.nothing != nil || f.Key:
		decode = d.checkedTextStage()
	}
	if d.format.LowValuesPad {
		return blankPadded(d.format, decode)
	}
	return decode
}

// Aliases reports whether the decoder only points at the text that it is given.
func (d *Decoder) Aliases() bool {
	f := d.format
	return d.typ.Kind == value.KindText && f.Usage == value.Text && !f.Charset.MultiByte() && !f.LowValuesPad
}

// aliasText serves the single-byte pages, in which every byte is a character.
func aliasText(dst, src *vector.Vector, _ vector.Rows) vector.Mask {
	dst.Data, dst.Start, dst.Len, dst.Fixed = src.Data, src.Start, src.Len, src.Fixed
	return vector.Mask{}
}

// checkedTextStage aliases the text too, but gives no length to rows that are invalid or that stand for no value.
func (d *Decoder) checkedTextStage() stage {
	var cut vector.Mask // rows that had none when last decoded, perhaps earlier in this batch
	var lengths *[vector.Size]uint32
	return func(dst, src *vector.Vector, rows vector.Rows) (bad vector.Mask) {
		aliasText(dst, src, rows)
		if d.format.Charset == value.UTF8 {
			bad = invalidUTF8(src, rows)
		}
		if d.format.Key {
			d.findRounded(src, rows, &bad)
		}
		var blank vector.Mask
		if d.nothing != nil {
			d.nothing.find(src, rows, &blank)
			bad.Remove(&blank)
		}
		if cut.Any() || bad.Any() || blank.Any() {
			listed := rows.Mask()
			cut.Remove(&listed)
			cut.Add(&bad)
			cut.Add(&blank)
			if lengths == nil {
				lengths = new([vector.Size]uint32)
			}
			*lengths = *src.Len
			for row := range cut.All() {
				lengths[row] = 0
			}
			dst.Len, dst.Fixed = lengths, 0
		}
		return bad
	}
}

var scientific = regexp.MustCompile(`^ *\d([.,]\d+)?[Ee]\+\d\d$`)

// isRounded reports whether text is what a spreadsheet makes of a long number.
func (d *Decoder) isRounded(stored []byte) bool { return scientific.Match(d.inUTF8(stored)) }

// findRounded looks closely only at rows that have a plus before their last two bytes.
func (d *Decoder) findRounded(src *vector.Vector, rows vector.Rows, found *vector.Mask) {
	const shortest = uint32(len("1E+11"))
	plus := []byte{'+'}
	d.format.Charset.EncodeASCII(plus)
	data, starts, lengths, sign := raw.Of(src.Data), src.Start, src.Len, plus[0]
	for _, row := range rows {
		i := row % vector.Size
		if lengths[i] >= shortest && *data.Byte(starts[i] + lengths[i] - 3) == sign && d.isRounded(src.Bytes(int(row))) {
			found.Set(int(row))
		}
	}
}

// invalidUTF8 looks closely only at rows that may not be ASCII. Where lengths
// vary it takes in the bytes after a row, which is quicker than masking them.
func invalidUTF8(src *vector.Vector, rows vector.Rows) (bad vector.Mask) {
	const block = vector.Slack
	var masks [block / 8]uint64
	for i := range masks {
		masks[i] = raw.FirstBytes((src.Fixed+block-1)%block+1-8*i) & raw.HighBits
	}
	data, starts, lengths := raw.Of(src.Data), src.Start, src.Len
	for _, row := range rows {
		length := lengths[row%vector.Size]
		if length == 0 {
			continue
		}
		text, high := data.From(int(starts[row%vector.Size])), uint64(0)
		for ; length > block; text, length = text.From(block), length-block {
			high |= (text.Little(0) | text.Little(8) | text.Little(16) | text.Little(24)) & raw.HighBits
		}
		high |= text.Little(0)&masks[0] | text.Little(8)&masks[1] | text.Little(16)&masks[2] | text.Little(24)&masks[3]
		if high != 0 && !utf8.Valid(src.Bytes(int(row))) {
			bad.Set(int(row))
		}
	}
	return bad
}

// spelled makes a stage of a function that appends one row's text, or else reports that it is invalid.
func spelled(harmless string, spell func(dst, stored []byte) ([]byte, bool)) stage {
	var text []byte
	return func(dst, src *vector.Vector, rows vector.Rows) (bad vector.Mask) {
		for _, row := range rows {
			var ok bool
			if text, ok = spell(text[:0], src.Bytes(int(row))); !ok {
				text = append(text[:0], harmless...)
				bad.Set(int(row))
			}
			dst.SetBytes(int(row), text)
		}
		return bad
	}
}

// converted makes a stage of a function that turns one row's text into UTF-8.
func (d *Decoder) converted(convert func(dst, stored []byte) ([]byte, bool)) stage {
	padding := ""
	if d.format.Usage == value.Graphic {
		padding += " \u3000" // the double-byte blank
	}
	if d.format.LowValuesPad {
		padding += " \x00"
	}
	return spelled("", func(dst, stored []byte) ([]byte, bool) {
		if d.nothing != nil && (d.nothing.isFiller(stored) || d.nothing.isWord(stored)) {
			return dst, true
		}
		dst, ok := convert(dst, stored)
		kept := len(bytes.TrimRight(dst, padding))
		for range utf8.RuneCount(dst[kept:]) { // Each stays a character, for RIGHT.
			dst[kept] = ' '
			kept++
		}
		return dst[:kept], ok
	})
}

func (d *Decoder) appendMultiByte(dst, stored []byte) ([]byte, bool) {
	charset := d.format.Charset
	if d.format.Usage == value.Graphic && charset.EBCDIC() {
		d.text = append(append(d.text[:0], value.ShiftOut), stored...)
		stored = d.text
	}
	return charset.AppendChecked(dst, stored)
}

func appendNational(dst, stored []byte) ([]byte, bool) {
	for ; len(stored) >= 2; stored = stored[2:] {
		r := rune(binary.BigEndian.Uint16(stored))
		if utf16.IsSurrogate(r) {
			stored = stored[2:]
			if len(stored) < 2 {
				return dst, false
			}
			r = utf16.DecodeRune(r, rune(binary.BigEndian.Uint16(stored)))
			if r == utf8.RuneError {
				return dst, false
			}
		}
		dst = utf8.AppendRune(dst, r)
	}
	return dst, len(stored) == 0
}
