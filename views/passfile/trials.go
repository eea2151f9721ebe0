package passfile

import (
	"slices"

	"github.com/onepass/onepass/views"
	"github.com/onepass/onepass/views/logictext"
)

// A lookup does not name its events, so one that no view makes is tried against each file that could be theirs.

// check finds the errors of a lookup that nothing has used. Its event side must suit some file, or the entries of a table.
func (l *lookup) check() {
	if l.lowerTable() == nil || l.tried {
		return
	}
	if suited, faults := l.suitedFiles(); len(suited) == 0 && !slices.ContainsFunc(l.eventFiles(), l.suitsAnEntry) {
		l.diagnostics = append(l.diagnostics, faults...)
	}
}

// suitedFiles returns the event files in which the lookup can be made, and the errors of the one that comes nearest.
func (l *lookup) suitedFiles() (suited []*file, nearest views.Diagnostics) {
	for _, f := range l.eventFiles() {
		if suits, faults := l.try(f.newScope(nil)); suits {
			suited = append(suited, f)
		} else if nearest == nil || len(faults) < len(nearest) {
			nearest = faults
		}
	}
	return suited, nearest
}

func (l *lookup) suitsAnEntry(f *file) bool {
	tried := map[*item]bool{}
	for _, listed := range f.listed {
		for entry := listed; entry != nil; entry = entry.group {
			if entry.table && !tried[entry.item] {
				tried[entry.item] = true
				if suits, _ := l.try(f.newScope(entry)); suits {
					return true
				}
			}
		}
	}
	return false
}

// try makes the lookup in a scope, and leaves no trace of that.
func (l *lookup) try(s *scope) (suits bool, faults views.Diagnostics) {
	before := len(l.diagnostics)
	s.trial = true
	suits = s.join(l, logictext.NewName(l.name.at, "")) != nil
	faults = slices.Clone(l.diagnostics[before:])
	l.diagnostics = l.diagnostics[:before]
	return suits, faults
}

// eventFiles returns the files that views read or that no lookup searches, or else just the reference file.
func (l *lookup) eventFiles() []*file {
	reference := l.file()
	searched := map[*file]bool{}
	for _, other := range l.lookups.all {
		searched[other.file()] = true
	}
	files := slices.DeleteFunc(slices.Clone(l.files.all), func(f *file) bool { return f == reference || searched[f] && !f.read })
	if len(files) == 0 {
		return []*file{reference}
	}
	return files
}
