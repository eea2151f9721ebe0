// Package logictable compiles the views of a pass into one program of SAFR
// function codes. Equal expressions and equal joins, in any views, become one.
//
// Compile works in this order:
//
//  1. stages.go puts each view in the earliest stage that it can run in.
//  2. sets.go gives each file of a stage a set: the rows of all the views that read the file.
//  3. statements.go, conditions.go, operands.go and joins.go emit those rows. Branches only go
//     forward, so the interpreter can run each row over a whole batch of records.
//  4. tables.go adds a set to load each reference table.
//
// Each expression on a row goes through three steps:
//
//   - It is resolved (resolve.go). A column becomes the value that it holds at that point, and
//     PRIOR and carried fields become reads of an earlier record's inputs.
//   - It is lowered (lower.go). The chance that a lookup fails becomes an ordinary condition.
//   - It is interned (intern.go), so that equal expressions are one pointer, and are worked out once.
//
// catalogue.go defines each function code once, for the interpreter, the listing and the manual.
package logictable

import (
	"iter"
	"slices"

	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/views"
)

// Program is the logic table of a pass. It is only read once compiled.
type Program struct {
	Pass *views.Pass
	// Stages run one after another. There is at least one.
	Stages []*Stage
	// Tables and Sets are those of all the stages, each once.
	Tables []*Table
	Sets   []*Set
	// Pipes are run by the rows that write to them, or that fan out into them.
	Pipes []*Set
	// Joins has each join once, in order of ID.
	Joins []*Join
}

// SortKeysFrom returns the indexes of a table's values that go into some view's sort keys.
func (p *Program) SortKeysFrom(table *Table) (values []int) {
	for _, set := range slices.Concat(p.Sets, p.Pipes) {
		for _, row := range set.Rows {
			if row.Write == nil || row.Write.To == nil {
				continue
			}
			for place, column := range row.Write.To.Extracted() {
				if !slices.ContainsFunc(row.Write.To.Keys, func(k views.SortKey) bool { return k.Column == column }) {
					continue
				}
				for e := range row.Write.Values[place].Parts() {
					if e.Op == views.OpLookup && slices.ContainsFunc(p.Joins, func(j *Join) bool { return j.Found == e.Args[0] && j.Table == table }) {
						values = append(values, e.TableValue)
					}
				}
			}
		}
	}
	return values
}

// Set is the rows that run for each record of one file.
type Set struct {
	File *views.File
	Rows []*Row
	// Claimed is the condition that one of the file's `when`s applies to a record. It is nil unless this set counts the records that meet none.
	Claimed *views.Expr
	// Unmatched is set if the set must wait until every lookup has been made.
	Unmatched bool
	// Again is set if an earlier stage has read the same file.
	Again bool
	// First is the earliest set to read the same file on disk, or nil if this set is. Only the earliest sets records aside.
	First *Set
	// Carried are the carried values that the file's later sets read. A rejected record needs their headers too.
	Carried []*views.Expr
	// Searches are the tables that its own rows search.
	Searches []*Table
}

// WithPipes yields the set, and then each that runs within it because it reads a pipe or the rows of an EACH.
func (s *Set) WithPipes() iter.Seq[*Set] {
	return func(yield func(*Set) bool) {
		sets := []*Set{s}
		for i := 0; i < len(sets) && yield(sets[i]); i++ {
			for _, row := range sets[i].Rows {
				if pipe := row.Inner(); pipe != nil && !slices.Contains(sets, pipe) {
					sets = append(sets, pipe)
				}
			}
		}
	}
}

// RowNumber counts the rows of the whole table from 1.
type RowNumber int

// Row is one step of the program.
type Row struct {
	Number   RowNumber
	Function *Function
	Operands []Operand
	// View is nil outside a view; Sequence is the column's number from 1, or 0.
	View     *views.View
	Sequence int
	// Value is what the row tests or works out.
	Value *views.Expr
	// True and False index the set's Rows. A row that does not branch goes on to the next.
	True, False int

	// Join is set on the rows of a lookup, Write on a write, and Each on an EACH.
	Each  *Each
	Join  *Join
	Write *Write
	// Call is set on the row that calls an exit: a search, or an EACH.
	Call *views.Expr
	// Keeps is set on a store to a column whose last value a later record can read. It is the expression that reads that value.
	Keeps *views.Expr
	// Idle is set on an NV whose records do not count as read: they are the rows of an EACH, or the logic only makes joins for an unmatched view.
	Idle bool
	// note is what the listing shows after the operands.
	note string
}

// Code returns the row's function code, such as CFEC.
func (r *Row) Code() string {
	code := []byte(r.Function.Stem)
	for _, operand := range r.Operands[:r.Function.Operands] {
		code = append(code, byte(operand.Source))
	}
	return string(code)
}

// merges reports whether the row searches the records that a merge has at hand.
func (r *Row) merges() bool { return r.Function == fnSearchMerged && r.Call == nil }

// Pipe returns the set that the row feeds, or nil if it is not a write to a pipe.
func (r *Row) Pipe() *Set {
	if r.Write == nil {
		return nil
	}
	return r.Write.Pipe
}

// Inner returns the set that runs within the row: a pipe's, that of an EACH, or nil.
func (r *Row) Inner() *Set {
	if r.Each != nil {
		return r.Each.Set
	}
	return r.Pipe()
}

// Operand is a value that a row reads.
type Operand struct {
	Source Source
	// Label is its name in listings, and Value the lowered expression.
	Label string
	Value *views.Expr
}

// Write says what a row writes, and where to.
type Write struct {
	// To is the view or dataset; nil if the row writes to Pipe, or loads a table.
	To     *views.View
	Pipe   *Set
	Values []*views.Expr
	// Counted is false for a copy of the write before it.
	Counted bool
}

// Join is a search of a table, made at most once for each record. In lowered expressions
// it is the condition Found, whose JoinID is the join's ID. The arguments of Found are a guard,
// which is false if an earlier step failed, and then the keys, the date and the value within a range.
// A looked-up value is an OpLookup with Found as its argument, and a TableValue that indexes the table's Values.
type Join struct {
	ID     int
	Lookup string
	// Table is nil if the last argument of Found is the record itself, or empty.
	Table *Table
	Found *views.Expr
	// Call is set if an exit gives that record. Dated is set if the argument before the record is a date.
	Call  *views.Expr
	Dated bool
	// Tracked joins remember which records they found, for an unmatched view.
	Tracked bool
	// Among is set on the join of an EACH, which has one match in each row. It is the join that found all the matches.
	Among *Join
	// GivesValues is false if the pass only asks whether the join finds a record.
	GivesValues bool
}

// Merged reports whether the join reads its reference file alongside the events, instead of loading it.
func (j *Join) Merged() bool { return j.Table != nil && j.Table.Source.Merged }

// Table is a reference file as some joins search it. Its Set writes one row for
// each record that can be found: the keys, the bounds of dates and then of the
// range, the keys of its parent in a tree, the record's Position, and the values.
// The first values of a tree are zeros, in whose place the table puts its TreeValues.
type Table struct {
	Source *views.Table
	Set    *Set
	// Keys and Range are the types that both sides of a search are brought to.
	Keys   []value.Type
	Range  *value.Type
	Values []*views.Expr
	// Lookup names the first lookup that uses the table.
	Lookup string
}
