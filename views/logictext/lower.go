package logictext

import (
	"iter"
	"slices"

	"github.com/onepass/onepass/views"
)

// Lowering turns statements into the model's. It does the flow of control, and
// leaves to the reader whatever has names and types.
type Lowering struct {
	Condition func(Expr) *views.Expr
	Assign    func(*Assign) []views.Statement
	// Write may be nil for pass files, whose logic has no WRITE.
	Write func(*Write) []views.Statement
}

// Program lowers what Parse returned. A record that a filter drops meets a Stop.
func (l Lowering) Program(program []Statement) []views.Statement {
	return l.block(program, Selects(program))
}

// block lowers statements. If mustSelect is set, a path without a SELECT drops the record.
func (l Lowering) block(block []Statement, mustSelect bool) []views.Statement {
	stop := []views.Statement{&views.Stop{}}
	var lowered []views.Statement
	for _, statement := range block {
		switch s := statement.(type) {
		case *If:
			decides := mustSelect && selects(s)
			lowered = append(lowered, &views.If{Condition: l.Condition(s.Condition), Then: l.block(s.Then, decides), Else: l.block(s.Else, decides)})
		case *Select:
			switch {
			case s.Condition != nil && s.Skip:
				lowered = append(lowered, &views.If{Condition: l.Condition(s.Condition), Then: stop})
			case s.Condition != nil:
				lowered = append(lowered, &views.If{Condition: l.Condition(s.Condition), Else: stop})
			case s.Skip:
				lowered = append(lowered, stop...)
			}
		case *Assign:
			lowered = append(lowered, l.Assign(s)...)
		case *Write:
			lowered = append(lowered, l.Write(s)...)
		}
	}
	if mustSelect && !Selects(block) {
		lowered = append(lowered, stop...)
	}
	return lowered
}

// Selects reports whether there is a bare SELECT anywhere in the statements.
func Selects(program []Statement) bool { return slices.ContainsFunc(program, selects) }

func selects(statement Statement) bool {
	switch s := statement.(type) {
	case *If:
		return Selects(s.Then) || Selects(s.Else)
	case *Select:
		return s.Condition == nil && !s.Skip
	}
	return false
}

// Statements yields every statement of a program, those within an IF included.
func Statements(program []Statement) iter.Seq[Statement] {
	return func(yield func(Statement) bool) { walk(program, yield) }
}

func walk(block []Statement, yield func(Statement) bool) bool {
	for _, statement := range block {
		if !yield(statement) {
			return false
		}
		if branch, isIf := statement.(*If); isIf && (!walk(branch.Then, yield) || !walk(branch.Else, yield)) {
			return false
		}
	}
	return true
}

// AlwaysAssigns reports whether every path through the statements gives the current column a value.
func AlwaysAssigns(program []Statement) bool {
	return slices.ContainsFunc(program, func(statement Statement) bool {
		switch s := statement.(type) {
		case *If:
			return AlwaysAssigns(s.Then) && AlwaysAssigns(s.Else)
		case *Assign:
			return s.Column == 0
		}
		return false
	})
}
