package passfile

import (
	"slices"

	"github.com/onepass/onepass/views"
)

// source is one of a view's sources.
type source struct {
	file     *file
	branches []*branch
	// unmatched is set if the source is that lookup's unmatched records.
	unmatched *lookup
	at        views.Position
}

// branch is the work of a view on one record of a source, or under each on one entry of its table.
type branch struct {
	scope *scope
	where *views.Expr
	logic []views.Statement
}

func (v *view) addSource(spec *sourceSpec) {
	s := &source{at: spec.at}
	switch {
	case spec.bad:
	case spec.File.given() == spec.Unmatched.given():
		v.errorf(spec.at, "a source is a file, a view or {unmatched: LOOKUP}")
	case spec.File.given():
		s.file = v.findFileOrView(spec.File)
	default:
		s.unmatched = v.lookups.find(spec.Unmatched.value, spec.Unmatched.at)
		if s.unmatched != nil {
			s.file = s.unmatched.file()
		}
	}
	if s.file == nil {
		return
	}
	if slices.ContainsFunc(v.sources, func(other *source) bool { return other.file == s.file && other.unmatched == s.unmatched }) {
		v.errorf(spec.at, "the view has %s as a source already", s.file.name.value)
		return
	}
	s.file.read = s.file.read || s.unmatched == nil
	for _, scope := range v.scopes(s.file) {
		s.branches = append(s.branches, &branch{scope: scope})
	}
	v.sources = append(v.sources, s)
	v.branches = append(v.branches, s.branches...)
}

// scopes returns the view's scope on a file, or under each one for every entry of the table.
func (v *view) scopes(f *file) []*scope {
	if !v.spec.Each.given() {
		return []*scope{f.scope.of(v)}
	}
	table := f.item(v.spec.Each)
	if table == nil {
		return nil
	}
	if !table.table {
		v.errorf(v.spec.Each.at, "%s is not a table", v.spec.Each.value).Hint = "each names the item that has OCCURS"
		return nil
	}
	var scopes []*scope
	for _, entry := range table.fields {
		scopes = append(scopes, f.newScope(entry).of(v))
	}
	return scopes
}

// writeLogic gives the view its sources. It comes last, when all that its readers and lookups ask of it is known.
func (v *view) writeLogic() {
	for _, s := range v.sources {
		lowered := views.Source{File: s.file.events}
		if s.unmatched != nil {
			lowered = v.unmatchedSource(s.unmatched)
		}
		for _, b := range s.branches {
			logic := append(b.logic, &views.Write{To: &v.View, At: v.At})
			switch condition := both(s.file.presence(b.scope.entry), b.where); {
			case condition == nil:
			case b.scope.entry == nil:
				logic = append([]views.Statement{keepOnly(condition)}, logic...)
			default:
				logic = []views.Statement{&views.If{Condition: condition, Then: logic}}
			}
			lowered.Logic = append(lowered.Logic, logic...)
		}
		v.Sources = append(v.Sources, lowered)
	}
}

func keepOnly(condition *views.Expr) views.Statement {
	return &views.If{Condition: condition, Else: []views.Statement{&views.Stop{}}}
}
