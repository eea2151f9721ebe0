package host

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/onepass/onepass/codec/zos"
	"github.com/onepass/onepass/control"
	"github.com/onepass/onepass/vector"
)

const dividedByZero zos.Fault = "there is a division by zero, whose result is shown as zero"

// theFilter stands for a column in the faults of the format filter.
const theFilter = -1

// faults stops the view at the first wrong value or, under mainframe rules, counts them.
type faults struct {
	*layout
	// record is the one in hand, and unit the one that it came in.
	record *record
	unit   vector.Unit
	err    error
	events []event
}

// event counts one fault of one column, which was first met in some unit.
type event struct {
	column int
	unit   vector.Unit
	control.Event
}

// note takes a fault in a column, and the value if there is one to show.
func (f *faults) note(column int, fault zos.Fault, n fmt.Stringer) {
	what := string(fault)
	for i := range f.events {
		if e := &f.events[i]; e.column == column && e.What == what {
			e.Count++
			return
		}
	}
	subject := "the format filter"
	if column != theFilter {
		subject = fmt.Sprintf("column %d", column+1)
	}
	e := control.Event{Kind: control.MainframeRule, Subject: f.name() + ", " + subject, What: what, Count: 1, First: f.where()}
	f.events = append(f.events, event{column, f.unit, e})
	if !f.Mainframe && f.err == nil {
		if n != nil {
			what += fmt.Sprintf(" (the value is %v)", n)
		}
		f.err = fmt.Errorf("%s, at %s: %s; correct the view, or use --rules mainframe to go on as z/OS does", e.Subject, e.First, what)
	}
}

// where names the record in hand by its sort keys.
func (f *faults) where() string {
	var keys []string
	for k, key := range f.Keys {
		v, row := f.record.columns[f.view.Keys[k].Column], f.record.row
		if digits, ok := spellKey(key.Format, v.Bytes(row)); ok {
			keys = append(keys, string(digits))
		} else {
			keys = append(keys, v.Show(recordType(f.HostView), row))
		}
	}
	if keys == nil {
		return "an extract record"
	}
	return "the extract record with sort key " + strings.Join(keys, ", ")
}

// mergeEvents adds up the events of several threads.
func mergeEvents(events []event) (merged []control.Event) {
	slices.SortFunc(events, func(a, b event) int {
		return cmp.Or(cmp.Compare(a.column, b.column), cmp.Compare(a.What, b.What), cmp.Compare(a.unit, b.unit))
	})
	for i, e := range events {
		if i > 0 && e.column == events[i-1].column && e.What == events[i-1].What {
			merged[len(merged)-1].Count += e.Count
		} else {
			merged = append(merged, e.Event)
		}
	}
	return merged
}
