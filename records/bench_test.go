package records

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/onepass/onepass/store"
	"github.com/onepass/onepass/vector"
)

// BenchmarkScan reads about 110 bytes a record from the page cache, on one thread.
func BenchmarkScan(b *testing.B) {
	const count = 300_000
	r := rand.New(rand.NewPCG(1, 7))
	var headers []string
	for i := range 16 {
		headers = append(headers, fmt.Sprint("c", i))
	}
	cells := func() (cells []string) {
		for range headers {
			cells = append(cells, randomText(r, "0123456789", 4+r.IntN(5)))
		}
		return cells
	}
	line := func() string { return strings.Join(cells(), ",") + "\n" }
	quoted := func() string { return `"` + strings.Join(cells(), `","`) + "\"\n" }
	// Real files have a few cells that need quotes.
	mixed := func() string {
		row := cells()
		if r.IntN(10) == 0 {
			row[r.IntN(len(row))] = pick(r, `"Smith, J"`, `"5"" disk"`)
		}
		return strings.Join(row, ",") + "\n"
	}
	record := func() string { return withWord(LengthWord{}, line()) }
	header := strings.Join(headers, ",") + "\n"
	for _, c := range []struct {
		name    string
		framing Framing
		header  string
		record  func() string
		needed  []bool
	}{
		{"fixed", Framing{Length: 110}, "", func() string { return randomText(r, "0123", 110) }, nil},
		{"variable", Framing{Kind: Variable}, "", record, nil},
		{"lines", Framing{Kind: Lines}, "", line, nil},
		{"lines.zst", Framing{Kind: Lines}, "", line, nil},
		{"csv", csvOf(headers...), header, line, nil},
		{"csv-half", csvOf(headers...), header, line, slices.Repeat([]bool{false, true}, 8)},
		{"csv-mixed", csvOf(headers...), header, mixed, nil},
		{"csv-quoted", csvOf(headers...), header, quoted, nil},
	} {
		b.Run(c.name, func(b *testing.B) {
			content := bytes.NewBufferString(c.header)
			for range count {
				content.WriteString(c.record())
			}
			path := filepath.Join(b.TempDir(), c.name)
			if err := os.WriteFile(path, stored(path, content.Bytes()), 0o600); err != nil {
				b.Fatal(err)
			}
			b.SetBytes(int64(content.Len()))
			for b.Loop() {
				if n := drain(b, Partition{Path: path, Framing: c.framing}, c.needed); n != count {
					b.Fatalf("read %d records", n)
				}
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N)/count, "ns/record")
		})
	}
}

func drain(b *testing.B, p Partition, needed []bool) (records int) {
	scan, err := NewScan(b.Context(), store.NewLocal(), []Partition{p}, Options{Needed: needed})
	if err != nil {
		b.Fatal(err)
	}
	defer scan.Close()
	r := scan.Reader()
	for _, _, ok, _ := r.NextUnit(); ok; _, _, ok, _ = r.NextUnit() {
		for batch, _ := r.Next(vector.Size); batch != nil; batch, _ = r.Next(vector.Size) {
			records += batch.Count
		}
	}
	return records
}
