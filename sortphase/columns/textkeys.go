package columns

import (
	"encoding/binary"
	"math"

	"github.com/onepass/onepass/internal/raw"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
)

// textKey is what short and long keys have in common.
type textKey struct {
	// decoded is the column that the key decodes to.
	column, decoded vector.Column
	flip            uint64
	// ranks maps each byte of a code page to its rank in the collation, and bytes is the
	// inverse. Nil means no mapping.
	ranks, bytes *[256]byte
	// presence, in an Optional key, is 0 if it is empty and otherwise 1.
	presence slot
}

func newTextKey(to *segment, c vector.Column, flip uint64, keepCharset bool) textKey {
	k := textKey{column: c, decoded: c, flip: flip}
	if c.Optional {
		k.presence = to.addUnsigned(1, flip)
	}
	if c.Kind != value.KindText || c.Charset == value.UTF8 {
		return k
	}
	ranks, runes := c.Collation.Ranks(c.Charset), c.Charset.Runes()
	back := new([256]byte)
	same, latin1 := true, true
	for b, rank := range ranks {
		back[rank] = byte(b)
		same = same && int(rank) == b
		latin1 = latin1 && rune(rank) == runes[b]
	}
	switch {
	case same:
	case latin1 && !keepCharset: // such ranks need no decoding, and print faster too
		k.ranks, k.decoded.Charset = ranks, value.Latin1
	default:
		k.ranks, k.bytes = ranks, back
	}
	return k
}

func (k *textKey) packPresence(c *cursor, v *vector.Vector, rows vector.Rows) {
	if !k.column.Optional {
		return
	}
	numbers := c.numbers[:len(rows)]
	clear(numbers)
	for i := range empties(v, rows) {
		numbers[i] = k.presence.numberFor(emptyCode)
	}
	c.deposit(&k.presence, numbers)
}

func (k *textKey) getPresence(c *cursor, v *vector.Vector) {
	if !k.column.Optional {
		return
	}
	c.extract(&k.presence, &c.numbers)
	for i, n := range c.numbers[:len(c.at)] {
		if n == k.presence.numberFor(emptyCode) {
			v.Empty.Set(i)
		}
	}
}

// recode changes text in place: it inverts each byte if flip is set, and then looks it up.
func recode(text []byte, flip byte, table *[256]byte) {
	if flip != 0 {
		i := 0
		for ; i+8 <= len(text); i += 8 {
			binary.LittleEndian.PutUint64(text[i:], ^binary.LittleEndian.Uint64(text[i:]))
		}
		for ; i < len(text); i++ {
			text[i] = ^text[i]
		}
	}
	if table != nil {
		raw.Translate(text, table)
	}
}

// significant returns a value without the trailing blanks that its kind ignores.
func significant(c *vector.Column, text []byte, blank byte) []byte {
	if c.Kind != value.KindText || len(text) == 0 || text[len(text)-1] != blank {
		return text
	}
	return value.Trim(text, blank)
}

// shortKey stores narrow text in a fixed place: the ranks of its bytes, zeros up to the width, and
// then its length. The length makes a prefix sort before longer text that continues with rank 0.
type shortKey struct {
	onlySlots
	textKey
	offset, width int // of the text in its segment
	words         []slot
	length        slot
}

func newShortKey(to *segment, key textKey) *shortKey {
	k := &shortKey{textKey: key, offset: to.size, width: shortWidth(key.column)}
	for left := k.width; left > 0; left -= 8 {
		k.words = append(k.words, to.addBytes(min(left, 8), k.flip))
	}
	k.length = to.addBytes(1, k.flip)
	return k
}

// firstBytes[widestShort+n] is raw.FirstBytes(n), for any n within widestShort of zero, without its clamping.
var firstBytes = func() (masks [4 * widestShort]int64) {
	for i := range masks {
		masks[i] = int64(raw.FirstBytes(i - widestShort))
	}
	return masks
}()

func (k *shortKey) pack(c *cursor, v *vector.Vector, rows vector.Rows) error {
	k.packPresence(c, v, rows)
	words, lengths := c.numbers[:len(rows)], c.lengths[:len(rows)]
	shortest, err := k.measure(v, rows, lengths)
	if err != nil {
		return err
	}
	c.deposit(&k.length, lengths)
	for w := range k.words {
		gatherWords(words, raw.Of(v.Data).From(8*w), v.Start, rows)
		if k.ranks != nil {
			raw.TranslateWords(words, k.ranks)
		}
		if skip := int64(widestShort - 8*w); shortest < 8*w+k.words[w].size {
			for i, n := range lengths {
				words[i] &= firstBytes[uint64(n+skip)%uint64(len(firstBytes))]
			}
		}
		c.deposit(&k.words[w], words)
	}
	return nil
}

func gatherWords(words []int64, text raw.Bytes, starts *[vector.Size]uint32, rows vector.Rows) {
	words = words[:len(rows)]
	if rows.Dense() {
		for i, start := range starts[:len(words)] {
			words[i] = int64(text.Little(start))
		}
		return
	}
	for i, row := range rows {
		words[i] = int64(text.Little(starts[row%vector.Size]))
	}
}

// measure finds the rows' lengths without trailing blanks, and the least of them.
func (k *shortKey) measure(v *vector.Vector, rows vector.Rows, lengths []int64) (shortest int, err error) {
	lengths = lengths[:len(rows)]
	text, starts, sizes := raw.Of(v.Data), v.Start, v.Len
	width, blank := uint32(k.width), uint32(k.column.Charset.Blank())
	if k.column.Kind != value.KindText {
		blank = math.MaxUint32 // no byte is that
	}
	least := width
	for i, row := range rows {
		start, n := starts[row%vector.Size], sizes[row%vector.Size]
		if n != width || uint32(*text.Byte(start + n - 1)) == blank {
			for n > 0 && uint32(*text.Byte(start + n - 1)) == blank {
				n--
			}
			if n > width {
				return 0, errType
			}
			least = min(least, n)
		}
		lengths[i] = int64(n)
	}
	for i := range empties(v, rows) {
		lengths[i], least = 0, 0
	}
	return int(least), nil
}

func (k *shortKey) get(c *cursor, v *vector.Vector) {
	flip := byte(k.flip)
	k.getPresence(c, v)
	if k.bytes != nil {
		k.getTranslated(c, v)
		return
	}
	pointAt(c, v, k.offset, k.width, flip)
	for i := 0; flip != 0 && i < len(c.at); i++ {
		recode(v.Bytes(i), flip, nil)
	}
}

// getTranslated copies the keys into the vector, so that one call can turn all their ranks back into bytes.
func (k *shortKey) getTranslated(c *cursor, v *vector.Vector) {
	n, stride := len(c.at), 8*len(k.words)
	first := v.Reserve(n * stride)
	text := v.Data[first:][:n*stride]
	for w := range k.words {
		c.extract(&k.words[w], &c.numbers)
		to := raw.Of(text).From(8 * w)
		for i, word := range c.numbers[:n] {
			binary.LittleEndian.PutUint64(to.Word(uint32(i * stride))[:], uint64(word))
		}
	}
	raw.Translate(text, k.bytes)
	c.extract(&k.length, &c.numbers)
	starts, lengths, uneven := v.Start[:n], v.Len[:n], int64(0)
	for i, length := range c.numbers[:n] {
		starts[i], lengths[i] = uint32(first+i*stride), uint32(length)
		uneven |= length ^ int64(k.width)
	}
	v.Fixed = k.width * raw.One[int](uneven == 0)
}

// pointAt points a vector's spans at text within the rows. Each field is width bytes,
// followed by a byte that holds the length.
func pointAt(c *cursor, v *vector.Vector, offset, width int, flip byte) {
	starts, lengths, first := v.Start[:len(c.at)], v.Len[:len(c.at)], uint32(c.offset+offset)
	field, full := c.rows().From(offset+width), uint32(width)
	var uneven uint32
	for i, at := range c.at {
		n := uint32(*field.Byte(at) ^ flip)
		starts[i], lengths[i] = at+first, n
		uneven |= n ^ full
	}
	v.Data, v.Fixed = withSlack(c.data), 0
	if uneven == 0 {
		v.Fixed = width
	}
}

// withSlack returns rows as the Data of a vector. Sortphase leaves room for that.
func withSlack(data []byte) []byte { return data[:len(data)+vector.Slack] }
