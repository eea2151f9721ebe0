package parquet

import (
	"math"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// fileMetadata and rowGroup stand in for parquet-go's, which cannot leave out a group's ordinal.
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
	Ordinal             thrift.Null[int16]   `thrift:"7,optional"`
}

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
	offset := int64(len(magic))
	for i, g := range f.groups {
		g.FileOffset = offset
		// Readers want an ordinal on every group or on none.
		if len(f.groups)-1 <= math.MaxInt16 {
			g.Ordinal = thrift.New(int16(i))
		}
		for k := range g.Columns {
			meta := &g.Columns[k].MetaData
			// Until now the data page's offset is the size of the dictionary page.
			if meta.DataPageOffset > 0 {
				meta.DictionaryPageOffset = offset
			}
			meta.DataPageOffset += offset
			offset += meta.TotalCompressedSize
		}
		m.RowGroups = append(m.RowGroups, g.rowGroup)
	}
	for _, total := range f.Trailer() {
		m.KeyValueMetadata = append(m.KeyValueMetadata, format.KeyValue{Key: "trailer." + total.Name, Value: total.Value})
	}
	return m
}
