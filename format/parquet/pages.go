package parquet

import (
	"bytes"
	"math"
	"math/bits"
	"slices"

	"github.com/klauspost/compress/s2"
	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
	"github.com/zeebo/xxh3"
)

// encoder is the memory for encoding one row group.
type encoder struct {
	column                         slice
	dictionary                     dictionary
	chunks, runs, page, compressed []byte
}

// encode appends the group's pages, and describes them in its RowGroup.
func (e *encoder) encode(dst []byte, g *group, chunks []byte, columns []column) (_ []byte, err error) {
	type unread struct {
		rows    int
		columns []byte
	}
	var rest []unread
	for len(chunks) > 0 {
		var c chunk
		c, chunks = cutChunk(chunks)
		rest = append(rest, unread{c.rows(), c[chunkHeader:]})
	}
	// Pages seldom pass half of their values, and growing by steps would leave as much again in garbage.
	if dst == nil {
		dst = make([]byte, 0, g.bytes/2)
	}
	g.NumRows, g.Columns = int64(g.rows), make([]format.ColumnChunk, len(columns))
	for i := range columns {
		c, all := &columns[i], slice{e.column.levels[:0], e.column.values[:0]}
		for k := range rest {
			var s slice
			if s, rest[k].columns = cutColumn(rest[k].columns, rest[k].rows); k == 0 {
				_, s = s.cut(g.skip, c)
			}
			s, _ = s.cut(g.rows-len(all.levels), c)
			all = slice{append(all.levels, s.levels...), append(all.values, s.values...)}
		}
		e.column = slice{all.levels, slices.Grow(all.values, wordSlack)}
		chunk := &g.Columns[i].MetaData
		if dst, err = e.appendColumn(dst, c, chunk); err != nil {
			return nil, err
		}
		g.TotalByteSize += chunk.TotalUncompressedSize
		g.TotalCompressedSize += chunk.TotalCompressedSize
	}
	return dst, nil
}

// appendColumn appends one data page, after a dictionary page if values repeat enough.
func (e *encoder) appendColumn(dst []byte, c *column, chunk *format.ColumnMetaData) (_ []byte, err error) {
	rows, values := len(e.column.levels), e.column.values
	nulls := bytes.Count(e.column.levels, []byte{0})
	*chunk = format.ColumnMetaData{
		Type:         c.element.Type.V,
		Encoding:     []format.Encoding{format.Plain, format.RLE},
		PathInSchema: []string{c.Name},
		Codec:        format.Snappy,
		NumValues:    int64(rows),
		Statistics:   format.Statistics{NullCount: int64(nulls)},
	}
	if e.runs, err = (&rle.Encoding{BitWidth: 1}).EncodeLevels(e.runs, e.column.levels); err != nil {
		return nil, err
	}
	e.page = append(le.AppendUint32(e.page[:0], uint32(len(e.runs))), e.runs...)
	data := format.DataPageHeader{NumValues: int32(rows), Encoding: format.Plain, DefinitionLevelEncoding: format.RLE, RepetitionLevelEncoding: format.RLE}
	if d := &e.dictionary; nulls < rows && d.build(c, values, rows-nulls) {
		header := format.DictionaryPageHeader{NumValues: int32(len(d.starts)), Encoding: format.Plain}
		dst, err = e.appendPage(dst, format.PageHeader{Type: format.DictionaryPage, DictionaryPageHeader: thrift.New(header)}, d.entries, chunk)
		if err != nil {
			return nil, err
		}
		chunk.DataPageOffset, chunk.Encoding = chunk.TotalCompressedSize, append(chunk.Encoding, format.RLEDictionary)
		setBounds(&chunk.Statistics, c, d.entries)
		width := max(bits.Len(uint(len(d.starts)-1)), 1)
		e.runs, err = (&rle.Encoding{BitWidth: width}).EncodeInt32(e.runs, d.codes)
		if err != nil {
			return nil, err
		}
		e.page, data.Encoding = append(append(e.page, byte(width)), e.runs...), format.RLEDictionary
	} else {
		setBounds(&chunk.Statistics, c, values)
		e.page = append(e.page, values...)
	}
	data.Statistics.NullCount = int64(nulls)
	return e.appendPage(dst, format.PageHeader{Type: format.DataPage, DataPageHeader: thrift.New(data)}, e.page, chunk)
}

func (e *encoder) appendPage(dst []byte, header format.PageHeader, page []byte, chunk *format.ColumnMetaData) ([]byte, error) {
	e.compressed = s2.EncodeSnappy(e.compressed[:cap(e.compressed)], page)
	header.UncompressedPageSize, header.CompressedPageSize = int32(len(page)), int32(len(e.compressed))
	head, err := thrift.Marshal(new(thrift.CompactProtocol), &header)
	chunk.TotalUncompressedSize += int64(len(head) + len(page))
	chunk.TotalCompressedSize += int64(len(head) + len(e.compressed))
	return append(append(dst, head...), e.compressed...), err
}

// setBounds records the least and greatest of PLAIN values, so that readers can skip the group.
func setBounds(s *format.Statistics, c *column, values []byte) {
	if len(values) == 0 {
		return
	}
	least, greatest := int64(math.MaxInt64), int64(math.MinInt64)
	switch c.element.Type.V {
	case format.Int32:
		for ; len(values) >= 4; values = values[4:] {
			n := int64(int32(le.Uint32(values)))
			least, greatest = min(least, n), max(greatest, n)
		}
	case format.Int64:
		for ; len(values) >= 8; values = values[8:] {
			n := int64(le.Uint64(values))
			least, greatest = min(least, n), max(greatest, n)
		}
	default:
		return
	}
	s.MinValue, s.MaxValue = le.AppendUint64(nil, uint64(least))[:c.width], le.AppendUint64(nil, uint64(greatest))[:c.width]
}

// wordSlack lets the last value be loaded as a whole word.
const wordSlack = 8

// dictionary finds the distinct values of a column in one row group.
type dictionary struct {
	slots []slot
	// entries are the PLAIN values, and starts where each begins.
	entries []byte
	starts  []uint32
	codes   []int32
}

// slot holds a short value itself as its key, and a long one's hash.
type slot struct {
	key  uint64
	code int32 // plus one; 0 is a free slot
	long bool
}

// build codes the values, unless more than a quarter of them are distinct.
func (d *dictionary) build(c *column, values []byte, count int) bool {
	most := count/4 + 1
	shift := uint(64 - bits.Len(uint(2*most)))
	d.slots = slices.Grow(d.slots[:0], 1<<(64-shift))[:1<<(64-shift)]
	clear(d.slots)
	d.entries, d.starts, d.codes = d.entries[:0], d.starts[:0], slices.Grow(d.codes[:0], count)[:count]
	slots, codes := d.slots, d.codes
	for i := range codes {
		size := c.size(values)
		plain := values[:size]
		values = values[size:]
		key, long := keyOf(plain, c.width)
		for at := key * 0x9E3779B97F4A7C15 >> shift; ; at = (at + 1) & uint64(len(slots)-1) {
			s := &slots[at]
			if s.code == 0 {
				if len(d.starts) == most {
					return false
				}
				d.starts, d.entries = append(d.starts, uint32(len(d.entries))), append(d.entries, plain...)
				*s = slot{key, int32(len(d.starts)), long}
			} else if s.key != key || s.long != long || long && !bytes.HasPrefix(d.entries[d.starts[s.code-1]:], plain) {
				continue
			}
			codes[i] = s.code - 1
			break
		}
	}
	return true
}

func keyOf(plain []byte, width int) (key uint64, long bool) {
	switch length := uint(len(plain) - 4); {
	case width == 4:
		return uint64(le.Uint32(plain)), false
	case width == 8:
		return le.Uint64(plain), false
	case width == 0 && length < 8:
		return le.Uint64(plain[4:12])&(1<<(8*length)-1) | uint64(length)<<56, false
	default:
		return xxh3.Hash(plain), true
	}
}
