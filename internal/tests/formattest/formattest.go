// Package formattest builds views, and puts their sorted rows through the whole
// format phase as the sort would, in units and batches of every shape.
package formattest

import (
	"bytes"
	"encoding/hex"
	"errors"
	"math/rand/v2"
	"reflect"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/onepass/onepass/control"
	"github.com/onepass/onepass/format"
	"github.com/onepass/onepass/internal/tests/outputtest"
	"github.com/onepass/onepass/internal/tests/storetest"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/views"
)

// Empty is the cell of an empty value.
const Empty = outputtest.Empty

// Input is a view and its sorted rows, with a cell for each extracted column.
// Numbers and dates are decimals. Bytes are text, padded with blanks, or X'hex'.
type Input struct {
	*views.View
	Rows [][]string
}

// Feed is a way to send rows, on which no result may depend.
type Feed struct {
	Threads int
	// Unit and Batch are the most rows in one; each has a random number up to that.
	Unit, Batch int
	Memory      int64
	// Before can fail any operation on an output or a temporary file.
	Before func(storetest.Operation) error
}

// Feeds differ in every respect. The last has too little memory to hold a unit back.
var Feeds = []Feed{
	{Threads: 1, Unit: 1 << 30, Batch: vector.Size, Memory: 1 << 30},
	{Threads: 4, Unit: 2, Batch: 2, Memory: 1 << 30},
	{Threads: 3, Unit: 1500, Batch: vector.Size, Memory: 1 << 30},
	{Threads: 3, Unit: 40, Batch: 9, Memory: 1 << 12},
}

// Result is what a run of the phase left.
type Result struct {
	Files  map[string][]byte
	Counts []control.Formatted
	Err    error
}

// Run formats the views with every feed, and fails the test unless all agree.
func Run(t testing.TB, inputs ...Input) (first Result) {
	t.Helper()
	for i, feed := range Feeds {
		switch got := feed.Run(t, inputs...); {
		case i == 0:
			first = got
		case (got.Err == nil) != (first.Err == nil):
			t.Fatalf("%+v: error %v, but %v with %+v", feed, got.Err, first.Err, Feeds[0])
		case !reflect.DeepEqual(got.Counts, first.Counts):
			t.Fatalf("%+v: counted %+v, but %+v with %+v", feed, got.Counts, first.Counts, Feeds[0])
		case got.Err == nil && !reflect.DeepEqual(got.Files, first.Files):
			t.Fatalf("%+v: wrote\n%s\nbut with %+v\n%s", feed, got.Files, Feeds[0], first.Files)
		}
	}
	return first
}

// RunLines is Run for one view, whose rows are given with commas between their cells.
func RunLines(t testing.TB, view *views.View, lines ...string) Result {
	t.Helper()
	in := Input{View: view}
	for _, line := range lines {
		in.Rows = append(in.Rows, strings.Split(line, ","))
	}
	return Run(t, in)
}

// Run formats the views one after another, on 2026-03-31 at 17:45.
func (f Feed) Run(t testing.TB, inputs ...Input) (result Result) {
	stage, scratch := &storetest.Memory{Before: f.Before}, &storetest.Memory{Before: f.Before}
	now := time.Date(2026, 3, 31, 17, 45, 0, 0, time.UTC)
	phase := format.NewPhase(t.Context(), format.Options{
		Stage: stage, Scratch: scratch, Memory: f.Memory, Threads: f.Threads, RunDate: now, Now: now,
		NewSorter: func(how format.Sort) format.Sorter { return &sorter{Sort: how} },
	})
	for _, in := range inputs {
		formatter, err := phase.Open(in.View, in.schema(), nil)
		if err == nil {
			err = f.send(in, formatter)
		}
		if err == nil {
			var counts control.Formatted
			counts, err = formatter.Close()
			result.Counts = append(result.Counts, counts)
		}
		result.Err = err
		if err != nil {
			break
		}
	}
	result.Err = errors.Join(result.Err, phase.Close())
	result.Files = stage.Files
	return result
}

func (in Input) schema() (schema vector.Schema) {
	for _, column := range in.Extracted() {
		schema = append(schema, vector.Column{Type: in.Columns[column].Type})
	}
	return schema
}

// shared counts the keys that each row has in common with the one before it.
func (in Input) shared() []uint8 {
	cellOf := map[int]int{}
	for cell, column := range in.Extracted() {
		cellOf[column] = cell
	}
	shared := make([]uint8, len(in.Rows))
	for i := 1; i < len(in.Rows); i++ {
		for _, key := range in.Keys {
			if cell := cellOf[key.Column]; in.Rows[i][cell] != in.Rows[i-1][cell] {
				break
			}
			shared[i]++
		}
	}
	return shared
}

func (f Feed) send(in Input, sink vector.Sink) error {
	r, shared := rand.New(rand.NewPCG(uint64(len(in.Rows)), 1)), in.shared()
	// Units start at these rows. Those of a summary hold whole groups.
	bounds := []int{0}
	for end := 0; end < len(in.Rows); bounds = append(bounds, end) {
		end = min(end+r.IntN(f.Unit+1), len(in.Rows))
		for in.Kind == views.Summary && end > 0 && end < len(in.Rows) && int(shared[end]) == len(in.Keys) {
			end++
		}
		if end < len(in.Rows) {
			shared[end] = 0
		}
	}
	var next atomic.Int64
	var threads errgroup.Group
	for range f.Threads {
		threads.Go(func() (err error) {
			for w := sink.Writer(); err == nil; {
				unit := int(next.Add(1) - 1)
				if unit+1 >= len(bounds) {
					break
				}
				if err = w.Begin(vector.Unit(unit)); err == nil {
					err = f.sendUnit(w, in, in.Rows[bounds[unit]:bounds[unit+1]], shared[bounds[unit]:])
				}
				err = errors.Join(err, w.End())
			}
			return err
		})
	}
	return threads.Wait()
}

func (f Feed) sendUnit(w vector.Writer, in Input, rows [][]string, shared []uint8) error {
	r, schema := rand.New(rand.NewPCG(uint64(len(shared)), 2)), in.schema()
	batch := vector.Batch{Columns: schema.Vectors()}
	for len(rows) > 0 {
		n := min(1+r.IntN(2*f.Batch), f.Batch, len(rows))
		batch.Rows = vector.FirstRows(n)
		if in.Kind != views.ExtractOnly {
			batch.Shared = new([vector.Size]uint8)
			copy(batch.Shared[:n], shared)
		} else if n < vector.Size {
			batch.Rows = vector.FirstRows(n + 1)[1:]
		}
		for i, v := range batch.Columns {
			v.Reset()
			for j, row := range batch.Rows {
				set(v, int(row), schema[i].Type, rows[j][i], r.IntN(3))
			}
		}
		if err := w.Write(&batch); err != nil {
			return err
		}
		rows, shared = rows[n:], shared[n:]
	}
	return nil
}

func set(v *vector.Vector, row int, t value.Type, cell string, padding int) {
	switch {
	case cell == Empty:
		v.SetEmpty(row)
	case strings.HasPrefix(cell, "X'"):
		v.SetBytes(row, must(hex.DecodeString(strings.Trim(cell[1:], "'"))))
	case t.Spanned():
		text, _ := t.Charset.AppendEncoded(nil, []byte(cell))
		if t.Kind == value.KindBytes {
			padding = t.Width - len(text)
		}
		v.SetBytes(row, append(text, bytes.Repeat([]byte{t.Charset.Blank()}, padding)...))
	default:
		n, _ := must(value.ParseNumber([]byte(cell))).Round(t.Scale, value.Cut)
		v.SetInt(row, n)
	}
}

func must[T any](result T, err error) T {
	if err != nil {
		panic(err)
	}
	return result
}
