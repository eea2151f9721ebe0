package extract

import (
	"slices"

	"github.com/onepass/onepass/logictable"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/views"
)

// A lookup or a fault that belongs to a record, and not to one of the rows that a fan makes of it,
// counts once for that record. This file keeps those counts right across rows and chunks.

// faultKey is a kind of fault, whichever machine has found it.
type faultKey struct {
	expr   *views.Expr
	reason string
}

// oncePerRecord returns the outermost machine to which a fault belongs, and those of its rows that have yet to count.
func (f *fault) oncePerRecord(rows *vector.Mask) (*machine, *vector.Mask) {
	m := f.machine
	for ; m.fan != nil && !m.fan.Varies(f.Node.Expr); m = m.fan.outer {
		rows = new(m.fan.origins(rows))
	}
	if len(m.fans) == 0 {
		return m, rows
	}
	key := faultKey{f.Node.Expr, f.Reason}
	counted := m.counted[key]
	rows = new(rows.Without(&counted))
	counted.Add(rows)
	m.counted[key] = counted
	return m, rows
}

// joinUser is a view that needs a join which rows of a fan inherit.
type joinUser struct {
	view  *views.View
	tally *viewTally
	// In that batch, the view has needed the join for the records in needed. It was the first view to need it for those in made.
	batch        uint64
	needed, made vector.Mask
}

// countSharedJoin counts a row of a join that fans inherit. The first view that needs the join for a record has
// performed it, and the others reuse it. Fans run last, so the first view may be counted last, and correct the others' counts.
func (m *machine) countSharedJoin(s *step) {
	records, j := *s.block.rows, s.join
	if s.effect == logictable.Reuses {
		records = *s.reused
	}
	for ; j.outer != nil; m, j = m.fan.outer, j.outer {
		records = m.fan.origins(&records)
	}
	user := j.user(s, m.batch)
	records.Remove(&user.needed)
	user.needed.Add(&records)
	made, searched := records, records
	for _, other := range j.users {
		if other == user || other.batch != m.batch {
			continue
		}
		shared := records.And(&other.made)
		searched.Remove(&shared)
		if other.view.ID < user.view.ID {
			made.Remove(&shared)
			continue
		}
		other.made.Remove(&shared)
		other.tally.performed -= int64(shared.Count())
		other.tally.reused += int64(shared.Count())
	}
	user.made.Add(&made)
	user.tally.performed += int64(made.Count())
	user.tally.reused += int64(records.Count() - made.Count())
	j.tally.reused += int64(records.Count() - searched.Count())
	j.tally.count(j, &searched, &j.node.Holds)
}

func (j *join) user(s *step, batch uint64) *joinUser {
	i := slices.IndexFunc(j.users, func(u *joinUser) bool { return u.view == s.row.View })
	if i < 0 {
		i, j.users = len(j.users), append(j.users, &joinUser{view: s.row.View, tally: s.tally})
	}
	u := j.users[i]
	if u.batch != batch {
		u.batch, u.needed, u.made = batch, vector.Mask{}, vector.Mask{}
	}
	return u
}
