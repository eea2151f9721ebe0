package parquet

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"sync"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/onepass/onepass/format/output"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/vector/ordered"
)

// fileMetadata and rowGroup stand in for parquet-go's, which cannot leave out a group's ordinal.
// Only encryption needs one, and it would wrap after 32,768 groups.
type fileMetadata struct {
	Version          int32                  `thrift:"1,required"`
	Schema           []format.SchemaElement `thrift:"2,required"`
	NumRows          int64                  `thrift:"3,required"`
	RowGroups        []rowGroup             `thrift:"4,required"`
	KeyValueMetadata []format.KeyValue      `thrift:"5,optional"`
	CreatedBy        string                 `thrift:"6,optional"`
	ColumnOrders     []format.ColumnOrder   `thrift:"7,optional"`
}

type rowGroup struct {
	Columns             []format.ColumnChunk `thrift:"1,required"`
	TotalByteSize       int64                `thrift:"2,required"`
	NumRows             int64                `thrift:"3,required"`
	FileOffset          int64                `thrift:"5,optional"`
	TotalCompressedSize int64                `thrift:"6,optional"`
}

// footer gathers the descriptions of the row groups. It keeps them encoded, in a spool, since they grow with the file.
type footer struct {
	mu     sync.Mutex
	groups *output.Spool
	// waiting has the groups that are not in the spool yet, and offset is the first one's place in the file.
	waiting ordered.Queue[*rowGroup]
	offset  int64
}

func newFooter(groups *output.Spool) *footer {
	return &footer{groups: groups, offset: int64(len(magic))}
}

// add takes the description of a group. Threads may call it in any order.
func (f *footer) add(number vector.Unit, described *rowGroup) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.waiting.Put(number, described)
	for g, ok := f.waiting.Pop(); ok; g, ok = f.waiting.Pop() {
		g.FileOffset = f.offset
		for k := range g.Columns {
			meta := &g.Columns[k].MetaData
			// Until now the data page's offset is the size of the dictionary page.
			if meta.DataPageOffset > 0 {
				meta.DictionaryPageOffset = f.offset
			}
			meta.DataPageOffset += f.offset
			f.offset += meta.TotalCompressedSize
		}
		encoded, err := thrift.Marshal(new(thrift.CompactProtocol), g)
		if err = errors.Join(err, f.groups.Append(encoded)); err != nil {
			return err
		}
	}
	return nil
}

// write ends the file with its metadata, in which the spool takes the place of the empty list of row groups.
func (f *footer) write(out io.Writer, m *fileMetadata) error {
	whole, err := thrift.Marshal(new(thrift.CompactProtocol), m)
	if err != nil {
		return err
	}
	head, err := thrift.Marshal(new(thrift.CompactProtocol), &fileMetadata{Version: m.Version, Schema: m.Schema, NumRows: m.NumRows, RowGroups: m.RowGroups})
	if err != nil {
		return err
	}
	// The head ends with that list, which is one byte, and the byte that ends a struct.
	head = head[:len(head)-2]
	tail := whole[len(head)+1:]
	// A list starts with its length and its elements' type, in one byte if the length is short.
	const structs, long = 12, 15
	count := f.waiting.Head()
	head = append(head, byte(min(count, long))<<4|structs)
	if count >= long {
		head = binary.AppendUvarint(head, uint64(count))
	}
	tail = append(le.AppendUint32(tail, uint32(int64(len(head)+len(tail))+f.groups.Len())), magic...)
	_, err = io.Copy(out, io.MultiReader(bytes.NewReader(head), f.groups.Reader(), bytes.NewReader(tail)))
	return err
}

// metadata describes all but the row groups.
func (f *file) metadata() *fileMetadata {
	m := &fileMetadata{
		Version:   1,
		NumRows:   f.Rows(),
		Schema:    []format.SchemaElement{{Name: f.spec.View, NumChildren: thrift.New(int32(len(f.columns)))}},
		RowGroups: []rowGroup{},
		CreatedBy: "onepass",
	}
	for _, c := range f.columns {
		m.Schema = append(m.Schema, c.element)
		m.ColumnOrders = append(m.ColumnOrders, format.ColumnOrder{Value: new(format.TypeDefinedOrder)})
	}
	for _, total := range f.Trailer() {
		m.KeyValueMetadata = append(m.KeyValueMetadata, format.KeyValue{Key: "trailer." + total.Name, Value: total.Value})
	}
	return m
}
