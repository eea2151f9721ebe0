package passfile

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/onepass/onepass/views"
	"github.com/onepass/onepass/views/logictext"
)

// unknownField reports a name that is no field of a file.
func (s *scope) unknownField(f *file, n *logictext.Name) {
	if f.broken {
		return
	}
	s.errorf(n.Position(), "unknown field %s in %s", strings.TrimPrefix(n.String(), n.Lookup+"."), f.name.value).Hint = s.hintFor(f, n)
}

// hintFor guesses what an unknown name was meant to be.
func (s *scope) hintFor(f *file, n *logictext.Name) string {
	switch {
	case f.named(n.Field) != nil:
		return fmt.Sprintf("%s is not in %s", n.Field, strings.Join(n.Of, " OF "))
	case n.Lookup != "":
		return cmp.Or(s.suggest(n.Field, f.names), choices("field", f.names))
	case strings.Contains(n.Field, ","):
		return listHint(n.Field)
	case s.lookups.get(n.Field) != nil:
		return fmt.Sprintf("it is a lookup: write %s.FIELD", n.Field)
	}
	if l := s.lookupWith(n.Field); l != nil && s.view != nil {
		return fmt.Sprintf("%s has it: write %s.%s", l.file().name.value, l.name.value, n.Field)
	}
	if s.view != nil && s.view.computes(n.Field) {
		return "it is a column, which only calculate, having and assert can name"
	}
	near := cmp.Or(s.suggest(n.Field, f.names), s.suggest(n.Field, append([]string{"source_file", "record_number"}, s.params.names...)))
	switch {
	case s.alone == logictext.Expr(n):
		return strings.TrimSpace(near + " " + fmt.Sprintf(quoteHint, n.Field))
	case near != "":
		return near
	}
	const textHint = "text goes in double quotes"
	if n.Field == strings.ToUpper(n.Field) {
		return textHint
	}
	return joinHints(choices("field", f.names), textHint)
}

// computes reports whether the view has a column of that name that is more than a field.
func (v *view) computes(name string) bool {
	c := v.columns.get(name)
	return c != nil && (c.spec.Value.given() || c.spec.Logic.given() || c.spec.Calculate.given() || c.Aggregate == views.Count)
}

// lookupWith returns the first lookup whose reference file has a field of that name, or nil.
func (r *reader) lookupWith(name string) *lookup {
	if !r.hinting() {
		return nil
	}
	for _, l := range r.lookups.all {
		if f := l.file(); f != nil && f.named(name) != nil {
			return l
		}
	}
	return nil
}
