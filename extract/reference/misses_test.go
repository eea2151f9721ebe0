package reference

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/onepass/onepass/control"
	"github.com/onepass/onepass/internal/budget"
	"github.com/onepass/onepass/internal/tests/vectortest"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
)

func TestMissesAreShownAsUsersWriteThem(t *testing.T) {
	schema := vector.Schema{{Type: value.Type{Charset: "cp037"}}, {Type: value.Type{Kind: value.KindNumber, Scale: 2}}, date}
	key := []*vector.Vector{vector.New(schema[0]), vector.New(schema[1]), vector.New(schema[2])}
	for row, text := range []string{"\xC2\x40", "\x40", "\xC2", "\x00\x01", "\xC1"} {
		key[0].SetBytes(row, []byte(text))
		key[1].Low[row], key[2].Low[row] = -50, 20260131
	}
	key[2].Empty.Set(4)
	m, rows := NewMisses(schema, nil), vector.FirstMask(5)
	m.Add(key, &rows)
	want := []control.MissingKey{
		{Key: "B, -0.50, 2026-01-31", Quoted: `"B", -0.50, 2026-01-31`, Count: 2},
		{Key: "(blank), -0.50, 2026-01-31", Quoted: `"", -0.50, 2026-01-31`, Count: 1},
		{Key: "A, -0.50, (empty)", Quoted: `"A", -0.50, (empty)`, Count: 1},
		{Key: "X'0001', -0.50, 2026-01-31", Quoted: `"\x00\x01", -0.50, 2026-01-31`, Count: 1},
	}
	if got := m.Commonest(10); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestMissesDoNotDependOnThreads(t *testing.T) {
	for seed := range uint64(50) {
		r := rand.New(rand.NewPCG(seed, 0))
		domains := vectortest.NewDomains(r, r.IntN(3), 1+r.IntN(50))
		schema, key := domains.Schema(), domains.Vectors()
		alone, threads := NewMisses(schema, nil), []*Misses{NewMisses(schema, nil), NewMisses(schema, nil)}
		counts, most := map[vectortest.Row]int64{}, int64(0)
		for len(counts) == 0 || r.IntN(10) > 0 {
			rows := vectortest.Rows(r, vector.Size)
			records, mask := domains.Pick(r, len(rows)), rows.Mask()
			domains.Fill(r, key, rows, records)
			alone.Add(key, &mask)
			threads[r.IntN(2)].Add(key, &mask)
			for _, record := range records {
				counts[record]++
				most = max(most, counts[record])
			}
		}
		threads[0].Merge(threads[1])
		if got, want := threads[0].Commonest(5), alone.Commonest(5); !slices.Equal(got, want) || got[0].Count != most || alone.Undercounted() {
			t.Fatalf("seed %d: two threads give %v and one %v; the commonest has %d", seed, got, want, most)
		}
	}
}

func TestACommonKeyStandsOutAmongEndlessRareOnes(t *testing.T) {
	m := NewMisses(vector.Schema{number}, nil)
	key := []*vector.Vector{vector.New(number)}
	rows := vector.FirstMask(vector.Size)
	for next := int64(0); next < 3*(16*missLimit); {
		for row := range key[0].Low {
			key[0].Low[row] = next
			next++
		}
		if next > 2*missLimit {
			key[0].Low[0] = -7
		}
		m.Add(key, &rows)
		if m.keys.Len() > missLimit+vector.Size {
			t.Fatalf("the tally holds %d keys", m.keys.Len())
		}
	}
	if got := m.Commonest(1); got[0].Key != "-7" || !m.Undercounted() {
		t.Errorf("the commonest is %v; undercounted: %v", got, m.Undercounted())
	}
}

func TestTalliesKeepToTheirShare(t *testing.T) {
	const memory, keysEach = 1 << 20, 20 * vector.Size
	share, key, rows, held := budget.NewShare(memory), []*vector.Vector{vector.New(number)}, vector.FirstMask(vector.Size), 0
	for range 10 {
		m := NewMisses(vector.Schema{number}, share)
		for next := int64(0); next < keysEach; m.Add(key, &rows) {
			for row := range key[0].Low {
				key[0].Low[row] = next * int64(min(row%8, 1))
				next++
			}
		}
		if got := m.Commonest(1); got[0].Key != "0" || got[0].Count != keysEach/8 || !m.Undercounted() {
			t.Errorf("the commonest is %v; undercounted: %v", got, m.Undercounted())
		}
		held += m.keys.Len() - missStep
	}
	if held*missPartBytes > memory {
		t.Errorf("the tallies hold %d keys", held)
	}
}
