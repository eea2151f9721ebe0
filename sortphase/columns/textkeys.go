package columns

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"

	"github.com/onepass/onepass/internal/value"
	"github.com/onepass/onepass/internal/vector"
	"github.com/onepass/onepass/sortphase/internal/raw"
)

// order turns the bytes of a code page into their ranks, and back. A nil table changes nothing.
type order struct{ ranks, bytes *[256]byte }

// orderOf returns the order of a column, and the column that its keys decode to.
// Where the ranks are Latin-1 they need no decoding, and print faster too.
func orderOf(c vector.Column) (order, vector.Column) {
	if c.Kind != value.KindText || c.Charset == value.UTF8 {
		return order{}, c
	}
	ranks, runes, back := c.Collation.Ranks(c.Charset), c.Charset.Runes(), new([256]byte)
	same, latin1 := true, true
	for b, rank := range ranks {
		back[rank] = byte(b)
		same, latin1 = same && int(rank) == b, latin1 && rune(rank) == runes[b]
	}
	switch {
	case same:
		return order{}, c
	case latin1:
		c.Charset = value.Latin1
		return order{ranks: ranks}, c
	}
	return order{ranks, back}, c
}

// recode changes text in place: it flips each byte, and then looks it up.
func recode(text []byte, flip byte, table *[256]byte) {
	if flip != 0 {
		for i := range text {
			text[i] ^= flip
		}
	}
	if table != nil {
		for i, b := range text {
			text[i] = table[b]
		}
	}
}

// significant returns a value without the trailing blanks that its kind ignores.
func significant(c *vector.Column, text []byte, blank byte) []byte {
	if c.Kind != value.KindText || len(text) == 0 || text[len(text)-1] != blank {
		return text
	}
	return value.Trim(text, blank)
}

// A key that can be empty starts with one of these.
const (
	absent = iota
	present
)

func putPresence(c *cursor, v *vector.Vector, rows vector.Rows, flip byte) {
	field := c.field(1)
	for _, at := range c.at {
		*field.Byte(at) = present ^ flip
	}
	for i := range empties(v, rows) {
		*field.Byte(c.at[i]) = absent ^ flip
	}
}

func getPresence(c *cursor, v *vector.Vector, flip byte) {
	field := c.field(1)
	for i, at := range c.at {
		if *field.Byte(at)^flip == absent {
			v.Empty.Set(i)
		}
	}
}

func presenceSize(c *vector.Column) int {
	if c.Optional {
		return 1
	}
	return 0
}

// shortKey is the ranks of narrow text, zeros up to its width, and its length,
// which puts a prefix before text that goes on with the lowest rank.
type shortKey struct {
	column vector.Column
	flip   uint64
	order
}

func (k *shortKey) size() int { return presenceSize(&k.column) + k.column.Width + 1 }

// firstBytes[widestShort+n] is lowBytes(n), for any n within widestShort of zero.
var firstBytes = func() (masks [4 * widestShort]uint64) {
	for i := range masks {
		masks[i] = lowBytes(max(i-widestShort, 0))
	}
	return masks
}()

func (k *shortKey) put(c *cursor, v *vector.Vector, rows vector.Rows) error {
	if k.column.Optional {
		putPresence(c, v, rows, byte(k.flip))
	}
	width, lengths := k.column.Width, c.lengths[:len(rows)]
	if err := k.putLengths(raw.Of(c.data).From(c.offset+width), c.at, v, rows, lengths); err != nil {
		return err
	}
	at, words := c.at[:len(rows)], c.words[:len(rows)]
	for done := 0; done < width; done += 8 {
		text, starts, size := raw.Of(v.Data).From(done), v.Start, min(width-done, 8)
		for i, row := range rows {
			words[i] = text.Little(starts[row%vector.Size])
		}
		if k.ranks != nil {
			translate(words, size, k.ranks)
		}
		field, keep, flip, skip := c.field(size), ^lowBytes(size), k.flip&lowBytes(size), uint32(widestShort-done)
		for i, word := range words {
			field.Merge(at[i], keep, word&firstBytes[(lengths[i]+skip)%uint32(len(firstBytes))]^flip)
		}
	}
	c.offset++
	return nil
}

func (k *shortKey) putLengths(field raw.Bytes, at []uint32, v *vector.Vector, rows vector.Rows, lengths []uint32) error {
	at, lengths = at[:len(rows)], lengths[:len(rows)]
	text, starts, sizes := raw.Of(v.Data), v.Start, v.Len
	width, blank, flip := uint32(k.column.Width), k.column.Charset.Blank(), byte(k.flip)
	trim := k.column.Kind == value.KindText
	for i, row := range rows {
		start, n := starts[row%vector.Size], sizes[row%vector.Size]
		for trim && n > 0 && *text.Byte(start + n - 1) == blank {
			n--
		}
		if n > width {
			return errType
		}
		lengths[i], *field.Byte(at[i]) = n, byte(n)^flip
	}
	for i := range empties(v, rows) {
		lengths[i], *field.Byte(at[i]) = 0, flip
	}
	return nil
}

// translateGo looks up the first size bytes of each little-endian word. The others may become anything.
func translateGo(words []uint64, size int, table *[256]byte) {
	for i, w := range words {
		out := uint64(table[byte(w)]) | uint64(table[byte(w>>8)])<<8 | uint64(table[byte(w>>16)])<<16 | uint64(table[byte(w>>24)])<<24
		if size > 4 {
			out |= uint64(table[byte(w>>32)])<<32 | uint64(table[byte(w>>40)])<<40 | uint64(table[byte(w>>48)])<<48 | uint64(table[w>>56])<<56
		}
		words[i] = out
	}
}

func (k *shortKey) get(c *cursor, v *vector.Vector) {
	flip := byte(k.flip)
	if k.column.Optional {
		getPresence(c, v, flip)
	}
	pointAt(c, v, k.column.Width, flip)
	if flip != 0 || k.bytes != nil {
		for i := range c.at {
			recode(v.Bytes(i), flip, k.bytes)
		}
	}
}

// pointAt makes a vector's spans those of a field of that width, followed by a byte of length.
func pointAt(c *cursor, v *vector.Vector, width int, flip byte) {
	starts, lengths, offset := v.Start[:len(c.at)], v.Len[:len(c.at)], uint32(c.offset)
	field, full := c.field(width+1).From(width), uint32(width)
	var uneven uint32
	for i, at := range c.at {
		n := uint32(*field.Byte(at) ^ flip)
		starts[i], lengths[i] = at+offset, n
		uneven |= n ^ full
	}
	v.Data, v.Fixed = withSlack(c.data), 0
	if uneven == 0 {
		v.Fixed = width
	}
}

func withSlack(data []byte) []byte { return data[:len(data)+vector.Slack] }

// longKey is bytes of any length, and a terminator. The two lowest bytes are
// written as the escape and their value plus one.
type longKey struct {
	column vector.Column
	flip   byte
	order
	// spell, if set, makes the bytes that sort as a value does. The key then cannot restore the value.
	spell func(dst, text []byte) []byte
}

const (
	terminator = iota
	escape
)

func (k *longKey) size() int { return presenceSize(&k.column) + 1 }

// prepare encodes the keys in the cursor, and adds their lengths to sizes.
func (k *longKey) prepare(c *cursor, v *vector.Vector, rows vector.Rows, sizes []uint32) {
	long, blank := c.long, k.column.Charset.Blank()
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

func (k *longKey) put(c *cursor, v *vector.Vector, rows vector.Rows) error {
	if k.column.Optional {
		putPresence(c, v, rows, k.flip)
	}
	ends, data := c.longEnds[c.longNext:], c.data[c.offset:]
	for i, at := range c.at {
		n := uint32(copy(data[at:], c.long[ends[i]:ends[i+1]]))
		data[at+n] = terminator
		recode(data[at:at+n+1], k.flip, nil)
		c.at[i] += n
	}
	c.longNext += len(rows)
	c.offset++
	return nil
}

func (k *longKey) get(c *cursor, v *vector.Vector) {
	if k.column.Optional {
		getPresence(c, v, k.flip)
	}
	v.Data = withSlack(c.data)
	for i := range c.at {
		start := c.at[i] + uint32(c.offset)
		text := c.data[start:]
		text = text[:bytes.IndexByte(text, terminator^k.flip)]
		c.at[i] += uint32(len(text))
		recode(text, k.flip, nil)
		if bytes.IndexByte(text, escape) >= 0 {
			text = unescape(text)
		}
		recode(text, 0, k.bytes)
		v.Start[i], v.Len[i] = start, uint32(len(text))
	}
	c.offset++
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
