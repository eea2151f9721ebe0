package logictable

import (
	"fmt"
	"slices"

	"github.com/onepass/onepass/internal/value"
	"github.com/onepass/onepass/views"
)

// maxRows is the most rows that a logic table may have.
const maxRows = 2_000_000

type compiler struct {
	interner
	resolver
	program *Program

	lowered       map[*views.Expr]lowered
	resolvedJoins map[*views.Join]*Join
	sharedJoins   map[joinKey]*Join
	tables        map[tableKey]*Table
	pipes         map[*views.File]*Set
	// rowless remembers the expressions that need no rows of their own.
	rowless map[*views.Expr]bool
	// unmatched names the lookups whose unmatched records a view reads.
	unmatched []string

	rows        int
	diagnostics views.Diagnostics
}

// Compile returns the logic table of a pass. Its error is views.Diagnostics.
func Compile(pass *views.Pass) (*Program, error) {
	c := &compiler{
		interner: newInterner(), resolver: newResolver(), program: &Program{Pass: pass},
		lowered: map[*views.Expr]lowered{}, resolvedJoins: map[*views.Join]*Join{}, sharedJoins: map[joinKey]*Join{},
		tables: map[tableKey]*Table{}, pipes: map[*views.File]*Set{}, rowless: map[*views.Expr]bool{},
	}
	c.compileSets()
	for _, join := range c.program.Joins {
		join.Tracked = slices.Contains(c.unmatched, join.Lookup)
	}
	c.compileTables()
	if c.rows > maxRows || c.unrolledRows() > maxRows {
		c.refuse(views.Position{}, "the logic table has more than %d rows: split the pass, or simplify its derived fields, tables and pipes", maxRows)
	}
	if c.diagnostics.Failed() {
		return nil, c.diagnostics.Sorted()
	}
	c.number()
	return c.program, nil
}

func (c *compiler) refuse(at views.Position, format string, args ...any) {
	c.diagnostics = append(c.diagnostics, views.Diagnostic{At: at, Message: fmt.Sprintf(format, args...)})
}

// compileSets gives each file a set of all the views that read it.
func (c *compiler) compileSets() {
	type setKey struct {
		file      *views.File
		unmatched bool
	}
	sets := map[setKey]*Set{}
	for _, view := range c.program.Pass.Views {
		for _, source := range view.Sources {
			rows, file := c.compileSource(view, source), source.File
			key := setKey{file, slices.ContainsFunc(rows, func(r *Row) bool { return r.Function == fnUnmatched })}
			switch {
			case file.Pipe != nil:
				c.pipe(file).append(rows)
				continue
			case sets[key] == nil:
				sets[key] = newSet(file)
				sets[key].Unmatched = key.unmatched
			}
			sets[key].append(rows)
		}
	}
	for _, unmatched := range []bool{false, true} {
		for _, file := range c.program.Pass.Files {
			if set := sets[setKey{file, unmatched}]; set != nil {
				c.program.Sets = append(c.program.Sets, set)
			}
		}
	}
	for _, set := range slices.Concat(c.program.Pipes, c.program.Sets) {
		set.end()
	}
	fed := map[*Set]bool{}
	for _, set := range c.program.Pipes {
		c.checkPipes(set, fed)
		for _, row := range set.Rows {
			if row.Function == fnSearchMerged {
				c.refuse(row.View.At, "lookup %s merges, so view %s must read a sorted file, not another view", row.Join.Lookup, row.View.Name)
			}
		}
	}
}

func (c *compiler) pipe(file *views.File) *Set {
	if c.pipes[file] == nil {
		c.pipes[file] = newSet(file)
		c.program.Pipes = append(c.program.Pipes, c.pipes[file])
	}
	return c.pipes[file]
}

// checkPipes refuses a pipe that feeds itself. A set is false in done while it is being checked.
func (c *compiler) checkPipes(set *Set, done map[*Set]bool) {
	if _, seen := done[set]; seen {
		return
	}
	done[set] = false
	for _, row := range set.Rows {
		if row.Write == nil || row.Write.Pipe == nil {
			continue
		}
		if finished, seen := done[row.Write.Pipe]; seen && !finished {
			c.refuse(row.View.At, "view %s writes to %s, which feeds that same view", row.View.Name, row.Write.Pipe.File.Name)
		}
		c.checkPipes(row.Write.Pipe, done)
	}
	done[set] = true
}

// unrolledRows counts a pipe's rows for each way that a record can reach it, as
// the interpreter binds them. Pipes that part and meet again can double that at each step.
func (c *compiler) unrolledRows() (total int) {
	counted := map[*Set]int{}
	var count func(*Set) int
	count = func(set *Set) int {
		rows, seen := counted[set]
		if seen {
			return rows
		}
		rows, counted[set] = len(set.Rows), 0
		for _, row := range set.Rows {
			if row.Write != nil && row.Write.Pipe != nil {
				rows = min(rows+count(row.Write.Pipe), maxRows+1)
			}
		}
		counted[set] = rows
		return rows
	}
	for _, set := range c.program.Sets {
		total += count(set)
	}
	return total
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
		row.True, row.False = row.True+len(s.Rows), row.False+len(s.Rows)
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

// compileTables writes the set that loads each table, after those of the tables that it searches itself.
func (c *compiler) compileTables() {
	for i := 0; i < len(c.program.Joins); i++ { // a table's keys may add joins, and values to other tables
		table := c.program.Joins[i].Table
		if table == nil {
			continue
		}
		for _, e := range c.tableRow(table) {
			c.lower(e)
		}
		if where := table.Source.Where; where != nil {
			c.lower(c.resolve(where, nil))
		}
	}
	var load func(*Table)
	load = func(t *Table) {
		if t == nil || t.Set != nil {
			return
		}
		t.Set = newSet(t.Source.File)
		t.Set.append(c.compileLoad(t))
		t.Set.end()
		for _, row := range t.Set.Rows {
			switch row.Function {
			case fnSearchMerged:
				c.refuse(views.Position{}, "lookup %s merges, so it cannot be made for the reference file of lookup %s", row.Join.Lookup, t.Lookup)
			case fnSearch:
				if load(row.Join.Table); !slices.Contains(c.program.Tables, row.Join.Table) {
					c.refuse(views.Position{}, "lookup %s cannot be loaded, because its file's fields need it", row.Join.Lookup)
				}
			}
		}
		c.program.Tables = append(c.program.Tables, t)
	}
	for _, join := range c.program.Joins {
		load(join.Table)
	}
}

// tableRow returns the resolved values that loading a table writes.
func (c *compiler) tableRow(t *Table) []*views.Expr {
	var row []*views.Expr
	add := func(e *views.Expr, typ *value.Type) {
		if e == nil {
			return
		}
		if e = c.resolve(e, nil); typ != nil {
			e = fitted(e, *typ)
		}
		row = append(row, c.required(e))
	}
	for i, key := range t.Source.Keys {
		add(key, &t.Keys[i])
	}
	if bounds := t.Source.Dates; bounds != nil {
		add(bounds.From, nil)
		add(bounds.To, nil)
	}
	if bounds := t.Source.Range; bounds != nil {
		add(bounds.From, t.Range)
		add(bounds.To, t.Range)
	}
	position := *views.RecordNumber()
	position.Index, position.Type.Digits = 1, 18
	return append(append(row, &position), t.Values...)
}

// number numbers the rows in the order of the listing. Row 1 is HD.
func (c *compiler) number() {
	next := RowNumber(2)
	for _, set := range c.program.allSets() {
		for _, row := range set.Rows {
			row.Number, next = next, next+1
		}
	}
}

// allSets returns the sets in the order of the listing: the extract table, then the reference table.
func (p *Program) allSets() []*Set {
	sets := slices.Concat(p.Pipes, p.Sets)
	for _, table := range p.Tables {
		sets = append(sets, table.Set)
	}
	return sets
}
