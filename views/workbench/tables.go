package workbench

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/onepass/onepass/views"
	"github.com/onepass/onepass/views/workbench/export"
)

// searchTable completes a join that searches a reference file, and reports whether it could.
func (s *scope) searchTable(join *views.Join, step *export.Step, at views.Position) bool {
	join.Table = s.table(step)
	if join.Table == nil {
		return false
	}
	if sought, held := join.Keys[0].Type.Width, join.Table.Keys[0].Type.Width; sought != held {
		s.warn(step.At, "", "lookup %s builds a key of %d bytes, and the key of %s has %d", join.Lookup, sought, step.Record.Name, held)
		join.Keys[0] = s.withFaultRule(views.Pad(join.Keys[0], held)).Placed(at)
	}
	return true
}

type tableID struct {
	file   *export.LogicalFile
	record *export.Record
}

// table returns the one table of a step's file and layout, or nil.
func (s *scope) table(step *export.Step) *views.Table {
	id, record := tableID{file: step.File, record: step.Record}, step.Record
	if table, made := s.tables[id]; made {
		return table
	}
	s.tables[id] = nil // so that its errors are reported once
	if len(record.Key) == 0 {
		s.refuse(step.At, "give it a primary key in the Workbench", "logical record %s has no key, so it cannot be looked up", record.Name)
		return nil
	}
	invalid := func(f *export.Field) bool { return f != nil && !s.checkValid(&f.Entity) }
	if !s.usable(step.File) || slices.ContainsFunc(record.Key, invalid) || invalid(record.From) || invalid(record.To) {
		return nil
	}
	file := s.newFile(step.File, record)
	for _, physical := range step.File.Files {
		bindings := views.BindingsOf(s.settings.ReferenceBindings, physical.InputDD)
		if bindings == nil {
			bindings = s.settings.Bindings
		}
		if physical.Pipe && views.BindingsOf(bindings, physical.InputDD) == nil {
			s.refuse(step.At, fmt.Sprintf("write it to a file in an earlier run, and bind that with --ref-dd %s=PATH", physical.InputDD),
				"a lookup cannot search %s, which is a pipe or token", physical.Name)
			return nil
		}
		file.Partitions = append(file.Partitions, s.partitions(physical, record, bindings)...)
	}
	table := &views.Table{File: file, Keys: []*views.Expr{s.referenceKey(record, recordOf(file))}}
	if record.Dated() {
		table.Dates = s.bounds(record, recordOf(file))
	}
	s.tables[id] = table
	return table
}

// referenceKey is the bytes of a reference record's key fields.
func (r *reader) referenceKey(record *export.Record, stored *views.Expr) *views.Expr {
	var parts []*views.Expr
	for _, f := range record.Key {
		parts = append(parts, r.fieldIn(stored, f, f.At).bytes())
	}
	return joined(parts)
}

// bounds are the effective dates of a reference record.
func (s *scope) bounds(record *export.Record, stored *views.Expr) *views.Bounds {
	from, to := s.effectiveDate(record.From, stored), s.effectiveDate(record.To, stored)
	if from != nil && to != nil {
		// On the day that it starts, z/OS finds a record without looking at its end.
		to = views.Choose(views.Compare(to, views.Less, from), from, to)
	}
	bounds := new(views.Bounds)
	if from != nil {
		bounds.From = views.Retype(from, dayType)
	}
	if to != nil {
		bounds.To = views.Retype(to, dayType)
	}
	return bounds
}

// effectiveDate is a field of a reference record as a CCYYMMDD number, or nil if there is no field.
func (s *scope) effectiveDate(f *export.Field, stored *views.Expr) *views.Expr {
	if f == nil {
		return nil
	}
	x := s.fieldIn(stored, f, f.At)
	x.format.Date = cmp.Or(x.format.Date, dayLayout)
	checked := s.dateNumber(x, dayLayout)
	// Zeros and nines are no dates, but they are the usual way to write an open bound.
	unchecked := checked.Faulting(views.Ignore)
	is := func(n int) *views.Expr { return views.Compare(unchecked, views.Equal, views.Integer(n)) }
	return views.Choose(views.Or(is(0), is(99999999)), unchecked, checked)
}
