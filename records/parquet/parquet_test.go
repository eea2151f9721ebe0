package parquet

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	library "github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"

	"github.com/onepass/onepass/internal/tests/storetest"
	"github.com/onepass/onepass/records"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
)

// entry has a column for each encoding. parquet-go's own writer stores it.
type entry struct {
	Plain    int64     `parquet:"plain"`
	Delta    int32     `parquet:"delta,delta"`
	Serial   *int64    `parquet:"serial,optional"`
	Amount   int64     `parquet:"amount,decimal(2:15),dict"`
	Wide     [16]byte  `parquet:"wide,decimal(0:38)"`
	Unsigned uint64    `parquet:"unsigned,delta"`
	Code     *string   `parquet:"code,optional,dict"`
	Prefixed string    `parquet:"prefixed,delta"`
	Memo     string    `parquet:"memo"`
	Day      int32     `parquet:"day,date,dict"`
	Stamp    time.Time `parquet:"stamp,timestamp(microsecond)"`
	Weight   float64   `parquet:"weight,split"`
	Paid     *bool     `parquet:"paid,optional"`
	Party    *struct {
		ID *string `parquet:"id,optional"`
	} `parquet:"party,optional"`
	Tags []string `parquet:"tags,list"`
}

func maybe[T any](random *rand.Rand, x T) *T {
	if random.IntN(4) == 0 {
		return nil
	}
	return &x
}

func shown[T any](x *T) string {
	if x == nil {
		return "(empty)"
	}
	return fmt.Sprint(*x)
}

// randomEntries also returns each as read should spell it.
func randomEntries(random *rand.Rand, n int) (entries []entry, lines []string) {
	for i := range n {
		e := entry{
			Plain: int64(random.Uint64()), Delta: int32(random.Uint32()) >> random.IntN(32), Serial: maybe(random, int64(i)<<random.IntN(40)),
			Amount: random.Int64N(600) - 300, Unsigned: random.Uint64(), Code: maybe(random, fmt.Sprint("C", random.IntN(9))),
			Prefixed: fmt.Sprint("INV-", i), Memo: strings.Repeat("é", random.IntN(3)), Day: random.Int32N(60_000) - 30_000,
			Stamp: time.UnixMicro(random.Int64N(4e15) - 2e15).UTC(), Weight: float64(random.IntN(99)) / 8, Paid: maybe(random, random.IntN(2) == 0),
		}
		e.Wide[7], e.Wide[15] = byte(i%2), 7
		party := "(empty)"
		if i%3 > 0 {
			e.Party = &struct {
				ID *string `parquet:"id,optional"`
			}{maybe(random, "P")}
			party = shown(e.Party.ID)
		}
		entries = append(entries, e)
		lines = append(lines, fmt.Sprintln(i+1, e.Plain, e.Delta, shown(e.Serial), fmt.Sprintf("%.2f", float64(e.Amount)/100), []string{"7", "18446744073709551623"}[i%2],
			e.Unsigned, shown(e.Code), e.Prefixed, e.Memo, time.Unix(int64(e.Day)*86400, 0).UTC().Format(time.DateOnly), e.Stamp.UnixMicro(), e.Weight, shown(e.Paid), party))
	}
	return entries, lines
}

func write[T any](t testing.TB, rows []T, options ...library.WriterOption) []byte {
	var file bytes.Buffer
	if err := library.Write(&file, rows, options...); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

// read spells each row of a file, with its numbers and dates in their own types.
func read(t testing.TB, file []byte, options records.Options, batchSize int) (lines []string, err error) {
	inputs := storetest.OneFile("file", file)
	columns, err := Columns(t.Context(), inputs, []string{"file"})
	if err != nil {
		return nil, err
	}
	var fields []records.Field
	for i, c := range columns {
		if field := (records.Field{Column: i + 1}); c.Unreadable == "" {
			if c.Type.Kind == value.KindNumber || c.Type.Kind == value.KindDate {
				field.Type = &c.Type
			}
			fields = append(fields, field)
		}
	}
	source, err := NewSource(t.Context(), inputs, []records.Partition{{Path: "file", Framing: records.Framing{Fields: fields}}}, options)
	if err != nil {
		return nil, err
	}
	defer source.Close()
	// Two readers take turns, so that each must seek.
	readers := []vector.Reader{source.Reader(), source.Reader()}
	for turn := 0; ; turn++ {
		r := readers[turn%2]
		if _, _, ok, err := r.NextUnit(); !ok {
			return lines, err
		}
		for {
			batch, err := r.Next(batchSize)
			if err != nil {
				return lines, err
			}
			if batch == nil {
				break
			}
			for row := range batch.Count {
				lines = append(lines, spell(batch, fields, row))
			}
		}
	}
}

func spell(batch *vector.Records, fields []records.Field, row int) string {
	if batch.Bad.Has(row) {
		return batch.Reason(row) + ": " + string(batch.AppendRaw(nil, row))
	}
	cells := []any{batch.First + int64(row)}
	for i, field := range fields {
		switch v := batch.Inputs[1+i]; {
		case v.Empty.Has(row):
			cells = append(cells, "(empty)")
		case field.Type == nil:
			cells = append(cells, string(v.Bytes(row)))
		case field.Type.Grain == value.MicroMoment:
			cells = append(cells, value.Micros(v.Low[row], value.MicroMoment))
		default:
			cells = append(cells, v.Show(*field.Type, row))
		}
	}
	return fmt.Sprintln(cells...)
}

var codecs = []compress.Codec{&library.Uncompressed, &library.Snappy, &library.Gzip, &library.Zstd, &library.Brotli, &library.Lz4Raw}

func TestRowsAreReadAsWrittenInAnyShares(t *testing.T) {
	for seed := range uint64(24) {
		random := rand.New(rand.NewPCG(seed, 0))
		entries, want := randomEntries(random, []int{0, 1, 70, 2500}[seed%4])
		file := write(t, entries, library.Compression(codecs[seed/4]), library.DataPageVersion(1+random.IntN(2)),
			library.PageBufferSize(512<<random.IntN(9)), library.MaxRowsPerRowGroup(60<<random.IntN(7)))
		var got []string
		parts := 1 + random.IntN(4)
		for part := 1; part <= parts; part++ {
			lines, err := read(t, file, records.Options{Part: part, Parts: parts, Sequential: seed%5 == 0}, 1<<random.IntN(12))
			if err != nil {
				t.Fatalf("seed %d: %v", seed, err)
			}
			got = append(got, lines...)
		}
		if len(got) != len(want) {
			t.Fatalf("seed %d: %d rows, want %d", seed, len(got), len(want))
		}
		for i := range got {
			if got[i] != want[i] {
				t.Fatalf("seed %d:\n got %swant %s", seed, got[i], want[i])
			}
		}
	}
}

func TestALargeRowGroupIsSeveralUnitsThatCanOverlap(t *testing.T) {
	type counted struct{ N int32 }
	rows := make([]counted, 2*unitRows+5)
	for i := range rows {
		rows[i].N = int32(i + 1)
	}
	lines, err := read(t, write(t, rows), records.Options{Overlap: true}, vector.Size)
	if err != nil || len(lines) != len(rows)+2 || len(slices.Compact(lines)) != len(rows) || lines[len(rows)-1] != fmt.Sprintln(len(rows), len(rows)) {
		t.Errorf("%d lines, %v", len(lines), err)
	}
}

func TestValuesThatNoFieldCanHoldAreBadRows(t *testing.T) {
	type odd struct {
		Day    int32 `parquet:"day,date"`
		Amount int32 `parquet:"amount,decimal(1:3)"`
		Stamp  int64 `parquet:"stamp,timestamp(nanosecond)"`
	}
	lines, err := read(t, write(t, []odd{{Day: 1<<31 - 1}, {Amount: 1000}, {Stamp: 1}, {Stamp: -1000}}), records.Options{}, vector.Size)
	if err != nil {
		t.Fatal(err)
	}
	for i, want := range []string{"column day: the date is outside", "3 digits that its type allows: 1970-01-01,100.0,", "T00:00:00.000000001", "4 1970-01-01 0.0 -1\n"} {
		if !strings.Contains(lines[i], want) {
			t.Errorf("got %q, want %q", lines[i], want)
		}
	}
}

func TestWhatIsNoParquetFile(t *testing.T) {
	entries, _ := randomEntries(rand.New(rand.NewPCG(1, 0)), 3)
	whole := write(t, entries)
	withFooter := func(footer []byte) []byte {
		return append(le.AppendUint32(append([]byte(magic), footer...), uint32(len(footer))), magic...)
	}
	for name, c := range map[string]struct {
		file []byte
		want string
	}{
		"nothing":        {nil, "not a Parquet file"},
		"text":           {[]byte("item,amount\nDesk,1\n"), "not a Parquet file"},
		"cut short":      {whole[:len(whole)-9], "cut short"},
		"deep":           {withFooter(bytes.Repeat([]byte{0x1C}, 1<<20)), "footer cannot be read"},
		"a boasted list": {withFooter([]byte{0x29, 0xFC, 0xFF, 0xFF, 0xFF, 0xFF, 0x07, 0}), "footer cannot be read"},
	} {
		if _, err := read(t, c.file, records.Options{}, 1); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func FuzzParquet(f *testing.F) {
	for i, codec := range codecs {
		entries, _ := randomEntries(rand.New(rand.NewPCG(1, 0)), 12)
		f.Add(withoutCRCs(f, write(f, entries, library.Compression(codec), library.DataPageVersion(1+i%2))))
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		whole, err := read(t, file, records.Options{Limit: 5000}, vector.Size)
		singly, singlyErr := read(t, file, records.Options{Limit: 5000}, 3)
		if err == nil && singlyErr == nil && !slices.Equal(whole, singly) {
			t.Error("the rows depend on the size of a batch")
		}
	})
}

// withoutCRCs makes the CRC of each page header zero, which counts as none, so that damage reaches the decoders.
func withoutCRCs(t testing.TB, file []byte) []byte {
	f, err := parseFooter(bytes.NewReader(file), int64(len(file)))
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range f.groups[0].chunks {
		for p := (pager{workspace: &workspace{file: bytes.NewReader(file)}, chunk: c}); p.offset < p.end; p.skipBody() {
			m := measurer{rest: file[p.offset:]}
			if err := p.nextHeader(); err != nil {
				t.Fatal(err)
			}
			for range 3 { // its type and two sizes
				m.byte()
				m.varint()
			}
			if m.byte() == 0x10|thriftI32 {
				_, size := binary.Uvarint(m.rest)
				copy(m.rest, append(bytes.Repeat([]byte{0x80}, size-1), 0))
			}
		}
	}
	return file
}

func TestDamageCrashesNothing(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 0))
	entries, _ := randomEntries(random, 20)
	for version := 1; version <= 2; version++ {
		file := withoutCRCs(t, write(t, entries, library.DataPageVersion(version)))
		refused := 0
		for range 400 {
			changed := bytes.Clone(file)
			changed[random.IntN(len(file))] = []byte{0, 1, 0x7F, 0x80, 0xFF}[random.IntN(5)]
			if _, err := read(t, changed, records.Options{Limit: 100}, vector.Size); err != nil {
				refused++
			}
		}
		if refused == 0 || refused == 400 {
			t.Errorf("%d were refused", refused)
		}
	}
}
