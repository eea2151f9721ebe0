package parquet

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"math"

	"github.com/parquet-go/bitpack"
	"github.com/parquet-go/parquet-go/format"
)

// These follow Encodings.md of the Parquet format. parquet-go's decoders take a whole page at a
// time, and allocate whatever its counts claim; only its unpacking of bits is used here.

var errValues = damaged("a page has fewer values than it counts, or impossible ones")

// hybrid reads the RLE and bit-packing hybrid, in which levels and dictionary indexes are stored.
type hybrid struct {
	// data has slack after it.
	data  []byte
	width uint
	// The current run has so many repeats of a value left, or else so many groups of eight packed values.
	repeats, groups int
	value           int32
	// The last spare values of a group have been unpacked, and not yet given out.
	group [8]int32
	spare int
}

// nextRun reads the header of a run.
func (h *hybrid) nextRun() error {
	header, size := binary.Uvarint(h.data)
	if size <= 0 || header > math.MaxUint32 || h.width > 32 {
		return errValues
	}
	h.data = h.data[size:]
	if header&1 == 1 {
		h.groups = int(header >> 1)
		return nil
	}
	size = int(h.width+7) / 8
	if len(h.data) < size {
		return errValues
	}
	var stored [4]byte
	copy(stored[:], h.data[:size])
	h.repeats, h.value, h.data = int(header>>1), int32(le.Uint32(stored[:])), h.data[size:]
	return nil
}

// skipIfAll passes over the next n values if a single run shows that they are all that value.
func (h *hybrid) skipIfAll(value int32, n int) (bool, error) {
	if h.repeats+h.groups+h.spare == 0 {
		if err := h.nextRun(); err != nil {
			return false, err
		}
	}
	all := h.repeats >= n && h.value == value
	if all {
		h.repeats -= n
	}
	return all, nil
}

func (h *hybrid) read(dst []int32) (err error) {
	for len(dst) > 0 && err == nil {
		var n int
		switch {
		case h.spare > 0:
			n = copy(dst, h.group[8-h.spare:])
			h.spare -= n
		case h.repeats > 0:
			n = min(h.repeats, len(dst))
			for i := range dst[:n] {
				dst[i] = h.value
			}
			h.repeats -= n
		case h.groups == 0:
			err = h.nextRun()
		case len(dst) < 8:
			h.spare, err = 8, h.unpack(h.group[:], len(dst))
		default:
			n = 8 * min(h.groups, len(dst)/8)
			err = h.unpack(dst[:n], n)
		}
		dst = dst[n:]
	}
	return err
}

// unpack fills whole groups, of which so many values are needed: some writers cut a page's last group short.
func (h *hybrid) unpack(dst []int32, needed int) error {
	size := len(dst) / 8 * int(h.width)
	if len(h.data) < (needed*int(h.width)+7)/8 {
		return errValues
	}
	if h.width == 0 {
		clear(dst)
	} else {
		bitpack.Unpack(dst, h.data[:size+bitpack.PaddingInt32], h.width)
	}
	h.data, h.groups = h.data[min(size, len(h.data)):], h.groups-len(dst)/8
	return nil
}

// toPlain rewrites at most so many values of one of the rarer encodings as PLAIN ones, in the cursor's own buffer.
// Truth values get a byte each.
func (c *cursor) toPlain(encoding format.Encoding, data []byte, most int) (plain []byte, err error) {
	switch physical := c.column.physical; {
	case physical == format.Boolean && (encoding == format.Plain || encoding == format.RLE):
		return c.expandTruths(encoding, data, most)
	case encoding == format.ByteStreamSplit && c.column.width > 0:
		width := c.column.width
		count := len(data) / width
		if c.rewritten, err = c.resize(c.rewritten, int64(len(data))); err != nil {
			return nil, err
		}
		for stream := range width {
			for i, b := range data[stream*count:][:count] {
				c.rewritten[i*width+stream] = b
			}
		}
		return c.rewritten, nil
	case encoding == format.DeltaBinaryPacked && (physical == format.Int32 || physical == format.Int64):
		numbers, _, err := readDeltas(data, most)
		if err == nil {
			c.rewritten, err = c.resize(c.rewritten, int64(len(numbers)*c.column.width))
		}
		if err != nil {
			return nil, err
		}
		for i, n := range numbers {
			le.PutUint64(c.rewritten[i*c.column.width:][:8], uint64(n)) // The next value overwrites any surplus.
		}
		return c.rewritten, nil
	case (encoding == format.DeltaLengthByteArray || encoding == format.DeltaByteArray) && c.column.spanned():
		return c.joinTexts(encoding == format.DeltaByteArray, data, most)
	}
	return nil, fmt.Errorf("it has the encoding %v, which is not read for its type: write it with another", encoding)
}

func (c *cursor) expandTruths(encoding format.Encoding, data []byte, most int) (_ []byte, err error) {
	bits := hybrid{data: data, width: 1, groups: len(data)}
	if encoding == format.RLE {
		bits = hybrid{data: data[min(4, len(data)):], width: 1} // after its length
	}
	if c.rewritten, err = c.resize(c.rewritten, int64(most)); err != nil {
		return nil, err
	}
	// Nulls have no value, so the values may end early.
	var bit [1]int32
	for i := range most {
		if bits.read(bit[:]) != nil {
			return c.rewritten[:i], nil //nolint:nilerr // A value that is missing is noticed when it is read.
		}
		c.rewritten[i] = byte(bit[0])
	}
	return c.rewritten, nil
}

// joinTexts reads lengths and then bytes. If the values are prefixed, how much each shares with the one before comes first.
func (c *cursor) joinTexts(prefixed bool, data []byte, most int) (_ []byte, err error) {
	var prefixes []int64
	if prefixed {
		if prefixes, data, err = readDeltas(data, most); err != nil {
			return nil, err
		}
	}
	lengths, data, err := readDeltas(data, most)
	if !prefixed {
		prefixes = make([]int64, len(lengths))
	}
	if err != nil || len(prefixes) != len(lengths) {
		return nil, cmp.Or(err, errValues)
	}
	var size, stored, previous int64
	for i := range lengths {
		prefix, length := int64(int32(prefixes[i])), int64(int32(lengths[i]))
		if prefix < 0 || prefix > previous || length < 0 || c.column.width > 0 && prefix+length != int64(c.column.width) {
			return nil, errValues
		}
		prefixes[i], lengths[i], previous = prefix, length, prefix+length
		size, stored = size+4+previous, stored+length
	}
	if stored > int64(len(data)) {
		return nil, errValues
	}
	if c.rewritten, err = c.resize(c.rewritten, size); err != nil {
		return nil, err
	}
	plain, last := c.rewritten[:0], 0
	for i, length := range lengths {
		if c.column.width == 0 {
			plain = le.AppendUint32(plain, uint32(prefixes[i]+length))
		}
		start := len(plain)
		plain = append(append(plain, plain[last:][:prefixes[i]]...), data[:length]...)
		last, data = start, data[length:]
	}
	return plain, nil
}

// readDeltas reads at most so many DELTA_BINARY_PACKED numbers, and returns the data after them.
// Of 32-bit numbers, only the low half of each is right.
func readDeltas(data []byte, most int) (numbers []int64, rest []byte, err error) {
	if len(data) == 0 {
		return nil, nil, nil
	}
	m := measurer{rest: data}
	signed := func() int64 { n := m.varint(); return int64(n>>1) ^ -int64(n&1) }
	blockSize, miniblocks, count, last := m.varint(), m.varint(), m.varint(), signed()
	if m.err != nil || count > uint64(most) || miniblocks == 0 || blockSize > 1<<20 || miniblocks > blockSize || blockSize%(8*miniblocks) != 0 {
		return nil, nil, errValues
	}
	if count > largestPage/8 {
		return nil, nil, errTooLarge
	}
	each := blockSize / miniblocks
	numbers = append(make([]int64, 0, count+1), last)
	for uint64(len(numbers)) < count {
		least := signed()
		widths := m.rest
		if m.skip(miniblocks); m.err != nil {
			return nil, nil, errValues
		}
		for _, width := range widths[:miniblocks] {
			deltas := numbers[len(numbers):][:min(each, count-uint64(len(numbers)))]
			if len(deltas) == 0 {
				break
			}
			if width > 64 || len(m.rest) < (len(deltas)*int(width)+7)/8 {
				return nil, nil, errValues
			}
			if width > 0 {
				bitpack.Unpack(deltas, m.rest[:cap(m.rest)], uint(width))
			}
			for i := range deltas {
				last += least + deltas[i]
				deltas[i] = last
			}
			numbers = numbers[:len(numbers)+len(deltas)]
			m.skip(min(each/8*uint64(width), uint64(len(m.rest))))
		}
	}
	return numbers[:count], m.rest, nil
}
