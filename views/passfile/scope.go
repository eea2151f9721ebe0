package passfile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/onepass/onepass/internal/value"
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
	// deciding is the field whose `when` is being lowered.
	deciding *field
	// view is the one that is being lowered, if any.
	view  *view
	joins map[joinKey]*lazy[*views.Join]
	// trial is set while a lookup is only being tried against a file.
	trial bool
	// alone is the expression that is a key's whole value, and so may have been meant as text.
	alone logictext.Expr
}

// newScope returns a scope on the file's records, or on one entry of a table in them.
func (f *file) newScope(entry *field) *scope {
	return &scope{reader: f.reader, file: f, entry: entry, joins: map[joinKey]*lazy[*views.Join]{}}
}

// of returns the scope for one view's expressions. It shares the joins made so far.
func (s *scope) of(v *view) *scope {
	own := *s
	own.view = v
	return &own
}

// knows reports whether a name means anything here.
func (s *scope) knows(name string) bool {
	if s.file == nil {
		return s.params.get(name) != nil || s.view != nil && s.view.columns.get(name) != nil
	}
	return s.params.get(name) != nil || s.file.items[foldName(name)] != nil
}

const quoteHint = `a text constant alone is written '"%s"', since YAML takes off the outer quotes`

// parseValue parses a key's value. A name alone needs no braces for its hyphens or blanks, unless it could be a subtraction.
func (s *scope) parseValue(t text) logictext.Expr {
	if t.bad {
		return nil
	}
	first, _, hyphenated := strings.Cut(t.value, "-")
	if subtracts := hyphenated && s.knows(first); s.knows(t.value) && !subtracts && !startsWithDigit(t.value) {
		return logictext.NewName(t.at, t.value)
	}
	tree, fault := logictext.ParseValue(t.source())
	if fault != nil {
		if t.style&(yaml.DoubleQuotedStyle|yaml.SingleQuotedStyle) != 0 && !strings.ContainsAny(t.value, `"(+*`) {
			fault.Hint = fmt.Sprintf(quoteHint, t.value)
		}
		s.diagnostics = append(s.diagnostics, *fault)
	}
	return tree
}

func startsWithDigit(name string) bool { return name != "" && name[0] >= '0' && name[0] <= '9' }

// parseName parses a key's value that is most likely just a name, whatever its characters.
func (s *scope) parseName(t text) logictext.Expr {
	if !t.bad && (s.knows(t.value) || !strings.ContainsAny(t.value, "{(.") && !qualifier.MatchString(t.value)) {
		return logictext.NewName(t.at, t.value)
	}
	if name, subscripts, found := strings.Cut(t.value, "("); found && s.knows(name) {
		t.value, t.doc = "{"+name+"}("+subscripts, nil
	}
	return s.parseValue(t)
}

func (s *scope) parseCondition(t text) logictext.Expr {
	if t.bad {
		return nil
	}
	if s.knows(t.value) {
		return logictext.NewName(t.at, t.value)
	}
	tree, fault := logictext.ParseCondition(t.source())
	if fault != nil {
		s.diagnostics = append(s.diagnostics, *fault)
	}
	return tree
}

func (s *scope) conditionOf(t text) *views.Expr { return s.condition(s.parseCondition(t)) }

// name lowers a name that is no field: a parameter, a column or one that is built in.
func (s *scope) name(n *logictext.Name) *views.Expr {
	if s.file == nil {
		if c := s.view.columns.get(n.String()); c != nil {
			return s.view.finished(c, n.Position())
		}
	}
	if n.Lookup == "" && n.Of == nil {
		if p := s.params.get(n.Field); p != nil && n.Subscripts == nil {
			return p.value
		}
		switch name := foldName(n.String()); {
		case s.file == nil:
		case name == "source_file":
			return views.SourceFile(s.collation)
		case name == "record_number":
			return views.RecordNumber()
		case name == "entry_number" && s.entry != nil && len(s.entry.subscripts) > 0:
			return views.Integer(s.entry.subscripts[len(s.entry.subscripts)-1])
		}
	}
	if s.file != nil {
		s.unknownField(s.file, n)
	} else {
		s.errorf(n.Position(), "unknown column %s", n).Hint =
			cmp.Or(s.suggest(n.String(), slices.Concat(s.view.columns.names, s.params.names)), "calculate, having and assert see the view's columns, hidden ones too")
	}
	return nil
}

func (s *scope) unknownField(f *file, n *logictext.Name) {
	if f.broken {
		return
	}
	hint := s.hintFor(f, n)
	if last := len(s.diagnostics) - 1; n.Hyphenated != "" && !strings.HasPrefix(n.Hyphenated, n.Field) && last >= 0 && s.diagnostics[last].Hint == hint && hint != "" {
		return // an earlier word of the same name has said it
	}
	s.errorf(n.Position(), "unknown field %s in %s", strings.TrimPrefix(n.String(), n.Lookup+"."), f.name.value).Hint = hint
}

// hintFor guesses what an unknown name was meant to be.
func (s *scope) hintFor(f *file, n *logictext.Name) string {
	switch {
	case f.items[foldName(n.Hyphenated)] != nil:
		return fmt.Sprintf("a hyphen subtracts: write %s or {%s}", foldName(n.Hyphenated), n.Hyphenated)
	case f.items[foldName(n.Field)] != nil:
		return fmt.Sprintf("%s is not in %s", n.Field, strings.Join(n.Of, " OF "))
	case n.Lookup != "":
		return s.suggest(n.Field, f.names)
	case s.lookups.get(n.Field) != nil:
		return fmt.Sprintf("it is a lookup: write %s.FIELD", n.Field)
	case s.view != nil && s.view.columns.get(n.Field) != nil && s.view.columns.get(n.Field).spec.isComputed():
		return "it is a column, which only calculate, having and assert can name"
	}
	near := cmp.Or(s.suggest(n.Field, f.names), s.suggest(n.Field, append([]string{"source_file", "record_number"}, s.params.names...)))
	switch {
	case s.alone == logictext.Expr(n):
		return strings.TrimSpace(near + " " + fmt.Sprintf(quoteHint, n.Field))
	case near == "" && n.Field == strings.ToUpper(n.Field):
		return "text goes in double quotes"
	}
	return near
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

func (s *scope) field(n *logictext.Name) (r reading, isField bool) {
	r.file = s.file
	entry := s.entry
	if n.Lookup != "" {
		l := s.lookups.find(s.reader, "lookup", n.Lookup, n.Position())
		if l == nil && s.files.get(n.Lookup) == s.file {
			s.diagnostics[len(s.diagnostics)-1].Hint = "a field of the source needs no prefix: write " + n.Field
		}
		if l == nil || l.file() == nil {
			return r, true
		}
		r.file, r.join, entry = l.file(), s.join(l, n), nil
	}
	candidates := r.file.candidates(n.Field, n.Of)
	if piped := r.file.items[foldName(n.Field+logictext.Subscripted(n.Subscripts))]; n.Subscripts != nil && piped != nil {
		candidates, n = piped, logictext.NewName(n.Position(), n.String()) // a column such as amount(2)
	}
	switch {
	case len(candidates) == 0 && n.Lookup == "":
		return r, false
	case len(candidates) == 0:
		s.unknownField(r.file, n)
	case n.Lookup == "" && n.Of == nil && s.params.get(n.Field) != nil:
		s.errorf(n.Position(), "%s is both a parameter and a field of %s", n.Field, r.file.name.value).Hint = "rename the parameter"
		return r, true
	case len(candidates) > 1 && entry != nil:
		if near := slices.DeleteFunc(slices.Clone(candidates), func(it *item) bool { return !it.within(entry.item) }); len(near) == 1 {
			candidates = near
		}
	}
	it := r.file.sole(candidates, n.Field, n.Position())
	if it == nil || it.bad || n.Lookup != "" && r.join == nil {
		return r, true
	}
	if r.field = s.occurrence(it, n, entry); r.field != nil {
		r.format, r.bare = it.format, n.Lookup == "" && s.readsBare(r.field)
	}
	return r, true
}

// occurrence applies a name's subscripts. Those of the tables that it shares with the entry may be left out.
func (s *scope) occurrence(it *item, n *logictext.Name, entry *field) *field {
	subscripts := n.Subscripts
	if missing := len(it.bounds) - len(subscripts); missing > 0 {
		for outer := entry; outer != nil; outer = outer.group {
			if outer.table && len(outer.subscripts) == missing && it.within(outer.item) {
				subscripts = slices.Concat(outer.subscripts, subscripts)
			}
		}
	}
	switch {
	case len(it.bounds) == 0 && len(subscripts) > 0:
		s.errorf(n.Position(), "%s is not in a table, so it takes no subscript", n.Field)
		return nil
	case len(subscripts) != len(it.bounds):
		s.errorf(n.Position(), "%s is in a table", n.Field).Hint = fmt.Sprintf("write %s, or give the view each", it.fields[0].label())
		return nil
	}
	for i, subscript := range subscripts {
		if subscript < 1 || subscript > it.bounds[i] {
			s.errorf(n.Position(), "%s is outside its table, whose entries are 1 to %d", n, it.bounds[i])
			return nil
		}
	}
	return it.occurrence(subscripts)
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
	case !isField || !r.field.stored() || r.field.condition != nil:
		s.errorf(c.Position(), "a cast needs a field that is stored in the record")
		return reading{}
	}
	if c.Usage != nil && *c.Usage != r.format.Usage {
		from := r.format
		r.format = value.Format{Usage: *c.Usage, Length: from.Length, Date: from.Date, Charset: from.Charset}
		if *c.Usage != value.Text {
			r.format.Decimals, r.format.Signed = from.Decimals, from.Signed || from.Usage == value.Text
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
