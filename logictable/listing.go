package logictable

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/onepass/onepass/views"
)

// List writes the stages, if there are several; the logic table, a row to a line; and then the rows that load the reference tables.
func (p *Program) List(w io.Writer) error {
	out := bufio.NewWriter(w)
	if len(p.Stages) > 1 {
		for _, stage := range p.Stages {
			_, _ = fmt.Fprintf(out, "stage %d\n  %s\n", stage.Number, strings.Join(stage.describe(), "\n  "))
		}
		_ = out.WriteByte('\n')
	}
	line := func(row *Row, text, targets string) {
		text = fmt.Sprintf("%7d %4d %-4s %-60s %s", row.Number, row.Sequence, row.Code(), text, targets)
		_, _ = fmt.Fprintln(out, strings.TrimRight(text, " ")) // Flush reports any error
	}
	_, _ = fmt.Fprintf(out, "%7s %4s %-4s %-60s %7s %7s\n", "row", "col", "code", "operands", "true", "false")
	last := &Row{Number: 1, Function: fnHeader}
	line(last, "", "")
	for _, set := range p.allSets() {
		makers := joinMakers{}
		for _, row := range set.Rows {
			text, targets := row.Describe(), ""
			switch row.Function.Effect {
			case StartsView:
				_ = out.WriteByte('\n')
			case Jumps:
				targets = fmt.Sprintf("%7d", set.Rows[row.True].Number)
			case Tests, Reuses, Searches:
				targets = fmt.Sprintf("%7d %7d", set.Rows[row.True].Number, set.Rows[row.False].Number)
			}
			if row.Function.Effect == Reuses {
				text += makers.note(row)
			}
			line(row, text, targets)
			last = row
		}
	}
	line(&Row{Number: last.Number + 1, Function: fnEnd}, "", "")
	return out.Flush()
}

// joinMakers holds the first view of a set to make each join.
type joinMakers map[*Join]*views.View

// note takes the JOIN rows in order, and returns the mark of those that reuse a join.
func (m joinMakers) note(row *Row) string {
	switch maker, made := m[row.Join]; {
	case !made:
		m[row.Join] = row.View
		return ""
	case maker == row.View:
		return " (reused)"
	default:
		return fmt.Sprintf(" (reused from view %d)", maker.ID)
	}
}

// Describe returns the row's operands, as the listing and the trace show them.
func (r *Row) Describe() string {
	var words []string
	for _, operand := range r.Operands {
		words = append(words, cmp.Or(operand.Label, "record"))
	}
	if len(words) == 2 && r.Function.Effect == Tests {
		return words[0] + " " + r.note + " " + words[1]
	}
	return strings.TrimSpace(strings.Join(words, ", ") + " " + r.note)
}
