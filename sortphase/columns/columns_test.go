package columns

import (
	"cmp"
	"errors"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/onepass/onepass/internal/tests/storetest"
	"github.com/onepass/onepass/internal/tests/streamtest"
	"github.com/onepass/onepass/sortphase"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
)

// compareValues is the order that the package promises, worked out from the values.
func compareValues(c vector.Column, a, b streamtest.Value) int {
	switch {
	case a.Empty && b.Empty:
		return 0
	case a.Empty:
		return -1
	case b.Empty:
		return 1
	case c.Kind == value.KindText:
		return c.Collation.Compare([]byte(a.Text), value.UTF8, []byte(b.Text), value.UTF8)
	case c.Kind == value.KindBytes:
		return strings.Compare(a.Text, b.Text)
	case c.Kind == value.KindReal:
		x, _ := strconv.ParseFloat(a.Text, 64)
		y, _ := strconv.ParseFloat(b.Text, 64)
		return cmp.Compare(x, y)
	}
	return a.Number.Cmp(b.Number)
}

// compareRows returns the order of two rows, and how many leading keys they share.
func compareRows(schema vector.Schema, keys []Key, a, b streamtest.Row) (order, shared int) {
	for k, key := range keys {
		order = compareValues(schema[key.Column], a[key.Column], b[key.Column])
		if order != 0 && key.Descending {
			return -order, k
		} else if order != 0 {
			return order, k
		}
	}
	return 0, len(keys)
}

func sortRows(t *testing.T, r *rand.Rand, memory int64, schema vector.Schema, keys []Key, rows []streamtest.Row) ([]streamtest.Unit, error) {
	threads := 1 + r.IntN(3)
	pool := sortphase.NewPool(memory, threads, new(storetest.Memory))
	defer func() {
		if err := pool.Close(); err != nil {
			t.Error(err)
		}
	}()
	s := NewSorter(t.Context(), pool, schema, keys, Options{Stable: true, WholeGroups: r.IntN(2) == 0})
	units := [][][]streamtest.Row{streamtest.Cut(r, rows, 1+r.IntN(9))}
	if err := streamtest.Feed(r.Uint64(), threads, []vector.Sink{s}, []vector.Schema{schema}, units); err != nil {
		return nil, err
	}
	if s.Rows() != int64(len(rows)) {
		t.Errorf("%d rows are counted, of %d", s.Rows(), len(rows))
	}
	sorted := &streamtest.Collector{Schema: s.Schema()}
	if err := s.Drain(t.Context(), sorted); err != nil {
		return nil, err
	}
	return sorted.Units()
}

func TestKeyOrderIsValueOrder(t *testing.T) {
	for seed := range uint64(250) {
		r := rand.New(rand.NewPCG(seed, 0))
		schema := make(vector.Schema, 1+r.IntN(6))
		for i := range schema {
			schema[i] = streamtest.RandomColumn(r)
		}
		keys := make([]Key, r.IntN(4))
		for i := range keys {
			keys[i] = Key{r.IntN(len(schema)), r.IntN(2) == 0}
		}
		// Numbers that are no keys outgrow their digits, as sums do.
		drawn := slices.Clone(schema)
		for i := range drawn {
			if r.IntN(3) == 0 && !slices.ContainsFunc(keys, func(k Key) bool { return k.Column == i }) {
				drawn[i].Digits = value.MaxDigits
			}
		}
		want := streamtest.RandomRows(r, drawn, r.IntN(1500))
		units, err := sortRows(t, r, []int64{128 << 10, 1 << 30}[seed%2], schema, keys, want)
		if err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		slices.SortStableFunc(want, func(a, b streamtest.Row) int {
			order, _ := compareRows(schema, keys, a, b)
			return order
		})
		for _, unit := range units {
			for i, row := range unit.Rows {
				shared := 0
				if i > 0 {
					_, shared = compareRows(schema, keys, unit.Rows[i-1], row)
				}
				if !slices.Equal(row, want[0]) || int(unit.Shared[i]) != shared {
					t.Fatalf("seed %d, %+v by %v:\n got %#v sharing %d\nwant %#v sharing %d", seed, schema, keys, row, unit.Shared[i], want[0], shared)
				}
				want = want[1:]
			}
		}
		if len(want) > 0 {
			t.Fatalf("seed %d: %d rows are missing", seed, len(want))
		}
	}
}

func TestAKeyBeyondItsTypeIsRefused(t *testing.T) {
	for typ, tooLarge := range map[value.Type]streamtest.Value{
		{Kind: value.KindNumber, Digits: 3}:  {Number: value.Int(1 << 40)},
		{Kind: value.KindNumber, Digits: 20}: {Number: value.Pow10(30)},
		{Kind: value.KindText, Width: 3}:     {Text: "four"},
	} {
		_, err := sortRows(t, rand.New(rand.NewPCG(1, 1)), 1<<20, vector.Schema{{Type: typ}}, []Key{{}}, []streamtest.Row{{tooLarge}})
		if !errors.Is(err, errType) {
			t.Errorf("%+v: the error is %v", typ, err)
		}
	}
}
