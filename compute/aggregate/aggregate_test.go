package aggregate

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/onepass/onepass/internal/tests/vectortest"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/views"
)

// plainly aggregates a group's rows one at a time.
func plainly(columns []Column, rows []vectortest.Row) (result vectortest.Row) {
	for c, column := range columns {
		held := vectortest.Value{Empty: column.Func != views.Count}
		for i, row := range rows {
			switch v := row[c]; {
			case column.Func == Key && i > 0, v.Empty:
			case column.summed():
				held = vectortest.Value{Number: held.Number.Add(v.Number)}
			case held.Empty, column.Func == views.Last,
				column.Func == views.Min && vectortest.Compare(v, held) < 0,
				column.Func == views.Max && vectortest.Compare(v, held) > 0:
				held = v
			}
		}
		result[c] = held
	}
	return result
}

func randomColumns(r *rand.Rand) (columns []Column, domains vectortest.Domains) {
	funcs := []int{3, 7}[r.IntN(2)]
	for range 1 + r.IntN(10) {
		c, newDomain := Column{Func: views.Aggregate(r.IntN(funcs))}, vectortest.NewDomain
		if c.summed() {
			newDomain = vectortest.NewNumbers
		}
		d := newDomain(r, 1+r.IntN(1<<r.IntN(10)))
		c.Column = d.Column
		columns = append(columns, c)
		domains = append(domains, d)
	}
	return columns, domains
}

func TestTableAgreesWithPlainAggregates(t *testing.T) {
	for seed := range uint64(80) {
		r := rand.New(rand.NewPCG(seed, 0))
		columns, domains := randomColumns(r)
		table, vectors := New(columns), domains.Vectors()
		for range 2 {
			var members [][]vectortest.Row
			opening := r.Float64() * r.Float64()
			for range 6 {
				rows := vectortest.Rows(r, vector.Size)
				records, groups := domains.Pick(r, len(rows)), make([]int32, len(rows))
				for i := range rows {
					groups[i] = int32(r.IntN(len(members) + 1))
					if r.Float64() < opening {
						groups[i] = int32(len(members))
					}
					if int(groups[i]) == len(members) {
						members = append(members, nil)
					}
					members[groups[i]] = append(members[groups[i]], records[i])
				}
				domains.Fill(r, vectors, rows, records)
				table.Add(rows, groups, len(members), vectors)
			}
			results := table.Vectors()
			for g, rows := range members {
				if g%100 == 0 {
					if err := table.Read(results, g, min(100, len(members)-g)); err != nil {
						t.Fatal(err)
					}
				}
				if got, want := domains.Get(results, g%100), plainly(columns, rows); got != want {
					t.Fatalf("seed %d, group %d:\n got %v\nwant %v", seed, g, got, want)
				}
			}
			table.Reset()
		}
	}
}

func TestRunsAgreeWithPlainAggregates(t *testing.T) {
	for seed := range uint64(50) {
		r := rand.New(rand.NewPCG(seed, 1))
		columns, domains := randomColumns(r)
		depth, levels := r.IntN(4), 1+r.IntN(1<<r.IntN(8))
		runs := NewRuns(columns, depth)
		batch := &vector.Batch{Columns: domains.Vectors(), Shared: new([vector.Size]uint8)}
		var members [][]vectortest.Row
		var shared []uint8
		check := func(ended *vector.Batch, err error) {
			if err != nil {
				t.Fatal(err)
			}
			for row := range ended.Rows {
				if got, want := domains.Get(ended.Columns, row), plainly(columns, members[0]); got != want || depth > 0 && ended.Shared[row] != shared[0] {
					t.Fatalf("seed %d:\n got %v, sharing %d\nwant %v, sharing %d", seed, got, ended.Shared[row], want, shared[0])
				}
				members, shared = members[1:], shared[1:]
			}
		}
		for i := range 10 {
			batch.Rows = vectortest.Rows(r, vector.Size)
			records := domains.Pick(r, len(batch.Rows))
			for j, row := range batch.Rows {
				batch.Shared[row] = uint8(r.IntN(levels))
				if len(members) == 0 || int(batch.Shared[row]) < depth {
					members = append(members, nil)
					shared = append(shared, batch.Shared[row])
				}
				members[len(members)-1] = append(members[len(members)-1], records[j])
			}
			domains.Fill(r, batch.Columns, batch.Rows, records)
			check(runs.Add(batch))
			if i%5 == 4 {
				check(runs.Close())
				if len(members) > 0 {
					t.Fatalf("seed %d: %d groups never came out", seed, len(members))
				}
			}
		}
		if got, want := domains.Get(runs.None().Columns, 0), plainly(columns, nil); got != want {
			t.Fatalf("seed %d: no rows give %v, want %v", seed, got, want)
		}
	}
}

func TestSumsAreExactTo38Digits(t *testing.T) {
	column := Column{Column: vector.Column{Type: value.Type{Kind: value.KindNumber}}, Func: views.Sum, Name: "balance"}
	largest := value.Pow10(38).Sub(value.Int(1))
	total := func(numbers ...value.Int128) (value.Int128, error) {
		table, v := New([]Column{column}), vector.New(column.Column)
		for row, n := range numbers {
			v.SetInt(row, n)
		}
		table.Add(vector.FirstRows(len(numbers)), make([]int32, len(numbers)), 1, []*vector.Vector{v})
		err := table.Read([]*vector.Vector{v}, 0, 1)
		return v.Int(0), err
	}
	if got, err := total(largest, largest, largest, largest.Neg(), largest.Neg()); err != nil || got != largest {
		t.Errorf("a total that comes back within 38 digits is %v, %v", got, err)
	}
	for _, numbers := range [][]value.Int128{{largest, value.Int(1)}, {largest, largest, largest}, {largest.Neg(), value.Int(-1)}} {
		if _, err := total(numbers...); err == nil || !strings.Contains(err.Error(), "balance") {
			t.Errorf("the total of %v gave the error %v", numbers, err)
		}
	}
}

func TestRealsCompareAsNumbers(t *testing.T) {
	column := Column{Column: vector.Column{Type: value.Type{Kind: value.KindReal}}, Func: views.Max}
	table, v := New([]Column{column}), vector.New(column.Column)
	for row, text := range []string{"9.5", "10", "-20"} {
		v.SetBytes(row, []byte(text))
	}
	table.Add(vector.FirstRows(3), make([]int32, 3), 1, []*vector.Vector{v})
	if err := table.Read([]*vector.Vector{v}, 0, 1); err != nil || string(v.Bytes(0)) != "10" {
		t.Errorf("the greatest is %q, %v", v.Bytes(0), err)
	}
}

func BenchmarkThreeSums(b *testing.B) {
	for _, form := range []string{"narrow", "wide"} {
		b.Run(form, func(b *testing.B) {
			column := Column{Column: vector.Column{Type: value.Type{Kind: value.KindNumber}}, Func: views.Sum}
			table := New([]Column{column, column, column})
			values, groups := table.Vectors(), make([]int32, vector.Size)
			for i := range groups {
				groups[i] = int32(i % 200)
			}
			for _, v := range values {
				if form == "wide" {
					v.Widen()
				}
			}
			for b.Loop() {
				table.Add(vector.FirstRows(vector.Size), groups, 200, values)
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*vector.Size), "ns/row")
		})
	}
}

func TestAddAgreesWithItsGoTwin(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		rows, groups := vector.FirstRows(1+r.IntN(vector.Size)), make([]int32, vector.Size)
		values, n, shift := [together]numbers{}, 1+r.IntN(together), r.IntN(10)
		for k := range values {
			values[k] = new([vector.Size]int64)
			for row := range groups {
				values[k][row], groups[row] = int64(r.Uint64())>>shift, r.Int32N(10)
			}
		}
		got, want := slices.Repeat([]int64{bias}, 50), slices.Repeat([]int64{bias}, 50)
		if add(got, 5, rows, groups, values, n) != addGo(want, 5, rows, groups, values, n) || !slices.Equal(got, want) {
			t.Fatalf("the twins differ on %d sums of %d rows", n, len(rows))
		}
	}
}
