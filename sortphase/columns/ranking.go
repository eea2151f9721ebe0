package columns

import (
	"context"
	"errors"
	"runtime"
	"sync"
	"weak"

	"github.com/onepass/onepass/sortphase"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
)

// ranking is the sort order of a dictionary's entries. Entries that compare equal share a
// rank, and all decode to the same entry.
type ranking struct {
	mu sync.Mutex // held while it is worked out
	// ranks is indexed by code, and codes by rank.
	ranks, codes []int32
}

type rankingKey struct {
	dictionary weak.Pointer[vector.Dictionary]
	kind       value.Kind
	charset    value.Charset
	collation  value.Collation
}

// rankings caches each ranking for as long as its dictionary lives, so that all the views
// that sort on a dictionary share the work.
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
		for _, entry := range sorted.units[unit] {
			if !entry.repeats {
				r.codes = append(r.codes, entry.code)
			}
			r.ranks[entry.code] = int32(len(r.codes) - 1)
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
	w, numbers := sorter.Writer(), vector.New(schema[1])
	var spans vector.Vector
	for coded, rows := range d.Batches() {
		for i := range rows {
			numbers.Low[i] = int64(coded.Code[i])
		}
		if err := w.Write(&vector.Batch{Rows: rows, Columns: []*vector.Vector{coded.Spans(rows, &spans), numbers}}); err != nil {
			return nil, errors.Join(err, sorter.Close())
		}
	}
	sorted := &sortedCodes{units: map[vector.Unit][]sortedCode{}}
	return sorted, sorter.Drain(ctx, sorted)
}

type sortedCode struct {
	code int32
	// repeats says that its text equals that of the code before.
	repeats bool
}

// sortedCodes is a vector.Sink that collects codes in order.
type sortedCodes struct {
	mu    sync.Mutex
	units map[vector.Unit][]sortedCode
}

func (s *sortedCodes) Writer() vector.Writer { return &codeWriter{all: s} }

type codeWriter struct {
	all   *sortedCodes
	unit  vector.Unit
	codes []sortedCode
}

func (w *codeWriter) Begin(unit vector.Unit) error {
	w.unit, w.codes = unit, nil
	return nil
}

func (w *codeWriter) Write(b *vector.Batch) error {
	for i, code := range b.Columns[1].Low[:len(b.Rows)] {
		w.codes = append(w.codes, sortedCode{code: int32(code), repeats: b.Shared[i] > 0})
	}
	return nil
}

func (w *codeWriter) End() error {
	w.all.mu.Lock()
	defer w.all.mu.Unlock()
	w.all.units[w.unit] = w.codes
	return nil
}
