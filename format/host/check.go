package host

import (
	"fmt"
	"slices"

	"github.com/onepass/onepass/views"
)

// Check says why a Host view cannot be formatted, if it cannot.
func Check(view *views.View) error {
	l, err := newLayout(view, Clock{})
	if err == nil {
		_, err = l.recordLength(view.Outputs[0].Framing, view.Outputs[0].RecordLength)
	}
	return err
}

// Differences lists the ways in which strict rules give a Host view another
// result than z/OS would, whatever the data's faults. There are none under mainframe rules.
func Differences(view *views.View) (differences []string) {
	l, err := newLayout(view, Clock{})
	if err != nil || l.Mainframe {
		return nil
	}
	add := func(format string, args ...any) { differences = append(differences, fmt.Sprintf(format, args...)) }
	for column, c := range l.Columns {
		operands, _ := columnsRead(c.Calculate)
		if l.picksWrongly(c.Subtotal) {
			add("column %d: z/OS does not always give the value that the subtotal type %s names", column+1, c.Subtotal)
		}
		if slices.Contains(l.atTotal, column) && slices.Contains(operands, column) {
			add("column %d: its calculation can read the column itself, and z/OS repeats it before every column of a total", column+1)
		}
	}
	for k, key := range l.Keys {
		if c := &l.cells[view.Keys[k].Column]; c.printed && c.converted && !convertsKey(l.Media, key.Format, c.format) {
			add("column %d: z/OS copies the bytes of its sort key without converting them to the column's type", c.column+1)
		}
		if l.page != nil && k < l.page.innermost && l.page.keys[k].prefix != nil && key.Label == "" {
			add("sort key %d has a subtotal label but no label, so z/OS leaves its value out", k+1)
		}
	}
	if l.page != nil && l.summary && l.page.innermost == 0 {
		add("no sort key has a break heading, so z/OS prints nothing, not even the grand total")
	}
	if l.InheritBlanks {
		add("z/OS lets a blank cell inherit from the group before it")
	}
	if l.Limit > 0 && l.page == nil {
		add("past the output limit, z/OS writes one row more and then stops the run")
	} else if l.Limit > 0 {
		add("past the output limit, z/OS stops the run")
	}
	return differences
}

// picksWrongly reports whether z/OS can show another value than a subtotal type names.
func (l *layout) picksWrongly(t views.HostSubtotal) bool {
	if pickOf(t) == running || !l.summary && l.page == nil {
		return false
	}
	inner, _ := l.mainframeRule(t, true)
	outer, _ := l.mainframeRule(t, false)
	startsAtZero := l.summary && l.page != nil && t == views.HostDetailMax
	return inner == running || outer == running && l.page != nil || startsAtZero
}
