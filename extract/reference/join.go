package reference

import (
	"bytes"
	"sync"

	"github.com/onepass/onepass/internal/hugepage"
	"github.com/onepass/onepass/internal/keys"
	"github.com/onepass/onepass/internal/value"
	"github.com/onepass/onepass/internal/vector"
)

// join makes some of the stored columns out of the pieces' strips, with their numbers side by side.
func (l *load) join(from, to, threads int) {
	plans := make([]plan, to-from)
	inParallel(len(plans), threads, func(i int) { plans[i] = l.plan(from + i) })
	magnitudes := make([]int64, len(plans))
	for i, p := range plans {
		magnitudes[i] = p.magnitude
	}
	for i, low := range sideBySide(l.rows+1, magnitudes) {
		c := l.columns[from+i]
		c.low = low
		c.low.put(0, int64(plans[i].notFound))
	}
	const piecesPerTask = 256
	inParallel(len(l.pieces)/piecesPerTask+1, threads, func(task int) {
		for _, p := range l.pieces[task*piecesPerTask : min((task+1)*piecesPerTask, len(l.pieces))] {
			for i, c := range l.columns[from:to] {
				c.fill(p, &p.columns[from+i], plans[i].recoded[p.writer])
			}
		}
	})
}

func inParallel(tasks, threads int, do func(task int)) {
	var wait sync.WaitGroup
	for first := range min(tasks, threads) {
		wait.Go(func() {
			for task := first; task < tasks; task += threads {
				do(task)
			}
		})
	}
	wait.Wait()
}

// plan is what it takes to fill a column's numbers.
type plan struct {
	magnitude int64
	// recoded turns a writer's codes into the column's, unless they are the same.
	recoded  map[*writer][]int32
	notFound int32
}

// plan makes a column, all but its numbers.
func (l *load) plan(index int) (plan plan) {
	c := &column{Column: vector.Column{Type: l.stored[index].Type}}
	if c.Spanned() {
		c.Dictionary, plan.recoded, plan.notFound = l.joinDictionaries(index)
		plan.magnitude = int64(c.Dictionary.Len())
	}
	for _, p := range l.pieces {
		s := &p.columns[index]
		plan.magnitude |= s.magnitude
		if s.high != nil && c.high == nil {
			c.high = hugepage.Make[int64](l.rows + 1)
		}
		if s.empty != nil && c.empty == nil {
			c.empty = make([]bool, l.rows+1)
		}
	}
	l.columns[index] = c
	return plan
}

// joinDictionaries adds the other writers' texts to the dictionary of the busiest.
func (l *load) joinDictionaries(index int) (d *vector.Dictionary, recoded map[*writer][]int32, notFound int32) {
	t := l.stored[index].Type
	all, recoded := keys.NewInterner(t), map[*writer][]int32{}
	for i, w := range l.writers {
		if i == 0 {
			all = w.interners[index]
		} else {
			recoded[w] = all.Absorb(w.interners[index].Dictionary)
		}
		w.interners[index] = nil
	}
	switch t.Kind {
	case value.KindBytes:
		notFound = all.Dictionary.Add(bytes.Repeat([]byte{t.Charset.Blank()}, t.Width))
	case value.KindReal:
		zero := vector.NewDictionary()
		code := zero.Add([]byte("0"))
		notFound = all.Absorb(zero)[code]
	}
	return all.Dictionary, recoded, notFound
}

func (c *column) fill(p *piece, s *strip, recoded []int32) {
	c.low.fill(p, s, recoded)
	if c.high != nil && copy(c.high[p.first:], s.high) == 0 {
		for i := range p.rows {
			c.high[p.first+i] = s.number(i) >> 63
		}
	}
	if s.empty != nil {
		for i := range s.empty.All() {
			c.empty[p.first+i] = true
		}
	}
}
