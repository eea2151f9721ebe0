package parquet

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/big"
	"slices"
	"strings"
	"testing"
	"time"

	library "github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/onepass/onepass/format/output"
	"github.com/onepass/onepass/internal/tests/outputtest"
	"github.com/onepass/onepass/internal/tests/storetest"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/views"
)

func spell(v library.Value, c *output.Column) string {
	n := big.NewInt(v.Int64())
	switch {
	case v.IsNull():
		return outputtest.Empty
	case c.Spanned():
		return string(v.ByteArray())
	case c.Kind == value.KindDate:
		return time.Unix(int64(v.Int32())*86400, 0).UTC().Format(time.DateOnly)
	case v.Kind() == library.Int32:
		n.SetInt64(int64(v.Int32()))
	case v.Kind() == library.FixedLenByteArray:
		n.SetBytes(v.ByteArray())
		if n.Bit(127) == 1 {
			n.Sub(n, new(big.Int).Lsh(big.NewInt(1), 128))
		}
	}
	return new(big.Rat).SetFrac(n, big.NewInt(value.Pow10Int64[c.Scale])).FloatString(c.Scale)
}

// readBack checks that parquet-go's reader finds the table's cells.
func readBack(t *testing.T, table *outputtest.Table) *library.File {
	t.Helper()
	data := table.Bytes(t, Open)
	file, err := library.OpenFile(bytes.NewReader(data), int64(len(data)))
	if err != nil || file.NumRows() != int64(len(table.Lines)) {
		t.Fatal(err)
	}
	reader, row := library.NewReader(file), make([]library.Row, 1)
	for i, line := range table.Lines {
		if n, err := reader.ReadRows(row); n != 1 || err != nil && !errors.Is(err, io.EOF) {
			t.Fatalf("row %d: %v", i, err)
		}
		for k, want := range line {
			if got := spell(row[0][k], &table.Columns[k]); got != want {
				t.Fatalf("row %d, %s: got %q, want %q", i, table.Columns[k].Name, got, want)
			}
		}
	}
	return file
}

func TestLongHexFloatKeepsItsDigits(t *testing.T) {
	column := output.Column{Name: "real", Type: value.Type{Kind: value.KindReal}, Format: value.Format{Usage: value.HexFloat, Length: 8}}
	readBack(t, outputtest.New("a.parquet", []output.Column{column}, []string{"72057594037927935"}))
}

func TestTimesHaveConvertedTypes(t *testing.T) {
	table := outputtest.New("a.parquet", []output.Column{outputtest.Date("moment", value.Moment), outputtest.Date("clock", value.Clock)})
	schema := readBack(t, table).Metadata().Schema
	if schema[1].ConvertedType != thrift.New(deprecated.TimestampMicros) || schema[2].ConvertedType != thrift.New(deprecated.TimeMicros) {
		t.Errorf("%+v", schema)
	}
}

func TestValues(t *testing.T) {
	for _, rows := range []int{0, 1, 9, 3000} {
		readBack(t, outputtest.Random("a.parquet", uint64(rows), rows))
	}
}

func TestRowGroupsEndByRowsOrBytes(t *testing.T) {
	narrow := outputtest.New("a.parquet", []output.Column{outputtest.Number("n", 9, 0)})
	for row := range groupRows + 10 {
		narrow.Lines = append(narrow.Lines, []string{fmt.Sprint(row % 1000)})
	}
	wide := outputtest.New("a.parquet", []output.Column{outputtest.Text("t", value.UTF8), outputtest.Number("n", 38, 0)})
	for row := range 700 {
		wide.Lines = append(wide.Lines, []string{strings.Repeat("long", 7000) + fmt.Sprint(row%20), []string{outputtest.Empty, "-1", "2"}[row%3]})
	}
	for table, want := range map[*outputtest.Table]int{narrow: 2, wide: 3} {
		if groups := len(readBack(t, table).RowGroups()); groups != want {
			t.Errorf("%d row groups, want %d", groups, want)
		}
	}
}

func TestFooterListsGroupsInOrder(t *testing.T) {
	for _, groups := range []int{0, 1, 14, 15, 200} {
		spec := output.Spec{Scratch: new(storetest.Memory)}
		f := newFooter(spec.NewSpool(100))
		for i := groups - 1; i >= 0; i-- {
			described := &rowGroup{NumRows: int64(i), Columns: []format.ColumnChunk{{MetaData: format.ColumnMetaData{TotalCompressedSize: 10}}}}
			if err := f.add(vector.Unit(i), described); err != nil {
				t.Fatal(err)
			}
		}
		var out bytes.Buffer
		var got fileMetadata
		if err := f.write(&out, &fileMetadata{RowGroups: []rowGroup{}, CreatedBy: "a"}); err != nil {
			t.Fatal(err)
		}
		encoded := out.Next(out.Len() - 8)
		if err := thrift.Unmarshal(new(thrift.CompactProtocol), encoded, &got); err != nil || len(got.RowGroups) != groups || got.CreatedBy != "a" || int(le.Uint32(out.Bytes())) != len(encoded) {
			t.Fatalf("%d of %d groups came back (%v)", len(got.RowGroups), groups, err)
		}
		for i, g := range got.RowGroups {
			if g.NumRows != int64(i) || g.FileOffset != int64(len(magic)+10*i) {
				t.Fatalf("group %d of %d is %+v", i, groups, g)
			}
		}
	}
}

func TestWideRowsMakeLargerGroups(t *testing.T) {
	var columns []output.Column
	var line []string
	for i := range 100 {
		columns, line = append(columns, outputtest.Text(fmt.Sprint("c", i), value.UTF8)), append(line, strings.Repeat("x", 900+i))
	}
	table := outputtest.New("a.parquet", columns, slices.Repeat([][]string{line}, 100)...)
	if groups := len(readBack(t, table).RowGroups()); groups != 1 {
		t.Errorf("%d row groups", groups)
	}
}

func TestAColumnOfSeveralPages(t *testing.T) {
	const rows = 3 * pageBytes / 8
	table := outputtest.New("a.parquet", []output.Column{outputtest.Number("n", 18, 0)})
	for row := range rows {
		table.Lines = append(table.Lines, []string{[]string{fmt.Sprint(row), fmt.Sprint(-row), outputtest.Empty, fmt.Sprint(row)}[row%4]})
	}
	table.Lines[0][0] = "1000000"
	chunk := readBack(t, table).RowGroups()[0].ColumnChunks()[0].(*library.FileColumnChunk)
	if least, greatest, _ := chunk.Bounds(); least.Int64() != 3-rows || greatest.Int64() != 1000000 || chunk.NullCount() != rows/4 {
		t.Errorf("from %v to %v, with %d nulls", least, greatest, chunk.NullCount())
	}
}

func TestTrailerAndBounds(t *testing.T) {
	table := outputtest.New("a.parquet", []output.Column{outputtest.Number("n", 5, 2)}, []string{"1.00"}, []string{outputtest.Empty}, []string{"-2.50"})
	table.Trailer = []views.TrailerItem{{Aggregate: views.Sum}}
	file := readBack(t, table)
	if sum, _ := file.Lookup("trailer.sum(n)"); sum != "-1.50" {
		t.Errorf("the trailer's sum is %q", sum)
	}
	chunk := file.RowGroups()[0].ColumnChunks()[0].(*library.FileColumnChunk)
	if least, greatest, _ := chunk.Bounds(); least.Int32() != -250 || greatest.Int32() != 100 || chunk.NullCount() != 1 {
		t.Errorf("from %v to %v, with %d nulls", least, greatest, chunk.NullCount())
	}
	table.Lines[0][0] = "1000.00"
	table.Fails(t, Open, "column n: 1000.00 has more than the 5 digits")
}

func TestDuckDBFindsTheValues(t *testing.T) {
	others := outputtest.New("a.parquet",
		[]output.Column{
			outputtest.Date("moment", value.Moment), outputtest.Date("clock", value.Clock), outputtest.Date("month", value.Month),
			{Name: "real", Type: value.Type{Kind: value.KindReal}, Format: value.Format{Usage: value.IEEEFloat, Length: 8}}, outputtest.Text("none", value.UTF8),
		},
		[]string{"1969-12-31 23:59:58.25", "07:08:09.01", "2026-01", "-0.1", outputtest.Empty},
	)
	for _, table := range []*outputtest.Table{outputtest.Random("a.parquet", 1, 3000), others} {
		table.CheckWithDuckDB(t, table.Bytes(t, Open), "'a.parquet'", "")
	}
}
