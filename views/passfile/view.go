package passfile

import (
	"cmp"
	"slices"

	"github.com/onepass/onepass/views"
	"github.com/onepass/onepass/views/logictext"
)

type view struct {
	*reader
	views.View
	name text
	spec *viewSpec

	columns  index[*column]
	sources  []*source
	branches []*branch
	// extracted is how many columns have been lowered, and so can be read as COL.n.
	extracted int
	lowered   lazy[bool]
	// pipe is the view as other views read it.
	pipe *file
	// feeders are the views whose pipes this one reads.
	feeders []*view
}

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

// numberViews gives each view without an id the next that is free after the view before it.
func (r *reader) numberViews() {
	taken := map[views.ViewID]*view{}
	for _, v := range r.views.all {
		if v.ID = views.ViewID(v.spec.ID.value); !v.spec.ID.given() || v.spec.ID.bad {
			continue
		}
		if other := taken[v.ID]; other != nil {
			r.errorf(v.spec.ID.at, "view %s has the id %d already", other.name.value, v.ID)
		}
		taken[v.ID] = v
	}
	var last, free views.ViewID
	for _, v := range r.views.all {
		if !v.spec.ID.given() {
			for free = max(free, last) + 1; taken[free] != nil; {
				free++
			}
			v.ID = free
		}
		last = v.ID
	}
}

func (v *view) lower() {
	v.lowered.get(func() bool {
		spec := v.spec
		v.Name, v.At, v.Title, v.Limit = v.name.value, v.name.at, v.interpolate(spec.Title), int64(spec.Limit.value)
		for i := range spec.Source {
			v.addSource(&spec.Source[i])
		}
		v.declareColumns()
		if v.values += len(v.branches) * len(v.columns.all); v.values > maxValues {
			v.errorf(v.At, "the views of a pass have at most %d columns in all, counting each for every source and table entry", maxValues)
			v.branches = nil
		}
		if len(v.branches) > 0 {
			v.lowerColumns()
			v.lowerRows()
		}
		v.placeInExtract()
		v.lowerOutputs()
		return true
	})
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
		if s.unmatched = v.lookups.find(v.reader, "lookup", spec.Unmatched.value, spec.Unmatched.at); s.unmatched != nil {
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
	v.sources, v.branches = append(v.sources, s), append(v.branches, s.branches...)
}

func (v *view) sourceFile(name text) *file {
	if f := v.files.get(name.value); f != nil {
		return f
	}
	feeder := v.views.get(name.value)
	switch {
	case feeder == nil:
		v.errorf(name.at, "unknown file %s", name.value).Hint = cmp.Or(v.suggest(name.value, v.files.names), v.suggest(name.value, v.views.names))
		return nil
	case feeder.lowered.circular():
		v.errorf(name.at, "view %s feeds itself", feeder.name.value)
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
	f := &file{reader: v.reader, name: v.name, spec: &fileSpec{}, feeder: v, events: &views.File{Name: v.Name}, broken: len(v.branches) == 0}
	if len(v.sources) > 0 {
		f.framing.Charset = v.sources[0].file.framing.Charset
	}
	f.scope, v.pipe = f.newScope(nil), f
	for _, c := range v.columns.all {
		if c.Area == views.NotExtracted {
			continue
		}
		input := views.Input(len(f.events.Pipe), c.Type).Named(c.Name)
		it := &item{name: c.Name, unique: c.Name, at: c.spec.Name.at, format: c.Format, piped: input, bad: c.bad}
		f.register(it)
		f.listed = append(f.listed, it.newField(nil, nil))
		f.events.Fields = append(f.events.Fields, &views.Field{Name: c.Name, Format: c.Format, Offset: input.Index, Value: input})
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

func (v *view) lowerColumns() {
	if v.spec.Where.given() {
		tree := v.branches[0].scope.parseCondition(v.spec.Where)
		for _, b := range v.branches {
			b.where = b.scope.condition(tree)
		}
	}
	for _, c := range v.columns.all {
		if c.Area != views.NotExtracted {
			v.extract(c)
		}
		v.extracted++
	}
	for _, c := range v.columns.all {
		if c.Area == views.NotExtracted {
			v.calculate(c)
		}
		v.Columns = append(v.Columns, c.Column)
	}
	switch {
	case len(v.Columns) == 0 && !v.spec.bad && !v.branches[0].scope.file.broken:
		v.errorf(v.At, "view %s has no columns", v.Name)
	case len(v.Columns) > 0 && len(v.Extracted()) == 0:
		v.errorf(v.At, "view %s needs a column that is taken from its records", v.Name)
	}
}

// lowerRows lowers the conditions on finished rows.
func (v *view) lowerRows() {
	s := &scope{reader: v.reader, view: v}
	if v.spec.Having.given() {
		v.Having = s.conditionOf(v.spec.Having)
	}
	for _, assert := range v.spec.Assert {
		v.Asserts = append(v.Asserts, views.Assert{Text: assert.value, Condition: s.conditionOf(assert)})
	}
}

func (v *view) placeInExtract() {
	if v.Kind == views.ExtractOnly {
		v.misplaced(v.spec.ExtractFile.place, "extract_file", "a view that sorts or sums")
	} else {
		v.ExtractFile = cmp.Or(v.spec.ExtractFile.value, 1)
	}
	v.Summarise = v.Kind == views.Summary && v.spec.ExtractSummary.or(true)
}

// findUnmatched settles where the lookups behind the view's unmatched sources are made.
// That is wherever the pass makes them, or if it nowhere does, in every event file that suits.
func (v *view) findUnmatched() {
	for _, s := range v.sources {
		l := s.unmatched
		if l == nil || l.lowerTable() == nil {
			continue
		}
		if len(l.eventUses()) == 0 {
			suited, _ := l.suitedFiles()
			for _, f := range suited {
				f.scope.join(l, logictext.NewName(s.at, ""))
			}
		}
		if len(l.eventUses()) == 0 && !v.diagnostics.Failed() {
			v.errorf(s.at, "no event file suits lookup %s, so all its records would be unmatched", l.name.value)
		}
	}
}

// eventUses returns the uses of the lookup on events, leaving out those on reference records alone.
func (l *lookup) eventUses() []use {
	events := l.eventFiles(l.file())
	return slices.DeleteFunc(slices.Clone(l.users), func(u use) bool {
		f := u.scope.file
		return !f.read && !slices.Contains(events, f)
	})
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

// unmatchedSource starts the source that reads a lookup's unmatched records. It
// first adds sources that make the lookup for every event, so that the result
// depends neither on other views' filters nor on which views run.
func (v *view) unmatchedSource(l *lookup) views.Source {
	uses := l.eventUses()
	sources := map[*file]int{}
	for _, u := range uses {
		f := u.scope.file
		if _, known := sources[f]; !known {
			sources[f], v.Sources = len(v.Sources), append(v.Sources, views.Source{File: f.events})
		}
		source := &v.Sources[sources[f]]
		source.Logic = append(source.Logic, &views.If{Condition: both(f.presence(u.scope.entry), views.Found(u.join))})
	}
	table := uses[0].join.Table
	return views.Source{File: table.File, Logic: []views.Statement{keepOnly(both(table.Where, views.Unmatched(uses[0].join)))}}
}
