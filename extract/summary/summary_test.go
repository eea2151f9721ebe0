package summary

import (
	"errors"
	"maps"
	"math/rand/v2"
	"testing"

	"golang.org/x/sync/errgroup"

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

func (t *trial) bind(table *Table, record []*vector.Vector) *Input {
	var columns []*vector.Vector
	for _, field := range t.fields {
		columns = append(columns, record[field])
	}
	return table.Bind(columns)
}

// summarise runs random views over random records, which depend on the seed alone.
func summarise(t *testing.T, seed uint64, count, threads int, memory int64) []*trial {
	r := rand.New(rand.NewPCG(seed, 0))
	var record vectortest.Domains
	for range 6 {
		record = append(record, vectortest.NewDomain(r, 1+r.IntN(1<<r.IntN(10))))
	}
	trials, list := make([]*trial, count), make([]*View, count)
	for i := range trials {
		trials[i] = newTrial(r, record)
		list[i] = NewView(trials[i].got.view, trials[i].got.domains.Schema())
	}
	sources := [][]*vector.Vector{record.Vectors(), record.Vectors()}
	sets, inputs := NewSets(list, threads, memory), make([][][2]*Input, threads)
	for i := range sets {
		for k, trial := range trials {
			table := sets[i].Open(list[k], &trial.got)
			inputs[i] = append(inputs[i], [2]*Input{trial.bind(table, sources[0]), trial.bind(table, sources[1])})
		}
	}
	for unit := range 6 {
		thread, source := unit%threads, r.IntN(2)
		for range 3 {
			records := record.Pick(r, vector.Size)
			record.Fill(r, sources[source], vector.FirstRows(vector.Size), records)
			for i, trial := range trials {
				mask := vectortest.Rows(r, vector.Size*3/count).Mask()
				inputs[thread][i][source].Select(&mask)
				for row := range mask.All() {
					var written vectortest.Row
					for c, field := range trial.fields {
						written[c] = records[row][field]
					}
					trial.want.add(written)
				}
			}
			check(t, sets[thread].Commit())
			if used := usedBy(sets); used > memory {
				t.Fatalf("seed %d: %d bytes are in use, of %d", seed, used, memory)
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

func usedBy(sets []*Set) (used int64) {
	seen := map[*bank]bool{}
	for _, s := range sets {
		for _, table := range s.tables {
			if b := table.queue.bank; !seen[b] {
				seen[b], used = true, used+b.used
			}
		}
	}
	return used
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestSummariesAgreeWithAMap(t *testing.T) {
	for seed := range uint64(12) {
		count := []int{3, 3, 5 * leastViews}[seed%3]
		summarise(t, seed, count, 2, 1<<(2*seed))
		alone, shared := summarise(t, seed, count, 1, 1<<30), summarise(t, seed, count, 5, 1<<30)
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

// counting is a view for each writer, all of which count records by the same two numbers.
type counting struct {
	sets []*Set
	// For each thread, these are its inputs, and the two numbers for the caller to fill in.
	inputs [][]*Input
	a, b   []*[vector.Size]int64
}

func countBy(threads int, memory int64, writers ...vector.Writer) *counting {
	number := vector.Column{Type: value.Type{Kind: value.KindNumber}}
	schema := vector.Schema{number, number, number}
	view := &views.View{Columns: []views.Column{{}, {}, {Aggregate: views.Count}}, Keys: []views.SortKey{{Column: 0}, {Column: 1}}}
	var list []*View
	for range writers {
		list = append(list, NewView(view, schema))
	}
	c := &counting{sets: NewSets(list, threads, memory)}
	for _, set := range c.sets {
		columns := schema.Vectors()
		for row := range vector.Size {
			columns[2].Low[row] = 1
		}
		var inputs []*Input
		for i, w := range writers {
			inputs = append(inputs, set.Open(list[i], w).Bind(columns))
		}
		c.inputs, c.a, c.b = append(c.inputs, inputs), append(c.a, columns[0].Low), append(c.b, columns[1].Low)
	}
	return c
}

// commit gives every view of a thread all the rows.
func (c *counting) commit(thread int) error {
	for _, input := range c.inputs[thread] {
		input.Select(&everyRow)
	}
	return c.sets[thread].Commit()
}

func counters(n int) (writers []vector.Writer) {
	for range n {
		writers = append(writers, &counter{})
	}
	return writers
}

func TestThreadsShareTheGroupsOfManyViews(t *testing.T) {
	const threads, batches, distinct = 4, 8, 100
	writers := counters(threads * leastViews)
	c := countBy(threads, 1<<30, writers...)
	var running errgroup.Group
	for thread := range threads {
		running.Go(func() (err error) {
			for row := range vector.Size {
				c.a[thread][row] = int64(row+thread) % distinct // so each thread meets the keys in another order
			}
			for range batches {
				err = errors.Join(err, c.commit(thread))
			}
			return err
		})
	}
	check(t, running.Wait())
	for _, v := range c.sets[0].views {
		if copies := len(copiesOf(v, c.sets)); copies != 1 {
			t.Fatalf("a view's groups are kept %d times", copies)
		}
	}
	check(t, Finish(t.Context(), c.sets))
	for _, w := range writers {
		if got := w.(*counter); got.rows != distinct || got.sum != threads*batches*vector.Size {
			t.Fatalf("a view has %d groups, which count %d records", got.rows, got.sum)
		}
	}
}

func TestManyGroupsAreMergedOnAllThreads(t *testing.T) {
	const batches = leastShared / vector.Size
	for _, threads := range []int{2, 5} {
		writers := counters(2)
		c := countBy(threads, 1<<30, writers...)
		for thread := range threads {
			for batch := range batches {
				for row := range vector.Size {
					c.a[thread][row], c.b[thread][row] = int64((row+thread)%vector.Size), int64(batch+thread)
				}
				check(t, c.commit(thread))
			}
		}
		check(t, Finish(t.Context(), c.sets))
		for _, w := range writers {
			if got := w.(*counter); got.rows != (batches+threads-1)*vector.Size || got.sum != int64(threads*batches*vector.Size) {
				t.Errorf("on %d threads a view has %d groups, which count %d records", threads, got.rows, got.sum)
			}
		}
	}
}

// waiter is a writer that must wait for something.
type waiter struct {
	counter
	wait func() error
}

func (w *waiter) Write(*vector.Batch) error { return w.wait() }

func TestAWriterMayWaitForAnotherThread(t *testing.T) {
	writers := counters(2 * leastViews)
	c := countBy(2, 1, writers...)
	waits := 0
	c.inputs[0][0].table.writer = &waiter{wait: func() error {
		waits++
		return c.commit(1) // This would never return if the first thread still had the bank.
	}}
	check(t, errors.Join(c.commit(0), c.commit(0)))
	if waits != 2 {
		t.Errorf("the writer was called %d times", waits)
	}
}

var everyRow = vector.FirstMask(vector.Size)

func TestKeysThatHardlyRepeatArePassedOnUntilTheyDo(t *testing.T) {
	w := &counter{}
	c := countBy(1, 1<<30, w)
	a := c.a[0]
	records := int64(0)
	feed := func(batches int, distinct int64) (written int) {
		before := w.rows
		for range batches {
			for row := range a {
				a[row] = records % distinct
				records++
			}
			check(t, c.commit(0))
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
	check(t, Finish(t.Context(), c.sets))
	if w.sum != records {
		t.Errorf("the counts come to %d, want %d", w.sum, records)
	}
}

func TestAWritersErrorComesBack(t *testing.T) {
	for _, memory := range []int64{1, 1 << 20} {
		w := &counter{err: errors.New("disk full")}
		c := countBy(1, memory, w)
		if err := errors.Join(c.commit(0), Finish(t.Context(), c.sets)); !errors.Is(err, w.err) {
			t.Errorf("with %d bytes the error is %v", memory, err)
		}
	}
}

func BenchmarkEightViewsOnTheSameKeys(b *testing.B) {
	c := countBy(1, 1<<30, counters(8)...)
	x, y := c.a[0], c.b[0]
	for row := range vector.Size {
		x[row], y[row] = rand.Int64N(200)*1_000_003, 202601+rand.Int64N(12)
	}
	for b.Loop() {
		check(b, c.commit(0))
	}
	b.ReportMetric(float64(b.Elapsed())/float64(b.N*vector.Size), "ns/record")
}

func TestClusteredKeysAreSummedInASmallTable(t *testing.T) {
	const lines, batches = 4, 16 * firstPatience / vector.Size
	w, wide := &counter{}, &counter{}
	// Another view has the same key, so its codes must outlast the first view's groups.
	c := countBy(1, 1<<30, w, wide)
	set, input, other, journal := c.sets[0], c.inputs[0][0], c.inputs[0][1], c.a[0]
	for batch := range batches {
		for row := range journal {
			journal[row] = 1_000_003 * int64((batch*vector.Size+row+1)/lines)
		}
		input.Select(&everyRow)
		if batch%2 == 0 {
			other.Select(&everyRow)
		}
		check(t, set.Commit())
	}
	if groups := input.groups.totals.Len(); groups > latest {
		t.Errorf("%d groups are kept", groups)
	}
	check(t, Finish(t.Context(), c.sets))
	const records = batches * vector.Size
	if w.sum != records || wide.sum != records/2 {
		t.Errorf("the counts come to %d and %d, want %d and half of that", w.sum, wide.sum, records)
	}
	if w.rows <= records/lines || w.rows > records/lines*101/100 {
		t.Errorf("%d rows were written for %d journals", w.rows, records/lines+1)
	}
}
