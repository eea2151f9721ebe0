package passfile

import (
	"slices"

	"github.com/onepass/onepass/views"
)

// source is one of a view's sources.
type source struct {
	file *file
	branch
	// unmatched is set if the source is that lookup's unmatched records.
	unmatched *lookup
	at        views.Position
}

// branch is the work of a view on one record of a source, or under each on one of its rows.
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
		if s.unmatched != nil && s.unmatched.hasExit() {
			v.errorf(spec.at, "lookup %s has an exit, so there is no file whose records could be unmatched", s.unmatched.name.value).Hint = "give the file a read exit instead"
		} else if s.unmatched != nil {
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
	if s.scope = v.scopeOn(s.file); s.scope != nil {
		v.branches = append(v.branches, &s.branch)
	}
	v.sources = append(v.sources, s)
}

// writeLogic gives the view its sources. It comes last, when all that its readers and lookups ask of it is known.
func (v *view) writeLogic() {
	for _, s := range v.sources {
		if s.scope == nil {
			continue
		}
		lowered := views.Source{File: s.file.events, Each: s.scope.rows(), Unmatched: s.unmatched != nil}
		var ofRecord, ofRow *views.Expr
		if s.unmatched != nil {
			lowered.File, ofRecord = v.unmatchedRecords(s.unmatched)
		}
		if s.scope.each == nil {
			ofRow = views.Both(s.file.presence(s.scope.entry), s.where)
		} else {
			// A record that the view does not want is not looked up, and makes no rows.
			var leading *views.Expr
			leading, ofRow = splitFilter(s.where)
			ofRecord = views.Both(ofRecord, leading)
		}
		if lowered.Each != nil {
			lowered.Each.Levels()[0].Where, ofRecord = ofRecord, nil
		}
		lowered.Logic = slices.Concat(keepOnly(ofRecord), keepOnly(ofRow), s.logic, []views.Statement{&views.Write{To: v.View, At: v.At}})
		v.Sources = append(v.Sources, lowered)
	}
}

// keepOnly returns logic that stops unless a condition holds. A nil condition always does.
func keepOnly(condition *views.Expr) []views.Statement {
	if condition == nil {
		return nil
	}
	return []views.Statement{&views.If{Condition: condition, Else: []views.Statement{&views.Stop{}}}}
}
