package columns

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"

	"github.com/onepass/onepass/internal/raw"
	"github.com/onepass/onepass/internal/vector"
)

// longKey is bytes of any length, and a terminator. The two lowest bytes are
// written as the escape and their value plus one.
type longKey struct {
	textKey
	// before and next are the segments on either side.
	before *segment
	next   segment
	// spell, if set, makes the bytes that sort as a value does. The key then cannot restore the value.
	spell func(dst, text []byte) []byte
}

const (
	terminator = iota
	escape

	terminatorSize = 1
)

func (k *longKey) pack(c *cursor, v *vector.Vector, rows vector.Rows) error {
	k.packPresence(c, v, rows)
	long, blank, sizes := c.long, k.column.Charset.Blank(), sizes(&c.keySizes, &c.keyRoom, len(rows))
	for i, row := range rows {
		start := len(long)
		switch {
		case v.Empty.Has(int(row)):
		case k.spell != nil:
			long = k.spell(long, v.Bytes(int(row)))
		default:
			long = append(long, significant(&k.column, v.Bytes(int(row)), blank)...)
			recode(long[start:], 0, k.ranks)
		}
		if long = slices.Grow(long, 8); needsEscape(long[start:]) {
			long = appendEscaped(long[:start], bytes.Clone(long[start:]))
		}
		sizes[i] += uint32(len(long) - start)
		c.longEnds = append(c.longEnds, uint32(len(long)))
	}
	c.long = long
	return nil
}

// needsEscape reports whether a byte is terminator or escape. Text has a word of capacity to spare.
func needsEscape(text []byte) bool {
	const ones = 0x0101010101010101
	var found uint64
	for done := 0; done < len(text); done += 8 {
		word := raw.Of(text).Little(uint32(done)) | ^lowBytes(len(text)-done)
		found |= (word - 2*ones) &^ word
	}
	return found&(0x80*ones) != 0
}

func appendEscaped(dst, text []byte) []byte {
	for _, b := range text {
		if b <= escape {
			dst, b = append(dst, escape), b+1
		}
		dst = append(dst, b)
	}
	return dst
}

func (k *longKey) put(c *cursor, _ *vector.Vector, rows vector.Rows) error {
	c.offset += k.before.size
	ends, data := c.longEnds[c.longNext:], c.data[c.offset:]
	for i, at := range c.at {
		n := uint32(copy(data[at:], c.long[ends[i]:ends[i+1]]))
		data[at+n] = terminator
		recode(data[at:at+n+1], byte(k.flip), nil)
		c.at[i] += n
	}
	c.longNext += len(rows)
	c.offset += terminatorSize
	c.store(&k.next)
	return nil
}

func (k *longKey) get(c *cursor, v *vector.Vector) {
	k.getPresence(c, v)
	c.offset += k.before.size
	v.Data = withSlack(c.data)
	for i := range c.at {
		start := c.at[i] + uint32(c.offset)
		text := c.data[start:]
		text = text[:bytes.IndexByte(text, terminator^byte(k.flip))]
		c.at[i] += uint32(len(text))
		recode(text, byte(k.flip), nil)
		if bytes.IndexByte(text, escape) >= 0 {
			text = unescape(text)
		}
		recode(text, 0, k.bytes)
		v.Start[i], v.Len[i] = start, uint32(len(text))
	}
	c.offset += terminatorSize
	c.load(&k.next)
}

func unescape(text []byte) []byte {
	plain := text[:0]
	for i := 0; i < len(text); i++ {
		b := text[i]
		if b == escape {
			i++
			b = text[i] - 1
		}
		plain = append(plain, b)
	}
	return plain
}

// appendReal spells a decimal so that its bytes sort as its value does: the
// sign, the power of ten and the significant digits, complemented below zero.
func appendReal(dst, text []byte) []byte {
	const negative, zero, positive = 'a', 'b', 'c'
	text, minus := bytes.CutPrefix(text, []byte("-"))
	whole, fraction, _ := bytes.Cut(text, []byte("."))
	var room [40]byte
	digits := bytes.TrimLeft(append(append(room[:0], whole...), fraction...), "0")
	if len(digits) == 0 {
		return append(dst, zero)
	}
	start := len(dst)
	dst = binary.BigEndian.AppendUint16(append(dst, positive), uint16(0x4080+len(digits)-len(fraction)))
	dst = append(dst, bytes.TrimRight(digits, "0")...)
	if minus {
		dst = append(dst, 0)
		recode(dst[start:], math.MaxUint8, nil)
		dst[start] = negative
	}
	return dst
}
