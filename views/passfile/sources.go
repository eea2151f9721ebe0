package passfile

import (
	"cmp"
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
		s.file = v.sourceFile(spec.File)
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

func (v *view) sourceFile(name text) *file {
	if f := v.files.get(name.value); f != nil {
		return f
	}
	feeder := v.views.get(name.value)
	switch {
	case feeder == nil:
		v.errorf(name.at, "unknown file %s", name.value).Hint =
			cmp.Or(v.files.suggest(name.value), v.views.suggest(name.value), choices("file", v.files.names))
		return nil
	case feeder.lowering.circular():
		v.errorf(name.at, "view %s feeds itself", feeder.Name)
		return nil
	}
	feeder.lower()
	switch {
	case feeder.Kind != views.ExtractOnly:
		v.errorf(name.at, "view %s sorts or sums, and only an extract-only view can be a source", feeder.Name).Hint = "read its output in a second run"
	case feeder.spec.Having.given() || feeder.spec.Limit.given():
		v.errorf(name.at, "view %s cannot be a source, because having and limit come after the extract", feeder.Name).Hint = "select its records with where"
	default:
		v.feeders = append(v.feeders, feeder)
		return feeder.asPipe()
	}
	return nil
}

// asPipe returns the file through which the view's extracted columns reach other views.
func (v *view) asPipe() *file {
	if v.pipe != nil {
		return v.pipe
	}
	f := &file{reader: v.reader, name: impliedText(v.At, v.Name), spec: &fileSpec{}, feeder: v, events: &views.File{Name: v.Name}, broken: len(v.branches) == 0}
	if len(v.sources) > 0 {
		f.framing.Charset = v.sources[0].file.framing.Charset
	}
	f.scope = f.newScope(nil)
	v.pipe = f
	for _, c := range v.columns.all {
		if c.Area == views.NotExtracted {
			continue
		}
		input := views.Input(len(f.events.Pipe), c.Type).Named(c.Name)
		f.addComputed(&item{name: c.Name, at: c.spec.Name.at, format: c.Format, piped: input, bad: c.bad})
		f.events.Fields = append(f.events.Fields, &views.Field{Name: c.Name, Format: c.Format, Offset: input.Input, Value: input})
		f.events.Pipe = append(f.events.Pipe, c.Type)
	}
	return f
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

// writeLogic gives the view its sources. It comes last, when it is known whether another view reads this one.
func (v *view) writeLogic(piped bool) {
	for _, s := range v.sources {
		lowered := views.Source{File: s.file.events}
		if s.unmatched != nil {
			lowered = v.unmatchedSource(s.unmatched)
		}
		for _, b := range s.branches {
			logic := append(b.logic, &views.Write{To: &v.View, At: v.At})
			if piped {
				logic = append(logic, &views.Write{Pipe: v.pipe.events, Copy: true, At: v.At})
			}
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
