package reference

import (
	"cmp"
	"math"
	"strings"

	"github.com/onepass/onepass/views"
)

// DuplicateError says that two records answer the same search.
type DuplicateError struct {
	// First and Second are the records' positions.
	First, Second int64
	Key           string
}

func (e *DuplicateError) Error() string { return "two reference records have the key " + e.Key }

// conflict is the earliest record, in input order, that repeats one before it.
type conflict struct{ first, second int32 }

var noConflict = conflict{second: math.MaxInt32}

// note counts a pair of duplicates or, under RefuseDuplicates, keeps the earliest pair in c. It ignores records with an
// empty key.
func (l *load) note(c *conflict, a, b int32) {
	a, b = min(a, b), max(a, b)
	if b >= c.second {
		return
	}
	switch {
	case l.keys.HasEmpty(int(b)-1) || l.all():
	case l.spec.Duplicates == views.RefuseDuplicates:
		*c = conflict{a, b}
	default:
		l.duplicates++
	}
}

func (l *load) refuse(c conflict) error {
	if c == noConflict {
		return nil
	}
	return &DuplicateError{
		First:  l.positionOf(c.first),
		Second: l.positionOf(c.second),
		Key:    strings.TrimPrefix(l.keyOf(c.second)+l.showBounds(c.second), noKey+" "),
	}
}

func (l *load) positionOf(hit int32) int64 {
	p, i := l.piece(hit)
	return p.columns[l.position].number(i)
}

// prefer notes two duplicates, chains them under AllDuplicates, and returns the one that a search finds. a may be 0,
// for none.
func (l *load) prefer(a, b int32, c *conflict) int32 {
	if a == 0 {
		return b
	}
	if l.next != nil {
		l.next[cmp.Or(l.last[a], a)], l.last[a] = b, b
	}
	l.note(c, a, b)
	return winner(l.spec.Duplicates, a, b)
}

func winner(rule views.Duplicates, a, b int32) int32 {
	if rule == views.LastDuplicate {
		return max(a, b)
	}
	return min(a, b)
}
