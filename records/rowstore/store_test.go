package rowstore

import (
	"errors"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/onepass/onepass/internal/budget"
	"github.com/onepass/onepass/internal/tests/storetest"
	"github.com/onepass/onepass/internal/tests/streamtest"
	"github.com/onepass/onepass/records"
	"github.com/onepass/onepass/vector"
)

// filled returns a store of random rows in a run with so much memory, and the rows.
func filled(t *testing.T, seed uint64, count int, memory int64, scratch *storetest.Memory) (*Store, []streamtest.Row, error) {
	t.Helper()
	r := rand.New(rand.NewPCG(seed, 0))
	schema := make(vector.Schema, 1+r.IntN(4))
	for i := range schema {
		schema[i] = streamtest.RandomColumn(r)
	}
	rows := streamtest.RandomRows(r, schema, count)
	b := budget.New(memory)
	b.KeepRows()
	s := New(schema, nil, &b.Rows, scratch)
	return s, rows, streamtest.Feed(seed, 3, []vector.Sink{s}, []vector.Schema{schema}, [][][]streamtest.Row{streamtest.Cut(r, rows, 1+r.IntN(9))})
}

func readAll(t *testing.T, s *Store, options records.Options) ([]streamtest.Row, error) {
	t.Helper()
	got := &streamtest.Collector{Schema: s.Schema()}
	if err := vector.Copy(t.Context(), got, s.Open("rows", options), 3); err != nil {
		return nil, err
	}
	units, err := got.Units()
	var rows []streamtest.Row
	for _, unit := range units {
		rows = append(rows, unit.Rows...)
	}
	return rows, err
}

func TestRowsComeBackInOrderFromMemoryAndFromDisk(t *testing.T) {
	for seed := range uint64(30) {
		scratch := new(storetest.Memory)
		memory := []int64{0, 41 << 20, 1 << 30}[seed%3]
		s, want, err := filled(t, seed, []int{0, 5, 3000, 20_000}[seed%4], memory, scratch)
		if err != nil {
			t.Fatal(err)
		}
		if spilt := s.Spilled() > 0; memory == 0 && len(want) > 0 && !spilt || memory == 1<<30 && spilt {
			t.Errorf("seed %d: with %d bytes of memory, %d went to disk", seed, memory, s.Spilled())
		}
		for _, parts := range []int{1, 3} {
			var got []streamtest.Row
			for part := range parts {
				share, err := readAll(t, s, records.Options{Part: part + 1, Parts: parts})
				if err != nil {
					t.Fatal(err)
				}
				got = append(got, share...)
			}
			if !slices.EqualFunc(got, want, func(a, b streamtest.Row) bool { return reflect.DeepEqual(a, b) }) {
				t.Errorf("seed %d: %d shares give %d rows that differ from the %d written", seed, parts, len(got), len(want))
			}
		}
		if err := s.Close(); err != nil || scratch.NowOpen != 0 {
			t.Errorf("seed %d: closing gives %v, and leaves %d files", seed, err, scratch.NowOpen)
		}
	}
}

func TestSmallBatchesAreNumberedAsOneFile(t *testing.T) {
	s, want, err := filled(t, 1, 20_000, 1<<30, nil)
	if err != nil {
		t.Fatal(err)
	}
	r, next := s.Open("rows", records.Options{}).Reader(), int64(1)
	for _, _, ok, _ := r.NextUnit(); ok; _, _, ok, _ = r.NextUnit() {
		for batch, _ := r.Next(7); batch != nil; batch, _ = r.Next(7) {
			if batch.First != next || batch.Count > 7 {
				t.Fatalf("a batch has %d rows from %d, and should start at %d", batch.Count, batch.First, next)
			}
			next += int64(batch.Count)
		}
	}
	if int(next-1) != len(want) {
		t.Errorf("got %d rows of %d", next-1, len(want))
	}
}

func TestAFailingTemporaryFileFailsTheRun(t *testing.T) {
	broken := errors.New("the disk is broken")
	for _, failing := range []string{"create", "write", "read"} {
		s, _, err := filled(t, 1, 3000, 0, &storetest.Memory{Before: func(op storetest.Operation) error {
			if op.Name == failing {
				return broken
			}
			return nil
		}})
		if err == nil {
			_, err = readAll(t, s, records.Options{})
		}
		if !errors.Is(err, broken) {
			t.Errorf("when %s fails, the error is %v", failing, err)
		}
	}
}
