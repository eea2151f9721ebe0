package parquet

import (
	"fmt"

	"github.com/onepass/onepass/internal/raw"
	"github.com/onepass/onepass/vector"
)

// chunk is a batch on its way to a row group. It has three words: its length,
// its rows and the bytes of its values. Each column then has a word for the
// length of its values, a byte that says if it has nulls, if so a definition
// level for each row, and its PLAIN values.
type chunk []byte

const chunkHeader = 12

func (c chunk) rows() int       { return int(le.Uint32(c[4:])) }
func (c chunk) valueBytes() int { return int(le.Uint32(c[8:])) }

func cutChunk(data []byte) (c chunk, rest []byte) {
	length := le.Uint32(data)
	return data[:length], data[length:]
}

func appendChunk(dst []byte, columns []column, batch *vector.Batch) (_ []byte, err error) {
	start, valueBytes := len(dst), 0
	dst = append(dst, make([]byte, chunkHeader)...)
	for i := range columns {
		c, at := &columns[i], len(dst)
		rows, empty := batch.Rows, &batch.Columns[c.index].Empty
		anyEmpty := empty.Any()
		dst = append(dst, 0, 0, 0, 0, raw.One[byte](anyEmpty))
		if anyEmpty {
			rows = make(vector.Rows, 0, len(rows))
			for _, row := range batch.Rows {
				if empty.Has(int(row)) {
					dst = append(dst, 0)
				} else {
					dst = append(dst, 1)
					rows = append(rows, row)
				}
			}
		}
		values := len(dst)
		if dst, err = c.appendPlain(dst, batch.Columns, rows); err != nil {
			return nil, fmt.Errorf("column %s: %w", c.Name, err)
		}
		le.PutUint32(dst[at:], uint32(len(dst)-values))
		valueBytes += len(dst) - values
	}
	le.PutUint32(dst[start:], uint32(len(dst)-start))
	le.PutUint32(dst[start+4:], uint32(len(batch.Rows)))
	le.PutUint32(dst[start+8:], uint32(valueBytes))
	return dst, nil
}

// slice is some rows of one column: a definition level for each, which is 0 for
// null and otherwise 1, and the PLAIN values of those that are not null.
type slice struct{ levels, values []byte }

var allDefined = func() (levels [vector.Size]byte) {
	for i := range levels {
		levels[i] = 1
	}
	return levels
}()

// cutColumn returns the first of a chunk's remaining columns, and the others.
func cutColumn(data []byte, rows int) (s slice, rest []byte) {
	length, hasNulls := le.Uint32(data), data[4] == 1
	s.levels, data = allDefined[:rows], data[5:]
	if hasNulls {
		s.levels, data = data[:rows], data[rows:]
	}
	s.values = data[:length]
	return s, data[length:]
}

// cut divides the slice after its first rows.
func (s slice) cut(rows int, c *column) (first, rest slice) {
	if rows >= len(s.levels) {
		return s, slice{}
	}
	n := 0
	for _, level := range s.levels[:rows] {
		if level == 1 {
			n += c.size(s.values[n:])
		}
	}
	return slice{s.levels[:rows], s.values[:n]}, slice{s.levels[rows:], s.values[n:]}
}

// cutAtBytes divides the slice after the row that brings its values to so many bytes, if any does.
func (s slice) cutAtBytes(bytes int, c *column) (first, rest slice) {
	if len(s.values) < bytes {
		return s, slice{}
	}
	rows, n := 0, 0
	for ; n < bytes; rows++ {
		if s.levels[rows] == 1 {
			n += c.size(s.values[n:])
		}
	}
	return slice{s.levels[:rows], s.values[:n]}, slice{s.levels[rows:], s.values[n:]}
}

// rowSizes returns the bytes of each row's values.
func (c chunk) rowSizes(columns []column) []int {
	sizes, data := make([]int, c.rows()), []byte(c[chunkHeader:])
	for i := range columns {
		var s, one slice
		s, data = cutColumn(data, len(sizes))
		for row := range sizes {
			one, s = s.cut(1, &columns[i])
			sizes[row] += len(one.values)
		}
	}
	return sizes
}
