package reference

import (
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/onepass/onepass/internal/tests/vectortest"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/views"
)

// model is a table as a plain list of records, whose columns are in the builder's order.
type model struct {
	spec                                 Spec
	columns                              vectortest.Domains
	dates, within                        *vectortest.Domain
	dateFrom, dateTo, rangeFrom, rangeTo int
	position                             int
	records                              []vectortest.Row
}

func newModel(r *rand.Rand) *model {
	m := &model{spec: Spec{Duplicates: views.Duplicates(r.IntN(3)), Positions: r.IntN(2) == 0}}
	m.columns = vectortest.NewDomains(r, r.IntN(3), 1+r.IntN(1<<r.IntN(9)))
	m.spec.Keys = m.columns.Schema()
	m.dates = &vectortest.Domain{Column: vector.Column{Type: value.Type{Kind: value.KindDate}}, Values: []vectortest.Value{{Empty: true}}}
	for scale := []int64{1, 1, 1e8}[r.IntN(3)]; len(m.dates.Values) < 30; {
		m.dates.Values = append(m.dates.Values, vectortest.Int((20260101+r.Int64N(200))*scale))
	}
	m.within = vectortest.NewDomain(r, 40)
	m.spec.DateFrom, m.spec.DateTo = r.IntN(2) == 0, r.IntN(3) == 0
	if bounds := r.IntN(8); bounds < 3 {
		m.spec.Range = &m.within.Column
		m.spec.RangeFrom = bounds != 0
		m.spec.RangeTo = bounds != 1
	}
	add := func(present bool, d *vectortest.Domain) int {
		if !present {
			return -1
		}
		m.columns = append(m.columns, d)
		return len(m.columns) - 1
	}
	m.dateFrom, m.dateTo = add(m.spec.DateFrom, m.dates), add(m.spec.DateTo, m.dates)
	m.rangeFrom, m.rangeTo = add(m.spec.RangeFrom, m.within), add(m.spec.RangeTo, m.within)
	m.position = add(true, vectortest.NewNumbers(r, 1))
	values := vectortest.NewDomains(r, 3, 1+r.IntN(400))
	m.spec.Values = values.Schema()
	m.columns = append(m.columns, values...)

	m.records = m.columns.Pick(r, r.IntN(1<<r.IntN(10)))
	for i := range m.records {
		m.records[i][m.position] = vectortest.Int(position(i))
	}
	return m
}

func position(record int) int64 { return int64(record/100)<<40 | int64(record+1) }

// load shares the records among writers, whose units reach the builder out of order.
func (m *model) load(t *testing.T, r *rand.Rand, b *Builder) (*Table, error) {
	writes := make([][]*vector.Batch, 1+r.IntN(3))
	units := make([][]vector.Unit, len(writes))
	for unit, rest := vector.Unit(0), m.records; len(rest) > 0; unit++ {
		batch := &vector.Batch{Rows: vectortest.Rows(r, min(len(rest), 100)), Columns: m.columns.Vectors()}
		m.columns.Fill(r, batch.Columns, batch.Rows, rest)
		w := r.IntN(len(writes))
		writes[w] = append(writes[w], batch)
		units[w] = append(units[w], unit)
		rest = rest[len(batch.Rows):]
	}
	for i, batches := range writes {
		w := b.Writer()
		for j, batch := range batches {
			if err := errors.Join(w.Begin(units[i][j]), w.Write(batch), w.End()); err != nil {
				return nil, err
			}
		}
	}
	return b.Finish(t.Context(), len(writes))
}

// order compares two starts, or two ends if there are no starts: the greater is the nearer.
func order(a, b *vectortest.Row, from, to int) int {
	column, sign := from, 1
	if from < 0 {
		column, sign = to, -1
	}
	switch {
	case column < 0 || a[column] == b[column]:
		return 0
	case a[column].Empty:
		return -1
	case b[column].Empty:
		return 1
	}
	return sign * vectortest.Compare(a[column], b[column])
}

func admits(record *vectortest.Row, from, to int, v vectortest.Value) bool {
	return (from < 0 || record[from].Empty || vectortest.Compare(record[from], v) <= 0) &&
		(to < 0 || record[to].Empty || vectortest.Compare(record[to], v) >= 0)
}

func (m *model) sameKey(a, b *vectortest.Row) bool {
	n := len(m.spec.Keys)
	return slices.Equal(a[:n], b[:n]) && !slices.Contains(a[:n], vectortest.Value{Empty: true})
}

func (m *model) rivals(a, b *vectortest.Row) bool {
	return m.sameKey(a, b) && order(a, b, m.dateFrom, m.dateTo) == 0
}

// holds reports whether a record's range has a value. One with a single bound ends at a rival's.
func (m *model) holds(record *vectortest.Row, v vectortest.Value) bool {
	if !admits(record, m.rangeFrom, m.rangeTo, v) {
		return false
	}
	for i := 0; m.spec.RangeFrom != m.spec.RangeTo && i < len(m.records); i++ {
		if other := &m.records[i]; order(other, record, m.rangeFrom, m.rangeTo) > 0 && admits(other, m.rangeFrom, m.rangeTo, v) && m.rivals(record, other) {
			return false
		}
	}
	return true
}

func (m *model) find(key *vectortest.Row, date, within vectortest.Value) (hit int32) {
	if date.Empty && (m.spec.DateFrom || m.spec.DateTo) || within.Empty && m.spec.Range != nil {
		return 0
	}
	searchedTo := m.dateTo
	if m.spec.DateFrom {
		searchedTo = -1
	}
	for i := range m.records {
		record := &m.records[i]
		if !m.sameKey(record, key) || !admits(record, m.dateFrom, searchedTo, date) || !m.holds(record, within) {
			continue
		}
		nearer := 1
		if hit != 0 {
			nearer = order(record, &m.records[hit-1], m.dateFrom, m.dateTo)
		}
		if nearer > 0 || nearer == 0 && m.spec.Duplicates == views.LastDuplicate {
			hit = int32(i + 1)
		}
	}
	if hit != 0 && !admits(&m.records[hit-1], -1, m.dateTo, date) {
		return 0
	}
	return hit
}

func (m *model) duplicates(a, b *vectortest.Row) bool {
	if !m.spec.RangeFrom || !m.spec.RangeTo {
		return m.rivals(a, b) && order(a, b, m.rangeFrom, m.rangeTo) == 0
	}
	reaches := func(a, b *vectortest.Row) bool {
		return b[m.rangeFrom].Empty || admits(a, -1, m.rangeTo, b[m.rangeFrom])
	}
	return m.rivals(a, b) && reaches(a, a) && reaches(b, b) && reaches(a, b) && reaches(b, a)
}

func (m *model) hasDuplicates() bool {
	for i := range m.records {
		for j := range i {
			if m.duplicates(&m.records[i], &m.records[j]) {
				return true
			}
		}
	}
	return false
}

func TestTableAgreesWithAPlainSearch(t *testing.T) {
	for seed := range uint64(700) {
		r := rand.New(rand.NewPCG(seed, 0))
		m := newModel(r)
		table, err := m.load(t, r, NewBuilder(m.spec))
		if m.spec.Duplicates == views.RefuseDuplicates && m.hasDuplicates() {
			d, ok := errors.AsType[*DuplicateError](err)
			if !ok || d.First >= d.Second || !m.duplicates(&m.records[int32(d.First)-1], &m.records[int32(d.Second)-1]) {
				t.Fatalf("seed %d: duplicates gave %#v", seed, err)
			}
			continue
		}
		if err != nil || table.Rows() != len(m.records) {
			t.Fatalf("seed %d: loading %d records: %v", seed, len(m.records), err)
		}
		n := len(m.spec.Keys)
		probe := append(m.columns[:n:n], m.dates, m.within)
		rows, vectors := vectortest.Rows(r, 100), probe.Vectors()
		probes := probe.Pick(r, len(rows))
		probe.Fill(r, vectors, rows, probes)
		hits := new([vector.Size]int32)
		found := table.NewProber().Find(vectors[:n], vectors[n], vectors[n+1], rows, hits)
		for i, row := range rows {
			want := m.find(&probes[i], probes[i][n], probes[i][n+1])
			if hits[row] != want || found.Has(int(row)) != (want != 0) {
				t.Fatalf("seed %d: %v hit %d, want %d", seed, probes[i][:n+2], hits[row], want)
			}
			if m.spec.Positions && want != 0 && table.Position(want) != position(int(want-1)) {
				t.Fatalf("seed %d: hit %d has position %d", seed, want, table.Position(want))
			}
		}
		m.checkValues(t, seed, table, hits, rows)
	}
}

func (m *model) checkValues(t *testing.T, seed uint64, table *Table, hits *[vector.Size]int32, rows vector.Rows) {
	for c, column := range m.spec.Values {
		v := vector.New(table.Column(c))
		table.Gather(c, v, hits, rows[:len(rows)/2])
		table.Gather(c, v, hits, rows[len(rows)/2:])
		for _, row := range rows {
			var want vectortest.Value
			if hits[row] != 0 {
				want = m.records[hits[row]-1][m.position+1+c]
			} else if column.Kind == value.KindBytes {
				want.Text = strings.Repeat(" ", column.Width)
			}
			if got := vectortest.Get(column.Type, v, int(row)); got != want {
				t.Fatalf("seed %d: value %d of hit %d is %v, want %v", seed, c, hits[row], got, want)
			}
		}
	}
}

var (
	number = vector.Column{Type: value.Type{Kind: value.KindNumber}}
	date   = vector.Column{Type: value.Type{Kind: value.KindDate}}
)

// loadNumbers loads n records, whose columns hold the numbers that record gives.
func loadNumbers(t testing.TB, b *Builder, n int, record func(i int64) []int64) (*Table, error) {
	batch := &vector.Batch{}
	for range record(0) {
		batch.Columns = append(batch.Columns, vector.New(number))
	}
	w := b.Writer()
	for first := 0; first < n; first += vector.Size {
		batch.Rows = vector.FirstRows(min(vector.Size, n-first))
		for row := range batch.Rows {
			for c, x := range record(int64(first + row)) {
				batch.Columns[c].Low[row] = x
			}
		}
		if err := w.Write(batch); err != nil {
			return nil, err
		}
	}
	return b.Finish(t.Context(), 1)
}

func TestADuplicateIsNamed(t *testing.T) {
	_, err := loadNumbers(t, NewBuilder(Spec{Keys: vector.Schema{number}, DateFrom: true}), 9, func(i int64) []int64 { return []int64{40 + i%5, 20260131, i + 1} })
	want := DuplicateError{First: 1, Second: 6, Key: "40 dated 2026-01-31"}
	if got, ok := errors.AsType[*DuplicateError](err); !ok || *got != want {
		t.Errorf("the error is %#v, want %#v", err, want)
	}
}

func TestATableIsRefusedAsSoonAsItPassesItsMemory(t *testing.T) {
	read := int64(0)
	_, err := loadNumbers(t, NewBuilder(Spec{Keys: vector.Schema{number}, Memory: 1 << 20}), 1e6, func(i int64) []int64 {
		read = i
		return []int64{i, i}
	})
	if err == nil || !strings.Contains(err.Error(), "--memory") || read > 1<<20/8 {
		t.Errorf("after %d records the error is %v", read, err)
	}
}

func TestAFewDatesFarApartKeepToTheirMemory(t *testing.T) {
	const memory = 1 << 20
	table, err := loadNumbers(t, NewBuilder(Spec{Keys: vector.Schema{number}, DateFrom: true, Memory: memory}), 13, func(i int64) []int64 {
		return []int64{1, 19000101 + i*100_000, i}
	})
	if err != nil {
		t.Fatal(err)
	}
	if table.Memory() > memory {
		t.Errorf("13 records take %d bytes", table.Memory())
	}
}

func BenchmarkDatedSearch(b *testing.B) {
	for name, c := range map[string]struct{ keys, versions int64 }{"accounts": {20_000, 3}, "rates": {20, 500}} {
		b.Run(name, func(b *testing.B) {
			table, err := loadNumbers(b, NewBuilder(Spec{Keys: vector.Schema{number}, DateFrom: true}), int(c.keys*c.versions), func(i int64) []int64 {
				return []int64{i / c.versions * 4999, 20250101 + i%c.versions*20, i}
			})
			if err != nil {
				b.Fatal(err)
			}
			key, asOf := []*vector.Vector{vector.New(number)}, vector.New(date)
			for row := range vector.Size {
				key[0].Low[row] = rand.Int64N(c.keys) * 4999
				asOf.Low[row] = 20250101 + rand.Int64N(20*c.versions)
			}
			prober, hits := table.NewProber(), new([vector.Size]int32)
			for b.Loop() {
				prober.Find(key, asOf, nil, vector.FirstRows(vector.Size), hits)
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*vector.Size), "ns/row")
		})
	}
}
