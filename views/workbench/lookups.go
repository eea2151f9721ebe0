package workbench

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/onepass/onepass/internal/value"
	"github.com/onepass/onepass/internal/value/zos"
	"github.com/onepass/onepass/views"
	"github.com/onepass/onepass/views/logictext"
	"github.com/onepass/onepass/views/workbench/export"
)

// lookup finds a sound lookup by the name that logic gives, or returns nil.
func (s *scope) lookup(name *logictext.Name) *export.Lookup {
	lookup, hint := s.export.Lookup(name.Lookup, s.source.Record)
	if lookup == nil {
		s.refuse(name.Position(), hint, "unknown lookup %s", name.Lookup)
		return nil
	}
	if !s.sound(&lookup.Entity) {
		return nil
	}
	if lookup.Source != s.source.Record {
		s.warn(name.Position(), "", "lookup %s starts from logical record %s, and so takes its key from where that has its fields", lookup.Name, lookup.Source.Name)
	}
	return lookup
}

func (s *scope) found(name *logictext.Name) *views.Expr {
	if lookup := s.lookup(name); lookup != nil {
		if join := s.join(lookup, name, name.Position()); join != nil {
			return views.Found(join)
		}
	}
	return views.Truth(false)
}

func (s *scope) lookupField(name *logictext.Name) operand {
	if lookup := s.lookup(name); lookup != nil {
		if field := s.fieldOf(lookup.Target(), name); field != nil {
			return s.lookedUp(lookup, field, name, name.Position())
		}
	}
	return operand{}
}

// lookedUp is a field of what a lookup finds, for the date and symbols that the name gives.
func (s *scope) lookedUp(lookup *export.Lookup, field *export.Field, name *logictext.Name, at views.Position) operand {
	join := s.join(lookup, name, at)
	if join == nil || !s.sound(&field.Entity) {
		return operand{}
	}
	return s.fieldFound(join, field, at)
}

// fieldFound looks up a field's bytes, so that they are checked only if a view reads them.
func (s *scope) fieldFound(join *views.Join, field *export.Field, at views.Position) operand {
	record := views.Input(0, bytesType(0))
	if join.Table != nil {
		record = recordOf(join.Table.File)
	}
	o := s.fieldIn(record, field, at)
	read := o.read
	o.read = func(offset, length int) *views.Expr {
		return lookUp(join, read(offset, length)).Named(join.Lookup + "." + field.Name)
	}
	return o
}

// lookUp is x for the record that a join finds. A fault in x counts where a view uses it, with x's policy.
func lookUp(join *views.Join, x *views.Expr) *views.Expr {
	return views.Lookup(join, x).Faulting(x.OnFault)
}

// join returns that of a lookup's last step, which fails if any step does; or nil.
func (s *scope) join(lookup *export.Lookup, name *logictext.Name, at views.Position) *views.Join {
	s.checkSymbols(lookup, name)
	asOf := s.asOf(lookup, name, at)
	var joins []*views.Join
	for i, step := range lookup.Steps {
		key := s.key(step, joins, name.Symbols, at)
		if key == nil || asOf == nil || !s.sound(&step.Record.Entity) {
			return nil
		}
		if i > 0 && !slices.Contains(lookupsOf(key), joins[i-1]) {
			// The lookup that cannot succeed makes the step fail with the one before it.
			key = views.Choose(views.Found(joins[i-1]), key, views.Lookup(joins[i-1], constant(make([]byte, key.Type.Width))))
		}
		join := &views.Join{Lookup: lookup.Name, Keys: []*views.Expr{key}}
		if i < len(lookup.Steps)-1 {
			join.Lookup += fmt.Sprintf(" (step %d)", i+1)
		}
		if step.Record.Dated() {
			join.AsOf = views.Retype(asOf, dayType)
		}
		if step.Record.Dated() && step.Record.From == nil && step.Record.Exit == nil {
			// A date of zero finds nothing on z/OS, although it comes before every end.
			join.AsOf = views.When(views.Compare(asOf, views.NotEqual, views.Integer(0)), join.AsOf)
		}
		if step.Record.Exit != nil {
			join = s.lookupExit(step, join, at)
		} else {
			join = s.search(step, join, at)
		}
		if join == nil {
			return nil
		}
		joins = append(joins, join)
	}
	return joins[len(joins)-1]
}

// asOf is the effective date as a CCYYMMDD number, or nil.
func (s *scope) asOf(lookup *export.Lookup, name *logictext.Name, at views.Position) *views.Expr {
	year, month, day := s.settings.RunDate.Date()
	date := momentOf(year, int(month), day, dayLayout, at)
	if name.Date != nil {
		given := s.operand(name.Date)
		if slices.ContainsFunc(lookup.Steps, func(step *export.Step) bool { return step.Record.Dated() }) {
			date = given
		}
	}
	return s.day(date)
}

func (s *scope) checkSymbols(lookup *export.Lookup, name *logictext.Name) {
	var known []string
	for _, step := range lookup.Steps {
		for _, part := range step.Key {
			if part.Symbol != "" {
				known = append(known, "$"+part.Symbol)
			}
		}
	}
	for _, symbol := range name.Symbols {
		if !slices.Contains(known, "$"+symbol.Name) {
			s.refuse(symbol.Position(), views.DidYouMean("$"+symbol.Name, known), "lookup %s has no symbol $%s", lookup.Name, symbol.Name)
		}
	}
}

// key is the bytes that a step searches for, or nil.
func (s *scope) key(step *export.Step, earlier []*views.Join, symbols []logictext.Symbol, at views.Position) *views.Expr {
	var parts []*views.Expr
	for _, part := range step.Key {
		var stored *views.Expr
		switch {
		case part.Field == nil:
			stored = s.constantKey(part, symbols)
		case !s.sound(&part.Field.Entity):
		case part.Step < 0:
			stored = s.convert(s.fieldIn(s.record, part.Field, at), part.Format, zos.File)
		default:
			stored = s.convert(s.fieldFound(earlier[part.Step], part.Field, at), part.Format, zos.File)
		}
		if stored == nil {
			return nil
		}
		parts = append(parts, stored)
	}
	return joined(parts)
}

func (s *scope) constantKey(part export.KeyPart, symbols []logictext.Symbol) *views.Expr {
	to, text, at := part.Format, part.Value, part.At
	if to.Date = ""; to.Usage != value.Text && strings.HasPrefix(text, " ") {
		text = ""
	}
	x := literalOf(s.encode(text, at), at)
	if i := slices.IndexFunc(symbols, func(symbol logictext.Symbol) bool { return symbol.Name == part.Symbol }); i >= 0 {
		if x = s.operand(symbols[i].Value); x.form == broken {
			return nil
		}
		if to.Usage == value.Text && len(value.Trim(x.text, zos.Charset.Blank())) > to.Length {
			s.refuse(x.at, "", "the value of $%s is longer than its key part, which has %d bytes", part.Symbol, to.Length)
		}
	}
	if x.form == literal && to.Usage != value.Text && !x.hex {
		if x = (operand{form: numeral, at: x.at, number: s.number(x)}); x.number == nil {
			return nil
		}
	}
	return s.constantCell(x, to, zos.File)
}

// search completes a join that searches a reference file, or returns nil.
func (s *scope) search(step *export.Step, join *views.Join, at views.Position) *views.Join {
	if join.Table = s.table(step); join.Table == nil {
		return nil
	}
	if sought, held := join.Keys[0].Type.Width, join.Table.Keys[0].Type.Width; sought != held {
		s.warn(step.At, "", "lookup %s builds a key of %d bytes, and the key of %s has %d", join.Lookup, sought, step.Record.Name, held)
		join.Keys[0] = s.ruled(views.Pad(join.Keys[0], held)).Placed(at)
	}
	return join
}

type tableID struct {
	file   *export.LogicalFile
	record *export.Record
}

// table returns the one table of a step's file and layout, or nil.
func (s *scope) table(step *export.Step) *views.Table {
	id, record := tableID{step.File, step.Record}, step.Record
	if table, made := s.tables[id]; made {
		return table
	}
	s.tables[id] = nil
	if len(record.Key) == 0 {
		s.refuse(step.At, "give it a primary key in the Workbench", "logical record %s has no key, so it cannot be looked up", record.Name)
		return nil
	}
	unsound := func(f *export.Field) bool { return f != nil && !s.sound(&f.Entity) }
	if !s.usable(step.File) || slices.ContainsFunc(record.Key, unsound) || unsound(record.From) || unsound(record.To) {
		return nil
	}
	file := s.newFile(step.File, record)
	for _, physical := range step.File.Files {
		bindings := bindingsOf(s.settings.ReferenceBindings, physical.InputDD)
		if bindings == nil {
			bindings = s.settings.Bindings
		}
		if physical.Pipe && bindingsOf(bindings, physical.InputDD) == nil {
			s.refuse(step.At, fmt.Sprintf("write it to a file in an earlier run, and bind that with --ref-dd %s=PATH", physical.InputDD),
				"a lookup cannot search %s, which is a pipe or token", physical.Name)
			return nil
		}
		file.Partitions = append(file.Partitions, s.partitions(physical, record, bindings)...)
	}
	table := &views.Table{File: file, Keys: []*views.Expr{s.heldKey(record, recordOf(file))}}
	if record.Dated() {
		table.Dates = s.bounds(record, recordOf(file))
	}
	s.tables[id] = table
	return table
}

// heldKey is the bytes of a reference record's key fields.
func (r *reader) heldKey(record *export.Record, stored *views.Expr) *views.Expr {
	var parts []*views.Expr
	for _, f := range record.Key {
		parts = append(parts, r.fieldIn(stored, f, f.At).bytes())
	}
	return joined(parts)
}

func (s *scope) bounds(record *export.Record, stored *views.Expr) *views.Bounds {
	bound := func(f *export.Field) *views.Expr {
		if f == nil {
			return nil
		}
		x := s.fieldIn(stored, f, f.At)
		x.format.Date = cmp.Or(x.format.Date, dayLayout)
		checked := s.dateNumber(x, dayLayout)
		// Zeros and nines are no dates, but they are the usual way to write an open bound.
		unchecked := checked.Faulting(views.Ignore)
		open := views.Or(views.Compare(unchecked, views.Equal, views.Integer(0)), views.Compare(unchecked, views.Equal, views.Integer(99999999)))
		return views.Choose(open, unchecked, checked)
	}
	from, to := bound(record.From), bound(record.To)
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
