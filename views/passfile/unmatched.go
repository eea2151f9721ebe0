package passfile

import (
	"slices"

	"github.com/onepass/onepass/views"
)

// findUnmatched settles where the lookups behind the view's unmatched sources are made.
// That is wherever the pass makes them, or if it nowhere does, in every event file that suits.
func (v *view) findUnmatched() {
	for _, s := range v.sources {
		l := s.unmatched
		if l == nil || l.lowerTable() == nil {
			continue
		}
		if len(l.eventUses()) == 0 {
			for _, f := range l.suitedFiles() {
				f.scope.joinNamed(l, s.at)
			}
		}
		if len(l.eventUses()) == 0 && !v.diagnostics.Failed() {
			v.errorf(s.at, "no event file suits lookup %s, so all its records would be unmatched", l.name.value)
		}
	}
}

// eventUses returns the uses of the lookup on events, leaving out those on reference records alone.
func (l *lookup) eventUses() []use {
	events := l.eventFiles()
	return slices.DeleteFunc(slices.Clone(l.users), func(u use) bool {
		f := u.scope.file
		return !f.read && !slices.Contains(events, f)
	})
}

// unmatchedRecords returns the reference file of a lookup, and the condition that picks its unmatched
// records. It first gives the view sources that make the lookup for every event, so that the
// result depends neither on other views' filters nor on which views run.
func (v *view) unmatchedRecords(l *lookup) (*views.File, *views.Expr) {
	uses := l.eventUses()
	whole := map[*file]int{}
	for _, u := range uses {
		f, each, join := u.scope.file, u.scope.rows(), u.join
		if l.findsAll() && !join.Each {
			// Every record that answers the search is matched, and not only the first.
			join = new(*join)
			join.Each, each = true, &views.Each{Outer: each, Where: f.presence(u.scope.entry), Join: join}
		}
		search := &views.If{Condition: views.Both(f.presence(u.scope.entry), views.Found(join))}
		source, known := whole[f]
		if !known || each != nil {
			source = len(v.Sources)
			v.Sources = append(v.Sources, views.Source{File: f.events, Each: each})
		}
		if each == nil {
			whole[f] = source
		}
		v.Sources[source].Logic = append(v.Sources[source].Logic, search)
	}
	table := uses[0].join.Table
	return table.File, views.Both(table.Where, views.Unmatched(uses[0].join))
}
