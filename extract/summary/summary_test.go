package summary

import (
	"errors"
	"maps"
	"math/rand/v2"
	"testing"

	"github.com/onepass/onepass/internal/tests/vectortest"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/views"
)

// totals combines a view's rows with a map, in the order that they are written.
type totals struct {
	view    *views.View
	domains vectortest.Domains
	groups  map[vectortest.Row]vectortest.Row
	rows    int
}

func (t *totals) Begin(vector.Unit) error { return nil }
func (t *totals) End() error              { return nil }

func (t *totals) Write(b *vector.Batch) error {
	for _, row := range b.Rows {
		t.add(t.domains.Get(b.Columns, int(row)))
	}
	return nil
}

func (t *totals) add(row vectortest.Row) {
	t.rows++
	var key vectortest.Row
	copy(key[:len(t.view.Keys)], row[:])
	held, known := t.groups[key]
	for c, column := range t.view.Columns {
		switch v, f := row[c], column.Aggregate; {
		case known && v.Empty:
		case known && f == views.Sum:
			held[c] = vectortest.Value{Number: held[c].Number.Add(v.Number)}
		case !known, held[c].Empty, f == views.Last,
			f == views.Min && vectortest.Compare(v, held[c]) < 0,
			f == views.Max && vectortest.Compare(v, held[c]) > 0:
			held[c] = v
		}
	}
	t.groups[key] = held
}

// trial is a view of some of a record's fields.
type trial struct {
	fields    []int
	got, want totals
}

func newTrial(r *rand.Rand, record vectortest.Domains) *trial {
	t, view := &trial{}, &views.View{}
	var domains vectortest.Domains
	keys := r.IntN(6)
	for c := range keys + 1 + r.IntN(4) {
		field, column := r.IntN(len(record)), views.Column{}
		switch {
		case c < keys:
			view.Keys = append(view.Keys, views.SortKey{Column: c})
		case !record[field].Spanned() && r.IntN(2) == 0:
			column.Aggregate = views.Sum
		default:
			column.Aggregate = views.Min + views.Aggregate(r.IntN(2+2*r.IntN(2)))
		}
		t.fields = append(t.fields, field)
		view.Columns = append(view.Columns, column)
		domains = append(domains, record[field])
	}
	t.got = totals{view: view, domains: domains, groups: map[vectortest.Row]vectortest.Row{}}
	t.want = totals{view: view, domains: domains, groups: map[vectortest.Row]vectortest.Row{}}
	return t
}

func (t *trial) bind(table *Table, record []*vector.Vector) *Site {
	var columns []*vector.Vector
	for _, field := range t.fields {
		columns = append(columns, record[field])
	}
	return table.Bind(columns)
}

// summarise runs random views over random records, which depend on the seed alone.
func summarise(t *testing.T, seed uint64, threads int, memory int64) []*trial {
	r := rand.New(rand.NewPCG(seed, 0))
	var record vectortest.Domains
	for range 6 {
		record = append(record, vectortest.NewDomain(r, 1+r.IntN(1<<r.IntN(10))))
	}
	trials := []*trial{newTrial(r, record), newTrial(r, record), newTrial(r, record)}
	sources := [][]*vector.Vector{record.Vectors(), record.Vectors()}
	sets, sites := make([]*Set, threads), make([][][2]*Site, threads)
	for i := range sets {
		sets[i] = NewSet(memory)
		for _, trial := range trials {
			table := sets[i].Table(trial.got.view, trial.got.domains.Schema(), &trial.got)
			sites[i] = append(sites[i], [2]*Site{trial.bind(table, sources[0]), trial.bind(table, sources[1])})
		}
	}
	for unit := range 6 {
		thread, source := unit%threads, r.IntN(2)
		for range 3 {
			records := record.Pick(r, vector.Size)
			record.Fill(r, sources[source], vector.FirstRows(vector.Size), records)
			for i, trial := range trials {
				mask := vectortest.Rows(r, vector.Size).Mask()
				sites[thread][i][source].Select(&mask)
				for row := range mask.All() {
					var written vectortest.Row
					for c, field := range trial.fields {
						written[c] = records[row][field]
					}
					trial.want.add(written)
				}
			}
			check(t, sets[thread].Commit())
			if sets[thread].used > memory {
				t.Fatalf("seed %d: %d bytes are in use, of %d", seed, sets[thread].used, memory)
			}
		}
		check(t, sets[thread].EndUnit())
	}
	check(t, Finish(t.Context(), sets))
	for i, trial := range trials {
		if !maps.Equal(trial.got.groups, trial.want.groups) {
			t.Fatalf("seed %d, %d threads, %d bytes: view %d has the wrong totals", seed, threads, memory, i)
		}
	}
	return trials
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestSummariesAgreeWithAMap(t *testing.T) {
	for seed := range uint64(12) {
		summarise(t, seed, 2, 1<<(seed%20))
		alone, shared := summarise(t, seed, 1, 1<<30), summarise(t, seed, 3, 1<<30)
		for i := range alone {
			if alone[i].got.rows != shared[i].got.rows {
				t.Errorf("seed %d: view %d wrote %d rows on one thread and %d on three", seed, i, alone[i].got.rows, shared[i].got.rows)
			}
		}
	}
}

// counter counts the rows of a view of numbers, and totals its last column.
type counter struct {
	totals
	sum int64
	err error
}

func (c *counter) Write(b *vector.Batch) error {
	c.rows += len(b.Rows)
	for _, row := range b.Rows {
		c.sum += b.Columns[len(b.Columns)-1].Low[row]
	}
	return c.err
}

// countBy binds a view that counts records by two numbers, which the caller fills in.
func countBy(set *Set, w vector.Writer) (site *Site, a, b *[vector.Size]int64) {
	number := vector.Column{Type: value.Type{Kind: value.KindNumber}}
	columns := []*vector.Vector{vector.New(number), vector.New(number), vector.New(number)}
	for row := range vector.Size {
		columns[2].Low[row] = 1
	}
	view := &views.View{Columns: []views.Column{{}, {}, {Aggregate: views.Count}}, Keys: []views.SortKey{{Column: 0}, {Column: 1}}}
	return set.Table(view, vector.Schema{number, number, number}, w).Bind(columns), columns[0].Low, columns[1].Low
}

var everyRow = vector.FirstMask(vector.Size)

func TestKeysThatHardlyRepeatArePassedOnUntilTheyDo(t *testing.T) {
	set, w := NewSet(1<<30), &counter{}
	site, a, _ := countBy(set, w)
	records := int64(0)
	feed := func(batches int, distinct int64) (written int) {
		before := w.rows
		for range batches {
			for row := range a {
				a[row] = records % distinct
				records++
			}
			site.Select(&everyRow)
			check(t, set.Commit())
		}
		return w.rows - before
	}
	const batches = 2 * firstPatience / vector.Size
	if written := feed(batches, 1<<40); written != batches*vector.Size {
		t.Errorf("%d rows of %d with distinct keys were passed on", written, batches*vector.Size)
	}
	feed(rest*batches/2, 10)
	if written := feed(10, 10); written != 0 {
		t.Errorf("%d rows were passed on long after keys began to repeat", written)
	}
	check(t, Finish(t.Context(), []*Set{set}))
	if w.sum != records {
		t.Errorf("the counts come to %d, want %d", w.sum, records)
	}
}

func TestAWritersErrorComesBack(t *testing.T) {
	for _, memory := range []int64{1, 1 << 20} {
		set, w := NewSet(memory), &counter{err: errors.New("disk full")}
		site, _, _ := countBy(set, w)
		site.Select(&everyRow)
		if err := errors.Join(set.Commit(), Finish(t.Context(), []*Set{set})); !errors.Is(err, w.err) {
			t.Errorf("with %d bytes the error is %v", memory, err)
		}
	}
}

func BenchmarkEightViewsOnTheSameKeys(b *testing.B) {
	set := NewSet(1 << 30)
	first, x, y := countBy(set, &counter{})
	sites := []*Site{first}
	for range 7 {
		sites = append(sites, set.Table(first.table.view, first.table.schema, &counter{}).Bind(first.batch.Columns))
	}
	for row := range vector.Size {
		x[row], y[row] = rand.Int64N(200)*1_000_003, 202601+rand.Int64N(12)
	}
	for b.Loop() {
		for _, site := range sites {
			site.Select(&everyRow)
		}
		check(b, set.Commit())
	}
	b.ReportMetric(float64(b.Elapsed())/float64(b.N*vector.Size), "ns/record")
}

func TestClusteredKeysAreSummedInASmallTable(t *testing.T) {
	const lines, batches = 4, 16 * firstPatience / vector.Size
	set, w, wide := NewSet(1<<30), &counter{}, &counter{}
	site, journal, _ := countBy(set, w)
	// Another view has the same key, so its codes must outlast the first view's groups.
	other := set.Table(site.table.view, site.table.schema, wide).Bind(site.batch.Columns)
	for batch := range batches {
		for row := range journal {
			journal[row] = 1_000_003 * int64((batch*vector.Size+row+1)/lines)
		}
		site.Select(&everyRow)
		if batch%2 == 0 {
			other.Select(&everyRow)
		}
		check(t, set.Commit())
	}
	if groups := site.totals.Len(); groups > latest {
		t.Errorf("%d groups are kept", groups)
	}
	check(t, Finish(t.Context(), []*Set{set}))
	const records = batches * vector.Size
	if w.sum != records || wide.sum != records/2 {
		t.Errorf("the counts come to %d and %d, want %d and half of that", w.sum, wide.sum, records)
	}
	if w.rows <= records/lines || w.rows > records/lines*101/100 {
		t.Errorf("%d rows were written for %d journals", w.rows, records/lines+1)
	}
}
