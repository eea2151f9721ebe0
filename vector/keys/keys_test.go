package keys

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/onepass/onepass/internal/offheap"
	"github.com/onepass/onepass/internal/tests/vectortest"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
)

type numbering map[vectortest.Row]int32

func (n numbering) add(key vectortest.Row) int32 {
	if n[key] == 0 {
		n[key] = int32(len(n) + 1)
	}
	return n[key]
}

func TestCoderAgreesWithAMap(t *testing.T) {
	for seed := range uint64(40) {
		r := rand.New(rand.NewPCG(seed, 0))
		domains := vectortest.NewDomains(r, []int{0, 1, 1, 1, 2, 3, 4, 6}[r.IntN(8)], 1+r.IntN(1<<r.IntN(12)))
		coder, vectors, want := NewCoder(domains.Schema()), domains.Vectors(), numbering{}
		coder.rows = memoAfter * int64(seed%2)
		var ids IDs
		for range 15 {
			rows := vectortest.Rows(r, vector.Size)
			records := domains.Pick(r, len(rows))
			domains.Fill(r, vectors, rows, records)
			coder.Find(vectors, rows, &ids)
			for i, row := range rows {
				if len(domains) > 0 && ids[row] != want[records[i]] {
					t.Fatalf("seed %d: found %d for %v, want %d", seed, ids[row], records[i], want[records[i]])
				}
			}
			coder.Add(vectors, rows, &ids)
			for i, row := range rows {
				if id := want.add(records[i]); ids[row] != id {
					t.Fatalf("seed %d: added %v as %d, want %d", seed, records[i], ids[row], id)
				}
			}
		}
	}
}

func TestBuildAgreesWithAMap(t *testing.T) {
	for seed := range uint64(30) {
		r := rand.New(rand.NewPCG(seed, 1))
		domains := vectortest.NewDomains(r, 1+r.IntN(2)*r.IntN(5), 1+r.IntN(1<<r.IntN(12)))
		schema, vectors, want := domains.Schema(), domains.Vectors(), numbering{}
		coder := NewCoder(schema)
		var lists []*List
		var all []vectortest.Row
		for range r.IntN(10) {
			rows := vectortest.Rows(r, vector.Size)
			records := domains.Pick(r, len(rows))
			domains.Fill(r, vectors, rows, records)
			list, read := coder.List(vectors, rows, nil), make([]*vector.Vector, len(schema))
			for i, c := range schema {
				read[i] = vector.New(vector.Column{Type: c.Type})
			}
			if list.Read(schema, read); len(rows) > 0 && domains.Get(read, 0) != records[0] {
				t.Fatalf("seed %d: the list does not give back %v", seed, records[0])
			}
			lists = append(lists, list)
			all = append(all, records...)
		}
		// With no memory to spare, the larger tables have no slots.
		index := Build(schema, lists, 2, int64(seed%2)<<30)
		built := index.IDs()
		if last := len(all) - 1; last >= 0 && domains.Get(index.Key(last), 0) != all[last] {
			t.Fatalf("seed %d: the index does not give back %v", seed, all[last])
		}
		for i, key := range all {
			if id := want.add(key); built[i] != id {
				t.Fatalf("seed %d: row %d has ID %d, want %d", seed, i, built[i], id)
			}
		}
		var ids IDs
		rows := vector.FirstRows(vector.Size)
		probes := append(all[:min(len(all), 300)], domains.Pick(r, vector.Size)...)
		domains.Fill(r, vectors, rows, probes)
		index.NewCoder().Find(vectors, rows, &ids)
		for row, id := range ids {
			if id != want[probes[row]] || index.Len() != len(want) {
				t.Fatalf("seed %d: found %d of %d, want %d of %d", seed, id, index.Len(), want[probes[row]], len(want))
			}
		}
	}
}

// textBatches returns batches of fixed-length keys, the i-th of which spells pick(i).
func textBatches(n, width int, pick func(int) int) (vector.Schema, [][]*vector.Vector) {
	schema := vector.Schema{{Type: value.Type{Width: width}}}
	var batches [][]*vector.Vector
	for first := 0; first < n; first += vector.Size {
		v := vector.New(schema[0])
		v.Fixed = width
		for row := range vector.Size {
			v.SetBytes(row, fmt.Appendf(nil, "%0*d", width, pick(first+row)))
		}
		batches = append(batches, []*vector.Vector{v})
	}
	return schema, batches
}

var everyRow = vector.FirstRows(vector.Size)

func listAll(schema vector.Schema, batches [][]*vector.Vector) (lists []*List) {
	coder, arena := NewCoder(schema), new(offheap.Arena)
	for _, b := range batches {
		lists = append(lists, coder.List(b, everyRow, arena))
	}
	return lists
}

func TestBuildOnManyThreads(t *testing.T) {
	const rows, distinct = 1 << 18, 250_007
	for _, c := range []struct{ width, spare int }{{10, 1 << 30}, {20, 1 << 30}, {8, 0}, {10, 0}, {20, 0}} {
		width := c.width
		schema, batches := textBatches(rows, width, func(i int) int { return i % distinct * 7 })
		index := Build(schema, listAll(schema, batches), 7, int64(c.spare))
		coder, built := index.NewCoder(), index.IDs()
		var ids IDs
		for b, batch := range batches {
			coder.Find(batch, everyRow, &ids)
			for row, id := range ids {
				if i := b*vector.Size + row; int(id) != i%distinct+1 || built[i] != id {
					t.Fatalf("width %d: row %d was built as %d and found as %d", width, i, built[i], id)
				}
			}
		}
	}
}

func TestInternerKeepsTextPastItsLimit(t *testing.T) {
	const distinct = DistinctTexts + 2*vector.Size
	schema, batches := textBatches(2*distinct, 7, func(i int) int { return i / 2 })
	interner := NewInterner(schema[0].Type)
	var codes IDs
	for b, batch := range batches {
		interner.Intern(batch[0], everyRow, &codes)
		for row, code := range codes {
			if got, want := string(interner.Dictionary.Bytes(code)), string(batch[0].Bytes(row)); got != want {
				t.Fatalf("code %d is %q, want %q", code, got, want)
			}
		}
		if seen := (b + 1) * vector.Size / 2; seen < DistinctTexts && interner.Dictionary.Len() != seen+1 {
			t.Fatalf("%d texts made %d entries", seen, interner.Dictionary.Len())
		}
	}
}

func TestCloseNumbersNeedNoSlots(t *testing.T) {
	const rows = 1 << 16
	schema, v := vector.Schema{{Type: value.Type{Kind: value.KindNumber}}}, vector.New(vector.Column{Type: value.Type{Kind: value.KindNumber}})
	for _, distinct := range []int{rows, rows - 100} {
		key := func(row int) int64 { return int64(row%distinct*11%distinct*2 - 50) }
		var lists []*List
		for first := 0; first < rows; first += vector.Size {
			for row := range v.Low {
				v.Low[row] = key(first + row)
			}
			lists = append(lists, NewCoder(schema).List([]*vector.Vector{v}, everyRow, nil))
		}
		index := Build(schema, lists, 2, 0)
		if index.Memory() > 8*rows || index.Len() != distinct || index.IDs()[rows-1] != int32((rows-1)%distinct+1) || index.Key(9)[0].Low[0] != key(9) {
			t.Fatalf("%d keys of %d take %d bytes", index.Len(), distinct, index.Memory())
		}
		// An empty key holds 0, which as a number is there.
		var ids IDs
		copy(v.Low[:], []int64{key(5), key(5) + 1, -52, 1 << 40, 0})
		v.Empty.Set(4)
		index.NewCoder().Find([]*vector.Vector{v}, vector.FirstRows(5), &ids)
		if v.Reset(); [5]int32(ids[:]) != [5]int32{6} {
			t.Errorf("found %v", ids[:5])
		}
	}
}

func BenchmarkFind(b *testing.B) {
	for _, c := range []struct{ keys, width int }{{512, 4}, {20_480, 8}, {20_480, 30}, {1 << 20, 10}, {1<<20 + 1<<16, 10}} {
		b.Run(fmt.Sprintf("%d keys of %d bytes", c.keys, c.width), func(b *testing.B) {
			schema, batches := textBatches(c.keys, c.width, func(i int) int { return i })
			index := Build(schema, listAll(schema, batches), 1, 1<<30)
			_, probes := textBatches(min(1<<19, 64*c.keys), c.width, func(int) int { return rand.IntN(c.keys) })
			coder, ids := index.NewCoder(), new(IDs)
			for i := 0; b.Loop(); i++ {
				coder.Find(probes[i%len(probes)], everyRow, ids)
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*vector.Size), "ns/row")
		})
	}
}

func BenchmarkBuild(b *testing.B) {
	schema, batches := textBatches(1<<20, 10, func(i int) int { return i })
	for b.Loop() {
		Build(schema, listAll(schema, batches), 1, 1<<30)
	}
	b.ReportMetric(float64(b.Elapsed())/float64(b.N<<20), "ns/row")
}

func TestRunsOfEqualKeysShareTheirID(t *testing.T) {
	schema := vector.Schema{{Type: value.Type{Kind: value.KindNumber, Digits: 18, Optional: true}}}
	coder, key, want := NewCoder(schema), schema.Vectors(), map[int64]int32{}
	random, current := rand.New(rand.NewPCG(3, 4)), int64(0)
	const empty = -1
	for range 100 {
		var rows vector.Rows
		var drawn [vector.Size]int64
		key[0].Reset()
		for row := range vector.Size {
			if random.IntN(5) == 0 {
				current = max(empty, random.Int64N(9000)-100) * 1_000_003 // with zero among them
			}
			if drawn[row], key[0].Low[row] = current, current; current < 0 {
				key[0].SetEmpty(row)
			}
			if random.IntN(9) > 0 {
				rows = append(rows, uint16(row))
			}
		}
		var found, added IDs
		coder.Find(key, rows, &found)
		for _, row := range rows {
			if found[row] != want[drawn[row]] {
				t.Fatalf("%d is found as %d, not %d", drawn[row], found[row], want[drawn[row]])
			}
		}
		coder.Add(key, rows, &added)
		for _, row := range rows {
			if want[drawn[row]] == 0 {
				want[drawn[row]] = int32(len(want) + 1)
			}
			if added[row] != want[drawn[row]] {
				t.Fatalf("%d is added as %d, not %d", drawn[row], added[row], want[drawn[row]])
			}
		}
	}
	if len(want) < 2*runsPayFrom {
		t.Errorf("%d keys are too few to test runs", len(want))
	}
}
