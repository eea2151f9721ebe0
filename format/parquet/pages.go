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
)

// encoder is the memory for encoding one row group.
type encoder struct {
	// column is all the group's rows of the column in hand.
	column                         slice
	dictionary                     dictionary
	chunks, runs, page, compressed []byte
}

// unread is the columns of a chunk that have not been encoded yet.
type unread struct {
	rows    int
	columns []byte
}

// encode appends the group's pages, and describes them in its rowGroup.
func (e *encoder) encode(dst []byte, g *group, chunks []byte, columns []column) (_ []byte, err error) {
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
		c := &columns[i]
		e.gather(g, c, rest)
		meta := &g.Columns[i].MetaData
		if dst, err = e.appendColumn(dst, c, meta); err != nil {
			return nil, err
		}
		g.TotalByteSize += meta.TotalUncompressedSize
		g.TotalCompressedSize += meta.TotalCompressedSize
	}
	return dst, nil
}

// gather takes the next column from each chunk, and keeps the rows that are the group's.
func (e *encoder) gather(g *group, c *column, chunks []unread) {
	levels, values := e.column.levels[:0], e.column.values[:0]
	for i := range chunks {
		var s slice
		s, chunks[i].columns = cutColumn(chunks[i].columns, chunks[i].rows)
		if i == 0 {
			_, s = s.cut(g.skip, c)
		}
		s, _ = s.cut(g.rows-len(levels), c)
		levels = append(levels, s.levels...)
		values = append(values, s.values...)
	}
	e.column = slice{levels, slices.Grow(values, wordSlack)}
}

// appendColumn appends one data page, after a dictionary page if values repeat enough.
func (e *encoder) appendColumn(dst []byte, c *column, meta *format.ColumnMetaData) (_ []byte, err error) {
	rows, values := len(e.column.levels), e.column.values
	nulls := bytes.Count(e.column.levels, []byte{0})
	*meta = format.ColumnMetaData{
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
		dst, err = e.appendPage(dst, format.PageHeader{Type: format.DictionaryPage, DictionaryPageHeader: thrift.New(header)}, d.entries, meta)
		if err != nil {
			return nil, err
		}
		meta.DataPageOffset = meta.TotalCompressedSize // from the column's start, until the footer places that
		meta.Encoding = append(meta.Encoding, format.RLEDictionary)
		setBounds(&meta.Statistics, c, d.entries)
		width := max(bits.Len(uint(len(d.starts)-1)), 1)
		e.runs, err = (&rle.Encoding{BitWidth: width}).EncodeInt32(e.runs, d.codes)
		if err != nil {
			return nil, err
		}
		e.page = append(append(e.page, byte(width)), e.runs...)
		data.Encoding = format.RLEDictionary
	} else {
		setBounds(&meta.Statistics, c, values)
		e.page = append(e.page, values...)
	}
	data.Statistics.NullCount = int64(nulls)
	return e.appendPage(dst, format.PageHeader{Type: format.DataPage, DataPageHeader: thrift.New(data)}, e.page, meta)
}

func (e *encoder) appendPage(dst []byte, header format.PageHeader, page []byte, meta *format.ColumnMetaData) ([]byte, error) {
	e.compressed = s2.EncodeSnappy(e.compressed[:cap(e.compressed)], page)
	header.UncompressedPageSize = int32(len(page))
	header.CompressedPageSize = int32(len(e.compressed))
	head, err := thrift.Marshal(new(thrift.CompactProtocol), &header)
	meta.TotalUncompressedSize += int64(len(head) + len(page))
	meta.TotalCompressedSize += int64(len(head) + len(e.compressed))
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
	s.MinValue = le.AppendUint64(nil, uint64(least))[:c.width]
	s.MaxValue = le.AppendUint64(nil, uint64(greatest))[:c.width]
}
