package ordered

import "github.com/onepass/onepass/vector"

// Queue is a reorder buffer: it holds a value for each unit, lets the units end
// in any order, and gives the values back in the order of the units.
// The zero Queue is empty. A caller with several threads must lock it.
type Queue[T any] struct {
	head    vector.Unit
	entries map[vector.Unit]*entry[T]
}

type entry[T any] struct {
	value T
	ended bool
}

// Head returns the lowest unit that Pop has not yet removed.
func (q *Queue[T]) Head() vector.Unit { return q.head }

// At returns the place of a unit's value, which starts as the zero value.
func (q *Queue[T]) At(unit vector.Unit) *T { return &q.entry(unit).value }

// End lets Pop remove a unit, once every lower unit has ended too.
func (q *Queue[T]) End(unit vector.Unit) { q.entry(unit).ended = true }

// Put sets a unit's value and ends the unit.
func (q *Queue[T]) Put(unit vector.Unit, value T) { *q.entry(unit) = entry[T]{value, true} }

// Pop removes the head and returns its value, if the head has ended.
func (q *Queue[T]) Pop() (value T, ok bool) {
	e := q.entries[q.head]
	if e == nil || !e.ended {
		return value, false
	}
	delete(q.entries, q.head)
	q.head++
	return e.value, true
}

func (q *Queue[T]) entry(unit vector.Unit) *entry[T] {
	if q.entries == nil {
		q.entries = map[vector.Unit]*entry[T]{}
	}
	if q.entries[unit] == nil {
		q.entries[unit] = new(entry[T])
	}
	return q.entries[unit]
}
