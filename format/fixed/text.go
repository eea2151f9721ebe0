package fixed

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"unicode"
	"unicode/utf16"

	"github.com/onepass/onepass/format/output"
	"github.com/onepass/onepass/value"
)

// recoding turns text from one charset into another, where a byte gives a byte.
type recoding struct {
	// bytes has the byte that each gives, or notByte.
	bytes [256]uint16
	same  bool
	blank byte
}

const notByte = 1 << 8

func newRecoding(from, to value.Charset) *recoding {
	r := &recoding{same: from == to, blank: from.Blank()}
	var utf8, encoded []byte
	for b := range r.bytes {
		utf8 = from.AppendUTF8(utf8[:0], []byte{byte(b)})
		var ok bool
		encoded, ok = to.AppendEncoded(encoded[:0], utf8)
		r.bytes[b] = notByte
		if ok && len(encoded) == 1 && (from != value.UTF8 || b <= unicode.MaxASCII) {
			r.bytes[b] = uint16(encoded[0])
		}
	}
	return r
}

// put stores text in a blank cell, or returns false to have the whole cell filled the slow way.
func (r *recoding) put(cell, text []byte) bool {
	if len(text) > len(cell) {
		text = value.Trim(text, r.blank)
		if len(text) > len(cell) {
			return false
		}
	}
	if r.same {
		copy(cell, text)
		return true
	}
	var seen uint16
	for i, b := range text {
		cell[i] = byte(r.bytes[b])
		seen |= r.bytes[b]
	}
	return seen < notByte
}

// textRoom is the memory in which text is recoded the slow way.
type textRoom struct{ utf8, encoded []byte }

func (f *field) putText(cell, text []byte, room *textRoom) error {
	text = value.Trim(text, f.Charset.Blank())
	encoded, err := f.encode(text, room)
	switch {
	case err != nil:
		return err
	case len(encoded) > len(cell):
		return fmt.Errorf("%q takes %d bytes and does not fit %d: raise the `length`", f.Charset.AppendUTF8(nil, text), len(encoded), len(cell))
	case f.stored.Usage == value.National:
		for n := copy(cell, encoded); n+1 < len(cell); n += 2 {
			binary.BigEndian.PutUint16(cell[n:], ' ')
		}
	default:
		f.stored.Justify.Place(cell, encoded, f.stored.Charset.Blank())
	}
	return nil
}

func (f *field) encode(text []byte, room *textRoom) (encoded []byte, err error) {
	national := f.stored.Usage == value.National
	if f.Charset == f.stored.Charset && !national {
		return text, nil
	}
	room.utf8 = f.Charset.AppendUTF8(room.utf8[:0], text)
	room.encoded = room.encoded[:0]
	if national {
		for _, unit := range utf16.Encode([]rune(string(room.utf8))) {
			room.encoded = binary.BigEndian.AppendUint16(room.encoded, unit)
		}
	} else {
		room.encoded, err = output.AppendEncoded(room.encoded, room.utf8, f.stored.Charset)
	}
	if f.stored.Usage == value.Graphic && f.stored.Charset.EBCDIC() && len(room.encoded) > 0 && err == nil {
		inner := bytes.TrimSuffix(bytes.TrimPrefix(room.encoded, []byte{value.ShiftOut}), []byte{value.ShiftIn})
		if len(inner) != len(room.encoded)-2 || bytes.IndexByte(inner, value.ShiftIn) >= 0 {
			return nil, fmt.Errorf("%q is not all double-byte characters: give the column `type: text`", room.utf8)
		}
		return inner, nil
	}
	return room.encoded, err
}
