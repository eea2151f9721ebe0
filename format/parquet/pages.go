package parquet

import (
	"bytes"
	"cmp"
	"math"
	"math/bits"
	"sync"

	"github.com/klauspost/compress/s2"
	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/onepass/onepass/vector/ordered"
)

// A page of PLAIN values ends with the row that brings them to pageBytes.
const pageBytes = 256 << 10

// encoder is the memory for encoding one row group: a few MB, however large the group is.
type encoder struct {
	// rows are those of the page in hand.
	rows                         slice
	dictionary                   dictionary
	read, runs, page, compressed []byte

	lane *ordered.Lane
	// meta describes the column in hand.
	meta *format.ColumnMetaData
}

// encoders serve all the files, so that there is one for each thread that is encoding.
var encoders = sync.Pool{New: func() any { return new(encoder) }}

// encode sends a group's pages down a lane, and describes them.
func encode(lane *ordered.Lane, g *group, columns []column) (*rowGroup, error) {
	e := encoders.Get().(*encoder)
	defer func() {
		e.lane, e.meta = nil, nil
		encoders.Put(e)
	}()
	e.lane = lane
	described := &rowGroup{NumRows: int64(g.rows), Columns: make([]format.ColumnChunk, len(columns))}
	reader := &groupReader{group: g, held: g.held(nil), room: &e.read}
	for i := range columns {
		e.meta = &described.Columns[i].MetaData
		if err := cmp.Or(e.writeColumn(reader, &columns[i]), reader.err); err != nil {
			return nil, err
		}
		described.TotalByteSize += e.meta.TotalUncompressedSize
		described.TotalCompressedSize += e.meta.TotalCompressedSize
		reader.nextColumn()
	}
	return described, nil
}

// writeColumn writes a dictionary page and a page of codes if values repeat enough, and otherwise pages of PLAIN values.
func (e *encoder) writeColumn(r *groupReader, c *column) error {
	*e.meta = format.ColumnMetaData{
		Type:         c.element.Type.V,
		Encoding:     []format.Encoding{format.Plain, format.RLE},
		PathInSchema: []string{c.Name},
		Codec:        format.Snappy,
		NumValues:    int64(r.rows),
	}
	if e.code(r, c) {
		return e.writeCoded(c)
	}
	e.rows = slice{e.rows.levels[:0], e.rows.values[:0]}
	for rest := range r.slices(c) {
		for len(rest.levels) > 0 {
			var s slice
			s, rest = rest.cutAtBytes(pageBytes-len(e.rows.values), c)
			e.rows = slice{append(e.rows.levels, s.levels...), append(e.rows.values, s.values...)}
			if len(e.rows.values) >= pageBytes {
				if err := e.writePlain(c); err != nil {
					return err
				}
			}
		}
	}
	if len(e.rows.levels) == 0 {
		return nil
	}
	return e.writePlain(c)
}

// code gathers a column's levels and codes its values, and reports whether the dictionary is worth having.
func (e *encoder) code(r *groupReader, c *column) bool {
	e.rows.levels = e.rows.levels[:0]
	e.dictionary.reset(r.rows)
	for s := range r.slices(c) {
		if !e.dictionary.add(c, s.values) {
			return false
		}
		e.rows.levels = append(e.rows.levels, s.levels...)
	}
	return e.dictionary.pays()
}

func (e *encoder) writeCoded(c *column) (err error) {
	d := &e.dictionary
	header := format.DictionaryPageHeader{NumValues: int32(len(d.starts)), Encoding: format.Plain}
	if err := e.writePage(format.PageHeader{Type: format.DictionaryPage, DictionaryPageHeader: thrift.New(header)}, d.entries); err != nil {
		return err
	}
	e.meta.DataPageOffset = e.meta.TotalCompressedSize // from the column's start, until the footer places that
	e.meta.Encoding = append(e.meta.Encoding, format.RLEDictionary)
	widenBounds(&e.meta.Statistics, c, d.entries)
	width := max(bits.Len(uint(len(d.starts)-1)), 1)
	if e.runs, err = (&rle.Encoding{BitWidth: width}).EncodeInt32(e.runs, d.codes); err != nil {
		return err
	}
	e.rows.values = append(append(e.rows.values[:0], byte(width)), e.runs...)
	return e.writeRows(format.RLEDictionary)
}

func (e *encoder) writePlain(c *column) error {
	widenBounds(&e.meta.Statistics, c, e.rows.values)
	return e.writeRows(format.Plain)
}

// writeRows makes a data page of the rows in hand, whose values are in that encoding.
func (e *encoder) writeRows(encoding format.Encoding) (err error) {
	levels, values := e.rows.levels, e.rows.values
	e.rows = slice{levels[:0], values[:0]}
	if e.runs, err = (&rle.Encoding{BitWidth: 1}).EncodeLevels(e.runs, levels); err != nil {
		return err
	}
	e.page = append(append(le.AppendUint32(e.page[:0], uint32(len(e.runs))), e.runs...), values...)
	data := format.DataPageHeader{NumValues: int32(len(levels)), Encoding: encoding, DefinitionLevelEncoding: format.RLE, RepetitionLevelEncoding: format.RLE}
	data.Statistics.NullCount = int64(bytes.Count(levels, []byte{0}))
	e.meta.Statistics.NullCount += data.Statistics.NullCount
	return e.writePage(format.PageHeader{Type: format.DataPage, DataPageHeader: thrift.New(data)}, e.page)
}

func (e *encoder) writePage(header format.PageHeader, page []byte) error {
	e.compressed = s2.EncodeSnappy(e.compressed[:cap(e.compressed)], page)
	header.UncompressedPageSize = int32(len(page))
	header.CompressedPageSize = int32(len(e.compressed))
	return e.lane.Add(func(dst []byte) ([]byte, error) {
		head, err := thrift.Marshal(new(thrift.CompactProtocol), &header)
		e.meta.TotalUncompressedSize += int64(len(head) + len(page))
		e.meta.TotalCompressedSize += int64(len(head) + len(e.compressed))
		return append(append(dst, head...), e.compressed...), err
	})
}

// widenBounds makes the recorded least and greatest take in some PLAIN values, so that readers can skip the group.
func widenBounds(s *format.Statistics, c *column, values []byte) {
	physical := c.element.Type.V
	if len(values) == 0 || physical != format.Int32 && physical != format.Int64 {
		return
	}
	least, greatest := int64(math.MaxInt64), int64(math.MinInt64)
	for _, values := range [][]byte{s.MinValue, s.MaxValue, values} {
		for ; physical == format.Int32 && len(values) >= 4; values = values[4:] {
			n := int64(int32(le.Uint32(values)))
			least, greatest = min(least, n), max(greatest, n)
		}
		for ; len(values) >= 8; values = values[8:] {
			n := int64(le.Uint64(values))
			least, greatest = min(least, n), max(greatest, n)
		}
	}
	s.MinValue = le.AppendUint64(nil, uint64(least))[:c.width]
	s.MaxValue = le.AppendUint64(nil, uint64(greatest))[:c.width]
}
