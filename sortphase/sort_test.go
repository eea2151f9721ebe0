package sortphase

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/onepass/onepass/internal/tests/storetest"
	"github.com/onepass/onepass/store"
)

var errDisk = errors.New("the disk is broken")

// garbler's files read back with a wrong bit.
type garbler struct{ store.Scratch }

func (g garbler) Temp() (store.Temp, error) {
	temp, err := g.Scratch.Temp()
	return garbled{temp}, err
}

type garbled struct{ store.Temp }

func (g garbled) ReadAt(p []byte, at int64) (int, error) {
	n, err := g.Temp.ReadAt(p, at)
	p[n/2] ^= 4
	return n, err
}

// row has its number in the input as its value.
type row struct {
	key, tail string
	number    uint32
}

// patterns give the key of row i of n, as a number.
var patterns = map[string]func(r *rand.Rand, i, n int) uint64{
	"random":     func(r *rand.Rand, _, _ int) uint64 { return r.Uint64() },
	"sorted":     func(_ *rand.Rand, i, _ int) uint64 { return uint64(i) },
	"reversed":   func(_ *rand.Rand, i, n int) uint64 { return uint64(n - i) },
	"equal":      func(*rand.Rand, int, int) uint64 { return 7 },
	"highest":    func(r *rand.Rand, _, _ int) uint64 { return ^r.Uint64N(2) },
	"few groups": func(r *rand.Rand, _, _ int) uint64 { return r.Uint64N(5) << 30 },
	"skewed":     func(r *rand.Rand, _, _ int) uint64 { return r.Uint64() >> r.IntN(90) },
}

func makeRows(r *rand.Rand, layout Layout, pattern string, n int) []row {
	rows := make([]row, n)
	for i := range rows {
		number := patterns[pattern](r, i, n)
		key := binary.BigEndian.AppendUint64(bytes.Repeat([]byte{0xFF}, max(layout.Key-8, 0)), number)
		key = key[len(key)-layout.Key:]
		if layout.VariableKey {
			key = fmt.Appendf(key[:max(layout.Key-8, 0)], "%08d;", number)
		}
		rows[i] = row{key: string(key), number: uint32(i)}
		if layout.Tails && r.IntN(4) == 0 {
			rows[i].tail = strings.Repeat("t", r.IntN(1<<r.IntN(8)))
		}
	}
	return rows
}

// write gives the rows to a sorter in units of that size.
func write(s *Sorter, rows []row, threads, unitSize int) error {
	var next atomic.Int64
	var group errgroup.Group
	for range threads {
		group.Go(func() error {
			w := s.Writer()
			for unit := int(next.Add(1) - 1); unit*unitSize < len(rows); unit = int(next.Add(1) - 1) {
				w.Unit = uint32(unit)
				for batch := range slices.Chunk(rows[unit*unitSize:min((unit+1)*unitSize, len(rows))], 40) {
					if err := writeBatch(w, &s.layout, batch); err != nil {
						return err
					}
				}
			}
			return nil
		})
	}
	return group.Wait()
}

func writeBatch(w *Writer, layout *Layout, rows []row) error {
	at, keys, tails := make([]uint32, len(rows)), make([]uint32, len(rows)), make([]uint32, len(rows))
	for i, row := range rows {
		keys[i], tails[i] = uint32(len(row.key)-layout.Key), uint32(len(row.tail))
	}
	data, err := w.Reserve(at, keys, tails)
	if err != nil {
		return err
	}
	for i, row := range rows {
		place := data[at[i]:]
		binary.BigEndian.PutUint32(place[layout.ValuesAt():], row.number)
		copy(place[layout.KeyAt():], row.key)
		if row.tail != "" {
			copy(place[layout.KeyAt()+len(row.key)+layout.TailGap():], row.tail)
		}
	}
	w.Commit()
	return nil
}

// result makes each unit wait for those before it, as an ordered output may.
type result struct {
	layout Layout
	turn   sync.Cond
	units  [][]row
}

type resultReader struct {
	*result
	unit uint32
	rows []row
}

func (r *resultReader) Begin(unit uint32) error {
	r.unit, r.rows = unit, nil
	return nil
}

func (r *resultReader) Rows(data []byte, at []uint32) error {
	shape := r.layout.shape(true)
	for _, start := range at {
		place := data[start:][:shape.size(data[start:])]
		key := r.layout.KeyOf(place)
		tail := place[min(shape.keyAt+len(key)+r.layout.TailGap(), len(place)):]
		r.rows = append(r.rows, row{string(key), string(tail), binary.BigEndian.Uint32(place[r.layout.ValuesAt():])})
	}
	return nil
}

func (r *resultReader) End() error {
	r.turn.L.Lock()
	defer r.turn.L.Unlock()
	for len(r.units) != int(r.unit) {
		r.turn.Wait()
	}
	r.units = append(r.units, r.rows)
	r.turn.Broadcast()
	return nil
}

// drainAndCheck returns the sorter's error, or fails the test if the order is wrong.
func drainAndCheck(t *testing.T, s *Sorter, rows []row) error {
	t.Helper()
	all := &result{layout: s.layout, turn: sync.Cond{L: new(sync.Mutex)}}
	if err := s.Drain(t.Context(), func() Reader { return &resultReader{result: all} }); err != nil {
		return err
	}
	got, want := slices.Concat(all.units...), slices.Clone(rows)
	byKey := func(a, b row) int { return strings.Compare(a.key, b.key) }
	fully := func(a, b row) int { return cmp.Or(byKey(a, b), cmp.Compare(a.number, b.number)) }
	slices.SortFunc(want, fully)
	if !s.layout.Stable && slices.IsSortedFunc(got, byKey) {
		slices.SortFunc(got, fully)
	}
	if !slices.Equal(got, want) {
		t.Errorf("%d rows came out wrong, of %d", len(got), len(want))
	}
	for i := 1; i < len(all.units) && s.layout.WholeGroups; i++ {
		if before := all.units[i-1]; before[len(before)-1].key == all.units[i][0].key {
			t.Errorf("a group straddles units %d and %d", i-1, i)
		}
	}
	return nil
}

func closeAndCheck(t *testing.T, p *Pool, files *storetest.Memory) {
	t.Helper()
	if err := p.Close(); err != nil && !errors.Is(err, errDisk) {
		t.Error(err)
	}
	if files.NowOpen != 0 || p.used != 0 {
		t.Errorf("%d files and %d bytes are left", files.NowOpen, p.used)
	}
}

func TestSettingsNeverChangeTheOrder(t *testing.T) {
	for pattern := range patterns {
		t.Run(pattern, func(t *testing.T) {
			levels := 0
			for seed := range uint64(24) {
				r := rand.New(rand.NewPCG(seed, 1))
				layout := Layout{
					Values: 4 + r.IntN(30), Key: []int{0, 3, 8, 15, 16, 50}[r.IntN(6)],
					VariableKey: r.IntN(3) == 0, Tails: r.IntN(3) == 0, Stable: seed&1 == 0, WholeGroups: seed&2 == 0,
				}
				files, threads := new(storetest.Memory), 1+r.IntN(4)
				p := NewPool([]int64{32 << 10, 400 << 10, 1 << 30}[seed%3], threads, files)
				s, rows := p.NewSorter(t.Context(), layout), makeRows(r, layout, pattern, r.IntN(20_000))
				if err := cmp.Or(write(s, rows, threads, 1<<(5+r.IntN(11))), drainAndCheck(t, s, rows)); err != nil {
					t.Error(err)
				}
				levels = max(levels, p.Stats().Levels)
				closeAndCheck(t, p, files)
				if t.Failed() {
					t.Fatalf("seed %d, %+v", seed, layout)
				}
			}
			if levels < 2 {
				t.Error("no bucket was split again")
			}
		})
	}
}

func TestAThousandTimesTheMemory(t *testing.T) {
	const memory = 32 << 10
	for _, pattern := range []string{"random", "sorted"} {
		layout, files := Layout{Values: 248, Key: 8}, new(storetest.Memory)
		p := NewPool(memory, 2, files)
		s := p.NewSorter(t.Context(), layout)
		rows := makeRows(rand.New(rand.NewPCG(1, 2)), layout, pattern, 1000*memory/256)
		if err := cmp.Or(write(s, rows, 2, 1000), drainAndCheck(t, s, rows)); err != nil {
			t.Fatal(err)
		}
		if stats := p.Stats(); stats.Levels < 3 || stats.Levels > 7 || stats.PeakMemory > 3*memory || stats.SpilledBytes > 1000*memory {
			t.Errorf("%s: %+v", pattern, stats)
		}
		closeAndCheck(t, p, files)
	}
}

func TestManySortersShareThePool(t *testing.T) {
	const memory = 1 << 20
	r := rand.New(rand.NewPCG(3, 4))
	layout := Layout{Values: 20, Key: 8, Stable: true}
	files := new(storetest.Memory)
	p := NewPool(memory, 3, files)
	var writing, draining errgroup.Group
	writing.SetLimit(3)
	draining.SetLimit(3)
	rows := map[*Sorter][]row{}
	for i := range 500 {
		s := p.NewSorter(t.Context(), layout)
		its := makeRows(r, layout, "random", []int{30_000, 3, 3, 3, 0}[min(i%100, 4)]+i%7)
		rows[s] = its
		writing.Go(func() error { return write(s, its, 1, 500) })
	}
	if err := writing.Wait(); err != nil {
		t.Fatal(err)
	}
	for s := range rows {
		draining.Go(func() error { return drainAndCheck(t, s, rows[s]) })
	}
	if err := draining.Wait(); err != nil {
		t.Fatal(err)
	}
	if stats := p.Stats(); stats.Spills == 0 || stats.PeakMemory > memory {
		t.Errorf("%+v", stats)
	}
	closeAndCheck(t, p, files)
}

func TestEachOperationFails(t *testing.T) {
	layout := Layout{Values: 60, Key: 8, Stable: true}
	rows := makeRows(rand.New(rand.NewPCG(5, 6)), layout, "sorted", 800)
	for failAt := int64(1); ; failAt++ {
		var operations atomic.Int64
		files := &storetest.Memory{Before: func(storetest.Operation) error {
			if operations.Add(1) == failAt {
				return errDisk
			}
			return nil
		}}
		p := NewPool(48<<10, 2, files)
		s := p.NewSorter(t.Context(), layout)
		err := write(s, rows, 2, 100)
		if err == nil {
			err = drainAndCheck(t, s, rows)
		}
		reached := operations.Load() >= failAt
		closeAndCheck(t, p, files)
		if !reached && err == nil && failAt > 50 {
			return
		}
		if !errors.Is(err, errDisk) {
			t.Fatalf("operation %d failed, and the error is %v", failAt, err)
		}
	}
}

func TestAChangedFileIsNoticed(t *testing.T) {
	layout, files := Layout{Values: 60, Key: 8}, new(storetest.Memory)
	p := NewPool(32<<10, 1, garbler{files})
	s := p.NewSorter(t.Context(), layout)
	rows := makeRows(rand.New(rand.NewPCG(7, 8)), layout, "random", 2000)
	if err := cmp.Or(write(s, rows, 1, 100), drainAndCheck(t, s, rows)); !errors.Is(err, errChanged) {
		t.Errorf("the error is %v", err)
	}
	closeAndCheck(t, p, files)
}

func TestCancelling(t *testing.T) {
	ctx, cancel := context.WithCancelCause(t.Context())
	layout, files := Layout{Values: 8, Key: 8}, new(storetest.Memory)
	p := NewPool(32<<10, 2, files)
	s, rows := p.NewSorter(ctx, layout), makeRows(rand.New(rand.NewPCG(9, 10)), layout, "random", 5000)
	if err := write(s, rows, 2, 100); err != nil {
		t.Fatal(err)
	}
	cause := errors.New("interrupted")
	cancel(cause)
	if err := write(s, rows, 2, 100); !errors.Is(err, cause) {
		t.Errorf("writing: %v", err)
	}
	if err := s.Drain(ctx, nil); !errors.Is(err, cause) {
		t.Errorf("draining: %v", err)
	}
	closeAndCheck(t, p, files)
}
