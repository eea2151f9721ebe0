package streamtest

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/onepass/onepass/vector"
)

// Feed writes streams to sinks, from several threads, in batches of random size
// with gaps. Units[i][u] is the rows of unit u for sink i.
func Feed(seed uint64, threads int, sinks []vector.Sink, schemas []vector.Schema, units [][][]Row) error {
	var next atomic.Int64
	var group errgroup.Group
	for range threads {
		group.Go(func() error {
			var feeders []*feeder
			for i, sink := range sinks {
				feeders = append(feeders, newFeeder(sink.Writer(), schemas[i]))
			}
			for u := next.Add(1) - 1; u < int64(len(units[0])); u = next.Add(1) - 1 {
				r := rand.New(rand.NewPCG(seed, uint64(u)))
				for i, f := range feeders {
					if err := f.unit(r, vector.Unit(u), units[i][u]); err != nil {
						return err
					}
				}
			}
			return nil
		})
	}
	return group.Wait()
}

type feeder struct {
	to     vector.Writer
	schema vector.Schema
	batch  vector.Batch
	codes  []map[Value]int32
}

func newFeeder(to vector.Writer, schema vector.Schema) *feeder {
	f := &feeder{to: to, schema: schema}
	for _, c := range schema {
		codes := map[Value]int32{}
		for code := int32(0); c.Dictionary != nil && int(code) < c.Dictionary.Len(); code++ {
			codes[textOf(c, c.Dictionary.Bytes(code))] = code
		}
		f.batch.Columns = append(f.batch.Columns, vector.New(c))
		f.codes = append(f.codes, codes)
	}
	return f
}

func (f *feeder) unit(r *rand.Rand, unit vector.Unit, rows []Row) error {
	if err := f.to.Begin(unit); err != nil {
		return err
	}
	for len(rows) > 0 {
		step := pick(r, 1, 1, 3)
		n := min(pick(r, vector.Size/step, r.IntN(20)), len(rows))
		f.batch.Rows = vector.FirstRows(n)
		if step > 1 {
			f.batch.Rows = slices.Clone(f.batch.Rows)
			for i := range f.batch.Rows {
				f.batch.Rows[i] *= uint16(step)
			}
		}
		for column, v := range f.batch.Columns {
			v.Reset()
			for i, row := range rows[:n] {
				f.set(r, column, i*step, row[column])
			}
		}
		if err := f.to.Write(&f.batch); err != nil {
			return err
		}
		rows = rows[n:]
	}
	return f.to.End()
}

func (f *feeder) set(r *rand.Rand, column, row int, to Value) {
	c, v := f.schema[column], f.batch.Columns[column]
	switch {
	case c.Dictionary != nil:
		v.Code[row] = f.codes[column][to]
	case c.Spanned():
		v.SetBytes(row, stored(r, c, to))
	default:
		v.SetInt(row, to.Number)
	}
	if to.Empty {
		v.Empty.Set(row)
	}
}

// Collector is a sink that keeps what it is given, and checks the rules of a stream.
type Collector struct {
	Schema vector.Schema
	mu     sync.Mutex
	units  map[vector.Unit]Unit
}

// Unit is the rows of one unit, and for sorted ones what each shares with the one before.
type Unit struct {
	Rows   []Row
	Shared []uint8
}

// Units returns the stream.
func (c *Collector) Units() (units []Unit, err error) {
	for number := range vector.Unit(len(c.units)) {
		unit, ok := c.units[number]
		if !ok {
			return nil, fmt.Errorf("unit %d never ended", number)
		}
		units = append(units, unit)
	}
	return units, nil
}

// Writer returns a writer for one thread.
func (c *Collector) Writer() vector.Writer { return &collecting{Collector: c} }

type collecting struct {
	*Collector
	number, least vector.Unit
	unit          Unit
}

func (w *collecting) Begin(number vector.Unit) error {
	if number < w.least {
		return fmt.Errorf("unit %d follows unit %d", number, w.number)
	}
	w.number, w.least, w.unit = number, number+1, Unit{}
	return nil
}

func (w *collecting) Write(b *vector.Batch) error {
	for _, r := range b.Rows {
		row := make(Row, len(w.Schema))
		for i, c := range w.Schema {
			v := b.Columns[i]
			if c.Spanned() {
				text := v.Bytes(int(r))
				if v.Fixed != 0 && len(text) != v.Fixed || c.Dictionary == nil && int(v.Start[r])+len(text)+vector.Slack > len(v.Data) {
					return fmt.Errorf("column %d is not of its Fixed length, or lacks Slack", i)
				}
				row[i] = textOf(c, text)
			} else {
				row[i].Number = v.Int(int(r))
			}
			row[i].Empty = v.Empty.Has(int(r))
		}
		w.unit.Rows = append(w.unit.Rows, row)
		if b.Shared != nil {
			w.unit.Shared = append(w.unit.Shared, b.Shared[r])
		}
	}
	return nil
}

func (w *collecting) End() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if _, twice := w.units[w.number]; twice {
		return fmt.Errorf("unit %d ended twice", w.number)
	}
	if w.units == nil {
		w.units = map[vector.Unit]Unit{}
	}
	w.units[w.number] = w.unit
	return nil
}
