package commonkey

import (
	"bytes"
	"cmp"
	"slices"
	"sort"
)

// Every record of a group is an event, and each may search the group. Trying the candidates in turn would
// then take quadratic time. So a search sorts the candidates of a large group once, and bisects that index
// for each event. The functions here pick the same records as their namesakes in search.go.

// class says which candidates a type of search chooses among.
type class uint8

const (
	anyKey  class = iota // all of them
	sameKey              // those with the key
	sameRun              // neighbours in the group that have the key
)

// index is the candidates of one group, sorted by class, then by a clock, and then by their place in the group.
type index struct {
	*query
	class class
	// clockAt and clockLength place the clock's field. The length is 0 for no clock.
	clockAt, clockLength int
	// serial is that of the group.
	serial uint64
	sorted []int32
	// runs has, for each candidate in the group's order, the first of its neighbours that have its key.
	runs  []int32
	first int
	// last has, for each place in sorted, the candidate that is last in the group among its class up to that place.
	last []int32
}

// indexed returns an index of the current group's candidates, which it builds at the group's first search.
func (q *query) indexed(first, end int, by class, c clock) *index {
	if !c.present() {
		c = clock{}
	}
	i := slices.IndexFunc(q.indexes, func(x *index) bool { return x.class == by && x.clockAt == c.at && x.clockLength == len(c.asked) })
	if i < 0 {
		i, q.indexes = len(q.indexes), append(q.indexes, &index{query: q, class: by, clockAt: c.at, clockLength: len(c.asked)})
	}
	if x := q.indexes[i]; x.serial != q.group.serial {
		x.build(first, end)
	}
	return q.indexes[i]
}

func (x *index) build(first, end int) {
	x.serial, x.first = x.group.serial, first
	x.sorted, x.runs, x.last = x.sorted[:0], x.runs[:0], x.last[:0]
	for i := int32(first); i < int32(end); i++ {
		x.sorted = append(x.sorted, i)
		switch {
		case x.class != sameRun:
		case len(x.runs) > 0 && bytes.Equal(x.keyOf(int(i-1)), x.keyOf(int(i))):
			x.runs = append(x.runs, x.runs[len(x.runs)-1])
		default:
			x.runs = append(x.runs, i)
		}
	}
	slices.SortFunc(x.sorted, func(a, b int32) int {
		return cmp.Or(x.classOrder(a, b), bytes.Compare(x.clockOf(a), x.clockOf(b)), cmp.Compare(a, b))
	})
	for place, i := range x.sorted {
		if place > 0 && x.classOrder(x.sorted[place-1], i) == 0 {
			i = max(i, x.last[place-1])
		}
		x.last = append(x.last, i)
	}
}

func (x *index) clockOf(i int32) []byte { return x.part(int(i), x.clockAt, x.clockLength) }

func (x *index) classOrder(a, b int32) int {
	switch x.class {
	case sameKey:
		return bytes.Compare(x.keyOf(int(a)), x.keyOf(int(b)))
	case sameRun:
		return cmp.Compare(x.runs[int(a)-x.first], x.runs[int(b)-x.first])
	}
	return 0
}

// withKey returns the places in sorted of the candidates that have the key sought.
func (x *index) withKey() (from, to int) {
	return x.where(0, len(x.sorted), func(i int32) int { return x.keyOrder(int(i)) })
}

// runOf returns the places of the run that a candidate is in.
func (x *index) runOf(member int) (from, to int) {
	return x.where(0, len(x.sorted), func(i int32) int { return x.classOrder(i, int32(member)) })
}

// at narrows the places of one class to those with a moment. With none, from and to are where it would be.
func (x *index) at(from, to int, moment []byte) (int, int) {
	return x.where(from, to, func(i int32) int { return bytes.Compare(x.clockOf(i), moment[:x.clockLength]) })
}

// where narrows some places to those for which an ascending order is 0.
func (x *index) where(from, to int, order func(int32) int) (int, int) {
	from += sort.Search(to-from, func(n int) bool { return order(x.sorted[from+n]) >= 0 })
	return from, from + sort.Search(to-from, func(n int) bool { return order(x.sorted[from+n]) > 0 })
}

func (x *index) latest(from, to int, c clock) int {
	switch _, to = x.at(from, to, c.asked); {
	case from == to:
		return -1
	case !c.present():
		return int(x.sorted[from])
	}
	return int(x.sorted[to-1])
}

func (x *index) backwards(c clock) int {
	from, to := x.withKey()
	if _, to = x.at(from, to, c.asked); from == to {
		return -1
	}
	return int(x.last[to-1])
}

func (x *index) exactly(c clock) int {
	if from, to := x.at(0, len(x.sorted), c.asked); from < to {
		return int(x.sorted[from])
	}
	return -1
}

func (x *index) nearest(c clock, kind rune) int {
	from, to := x.at(0, len(x.sorted), c.asked)
	switch {
	case kind == nextDate && to < len(x.sorted):
		return int(x.sorted[to])
	case kind == previousDate && from > 0:
		from, _ = x.at(0, from, x.clockOf(x.sorted[from-1]))
		return int(x.sorted[from])
	}
	return -1
}
