package logictable

import (
	"fmt"
	"slices"

	"github.com/onepass/onepass/views"
)

// maxRows is the most rows that a logic table may have.
const maxRows = 2_000_000

// compiler holds the state of one Compile. An emitter adds that of the view whose rows it is writing.
type compiler struct {
	interner
	resolver
	stager
	program *Program

	lowered       map[*views.Expr]lowered
	needs         *views.Needs
	resolvedJoins map[*views.Join]*Join
	sharedJoins   map[joinKey]*Join
	searches      map[*Join]searches
	tables        map[tableKey]*Table
	pipes         map[*views.File]*Set
	fannedOut     map[eachKey]*Set
	// fusedPipes has, for each view whose rows a reader takes as they are made, the pipe that carries them.
	fusedPipes map[*views.View]*views.File
	// rowless remembers the expressions that need no rows of their own.
	rowless map[*views.Expr]bool
	// unmatched names the lookups whose unmatched records a view reads.
	unmatched []string

	// rows counts those emitted, and goes on counting past maxRows.
	rows        int
	diagnostics views.Diagnostics
}

// Compile returns the logic table of a pass. Its error is views.Diagnostics.
func Compile(pass *views.Pass) (*Program, error) {
	c := &compiler{
		interner: newInterner(), resolver: newResolver(), program: &Program{Pass: pass},
		lowered: map[*views.Expr]lowered{}, needs: views.NewNeeds(), resolvedJoins: map[*views.Join]*Join{}, sharedJoins: map[joinKey]*Join{},
		tables: map[tableKey]*Table{}, pipes: map[*views.File]*Set{}, rowless: map[*views.Expr]bool{},
		fannedOut: map[eachKey]*Set{}, fusedPipes: map[*views.View]*views.File{}, searches: map[*Join]searches{},
	}
	if c.assignStages(); c.diagnostics.Failed() {
		return nil, c.diagnostics
	}
	c.compileSets()
	c.checkPipes()
	for _, join := range c.program.Joins {
		join.Tracked = slices.Contains(c.unmatched, join.Lookup)
	}
	c.compileTables()
	for _, misuse := range slices.Compact(slices.Sorted(slices.Values(c.misuses))) {
		c.refuse(views.Position{}, "%s", misuse)
	}
	if c.rows > maxRows || c.unrolledRows() > maxRows {
		c.refuse(views.Position{}, "the logic table has more than %d rows: split the pass, or simplify its derived fields, tables and pipes", maxRows)
	}
	if c.diagnostics.Failed() {
		return nil, c.diagnostics.Sorted()
	}
	c.number()
	c.placeTables()
	return c.program, nil
}

func (c *compiler) refuse(at views.Position, format string, args ...any) {
	c.diagnostics = append(c.diagnostics, views.Diagnostic{At: at, Message: fmt.Sprintf(format, args...)})
}

// number numbers the rows in the order of the listing. Row 1 is HD.
func (c *compiler) number() {
	next := RowNumber(2)
	for _, set := range c.program.allSets() {
		for _, row := range set.Rows {
			row.Number = next
			next++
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
