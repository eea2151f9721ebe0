package logictable

import (
	"slices"

	"github.com/onepass/onepass/views"
)

// compileSets gives each stage its sets, and notes which of them read a file again.
func (c *compiler) compileSets() {
	read, first := map[*views.File]bool{}, map[*views.File]*Set{}
	for _, stage := range c.program.Stages {
		c.compileStage(stage)
		for _, set := range stage.Sets {
			if set.File.View != nil {
				continue
			}
			if set.First = first[set.File]; set.First == nil {
				first[set.File] = set
			} else {
				set.First.carryFor(set)
			}
			if set.Unmatched {
				continue
			}
			if set.Again = read[set.File]; !set.Again {
				set.Claimed = c.claimed(set.File)
			}
			read[set.File] = true
		}
		c.program.Sets = append(c.program.Sets, stage.Sets...)
	}
	for _, set := range slices.Concat(c.program.Pipes, c.program.Sets) {
		set.end()
	}
}

// carryFor adds the carried values of a later reading to the first reading of a file. It skips those that need a lookup.
func (s *Set) carryFor(later *Set) {
	for _, e := range later.Expressions() {
		if e.Op != views.OpCarry || slices.Contains(s.Carried, e) {
			continue
		}
		if !slices.ContainsFunc(slices.Collect(e.Parts()), func(part *views.Expr) bool { return part.Op == views.OpFound }) {
			s.Carried = append(s.Carried, e)
		}
	}
}

// compileStage gives each file a set of all the stage's views that read it. The views of
// a file's unmatched records get a second set, which runs after all the others.
func (c *compiler) compileStage(stage *Stage) {
	type setKey struct {
		file      *views.File
		unmatched bool
	}
	sets := map[setKey]*Set{}
	for _, view := range stage.Views {
		for _, source := range view.Sources {
			file, rows := source.File, c.compileSource(view, source)
			if c.fused[sourceKey{view, file}] {
				file = c.fusedPipes[file.View]
			}
			if file.Pipe != nil {
				c.place(c.pipe(file), view, source, rows)
				continue
			}
			key := setKey{file, source.Unmatched}
			if sets[key] == nil {
				sets[key] = newSet(file)
				sets[key].Unmatched = key.unmatched
				stage.Sets = append(stage.Sets, sets[key])
			}
			c.place(sets[key], view, source, rows)
		}
	}
	c.orderSets(stage.Sets)
}

// claimed lowers a file's Claimed. It returns nil if a `when` needs a lookup: the count is not worth a join that no view needs.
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
