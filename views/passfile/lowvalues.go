package passfile

import (
	"slices"

	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/views"
)

// keepLowValues lets a view's fixed outputs store text fields with the X'00' that pads them, which everything else
// takes for blanks. A column that only fixed outputs read has those bytes itself, and any other gets a hidden twin.
// It is not for a summary, whose rows stand for several records.
func (v *view) keepLowValues() {
	isFixed := func(o views.Output) bool { return o.Format == views.Fixed && o.SplitBy == nil }
	if v.Kind == views.Summary || !slices.ContainsFunc(v.Outputs, func(o views.Output) bool { return o.Format == views.Fixed }) {
		return
	}
	shared := v.readsColumns || v.rows != nil || slices.ContainsFunc(v.Outputs, func(o views.Output) bool { return !isFixed(o) })
	for index, c := range slices.Clone(v.Columns) {
		if c.Type.Kind != value.KindText || c.Hidden || c.Area == views.NotExtracted {
			continue
		}
		target, changed := index, false
		if shared || c.Area == views.SK {
			target = len(v.Columns)
		}
		programs := make([][]views.Statement, len(v.branches))
		for i, b := range v.branches {
			programs[i] = withLowValues(b.logic, index, target, &changed)
		}
		if !changed {
			continue
		}
		for i, b := range v.branches {
			b.logic = programs[i]
		}
		if target != index {
			v.Columns[index].Verbatim = target
			v.Columns = append(v.Columns, views.Column{Name: c.Name + " as stored", Type: c.Type, Area: views.DT, Format: c.Format, Hidden: true})
		}
	}
}

// withLowValues returns logic that gives the target column what it gives another, but as stored. The two may be one.
func withLowValues(logic []views.Statement, column, target int, changed *bool) (rewritten []views.Statement) {
	for _, statement := range logic {
		switch s := statement.(type) {
		case *views.If:
			branch := *s
			branch.Then, branch.Else = withLowValues(s.Then, column, target, changed), withLowValues(s.Else, column, target, changed)
			statement = &branch
		case *views.Assign:
			if s.Column != column {
				break
			}
			if target != column {
				rewritten = append(rewritten, s)
			}
			assign := *s
			assign.Column, assign.Value = target, asStored(s.Value)
			statement, *changed = &assign, *changed || assign.Value != s.Value
		}
		rewritten = append(rewritten, statement)
	}
	return rewritten
}

// asStored returns text with its padding as it is in the record, if it is a field that is only handed on.
func asStored(x *views.Expr) *views.Expr {
	stored := *x
	switch x.Op {
	case views.OpDecode:
		stored.Format.LowValuesPad = false
	case views.OpChoose, views.OpCarry, views.OpPrior, views.OpLookup, views.OpOtherwise, views.OpRecode, views.OpPad:
		stored.Args = slices.Clone(x.Args)
		for i, arg := range x.Args {
			if arg.Type.Kind == value.KindText {
				stored.Args[i] = asStored(arg)
			}
		}
	}
	if stored.Format == x.Format && slices.Equal(stored.Args, x.Args) {
		return x
	}
	return &stored
}
