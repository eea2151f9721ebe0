package host

import (
	"cmp"
	"errors"
	"slices"
	"sync"

	"github.com/onepass/onepass/control"
	"github.com/onepass/onepass/format/output"
	"github.com/onepass/onepass/records"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/views"
)

// View is the vector.Sink that takes one view's sorted records.
type View struct {
	*layout
	files *Files
	spec  output.Spec
	// out has one unit more at each end than the input: the header row, and what the end of the view writes.
	out output.File
	// exit is nil unless the view has a format exit.
	exit *formatExit
	// dropped is set if z/OS would never have come to the view.
	dropped bool

	// heading writes the first unit, once it is known whether there are any rows.
	heading    sync.Once
	headingErr error

	mu       sync.Mutex
	machines []*machine
	// units is one past the highest unit begun.
	units vector.Unit
}

// machine turns records into lines. Each thread has one, unless the view is formatted in turn.
type machine struct {
	*accumulator
	out *lines
	formatter
}

// formatter is a filer or a reporter.
type formatter interface {
	// take takes a record that has some keys in common with the one before it.
	take(r record, shared int)
	// end writes what is left of the records taken.
	end()
}

func newView(files *Files, l *layout, spec output.Spec, out output.File) *View {
	return &View{layout: l, files: files, spec: spec, out: out, dropped: slices.Contains(files.stopped, l.view.ExtractFile)}
}

// InTurn reports whether the view must be written one unit after another, with
// Shared true across units. Otherwise a summary's units must hold whole groups.
func (v *View) InTurn() bool {
	return v.page != nil || v.exit != nil || v.Limit > 0 || v.InheritBlanks || v.summary && len(v.view.Keys) > len(v.Keys)
}

// Writer returns a writer for one thread.
func (v *View) Writer() vector.Writer {
	return &writer{view: v, machine: v.machine(), to: v.out.Writer()}
}

// machine returns a new machine or, if the view is formatted in turn, its only one.
func (v *View) machine() *machine {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.InTurn() && v.machines != nil {
		return v.machines[0]
	}
	out := &lines{limit: v.Limit, exit: v.exit, first: func() error { return v.begin(true) }}
	out.batch.Columns = []*vector.Vector{vector.New(vector.Column{Type: recordType(v.HostView)})}
	m := &machine{accumulator: newAccumulator(v.layout), out: out}
	if v.page != nil {
		m.formatter = newReporter(m.accumulator, out)
		if v.spec.Framing == records.Fixed {
			out.length = v.spec.RecordLength
		}
	} else {
		m.formatter = newFiler(m.accumulator, out)
		if v.exit != nil && v.hasHeaderRow() {
			out.header = v.headerRow()
		}
		if v.Mainframe {
			out.excess = 1 // z/OS has built the next row by the time that it tests the limit
		}
	}
	v.machines = append(v.machines, m)
	return m
}

// stopped reports whether the machine has met the view's limit, or a fault that ends the run.
func (m *machine) stopped() bool { return m.out.exceeded() || m.faults.err != nil }

// begin writes the first unit, which is the header row if the view has one and also has rows.
func (v *View) begin(rows bool) error {
	v.heading.Do(func() {
		w := v.out.Writer()
		err := w.Begin(0)
		if err == nil && rows && v.hasHeaderRow() && v.exit == nil {
			row := vector.New(vector.Column{Type: recordType(v.HostView)})
			row.SetBytes(0, v.headerRow())
			err = w.Write(&vector.Batch{Rows: vector.FirstRows(1), Columns: []*vector.Vector{row}})
		}
		v.headingErr = errors.Join(err, w.End())
	})
	return v.headingErr
}

func (v *View) hasHeaderRow() bool { return v.HeaderRow && v.Media == views.HostDelimited }

// writer takes one thread's units.
type writer struct {
	view    *View
	machine *machine
	to      vector.Writer
	unit    vector.Unit
}

func (w *writer) Begin(unit vector.Unit) error {
	w.view.mu.Lock()
	w.unit, w.view.units = unit, max(w.view.units, unit+1)
	w.view.mu.Unlock()
	return w.to.Begin(unit + 1)
}

func (w *writer) Write(b *vector.Batch) error {
	if len(b.Rows) == 0 {
		return nil
	}
	return w.run(func(m *machine) {
		for _, row := range b.Rows {
			shared := 0
			if b.Shared != nil {
				shared = int(b.Shared[row])
			}
			m.take(record{b.Columns, int(row)}, shared)
			if m.stopped() {
				break
			}
		}
		m.keep()
	})
}

func (w *writer) End() (err error) {
	if !w.view.InTurn() {
		err = w.run((*machine).end)
	}
	return errors.Join(err, w.to.End())
}

// run lets the machine write to this thread's unit, unless it has stopped.
func (w *writer) run(work func(*machine)) error {
	m := w.machine
	if w.view.dropped || m.stopped() {
		return nil
	}
	m.out.to, m.faults.unit = w.to, w.unit
	work(m)
	return cmp.Or(m.faults.err, m.out.flush())
}

// Close ends the view, once every unit has ended, and puts what it knows in counts.
func (v *View) Close(counts *control.Formatted) error {
	w := &writer{view: v, machine: v.machine(), to: v.out.Writer()}
	err := w.Begin(v.units)
	if err == nil {
		err = w.run((*machine).end)
	}
	if err = errors.Join(err, v.begin(false), w.to.End()); err != nil {
		return err
	}
	if v.exit != nil {
		if err := v.exit.session.Close(); err != nil {
			return err
		}
	}
	v.count(counts)
	if counts.LimitReached && v.Mainframe {
		v.files.stop(v.view.ExtractFile)
	}
	_, err = v.out.Close()
	return err
}

func (v *View) count(counts *control.Formatted) {
	var events []event
	counts.RowsWritten, counts.RowsFiltered = 0, 0
	for _, m := range v.machines {
		counts.RowsWritten += m.out.rows
		counts.RowsFiltered += m.filtered
		counts.LimitReached = counts.LimitReached || m.out.exceeded()
		events = append(events, m.faults.events...)
	}
	counts.Events = append(counts.Events, mergeEvents(events)...)
	note := func(what string) {
		counts.Events = append(counts.Events, control.Event{Kind: control.MainframeRule, Subject: v.name(), What: what, Count: 1})
	}
	if counts.LimitReached && v.Mainframe {
		note("the output limit was exceeded, where z/OS ends the run of the extract file")
	} else if v.dropped {
		note("not formatted, because an earlier view of its extract file exceeded its output limit")
	}
}

// Layout describes the view's output for the control report. Only a fixed file without an exit has its columns at steady places.
func (v *View) Layout() control.Layout {
	layout := v.spec.Layout()
	for _, c := range v.cells {
		if c.printed && v.Media == views.HostFile && v.exit == nil {
			column := control.StoredColumn(v.view.Columns[c.column].Name, c.start, c.format)
			column.Key = c.key + 1
			layout.Columns = append(layout.Columns, column)
		}
	}
	return layout
}
