package parquet

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/parquet-go/parquet-go/format"

	"github.com/onepass/onepass/records"
	"github.com/onepass/onepass/store"
)

const (
	magic, encryptedMagic = "PAR1", "PARE"
	// tailLength is the footer's length, and the magic after it.
	tailLength    = 8
	largestFooter = 256 << 20
	mostRows      = 1 << 40
	deepestSchema = 64
	longestName   = 1024
)

var le = binary.LittleEndian

// footer is what a file says of itself.
type footer struct {
	size, rows int64
	columns    []Column
	groups     []rowGroup
}

// rowGroup has a chunk for each of the file's columns.
type rowGroup struct {
	// first is the number of its first row in the file, from 0.
	first, rows int64
	chunks      []chunk
}

// chunk is where one column's pages lie in one row group.
type chunk struct {
	offset, end int64
	codec       format.CompressionCodec
}

func damaged(what string) error {
	return fmt.Errorf("the Parquet file is damaged (%s): transfer it again in binary, or write it again", what)
}

// readFooter opens a file just for its footer.
func readFooter(ctx context.Context, inputs store.Inputs, path string) (*footer, error) {
	input, err := records.OpenSeekable(ctx, inputs, path, "a Parquet file")
	if err != nil {
		return nil, &records.Error{Path: path, Err: err}
	}
	f, err := parseFooter(input, input.Size())
	if err = cmp.Or(err, input.Close()); err != nil {
		return nil, &records.Error{Path: path, Err: err}
	}
	return f, nil
}

func parseFooter(file io.ReaderAt, size int64) (*footer, error) {
	var head [len(magic)]byte
	var tail [tailLength]byte
	if size >= int64(len(head)+len(tail)) {
		if err := cmp.Or(readAt(file, head[:], 0), readAt(file, tail[:], size-tailLength)); err != nil {
			return nil, err
		}
	}
	length := int64(le.Uint32(tail[:]))
	switch {
	case string(head[:]) == encryptedMagic:
		return nil, errors.New("the Parquet file is encrypted: write a copy that is not")
	case string(head[:]) != magic:
		return nil, errors.New("it is not a Parquet file, which would start with PAR1: check the path, or give the file's `format`")
	case string(tail[4:]) != magic:
		return nil, errors.New("the Parquet file has no footer: it was cut short, or is still being written")
	case length > size-tailLength-int64(len(magic)):
		return nil, damaged("its footer is longer than the file")
	case length > largestFooter:
		return nil, fmt.Errorf("the footer is past the limit of %d MB: write the file with larger row groups", largestFooter>>20)
	}
	stored, dataEnd := make([]byte, length), size-tailLength-length
	if err := readAt(file, stored, dataEnd); err != nil {
		return nil, err
	}
	var metadata format.FileMetaData
	if _, err := decodeThrift(stored, &metadata); err != nil {
		return nil, damaged("its footer cannot be read")
	}
	f := &footer{size: size}
	if len(metadata.Schema) == 0 {
		return nil, damaged("it has no schema")
	}
	if _, err := f.addColumns(metadata.Schema[1:], metadata.Schema[0].NumChildren.V, nil, Column{}); err != nil {
		return nil, err
	}
	for i := range metadata.RowGroups {
		if err := f.addGroup(&metadata.RowGroups[i], dataEnd); err != nil {
			return nil, err
		}
	}
	if f.rows != metadata.NumRows {
		return nil, damaged(fmt.Sprintf("it counts %d rows, and its row groups %d", metadata.NumRows, f.rows))
	}
	return f, nil
}

func readAt(file io.ReaderAt, p []byte, offset int64) error {
	if n, err := file.ReadAt(p, offset); n < len(p) {
		return err
	}
	return nil
}

// addColumns takes so many children of a group from a schema, which lists its tree depth first, and returns the rest.
// The columns inherit the group's level, and any reason why they cannot be read.
func (f *footer) addColumns(schema []format.SchemaElement, children int32, path []string, group Column) ([]format.SchemaElement, error) {
	if len(path) == deepestSchema {
		return nil, fmt.Errorf("its columns are nested past the limit of %d levels", deepestSchema)
	}
	for range children {
		if len(schema) == 0 {
			return nil, damaged("its schema ends early")
		}
		element, c, path := &schema[0], group, append(path[:len(path):len(path)], schema[0].Name)
		if len(element.Name) > longestName {
			return nil, fmt.Errorf("a column's name is past the limit of %d bytes", longestName)
		}
		schema = schema[1:]
		if c.Unreadable == "" {
			c.Name = strings.Join(path, ".")
		}
		switch element.LogicalType.Value.(type) {
		case *format.ListType, *format.MapType:
			c.Unreadable = "a list or a map"
		}
		switch element.RepetitionType.V {
		case format.Optional:
			c.level++
		case format.Repeated:
			c.Unreadable = "a list or a map"
		}
		if element.NumChildren.V == 0 && element.Type.Valid {
			c.describe(element)
			f.columns = append(f.columns, c)
			continue
		}
		var err error
		if schema, err = f.addColumns(schema, element.NumChildren.V, path, c); err != nil {
			return nil, err
		}
	}
	return schema, nil
}

func (f *footer) addGroup(stored *format.RowGroup, dataEnd int64) error {
	switch {
	case stored.NumRows < 0 || len(stored.Columns) != len(f.columns):
		return damaged("a row group does not suit the schema")
	case stored.NumRows > mostRows-f.rows:
		return fmt.Errorf("it has more rows than the limit of %d", int64(mostRows))
	case stored.NumRows == 0:
		return nil
	}
	group := rowGroup{first: f.rows, rows: stored.NumRows, chunks: make([]chunk, len(f.columns))}
	for i := range stored.Columns {
		column, meta := &f.columns[i], &stored.Columns[i].MetaData
		c := chunk{offset: meta.DataPageOffset, codec: meta.Codec}
		if 0 < meta.DictionaryPageOffset && meta.DictionaryPageOffset < c.offset {
			c.offset = meta.DictionaryPageOffset
		}
		switch {
		case column.Unreadable != "":
		case stored.Columns[i].FilePath != "":
			column.Unreadable = "kept in another file"
		case stored.Columns[i].EncryptedColumnMetadata != nil:
			column.Unreadable = "encrypted"
		case c.offset < 0 || meta.TotalCompressedSize < 0 || meta.TotalCompressedSize > dataEnd-c.offset:
			return damaged("column " + column.Name + " lies outside the file")
		case meta.NumValues != group.rows:
			return damaged(fmt.Sprintf("column %s has %d values in a row group of %d", column.Name, meta.NumValues, group.rows))
		}
		c.end = c.offset + meta.TotalCompressedSize
		group.chunks[i] = c
	}
	f.groups, f.rows = append(f.groups, group), f.rows+group.rows
	return nil
}
