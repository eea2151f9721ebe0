package logictext

import "strings"

// filter parses the statements of an extract filter, and returns the condition under which they keep a record.
func (p *parser) filter() Expr {
	start := place{p.at}
	p.context = ExtractFilter
	var f filterFolder
	condition, _ := f.decides(p.block())
	switch {
	case condition == nil:
		fail(start.at, "this filter does not depend on its conditions", "put SELECT or SKIP in one branch of an IF")
	case strings.HasPrefix(p.decision, "SKIP"):
		return &Unary{start, Not, condition}
	}
	return condition
}

// filterFolder turns a filter's statements into one condition. It counts the branches, each of which deepens that.
type filterFolder struct{ branches int }

// decides returns the condition under which a block reaches a SELECT or a SKIP: nil if it never does, or always does.
func (f *filterFolder) decides(block []Statement) (condition Expr, always bool) {
	add := func(at place, when Expr) {
		if condition != nil {
			when = &Binary{at, Or, condition, when}
		}
		condition = when
	}
	branch := func(at place, when Expr, inner []Statement) {
		f.branches++
		if f.branches > maxOperators {
			fail(at.at, "this filter has too many IFs", "put the values in a file, and look them up")
		}
		if reached, always := f.decides(inner); always {
			add(at, when)
		} else if reached != nil {
			add(at, &Binary{at, And, when, reached})
		}
	}
	for _, statement := range block {
		switch s := statement.(type) {
		case *If:
			branch(s.place, s.Condition, s.Then)
			branch(s.place, &Unary{s.place, Not, s.Condition}, s.Else)
		case *Select:
			if s.Condition == nil {
				return nil, true
			}
			add(s.place, s.Condition)
		}
	}
	return condition, false
}
