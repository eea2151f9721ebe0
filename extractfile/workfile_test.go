package extractfile

import (
	"bytes"
	"context"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"

	"github.com/onepass/onepass/internal/tests/storetest"
	"github.com/onepass/onepass/internal/tests/streamtest"
	"github.com/onepass/onepass/records"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/views"
)

// folder is files by name.
type folder map[string][]byte

func (f folder) open(ctx context.Context) (*File, error) {
	return Open(ctx, &storetest.Memory{Files: f}, name)
}

const name = "EXTR001"

var runDate = time.Date(2026, 1, 31, 9, 30, 0, 0, time.UTC)

// specOf gives a view two partitions, the second from unit 2.
func specOf(view *views.View) Spec {
	spec := Spec{View: view, Partitions: []string{"journal1", "journal2"}, Partition: func(u vector.Unit) int { return min(int(u)/2, 1) }}
	for _, i := range view.Extracted() {
		spec.Schema = append(spec.Schema, vector.Column{Type: view.Columns[i].Type})
	}
	return spec
}

func write(t testing.TB, c Compression, threads int, specs []Spec, units ...[][]streamtest.Row) folder {
	t.Helper()
	files := folder{}
	w, err := Create(t.Context(), &storetest.Memory{Files: files}, name, Options{Compression: c, Rank: 1, RunDate: runDate, Memory: 64 << 10}, specs)
	if err != nil {
		t.Fatal(err)
	}
	var sinks []vector.Sink
	var schemas []vector.Schema
	for i, spec := range specs {
		sinks = append(sinks, w.Sink(i))
		schemas = append(schemas, spec.Schema)
	}
	if err := streamtest.Feed(1, threads, sinks, schemas, units); err != nil {
		t.Fatal(err)
	}
	if _, err := w.Close(json.RawMessage(`{"note": "<a & b>"}`), nil); err != nil {
		t.Fatal(err)
	}
	return files
}

// read returns the rows of each view of the first folder's file, from the files of all.
func read(ctx context.Context, folders ...folder) (all [][]streamtest.Row, err error) {
	var files []*File
	for _, folder := range folders {
		f, err := folder.open(ctx)
		if err != nil {
			return nil, err
		}
		files = append(files, f)
	}
	for _, v := range files[0].Manifest.Views {
		sink := &streamtest.Collector{Schema: v.Schema()}
		pages, err := Rows([][]*File{files}, v.View.ID)
		if err != nil {
			return nil, err
		}
		if err := vector.Copy(ctx, sink, pages.Open(records.Options{}), 3); err != nil {
			return nil, err
		}
		units, err := sink.Units()
		var rows []streamtest.Row
		for _, unit := range units {
			rows = append(rows, unit.Rows...)
		}
		if err != nil {
			return nil, err
		}
		all = append(all, rows)
	}
	return all, nil
}

func sameRows(a, b []streamtest.Row) bool { return slices.EqualFunc(a, b, slices.Equal) }

func randomView(r *rand.Rand, id views.ViewID, n int) (Spec, []streamtest.Row) {
	view := &views.View{ID: id, Name: fmt.Sprint("view", id), Kind: views.Detail}
	var schema, drawn vector.Schema
	for i := range 1 + r.IntN(7) {
		c := streamtest.RandomColumn(r)
		column := views.Column{Name: fmt.Sprint("column", i), Type: c.Type, Area: views.Area(r.IntN(4))}
		if column.Area == views.SK {
			view.Keys = slices.Insert(view.Keys, r.IntN(len(view.Keys)+1), views.SortKey{Column: i, Descending: r.IntN(2) == 0})
		}
		view.Columns = append(view.Columns, column)
		schema = append(schema, c)
		if column.Area == views.CT && r.IntN(3) == 0 {
			c.Digits = value.MaxDigits // as a sum may come to have
		}
		drawn = append(drawn, c)
	}
	spec := specOf(view)
	spec.Schema = schema
	return spec, streamtest.RandomRows(r, drawn, n)
}

func TestRowsComeBackAsTheyWent(t *testing.T) {
	for seed := range uint64(120) {
		r := rand.New(rand.NewPCG(seed, 0))
		var specs []Spec
		var want [][]streamtest.Row
		var units [][][]streamtest.Row
		for id := range views.ViewID(1 + r.IntN(3)) {
			spec, rows := randomView(r, id+1, r.IntN(1<<r.IntN(13)))
			specs = append(specs, spec)
			want = append(want, rows)
			units = append(units, streamtest.Cut(r, rows, 5))
		}
		c := []Compression{Plain, S2, Zstd}[seed%3]
		files := write(t, c, 3, specs, units...)
		got, err := read(t.Context(), files)
		if err != nil || !slices.EqualFunc(got, want, sameRows) {
			t.Fatalf("seed %d: the rows differ (%v)", seed, err)
		}
		if !maps.EqualFunc(files, write(t, c, 1, specs, units...), bytes.Equal) {
			t.Fatalf("seed %d: the files depend on the threads", seed)
		}
	}
}

func ebcdic(width int) value.Type {
	return value.Type{Kind: value.KindText, Charset: value.CP037, Width: width}
}

// smallView has a key, a DT column, a sum and a calculation.
func smallView() *views.View {
	amount := value.Type{Kind: value.KindNumber, Digits: 9, Scale: 1}
	double := views.Arithmetic(views.OpAdd, views.ColumnValue(2, amount), views.ColumnValue(2, amount), value.Exact)
	return &views.View{
		ID: 7, Name: "small", Kind: views.Detail, Keys: []views.SortKey{{Column: 0}},
		Columns: []views.Column{
			{Name: "key", Type: ebcdic(2), Area: views.SK},
			{Name: "note", Type: ebcdic(3), Area: views.DT},
			{Name: "amount", Type: amount, Area: views.CT, Subtotal: views.Sum},
			{Name: "double", Type: double.Type, Area: views.NotExtracted, Calculate: double},
		},
		Having:  views.Compare(double, views.Greater, views.Integer(0)),
		Outputs: []views.Output{{Format: views.CSV, Name: "small.csv"}},
	}
}

func smallRow(key string) []streamtest.Row {
	return []streamtest.Row{{{Text: key}, {Text: "XYZ"}, {Number: value.Int(125)}}}
}

func smallFile(t testing.TB, c Compression) folder {
	return write(t, c, 1, []Spec{specOf(smallView())}, [][]streamtest.Row{smallRow("AB")})
}

func TestTheBytesAreSAFRs(t *testing.T) {
	want := strings.Join(strings.Fields(`
		0023 0000 0002 0000 0003 0001 0000000F C1C2 E7E8E9 0003 00000000000001250000000C
		0031 0000 0002 0000 FFE1 0000 0000000E 0000 00000000002C 4040404040404040 D1D6E4D9D5C1D3F1 E8D5D5 99999999999C
		0031 0000 0002 0000 FFE1 0000 0000000E 0000 00000000001C 4040404040404040 D1D6E4D9D5C1D3F2 E8D5D5 99999999999C
		002C 0000 0000 0000 0015 0000 00000000 00000000004C 0001 F2F0F2F6F0F1F3F1F0F9F3F0F0F0 404040404040`), "")
	if got := strings.ToUpper(hex.EncodeToString(smallFile(t, Plain)[name])); got != want {
		t.Errorf("\n got %s\nwant %s", got, want)
	}
}

func TestCompressedFilesAreOrdinaryStreams(t *testing.T) {
	z, err := zstd.NewReader(bytes.NewReader(smallFile(t, Zstd)[name]))
	if err != nil {
		t.Fatal(err)
	}
	defer z.Close()
	for _, r := range []io.Reader{z, s2.NewReader(bytes.NewReader(smallFile(t, S2)[name]))} {
		if got, err := io.ReadAll(r); err != nil || !bytes.Equal(got, smallFile(t, Plain)[name]) {
			t.Errorf("%T gives other bytes (%v)", r, err)
		}
	}
}

func TestSharesJoinByPartition(t *testing.T) {
	share := func(first, second string) folder {
		return write(t, Plain, 1, []Spec{specOf(smallView())}, [][]streamtest.Row{smallRow(first), nil, smallRow(second)})
	}
	got, err := read(t.Context(), share("A", "C"), share("B", "D"))
	if err != nil || !sameRows(got[0], slices.Concat(smallRow("A"), smallRow("B"), smallRow("C"), smallRow("D"))) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestRecordsLongerThanAnRDWCounts(t *testing.T) {
	rows := slices.Repeat([]streamtest.Row{{{Text: strings.Repeat("long", 100_000)}}, {{Text: "short"}}}, 5)
	if got, err := read(t.Context(), write(t, S2, 1, []Spec{textView(1)}, [][]streamtest.Row{rows})); err != nil || !sameRows(got[0], rows) {
		t.Errorf("the rows differ (%v)", err)
	}
}

func TestNumbersAtTheEdgeOfTheirCells(t *testing.T) {
	for _, c := range []struct {
		area   views.Area
		digits int
		// The first number is the last to fit.
		fits, beyond int64
	}{
		{views.DT, 3, 999, 1000},
		{views.DT, 3, -999, -1000},
		{views.DT, 17, 1e17 - 1, 1e17},
		{views.DT, 15, 1 - 1e15, math.MinInt64},
		{views.SK, 9, math.MaxInt32, math.MaxInt32 + 1},
		{views.SK, 9, math.MinInt32, math.MinInt32 - 1},
	} {
		column := views.Column{Type: value.Type{Kind: value.KindNumber, Digits: c.digits}, Area: c.area}
		specs := []Spec{specOf(&views.View{ID: 1, Columns: []views.Column{column}})}
		rows := []streamtest.Row{{{Number: value.Int(c.fits)}}}
		if got, err := read(t.Context(), write(t, Plain, 1, specs, [][]streamtest.Row{rows})); err != nil || !sameRows(got[0], rows) {
			t.Errorf("%+v: got %v, %v", c, got, err)
		}
		w, err := Create(t.Context(), storetest.Discard, name, Options{}, specs)
		if err != nil {
			t.Fatal(err)
		}
		rows[0][0].Number = value.Int(c.beyond)
		err = streamtest.Feed(1, 1, []vector.Sink{w.Sink(0)}, []vector.Schema{specs[0].Schema}, [][][]streamtest.Row{{rows}})
		if err == nil || !strings.Contains(err.Error(), "does not fit") {
			t.Errorf("%+v: the error is %v", c, err)
		}
	}
}

func TestDump(t *testing.T) {
	f, err := smallFile(t, Plain).open(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	const top = "EXTR001: 4 records, 177 bytes, compression none\nview 7 \"small\": 1 extract records, 2 header records\n"
	for options, want := range map[DumpOptions]string{
		{Limit: 1}: `
record 1: extract record of view 7, 35 bytes (SK 2, title 0, DT 3, CT entries 1)
  SK    key     "AB"
  DT    note    "XYZ"
  CT    amount  12.5
  0000  00230000 00020000 00030001 0000000F C1C2E7E8 E9000300 00000000 00012500
  0020  00000C
`,
		{Skip: 2}: `
record 3: header record of view 7, source "journal2", count 1 with itself
  0000  00310000 00020000 FFE10000 0000000E 00000000 0000001C 40404040 40404040
  0020  D1D6E4D9 D5C1D3F2 E8D5D599 99999999 9C

record 4: control record, count 4, file 1 of its run, run date 2026-01-31
  0000  002C0000 00000000 00150000 00000000 00000000 004C0001 F2F0F2F6 F0F1F3F1
  0020  F0F9F3F0 F0F04040 40404040
`} {
		var got strings.Builder
		if err := Dump(t.Context(), &got, f, options); err != nil || got.String() != top+want {
			t.Errorf("%+v: %v\n%s", options, err, &got)
		}
	}
}

func BenchmarkRecords(b *testing.B) {
	view := smallView()
	spec, e := specOf(view), new(encoder)
	var cells []Cell
	for i, c := range spec.Schema {
		cells = append(cells, cellFor(view, &view.Columns[i], c))
	}
	l, d := newLayout(view, cells), newDecoder(spec.Schema)
	for row := range vector.Size {
		d.batch.Columns[0].SetBytes(row, []byte("AB"))
		d.batch.Columns[1].SetBytes(row, []byte("XYZ"))
		d.batch.Columns[2].Low[row] = rand.Int64N(2e6) - 1e6
	}
	var records []byte
	b.Run("encode", func(b *testing.B) {
		for b.Loop() {
			e.measure(l, vector.Batch{Rows: vector.FirstRows(vector.Size), Columns: d.batch.Columns}, 0)
			records, _ = e.append(records[:0])
		}
		b.SetBytes(int64(len(records)))
	})
	b.Run("decode", func(b *testing.B) {
		for b.Loop() {
			if _, err := d.next(l, records); err != nil {
				b.Fatal(err)
			}
		}
		b.SetBytes(int64(len(records)))
	})
}
