package passfile

import (
	"cmp"
	"slices"

	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/views"
	"github.com/onepass/onepass/views/logictext"
)

// scope says what the names of an expression mean: the fields of a file in the
// extract phase, or with no file the columns of a view in the format phase.
type scope struct {
	*reader
	file *file
	// entry, if set, supplies the subscripts that names leave out.
	entry *field
	// each, if set, is the lookup that has one of its records for each row.
	each *lookup
	// deciding is the field whose `when` is being lowered.
	deciding *field
	// view is the one that is being lowered, if any.
	view *view
	// calculating is the column whose calculate is being lowered, if any.
	calculating *column
	// joins are those made so far, which all views of a file share.
	joins map[joinKey]*lazy[*views.Join]
	// guards are the joins that an ISFOUND in the same AND or OR accounts for.
	guards []*views.Join
	// defaulted is set in a formula that has a default, for which a CASE needs no ELSE.
	defaulted bool
	// trial is set while a lookup is only being tried against a file.
	trial bool
	// alone is the expression that is a key's whole value, and so may have been meant as text.
	alone logictext.Expr
}

// newScope returns a scope on the file's records, or on one entry of a table in them.
func (f *file) newScope(entry *field) *scope {
	return &scope{reader: f.reader, file: f, entry: entry, joins: map[joinKey]*lazy[*views.Join]{}}
}

// rowScope returns the scope on a view's finished rows.
func (v *view) rowScope() *scope { return &scope{reader: v.reader, view: v} }

// of returns the scope for one view's expressions. It shares the joins made so far.
func (s *scope) of(v *view) *scope {
	own := *s
	own.view = v
	return &own
}

func (s *scope) conditionOf(t text) *views.Expr { return s.condition(s.parseCondition(t)) }

// name lowers a name that is no field: a column, a parameter or one that is built in.
func (s *scope) name(n *logictext.Name) *views.Expr {
	if s.file == nil {
		if s.mayBeOneName(n) {
			return nil
		}
		if c := s.view.columns.get(n.String()); c != nil {
			return s.view.finished(c, n.Position())
		}
	}
	if p := s.params.get(n.Field); p != nil && n.Lookup == "" && n.Of == nil && n.Subscripts == nil {
		return p.value
	}
	switch name := foldName(n.String()); {
	case s.file == nil:
		near := s.suggest(n.String(), slices.Concat(s.view.columns.names, s.params.names))
		s.errorf(n.Position(), "unknown column %s", n).Hint = cmp.Or(near, "calculate, having and assert see the view's columns, hidden ones too")
	case name == "source_file" || name == "record_number":
		return s.place(name)
	case name == "entry_number" && s.entry != nil && len(s.entry.subscripts) > 0:
		return s.entry.entryNumber()
	default:
		s.unknownField(s.file, n)
	}
	return nil
}

// reading resolves an expression that names a field. It reports false for any
// other, and returns no field if there was an error.
func (s *scope) reading(e logictext.Expr) (r reading, isField bool) {
	if s.file == nil {
		return r, false
	}
	switch e := e.(type) {
	case *logictext.Name:
		return s.field(e)
	case *logictext.Cast:
		return s.cast(e), true
	case *logictext.Call:
		if e.Function == logictext.Current || e.Function == logictext.Prior {
			r, isField = s.reading(e.Args[0])
			r.prior = e.Function == logictext.Prior
		}
	}
	return r, isField
}

// field resolves a name, as reading does. One without a lookup may turn out to be no field.
func (s *scope) field(n *logictext.Name) (r reading, isField bool) {
	if s.mayBeOneName(n) {
		return reading{}, true
	}
	if n.Lookup != "" {
		return s.lookedUp(n), true
	}
	if s.isCall(n) {
		return reading{}, false
	}
	candidates, n := s.file.meanings(n)
	switch {
	case len(candidates) == 0:
		return reading{}, false
	case n.Of == nil && s.params.get(n.Field) != nil:
		s.errorf(n.Position(), "%s is both a parameter and a field of %s", n.Field, s.file.name.value).Hint = "rename the parameter"
		return reading{}, true
	case len(candidates) > 1 && s.entry != nil: // the entry's own item needs no OF
		own := slices.DeleteFunc(slices.Clone(candidates), func(it *item) bool { return !it.within(s.entry.item) })
		if len(own) == 1 {
			candidates = own
		}
	}
	f := s.file.occurrence(candidates, n, s.entry)
	if f == nil {
		return reading{}, true
	}
	return reading{file: s.file, field: f, format: f.format, bare: s.readsBare(f)}, true
}

// lookedUp resolves lookup.field.
func (s *scope) lookedUp(n *logictext.Name) reading {
	if s.lookups.get(n.Lookup) == nil && s.files.get(n.Lookup) == s.file {
		s.errorf(n.Position(), "unknown lookup %s", n.Lookup).Hint = "a field of the source needs no prefix: write " + n.Field
		return reading{}
	}
	l := s.lookups.find(n.Lookup, n.Position())
	if l == nil || l.file() == nil {
		return reading{}
	}
	reference, join := l.file(), s.join(l, n)
	if join != nil && l.findsAll() && !join.Each && !s.trial {
		s.errorf(n.Position(), "lookup %s finds many records, so only a view with `each: %[1]s` can read their fields", l.name.value).Hint =
			"ISFOUND(" + l.name.value + ") says whether there is any; for their total, look up a view that sums them"
		return reading{}
	}
	candidates, n := reference.meanings(n)
	if len(candidates) == 0 {
		s.unknownField(reference, n)
	}
	f := reference.occurrence(candidates, n, nil)
	if f == nil || join == nil {
		return reading{}
	}
	return reading{file: reference, field: f, format: f.format, join: join}
}

// readsBare reports whether a field is read as it lies in the record. So it is in
// a `when`, for a record's type is often told by a field of one type's own group.
// Only a carried header's other fields keep their meaning there.
func (s *scope) readsBare(f *field) bool {
	if s.deciding == nil {
		return false
	}
	header := f.header()
	if header == nil || s.deciding.within(header.item) || header.within(s.deciding.item) {
		f.decides = f.decides || header != nil && header.within(s.deciding.item)
		return true
	}
	if header.presence.circular() {
		return true
	}
	s.file.presence(header) // which finds the fields that decide
	return f.decides
}

func (s *scope) cast(c *logictext.Cast) reading {
	r, isField := s.reading(c.X)
	switch {
	case isField && r.field == nil:
		return r
	case !isField && s.value(c.X) == nil:
		return reading{}
	case !r.hasBytes():
		s.errorf(c.Position(), "a cast needs a field that is stored in the record")
		return reading{}
	}
	if c.Usage != nil && *c.Usage != r.format.Usage {
		from := r.format
		r.format = value.Format{Usage: *c.Usage, Length: from.Length, Date: from.Date, Charset: from.Charset}
		if *c.Usage != value.Text {
			r.format.Decimals = from.Decimals
			r.format.Signed = from.Signed || from.Usage == value.Text
		}
		if s.file.record == nil && *c.Usage != value.Text && from.Length == 0 {
			r.format = r.file.localise(value.Format{Usage: value.Numeral, Decimals: from.Decimals, Signed: true})
		}
	}
	if c.NoDate {
		r.format.Date = ""
	}
	if err := r.format.Validate(); err != nil {
		s.errorf(c.Position(), "cannot cast %s: %v", r.field.label(), err)
		return reading{}
	}
	return r
}
