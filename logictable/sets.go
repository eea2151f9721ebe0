package logictable

import (
	"slices"

	"github.com/onepass/onepass/views"
)

// compileSets gives each file a set of all the views that read it. The views of
// a file's unmatched records get a second set, which runs after all the others.
func (c *compiler) compileSets() {
	type setKey struct {
		file      *views.File
		unmatched bool
	}
	sets := map[setKey]*Set{}
	for _, view := range c.program.Pass.Views {
		for _, source := range view.Sources {
			rows := c.compileSource(view, source)
			if source.File.Pipe != nil {
				c.pipe(source.File).append(rows)
				continue
			}
			key := setKey{source.File, slices.ContainsFunc(rows, func(r *Row) bool { return r.Function == fnUnmatched })}
			if sets[key] == nil {
				sets[key] = newSet(key.file)
				sets[key].Unmatched = key.unmatched
			}
			sets[key].append(rows)
		}
	}
	for _, unmatched := range []bool{false, true} {
		for _, file := range c.program.Pass.Files {
			if set := sets[setKey{file, unmatched}]; set != nil {
				if !unmatched {
					set.Claimed = c.claimed(file)
				}
				c.program.Sets = append(c.program.Sets, set)
			}
		}
	}
	for _, set := range slices.Concat(c.program.Pipes, c.program.Sets) {
		set.end()
	}
}

// claimed lowers a file's Claimed. A when that looks something up is not worth a join that no view needs.
func (c *compiler) claimed(file *views.File) *views.Expr {
	used := usage{seen: map[*views.Expr]bool{}}
	used.add(file.Claimed)
	if file.Claimed == nil || slices.ContainsFunc(used.all, func(e *views.Expr) bool { return e.Join != nil }) {
		return nil
	}
	return c.lower(c.resolve(file.Claimed, nil)).value
}

func newSet(file *views.File) *Set {
	read := fnRead
	if file.Token {
		read = fnReadToken
	}
	return &Set{File: file, Rows: []*Row{{Function: read, note: file.Name}}}
}

// append adds a view's rows, whose targets count from its first.
func (s *Set) append(rows []*Row) {
	for _, row := range rows {
		row.True += len(s.Rows)
		row.False += len(s.Rows)
	}
	s.Rows = append(s.Rows, rows...)
}

func (s *Set) end() {
	end := fnEndSet
	if s.File.Token {
		end = fnEndToken
	}
	s.Rows = append(s.Rows, &Row{Function: end, note: s.File.Name})
}
