package columns

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"
	"slices"

	"github.com/onepass/onepass/internal/raw"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
)

// varying is the common part of keys of varying length. Such a key lies between two segments.
type varying struct {
	before *segment
	next   segment
}

// markSize is the smallest size of such a key: the one byte that tells where the key ends.
const markSize = 1

func newVarying(before *segment) varying {
	return varying{before, segment{firstPlane: before.endPlane()}}
}

func (k *varying) following() *segment { return &k.next }

// finishPack completes the keys that pack has just appended to c.long, from start on. It inverts them if they
// are descending, and adds their sizes, which are the last entries of c.longSizes, to the rows' key sizes.
func (*varying) finishPack(c *cursor, rows, start int, flip byte) {
	c.long = slices.Grow(c.long, 8)
	recode(c.long[start:], flip, nil)
	keys := sizes(&c.keySizes, &c.keyRoom, rows)
	for i, size := range c.longSizes[len(c.longSizes)-rows:] {
		keys[i] += size - markSize
	}
}

func (k *varying) put(c *cursor, _ *vector.Vector, _ vector.Rows) error { //nolint:unparam // the codec interface requires the error
	c.offset += k.before.size
	keys, from := c.rows(), c.longAt
	for i, size := range c.nextSizes() {
		if size <= 8 {
			mask := raw.FirstBytes(int(size))
			keys.Merge(c.at[i], ^mask, raw.Of(c.long).Little(uint32(from))&mask)
		} else {
			copy(c.data[c.offset:][c.at[i]:], c.long[from:][:size])
		}
		c.at[i] += size - markSize
		from += int(size)
	}
	c.longAt = from
	c.offset += markSize
	c.store(&k.next)
	return nil
}

// leave moves the cursor from the marks that end the keys to the next segment.
func (k *varying) leave(c *cursor) {
	c.offset += markSize
	c.load(&k.next)
}

// longNumber stores a number as a mark byte and then the number's significant bytes. For a number of n bytes
// the mark is zeroMark+n, or zeroMark-n-1 if the number is negative. For an empty value the mark is emptyCode.
type longNumber struct {
	varying
	flip byte
}

const zeroMark = 0x80

func (k *longNumber) pack(c *cursor, v *vector.Vector, rows vector.Rows) error {
	long, start := c.long, len(c.long)
	for _, row := range rows {
		n, before := v.Int(int(row)), len(long)
		sign := n.High >> 63
		size := (bits.Len64(n.Low^uint64(sign)) + 7) / 8
		if n.High != sign {
			size = 8 + (bits.Len64(uint64(n.High^sign))+7)/8
		}
		long = append(long, zeroMark+byte(int64(size)^sign))
		switch {
		case v.Empty.Has(int(row)):
			long[before], size = emptyCode, 0
		case size > 8:
			long = binary.BigEndian.AppendUint64(long, uint64(n.High)<<(128-8*size))[:len(long)+size-8]
			long = binary.BigEndian.AppendUint64(long, n.Low)
		default:
			long = binary.BigEndian.AppendUint64(long, n.Low<<(64-8*size))[:len(long)+size]
		}
		c.longSizes = append(c.longSizes, uint32(markSize+size))
	}
	c.long = long
	k.finishPack(c, len(rows), start, k.flip)
	return nil
}

func (k *longNumber) get(c *cursor, v *vector.Vector) {
	c.offset += k.before.size
	keys, flip := c.rows(), uint64(int8(k.flip))
	for i, at := range c.at {
		mark := int64(*keys.Byte(at)^k.flip) - zeroMark
		if mark == emptyCode-zeroMark {
			v.Empty.Set(i)
			mark = 0
		}
		sign := mark >> 63
		size := uint32(mark ^ sign)
		// read returns the n bytes at an offset, and the sign in the rest of the word.
		read := func(offset, n uint32) uint64 {
			return (keys.Big(at+offset)^flip)>>(64-8*n) | uint64(sign)<<(8*n)
		}
		c.at[i] = at + size
		if size > 8 {
			v.SetInt(i, value.Int128{High: int64(read(markSize, size-8)), Low: read(markSize+size-8, 8)})
		} else {
			v.SetInt(i, value.Int128{High: sign, Low: read(markSize, size)})
		}
	}
	k.leave(c)
}

// longKey stores text or bytes of any length, followed by a terminator. Bytes 0 and 1 are
// escaped: each is written as escape and then its value plus one.
type longKey struct {
	textKey
	varying
	// encode, if set, is the column's oneWayEncoder.
	encode func(dst, text []byte) []byte
}

const (
	terminator = iota
	escape
)

func (k *longKey) pack(c *cursor, v *vector.Vector, rows vector.Rows) error {
	k.packPresence(c, v, rows)
	long, first, blank := c.long, len(c.long), k.column.Charset.Blank()
	for _, row := range rows {
		start := len(long)
		switch {
		case v.Empty.Has(int(row)):
		case k.encode != nil:
			long = k.encode(long, v.Bytes(int(row)))
		default:
			long = append(long, significant(&k.column, v.Bytes(int(row)), blank)...)
		}
		// A blank holds the terminator's place for now, because a blank needs no escape.
		long = append(long, blank)
		c.longSizes = append(c.longSizes, uint32(len(long)-start))
	}
	long = slices.Grow(long, 8)
	recode(long[first:], 0, k.ranks)
	keySizes := c.longSizes[len(c.longSizes)-len(rows):]
	if needsEscape(long[first:]) {
		long = escapeKeys(long[:first], bytes.Clone(long[first:]), keySizes)
	}
	end := first
	for _, size := range keySizes {
		end += int(size)
		long[end-markSize] = terminator
	}
	c.long = long
	k.finishPack(c, len(rows), first, byte(k.flip))
	return nil
}

// needsEscape reports whether any byte of text is terminator or escape. The slice must have
// eight bytes of spare capacity.
func needsEscape(text []byte) bool {
	var found uint64
	for done := 0; done < len(text); done += 8 {
		word := binary.LittleEndian.Uint64(text[done : done+8])
		if len(text)-done < 8 {
			word |= ^raw.FirstBytes(len(text) - done)
		}
		found |= (word - 2*raw.EachByte) &^ word
	}
	return found&raw.HighBits != 0
}

// escapeKeys appends the escaped form of keys to dst, and updates their sizes. Each size
// includes the key's terminator.
func escapeKeys(dst, keys []byte, sizes []uint32) []byte {
	for i, size := range sizes {
		start := len(dst)
		for _, b := range keys[:size-markSize] {
			if b <= escape {
				dst = append(dst, escape)
				b = b + 1
			}
			dst = append(dst, b)
		}
		dst = append(dst, terminator)
		sizes[i], keys = uint32(len(dst)-start), keys[size:]
	}
	return dst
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
	k.leave(c)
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

// appendReal encodes a decimal so that its bytes sort as its value does: the sign, the power of
// ten, and the significant digits. For a negative number the power and the digits are inverted.
func appendReal(dst, text []byte) []byte {
	const negative, zero, positive = 'a', 'b', 'c'
	// With this bias, neither byte of any usual power needs an escape.
	const powerBias = 0x4080
	text, minus := bytes.CutPrefix(text, []byte("-"))
	whole, fraction, _ := bytes.Cut(text, []byte("."))
	var room [40]byte
	digits := bytes.TrimLeft(append(append(room[:0], whole...), fraction...), "0")
	if len(digits) == 0 {
		return append(dst, zero)
	}
	start := len(dst)
	dst = binary.BigEndian.AppendUint16(append(dst, positive), uint16(powerBias+len(digits)-len(fraction)))
	dst = append(dst, bytes.TrimRight(digits, "0")...)
	if minus {
		dst = append(dst, 0) // complemented, it puts -1 after -1.5
		recode(dst[start:], math.MaxUint8, nil)
		dst[start] = negative
	}
	return dst
}
