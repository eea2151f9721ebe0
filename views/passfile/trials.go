package passfile

import (
	"math"
	"slices"
)

// A lookup does not name its events, so one that no view makes is tried against each file that could be theirs.

// check finds the errors of a lookup that nothing has used. Its event side must suit some file, or the entries of a table.
func (l *lookup) check() {
	if l.lowerTable() == nil || l.tried {
		return
	}
	files := append(l.eventFiles(), l.viewsRead()...)
	var nearest *file
	fewest := math.MaxInt
	for _, f := range files {
		suits, faults := l.try(f.newScope(nil))
		if suits {
			return
		}
		if faults > 0 && faults < fewest {
			nearest, fewest = f, faults
		}
	}
	if nearest != nil && !slices.ContainsFunc(files, l.suitsAnEntry) {
		l.joinOnTrial(nearest.newScope(nil)) // for its errors, with their hints
	}
}

// suitedFiles returns the event files in which the lookup can be made or, if there are none, the views that others read.
func (l *lookup) suitedFiles() []*file {
	unsuited := func(f *file) bool {
		suits, _ := l.try(f.newScope(nil))
		return !suits
	}
	if files := slices.DeleteFunc(l.eventFiles(), unsuited); len(files) > 0 {
		return files
	}
	return slices.DeleteFunc(l.viewsRead(), func(f *file) bool { return f == l.file() || unsuited(f) })
}

// viewsRead returns the rows of the views that are a source of some other.
func (r *reader) viewsRead() (files []*file) {
	for _, v := range r.views.all {
		if v.rows != nil && v.rows.read {
			files = append(files, v.rows)
		}
	}
	return files
}

func (l *lookup) suitsAnEntry(f *file) bool {
	return slices.ContainsFunc(f.entries.get(f.findEntries), func(entry *field) bool {
		suits, _ := l.try(f.newScope(entry))
		return suits
	})
}

// findEntries returns one entry of each of the file's tables.
func (f *file) findEntries() (entries []*field) {
	found := map[*item]bool{}
	for _, listed := range f.listed {
		for entry := listed; entry != nil; entry = entry.group {
			if entry.table && !found[entry.item] {
				found[entry.item] = true
				entries = append(entries, entry)
			}
		}
	}
	return entries
}

// try makes the lookup in a scope, counts its errors, and leaves no trace of either.
func (l *lookup) try(s *scope) (suits bool, faults int) {
	before := len(l.diagnostics)
	l.trying = true
	suits = l.joinOnTrial(s)
	l.trying = false
	faults = len(l.diagnostics) - before
	l.diagnostics = l.diagnostics[:before]
	return suits, faults
}

// joinOnTrial makes the lookup without counting as a use of it.
func (l *lookup) joinOnTrial(s *scope) (suits bool) {
	s.trial = true
	return s.joinNamed(l, l.name.at) != nil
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
