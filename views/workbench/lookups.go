package workbench

import (
	"fmt"
	"slices"
	"strings"

	"github.com/onepass/onepass/codec/zos"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/views"
	"github.com/onepass/onepass/views/logictext"
	"github.com/onepass/onepass/views/workbench/export"
)

// lookup finds a valid lookup by the name that logic gives, or returns nil.
func (s *scope) lookup(name *logictext.Name) *export.Lookup {
	lookup, hint := s.export.Lookup(name.Lookup, s.source.Record)
	if lookup == nil {
		s.refuse(name.Position(), hint, "unknown lookup %s", name.Lookup)
		return nil
	}
	if !s.checkValid(&lookup.Entity) {
		return nil
	}
	if lookup.Source != s.source.Record {
		s.warn(name.Position(), "", "lookup %s starts from logical record %s, and so takes its key from where that has its fields", lookup.Name, lookup.Source.Name)
	}
	return lookup
}

// found is the condition that a lookup finds a record.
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
	if join == nil || !s.checkValid(&field.Entity) {
		return operand{}
	}
	return s.fieldFound(join, field, at)
}

// fieldFound looks up a field's bytes, so that they are checked only if a view reads them.
func (s *scope) fieldFound(join *views.Join, field *export.Field, at views.Position) operand {
	record := anyRecord()
	if join.Table != nil {
		record = recordOf(join.Table.File)
	}
	o := s.fieldIn(record, field, at)
	read := o.read
	o.read = func(offset, length int) *views.Expr {
		return views.Lookup(join, read(offset, length)).Named(join.Lookup + "." + field.Name)
	}
	return o
}

// join returns the join of a lookup's last step, or nil after an error. That join fails if any step fails.
func (s *scope) join(lookup *export.Lookup, name *logictext.Name, at views.Position) *views.Join {
	s.checkSymbols(lookup, name)
	asOf := s.asOf(lookup, name, at)
	var joins []*views.Join
	for i, step := range lookup.Steps {
		key := s.key(step, joins, name.Symbols, at)
		if key == nil || asOf == nil || !s.checkValid(&step.Record.Entity) {
			return nil
		}
		if i > 0 {
			key = s.failingAfter(joins[i-1], key)
		}
		join := &views.Join{Lookup: lookup.Name, Keys: []*views.Expr{key}, AsOf: dateSought(step.Record, asOf)}
		if i < len(lookup.Steps)-1 {
			join.Lookup += fmt.Sprintf(" (step %d)", i+1)
		}
		if !s.complete(join, lookup, step, at) {
			return nil
		}
		joins = append(joins, join)
	}
	return joins[len(joins)-1]
}

// failingAfter makes a step's key fail wherever the step before fails, even if the key uses no field of that step.
func (r *reader) failingAfter(before *views.Join, key *views.Expr) *views.Expr {
	if slices.Contains(r.needs.Joins(key), before) {
		return key
	}
	// The second choice is a lookup that cannot succeed.
	return views.Choose(views.Found(before), key, views.Lookup(before, constant(make([]byte, key.Type.Width))))
}

// dateSought returns the date on which a reference record must be in force, or nil if its layout has no effective dates.
func dateSought(record *export.Record, asOf *views.Expr) *views.Expr {
	date := views.Retype(asOf, dayType)
	switch {
	case !record.Dated():
		return nil
	case record.From == nil && record.Exit == nil:
		// A date of zero finds nothing on z/OS, although it comes before every end.
		return views.When(views.Compare(asOf, views.NotEqual, views.Integer(0)), date)
	}
	return date
}

// complete gives a join the table or the exit that answers it, and reports whether it could.
func (s *scope) complete(join *views.Join, lookup *export.Lookup, step *export.Step, at views.Position) bool {
	switch exit := step.Record.Exit; {
	case exit == nil:
		return s.searchTable(join, step, at)
	case exit.Module == searchExit:
		return s.searchGroup(join, step, at)
	default:
		s.askExit(join, lookup, step, at)
		return true
	}
}

// asOf is the effective date as a CCYYMMDD number, or nil.
func (s *scope) asOf(lookup *export.Lookup, name *logictext.Name, at views.Position) *views.Expr {
	year, month, day := s.settings.RunDate.Date()
	date := dateFunctionOf(year, int(month), day, dayLayout, at)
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
		case !s.checkValid(&part.Field.Entity):
		case part.Step == export.EventRecord:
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

// constantKey is the bytes of a key part that is a constant or a symbol, or nil.
func (s *scope) constantKey(part export.KeyPart, symbols []logictext.Symbol) *views.Expr {
	to, text, at := part.Format, part.Value, part.At
	to.Date = ""
	if to.Usage != value.Text && strings.HasPrefix(text, " ") {
		text = "" // which is zero
	}
	x := literalOf(s.encode(text, at), at)
	if i := slices.IndexFunc(symbols, func(symbol logictext.Symbol) bool { return symbol.Name == part.Symbol }); i >= 0 {
		x = s.operand(symbols[i].Value)
		if x.form == broken {
			return nil
		}
		if to.Usage == value.Text && x.trimmedLength() > to.Length {
			s.refuse(x.at, "", "the value of $%s is longer than its key part, which has %d bytes", part.Symbol, to.Length)
		}
	}
	if x.form == literal && to.Usage != value.Text && !x.hex {
		x = s.asNumeral(x)
		if x.form == broken {
			return nil
		}
	}
	return s.constantCell(x, to, zos.File)
}
