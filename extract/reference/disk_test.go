package reference

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/onepass/onepass/internal/tests/vectortest"
	"github.com/onepass/onepass/sortphase"
	"github.com/onepass/onepass/sortphase/columns"
	"github.com/onepass/onepass/store"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/views"
)

// newSpiltBuilder returns a builder whose table goes to disk, however small it is.
func newSpiltBuilder(t *testing.T, spec Spec) *Builder {
	scratch := store.NewLocal().Scratch(t.TempDir())
	spec.Memory = 1 << 26
	spec.Overflow = &Overflow{Memory: spec.Memory, Scratch: scratch, NewSorter: func(schema vector.Schema, memory int64) Sorter {
		pool := sortphase.NewPool(memory, 1, scratch)
		t.Cleanup(func() { _ = pool.Close() })
		return columns.NewSorter(t.Context(), pool, schema, []columns.Key{{Column: len(schema) - 1}}, columns.Options{WholeGroups: true})
	}}
	b := NewBuilder(spec)
	b.overflowed.Store(true)
	return b
}

// positionsFound lists the positions of the records that each row's search finds.
func positionsFound(table *Table, search []*vector.Vector, rows vector.Rows) (found [][]int64) {
	n, prober, hits := len(search)-2, table.NewProber(), new([vector.Size]int32)
	prober.Find(search[:n], search[n], search[n+1], rows, hits)
	for _, row := range rows {
		var positions []int64
		var c Cursor
		for c.Start(prober, int(row), hits[row]); c.Hit != 0; c.Advance() {
			positions = append(positions, table.Position(c.Hit))
		}
		found = append(found, positions)
	}
	return found
}

func TestATableOnDiskFindsTheSameRecords(t *testing.T) {
	divided := 0
	for seed := range uint64(600) {
		r := rand.New(rand.NewPCG(seed, 1))
		m := newModel(r)
		n := len(m.spec.Keys)
		if n == 0 || slices.ContainsFunc(m.columns, func(d *vectortest.Domain) bool { return d.Dictionary != nil }) {
			continue // A table on disk has keys, and its records arrive uncoded.
		}
		m.spec.Positions, m.spec.Duplicates = true, []views.Duplicates{views.FirstDuplicate, views.LastDuplicate, views.AllDuplicates}[r.IntN(3)]
		whole, err := m.load(t, r, NewBuilder(m.spec))
		if err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		spilt, err := m.load(t, r, newSpiltBuilder(t, m.spec))
		if err != nil || spilt.Duplicates() != whole.Duplicates() && m.spec.Duplicates != views.AllDuplicates {
			t.Fatalf("seed %d: other duplicates, or %v", seed, err)
		}
		if pages := spilt.disk.pages; len(pages) > 1 && pages[0].hash == pages[1].hash {
			divided++
		}
		domains, fetcher := append(m.columns[:n:n], m.dates, m.within), spilt.NewFetcher()
		for range 20 {
			rows, search := vectortest.Rows(r, 3), domains.Vectors()
			domains.Fill(r, search, rows, domains.Pick(r, len(rows)))
			fetched, err := fetcher.Fetch(search[:n], search[n], search[n+1], rows)
			if err != nil {
				t.Fatal(err)
			}
			if got, want := positionsFound(fetched, search, rows), positionsFound(whole, search, rows); !slices.EqualFunc(got, want, slices.Equal) {
				t.Fatalf("seed %d: found %v, want %v", seed, got, want)
			}
		}
		if err := spilt.Close(); err != nil {
			t.Fatal(err)
		}
	}
	if divided == 0 {
		t.Error("no key had pages of its own")
	}
}

func TestASearchOnDiskFetchesFewOfAKeysDates(t *testing.T) {
	b := newSpiltBuilder(t, Spec{Keys: vector.Schema{number}, DateFrom: true})
	table, err := loadNumbers(t, b, 10_000, func(i int64) []int64 { return []int64{7, i, i} })
	if err != nil {
		t.Fatal(err)
	}
	defer table.Close()
	key, asOf := vector.New(number), vector.New(date)
	key.Low[0], asOf.Low[0] = 7, 5000
	fetched, err := table.NewFetcher().Fetch([]*vector.Vector{key}, asOf, nil, vector.FirstRows(1))
	if err != nil {
		t.Fatal(err)
	}
	if found := positionsFound(fetched, []*vector.Vector{key, asOf, nil}, vector.FirstRows(1)); fetched.Rows() > 32 || !slices.Equal(found[0], []int64{5000}) {
		t.Errorf("fetched %d records, and found %v", fetched.Rows(), found)
	}
}
