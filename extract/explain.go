package extract

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/onepass/onepass/compute"
	"github.com/onepass/onepass/control"
	"github.com/onepass/onepass/logictable"
	"github.com/onepass/onepass/views"
)

// longestHex is how many of a field's bytes a message shows.
const longestHex = 64

// dataError says where the fault is in one of its rows, and what is wrong.
func (f *fault) dataError(row int) *control.DataError {
	if f.Node.Expr.Op == views.OpLookup {
		return f.machine.badValueCause(f.Node, row)
	}
	at := f.machine.placeOf(row)
	e := &control.DataError{Path: at.path, Record: at.record, Reason: f.Explain(row), Definition: whereabouts(f.user(row))}
	if view := f.user(row).View; view != nil {
		e.View = view.Name
	}
	switch f.Node.Expr.Op {
	case views.OpPrior:
		return e
	case views.OpCarry:
		e.Reason = fmt.Sprintf("%s may be its header, but cannot be read to tell: correct that record. "+
			"If it is no header, make `when` test the field with ISNUMERIC first; a header that fails that test leaves its details under the one before",
			f.machine.trackerOf(f.Node).unreadableHeaderOf(f.machine, row))
		return e
	}
	name, bytes := f.field(row)
	e.Field = f.machine.withEntries(name, row)
	if bytes != nil && bytes.Expr.Op == views.OpInput && f.machine.fan == nil && f.machine.set.File.Pipe == nil {
		e.Input = bytes.Expr.Input
	}
	if bytes != nil && !bytes.Vector.Empty.Has(row) {
		data := bytes.Vector.Bytes(row)
		e.Hex = fmt.Sprintf("%X", data[:min(len(data), longestHex)])
		if len(data) > longestHex {
			e.Hex += "..."
		}
	}
	if f.Node.Expr.Op == views.OpFault && len(f.Node.Args) > 1 {
		if failed := failedJoin(f.Node.Args[1], row); failed != nil {
			e.NotFound = control.NotFound{Lookup: failed.Expr.Name, Key: f.machine.keyOf(failed, row), Reference: f.machine.referenceOf(failed)}
			e.Reason = fmt.Sprintf("lookup %s found nothing for %s: add that record to %s, or correct the key. %s",
				e.NotFound.Lookup, e.NotFound.Key, e.NotFound.Reference, e.Reason)
		}
	}
	if answer := answerIn(f.Node); answer != nil && f.Node.Expr.Op != views.OpFault {
		e.Reason = fmt.Sprintf("in the record that exit %s gave for the key %s: %s", answer.Expr.Exit.Name, answer.Args[0].Show(row), e.Reason)
	}
	if advice := f.Node.Expr.Advice; advice != "" && !f.Node.Expr.Stops(f.Reason) {
		e.Reason += "; " + advice
	}
	if file := f.machine.set.File; file.Pipe != nil {
		e.Definition += ", reading " + file.Name // whose record, and not the event, has the field
	}
	if at := f.Node.Expr.At; at.File != "" {
		e.Definition = strings.TrimSuffix(at.String()+"; "+e.Definition, "; ")
	}
	return e
}

// user returns the first row that uses the faulty value for a record, or in any record if row is negative.
func (f *fault) user(row int) *logictable.Row {
	seen := map[*compute.Node]bool{}
	var reaches func(*compute.Node) bool
	reaches = func(n *compute.Node) bool {
		if n == f.Node || seen[n] {
			return n == f.Node
		}
		seen[n] = true
		return slices.ContainsFunc(n.Args, reaches)
	}
	for _, b := range f.machine.blocks {
		if row >= 0 && (!b.reached || !b.rows.Has(row)) {
			continue
		}
		for _, s := range b.steps {
			if slices.ContainsFunc(s.nodes(), reaches) {
				return s.row
			}
		}
	}
	return f.machine.set.Rows[0]
}

// whereabouts names the view and the column of a row.
func whereabouts(row *logictable.Row) string {
	switch {
	case row.View == nil:
		return ""
	case row.Sequence == 0:
		return "view " + row.View.Name
	}
	return fmt.Sprintf("view %s, column %s", row.View.Name, row.View.Columns[row.Sequence-1].Name)
}

// fieldOf returns the field that a value comes from, and the node of its bytes if the row has read them. Either may be missing.
func fieldOf(n *compute.Node, row int) (name string, bytes *compute.Node) {
	for ; ; n = n.Args[0] {
		name = cmp.Or(name, n.Expr.Name)
		switch op := n.Expr.Op; {
		case n.Expr.CutsField(), op == views.OpInput && n.Column.Spanned():
			return name, n
		case op == views.OpChoose && n.Args[1].Expr.Op != views.OpConstant:
			inner, bytes := fieldOf(n.Args[1], row)
			if !n.Args[0].Holds.Has(row) {
				bytes = nil
			}
			return cmp.Or(name, inner), bytes
		case op == views.OpLookup || op == views.OpChoose || len(n.Args) == 0:
			return name, nil
		}
	}
}

// field names the field at fault.
func (f *fault) field(row int) (name string, bytes *compute.Node) {
	switch f.Node.Expr.Op {
	case views.OpFault:
		return "", nil
	case views.OpSlice:
		// A field's name is on what reads its bytes.
		for _, e := range f.machine.set.Expressions() {
			if len(e.Args) > 0 && e.Args[0] == f.Node.Expr && e.Name != "" {
				return e.Name, f.Node
			}
		}
	}
	return fieldOf(cmp.Or(f.Blame, f.Node), row)
}

// failedJoin returns the first join of a condition that found nothing for a record.
func failedJoin(condition *compute.Node, row int) *compute.Node {
	if condition.Holds.Has(row) {
		return nil
	}
	switch condition.Expr.Op {
	case views.OpFound:
		return cmp.Or(failedJoin(condition.Args[0], row), condition)
	case views.OpAnd:
		if first := condition.Args[0]; !first.Holds.Has(row) {
			return failedJoin(first, row)
		}
		return failedJoin(condition.Args[1], row)
	case views.OpOr:
		return cmp.Or(failedJoin(condition.Args[0], row), failedJoin(condition.Args[1], row))
	}
	return nil
}

// referenceOf names the file that a join searches.
func (m *machine) referenceOf(join *compute.Node) string {
	compiled := m.worker.phase.program.Joins[join.Expr.JoinID-1]
	switch table := compiled.Table; {
	case compiled.Call != nil:
		return "exit " + compiled.Call.Exit.Name
	case table == nil:
		return "the reference file"
	case len(table.Source.File.Partitions) == 1 && table.Source.File.Partitions[0].Path != "":
		return table.Source.File.Name + " (" + table.Source.File.Partitions[0].Path + ")"
	}
	return compiled.Table.Source.File.Name
}

// keyOf spells out what a join searched for.
func (m *machine) keyOf(join *compute.Node, row int) string {
	var parts []string
	sought := join.Args[1:]
	if m.worker.phase.program.Joins[join.Expr.JoinID-1].Table == nil {
		sought = sought[:len(sought)-1] // The last is the record.
	}
	for _, part := range sought {
		name, _ := fieldOf(part, row)
		parts = append(parts, strings.TrimSpace(m.withEntries(name, row)+" "+part.Show(row)))
	}
	return cmp.Or(strings.Join(parts, ", "), "this record")
}
