package compute

import (
	"slices"

	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/views"
	"github.com/onepass/onepass/views/function"
)

// bindApply binds the views.Routine that an expression carries, such as one of z/OS's conversions.
func bindApply(n *Node) {
	n.Vector = vector.New(n.Column)
	n.Run = n.routineRunner(n.Expr.Routine.New(), func(reason string) Fault { return Fault{Reason: reason} })
}

// routineRunner returns a Run that calls a routine and records its faults. For a condition, the routine writes 0 for
// false.
func (n *Node) routineRunner(routine views.RoutineFunc, newFault func(reason string) Fault) func(*vector.Mask) {
	args := make([]*vector.Vector, len(n.Args))
	for i := range n.Args {
		n.Args[i] = n.graph.Uncoded(n.Args[i])
		args[i] = n.Args[i].Vector
	}
	var found Fault // the rows with the latest reason
	fault := func(row int, reason string) {
		if reason != found.Reason {
			n.fault(found)
			found = newFault(reason)
		}
		found.Rows.Set(row)
	}
	return func(rows *vector.Mask) {
		routine(n.Vector, args, n.graph.Rows(rows), fault)
		if found.Reason != "" {
			n.fault(found)
			found = Fault{}
		}
		if n.Column.Kind == value.KindCondition {
			holds := n.graph.compareWith(n.Vector.Low, views.NotEqual, 0, rows)
			holds.Keep(rows)
			n.Holds.Add(&holds)
		}
	}
}

// bindCall runs a function's kernel on the rows in which no argument is empty.
func bindCall(n *Node) {
	for i, arg := range n.Args {
		n.Args[i] = n.graph.Convert(arg, n.Expr.Args[i].Type)
	}
	run := n.perEntry()
	if run == nil {
		if text := n.Args[0]; text.Expr.Op == views.OpDecode && text.Column.Kind == value.KindText && n.Expr.Function != function.Unpadded.Name && n.Expr.Function != function.In.Name {
			n.Args[0] = n.graph.derived(text, "unpadded", func() *views.Expr {
				return views.Call(function.Unpadded.Name, text.Expr.Type, []*views.Expr{text.Expr}, nil)
			})
		}
		n.Vector = vector.New(n.Column)
		run = n.routineRunner(function.Kernel(n.Expr), func(reason string) Fault {
			return Fault{Reason: reason, explain: func(row int) string { return n.Expr.Function + " of " + n.Args[0].Show(row) + ": " + reason }}
		})
	}
	var present vector.Mask
	n.Run = func(rows *vector.Mask) {
		present = *rows
		for _, arg := range n.Args {
			present.Remove(&arg.Vector.Empty)
		}
		run(&present)
		if present != *rows && n.Column.Kind != value.KindCondition {
			empty := rows.Without(&present)
			for row := range empty.All() {
				n.Vector.SetEmpty(row)
			}
		}
	}
}

// mostEntries is the size of the largest dictionary for which a function is evaluated in advance, on every entry.
const mostEntries = 1 << 16

// results holds a function's result for each entry of a dictionary: a number, or a code in results.dictionary.
type results struct {
	byCode     []int64
	dictionary *vector.Dictionary
}

// perEntry returns a Run that finds a call's results in a table, by the code of its first argument, or nil if the call
// does not allow that. The function then never runs for a row, and a text result is coded too.
func (n *Node) perEntry() func(*vector.Mask) {
	if keepsBlanks(n) { // Coded text is joined without its trailing blanks.
		return nil
	}
	text := n.Args[0]
	if d := text.Column.Dictionary; d == nil || d.Len() > mostEntries || slices.ContainsFunc(n.Args[1:], func(arg *Node) bool { return !arg.Constant || arg.Vector.Empty.Any() }) {
		return nil
	}
	known := share(n.graph, n.Expr, "results", n.resultsByEntry)
	if known == nil {
		return nil
	}
	n.Column.Dictionary = known.dictionary
	n.Vector = vector.New(n.Column)
	return func(rows *vector.Mask) {
		v, codes := n.Vector, text.Vector.Code
		for _, row := range n.graph.Rows(rows) {
			switch i, result := row%vector.Size, known.byCode[codes[row%vector.Size]]; {
			case v.Code != nil:
				v.Code[i] = int32(result)
			case n.Column.Kind != value.KindCondition:
				v.Low[i] = result
			case result != 0:
				n.Holds.Set(int(i))
			}
		}
	}
}

// resultsByEntry evaluates the call on every entry. It returns nil if an entry gives a fault, or the results would take
// too much memory.
func (n *Node) resultsByEntry() *results {
	const mostText = 16 << 20
	known, sound := new(results), true
	if n.Column.Spanned() {
		known.dictionary = vector.NewDictionary()
	}
	args := make([]*vector.Vector, len(n.Args))
	for i, arg := range n.Args[1:] {
		args[1+i] = arg.Vector.Spans(vector.FirstRows(vector.Size), new(vector.Vector))
	}
	kernel, out, spans := function.Kernel(n.Expr), vector.New(vector.Column{Type: n.Column.Type}), new(vector.Vector)
	for entries, rows := range n.Args[0].Column.Dictionary.Batches() {
		out.Reset()
		args[0] = entries.Spans(rows, spans)
		kernel(out, args, rows, func(int, string) { sound = false })
		for row := range rows {
			if known.dictionary == nil {
				known.byCode = append(known.byCode, out.Low[row])
			} else {
				known.byCode = append(known.byCode, int64(known.dictionary.Add(value.Trim(out.Bytes(row), n.Column.Charset.Blank()))))
			}
		}
		if !sound || known.dictionary != nil && known.dictionary.Memory() > mostText {
			return nil
		}
	}
	return known
}
