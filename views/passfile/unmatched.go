package passfile

import (
	"slices"

	"github.com/onepass/onepass/views"
	"github.com/onepass/onepass/views/logictext"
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
				f.scope.join(l, logictext.NewName(s.at, ""))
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

// unmatchedSource starts the source that reads a lookup's unmatched records. It
// first adds sources that make the lookup for every event, so that the result
// depends neither on other views' filters nor on which views run.
func (v *view) unmatchedSource(l *lookup) views.Source {
	uses := l.eventUses()
	sources := map[*file]int{}
	for _, u := range uses {
		f := u.scope.file
		if _, known := sources[f]; !known {
			sources[f] = len(v.Sources)
			v.Sources = append(v.Sources, views.Source{File: f.events})
		}
		source := &v.Sources[sources[f]]
		source.Logic = append(source.Logic, &views.If{Condition: both(f.presence(u.scope.entry), views.Found(u.join))})
	}
	table := uses[0].join.Table
	return views.Source{File: table.File, Logic: []views.Statement{keepOnly(both(table.Where, views.Unmatched(uses[0].join)))}}
}
