package host

import (
	"slices"

	"github.com/onepass/onepass/views"
)

// pick is how a column's shown value is chosen from those of a group's members.
type pick uint8

const (
	// running shows the running value.
	running pick = iota
	greatest
	least
	first
	last
)

// rule says how the members of a group make one column's values.
type rule struct {
	column int
	pick   pick
	// run makes the running value, which calculations and the filter read. Under strict rules that is the one shown.
	run run
}

// run is how a column's running value is made from those of a group's members.
type run uint8

const (
	sumOfMembers run = iota
	lastMember
	picked
)

func pickOf(t views.HostSubtotal) pick {
	switch t {
	case views.HostMax, views.HostDetailMax:
		return greatest
	case views.HostMin, views.HostDetailMin:
		return least
	case views.HostFirst, views.HostDetailFirst:
		return first
	case views.HostLast, views.HostDetailLast:
		return last
	}
	return running
}

// rules returns the rules of the innermost groups, whose members are records, or of the others.
func (l *layout) rules(innermost bool) (rules []rule) {
	for _, column := range l.accumulators {
		r := rule{column: column, pick: pickOf(l.Columns[column].Subtotal)}
		switch t := l.Columns[column].Subtotal; {
		case t == views.HostNone:
			r.run = lastMember
		case r.pick == running:
		case l.Mainframe:
			r.pick, r.run = l.mainframeRule(t, innermost)
		default:
			r.run = picked
		}
		rules = append(rules, r)
	}
	return rules
}

// mainframeRule is what z/OS makes of the subtotal types that should pick a value.
func (l *layout) mainframeRule(t views.HostSubtotal, innermost bool) (pick, run) {
	detailExtreme := t == views.HostDetailMax || t == views.HostDetailMin
	switch {
	case t == views.HostDetailFirst || t == views.HostDetailLast:
		return running, sumOfMembers
	case innermost && detailExtreme:
		return pickOf(t), lastMember
	case innermost && l.summary:
		return running, sumOfMembers
	case innermost && (t == views.HostFirst || t == views.HostLast):
		return pickOf(t), lastMember
	case t == views.HostLast && !l.has(views.HostMax, views.HostMin, views.HostDetailMax, views.HostDetailMin, views.HostFirst):
		return running, sumOfMembers
	}
	return pickOf(t), sumOfMembers
}

func (l *layout) has(types ...views.HostSubtotal) bool {
	return slices.ContainsFunc(l.Columns, func(c views.HostColumn) bool { return slices.Contains(types, c.Subtotal) })
}

// totals are the accumulators of a record or of an open group, by column.
type totals struct {
	rules   []rule
	running []amount
	// shown points at what each column's cell shows.
	shown  []*amount
	picked []amount
	// members counts the records or groups that have been added.
	members int64
}

// newTotals returns the totals of a group or, given no rules, of a record.
func newTotals(columns int, rules []rule) *totals {
	t := &totals{rules: rules, running: make([]amount, columns), picked: make([]amount, columns), shown: make([]*amount, columns)}
	for column := range t.shown {
		t.shown[column] = &t.running[column]
	}
	for _, r := range rules {
		if r.pick != running {
			t.shown[r.column] = &t.picked[r.column]
		}
	}
	return t
}

// add takes a record, or a closed group, into a group.
func (t *totals) add(member *totals) {
	for _, r := range t.rules {
		c := r.column
		if r.pick != running {
			t.offer(r, *member.shown[c], t.members == 0)
		}
		switch {
		case r.run == picked:
			t.running[c] = t.picked[c]
		case r.run == lastMember || t.members == 0:
			t.running[c] = member.running[c]
		default:
			t.running[c].add(&member.running[c])
		}
	}
	t.members++
}

// offer lets a value become the one that a rule picks. If the place is vacant, it does.
func (t *totals) offer(r rule, a amount, vacant bool) {
	held := &t.picked[r.column]
	undivided := a.undivided || held.undivided && !vacant
	switch r.pick {
	case greatest, least:
		if order, _ := a.number().Cmp(held.number()); vacant || order > 0 && r.pick == greatest || order < 0 && r.pick == least {
			*held = a
		}
		held.undivided = undivided
	default:
		if vacant || r.pick == last {
			*held = a
		}
	}
}

// clear empties a group.
func (t *totals) clear() {
	t.members = 0
	for _, r := range t.rules {
		t.running[r.column], t.picked[r.column] = amount{}, amount{}
	}
}

// calculate runs the calculations of some columns in order, each storing its result at once.
func (t *totals) calculate(l *layout, columns []int) {
	for _, column := range columns {
		t.running[column] = calculate(l.Columns[column].Calculate, t.running)
	}
}
