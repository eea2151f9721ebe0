package columns

import (
	"context"
	"math/bits"
	"runtime"
	"sync"
	"weak"

	"github.com/onepass/onepass/internal/value"
	"github.com/onepass/onepass/internal/vector"
	"github.com/onepass/onepass/sortphase"
)

// codeSize returns the bytes that hold one more than any code.
func codeSize(d *vector.Dictionary) int { return (bits.Len(uint(d.Len())) + 7) / 8 }

// codedValue is one more than a dictionary's code, or emptyCode.
type codedValue struct {
	onlySlots
	slot
}

func (f *codedValue) pack(c *cursor, v *vector.Vector, rows vector.Rows) error {
	numbers, codes := c.numbers[:len(rows)], v.Code
	for i, row := range rows {
		numbers[i] = int64(codes[row%vector.Size])
	}
	for i := range empties(v, rows) {
		numbers[i] = f.coded(emptyCode)
	}
	c.deposit(&f.slot, numbers)
	return nil
}

func (f *codedValue) get(c *cursor, v *vector.Vector) {
	c.extract(&f.slot, &c.numbers)
	codes := v.Code
	for i, code := range c.numbers[:len(c.at)] {
		if codes[i] = int32(code); code < 0 {
			codes[i] = 0
			v.Empty.Set(i)
		}
	}
}

// codedKey is one more than the rank of a dictionary's entry, or emptyCode.
type codedKey struct {
	codedValue
	// ranking waits for the first row, as a view may have none.
	ranking func() (*ranking, error)
}

func newCodedKey(ctx context.Context, pool *sortphase.Pool, to *segment, c vector.Column, flip uint64) *codedKey {
	return &codedKey{
		codedValue: codedValue{slot: to.add(codeSize(c.Dictionary), true, 1, flip)},
		ranking:    sync.OnceValues(func() (*ranking, error) { return rankingOf(ctx, pool, c) }),
	}
}

func (k *codedKey) pack(c *cursor, v *vector.Vector, rows vector.Rows) error {
	ranking, err := k.ranking()
	if err != nil {
		return err
	}
	for _, row := range rows {
		c.ranks[row%vector.Size] = ranking.ranks[v.Code[row%vector.Size]]
	}
	return k.codedValue.pack(c, &vector.Vector{Empty: v.Empty, Code: &c.ranks}, rows)
}

func (k *codedKey) get(c *cursor, v *vector.Vector) {
	ranking, _ := k.ranking() // it served to write the rows
	k.codedValue.get(c, v)
	for i, rank := range v.Code[:len(c.at)] {
		v.Code[i] = ranking.codes[rank]
	}
	for row := range v.Empty.All() {
		v.Code[row] = 0
	}
}

// ranking is the order of a dictionary. Equal entries share a rank, and come back as one of them.
type ranking struct {
	mu           sync.Mutex
	ranks, codes []int32
}

type rankingKey struct {
	dictionary weak.Pointer[vector.Dictionary]
	kind       value.Kind
	charset    value.Charset
	collation  value.Collation
}

// rankings lets all the views that sort on a dictionary share its ranking, for as long as it lives.
var rankings sync.Map

func rankingOf(ctx context.Context, pool *sortphase.Pool, c vector.Column) (*ranking, error) {
	key := rankingKey{weak.Make(c.Dictionary), c.Kind, c.Charset, c.Collation}
	entry, known := rankings.LoadOrStore(key, new(ranking))
	if !known {
		runtime.AddCleanup(c.Dictionary, func(key rankingKey) { rankings.Delete(key) }, key)
	}
	r := entry.(*ranking)
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.ranks != nil {
		return r, nil
	}
	sorted, err := sortDictionary(ctx, pool, c)
	if err != nil {
		return nil, err
	}
	r.ranks = make([]int32, c.Dictionary.Len())
	for unit := range vector.Unit(len(sorted.units)) {
		for _, code := range sorted.units[unit] {
			if code < 0 {
				code = ^code
			} else {
				r.codes = append(r.codes, code)
			}
			r.ranks[code] = int32(len(r.codes) - 1)
		}
	}
	return r, nil
}

// sortDictionary sorts a dictionary's codes by their text, as it would any other rows.
func sortDictionary(ctx context.Context, pool *sortphase.Pool, c vector.Column) (*sortedCodes, error) {
	d, text := c.Dictionary, vector.Column{Type: c.Type}
	text.Optional, text.Longest = false, 1
	for code := range int32(d.Len()) {
		text.Longest = max(text.Longest, len(d.Bytes(code)))
	}
	schema := vector.Schema{text, {Type: value.Type{Kind: value.KindNumber, Digits: 10}}}
	sorter := NewSorter(ctx, pool, schema, []Key{{Column: 0}}, Options{WholeGroups: true})
	w, coded, numbers := sorter.Writer(), vector.New(c), vector.New(schema[1])
	var spans vector.Vector
	for first := 0; first < d.Len(); first += vector.Size {
		rows := vector.FirstRows(min(d.Len()-first, vector.Size))
		for i := range rows {
			coded.Code[i], numbers.Low[i] = int32(first+i), int64(first+i)
		}
		if err := w.Write(&vector.Batch{Rows: rows, Columns: []*vector.Vector{coded.Spans(rows, &spans), numbers}}); err != nil {
			return nil, err
		}
	}
	sorted := &sortedCodes{units: map[vector.Unit][]int32{}}
	return sorted, sorter.Drain(ctx, sorted)
}

// sortedCodes collects codes in order. Those that equal the one before are complemented.
type sortedCodes struct {
	mu    sync.Mutex
	units map[vector.Unit][]int32
}

func (s *sortedCodes) Writer() vector.Writer { return &codeWriter{all: s} }

type codeWriter struct {
	all   *sortedCodes
	unit  vector.Unit
	codes []int32
}

func (w *codeWriter) Begin(unit vector.Unit) error {
	w.unit, w.codes = unit, nil
	return nil
}

func (w *codeWriter) Write(b *vector.Batch) error {
	for i, code := range b.Columns[1].Low[:len(b.Rows)] {
		w.codes = append(w.codes, int32(code)^-int32(b.Shared[i]))
	}
	return nil
}

func (w *codeWriter) End() error {
	w.all.mu.Lock()
	defer w.all.mu.Unlock()
	w.all.units[w.unit] = w.codes
	return nil
}
