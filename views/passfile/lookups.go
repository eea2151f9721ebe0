package passfile

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/onepass/onepass/internal/value"
	"github.com/onepass/onepass/views"
	"github.com/onepass/onepass/views/logictext"
)

type lookup struct {
	*reader
	name  text
	spec  *lookupSpec
	table lazy[*views.Table]
	// tried is set once something has asked for the lookup, and users are those that got it.
	tried bool
	users []use
}

type use struct {
	scope *scope
	join  *views.Join
}

// joinKey tells a scope's joins apart. The date is that of {lookup.field,date}, if one was given.
type joinKey struct {
	lookup *lookup
	date   logictext.Expr
}

var duplicateRules = map[string]views.Duplicates{"first": views.FirstDuplicate, "last": views.LastDuplicate}

// file returns the reference file, or nil if it is unknown.
func (l *lookup) file() *file { return l.files.get(l.spec.File.value) }

func (f *file) effectiveDates() *views.Bounds {
	return f.dates.get(func() *views.Bounds {
		spec := f.spec.Effective
		if spec.given() && !spec.From.given() && !spec.To.given() && !spec.bad {
			f.errorf(spec.at, "effective needs from, to or both")
		}
		return bounds(spec.From, spec.To, func(t text) *views.Expr { return f.scope.date(f.scope.parseName(t)) })
	})
}

// bounds lowers those that are given. It returns nil if there are none, or one is wrong.
func bounds(from, to text, lower func(text) *views.Expr) *views.Bounds {
	var b views.Bounds
	if from.given() {
		b.From = lower(from)
	}
	if to.given() {
		b.To = lower(to)
	}
	if b == (views.Bounds{}) || from.given() && b.From == nil || to.given() && b.To == nil {
		return nil
	}
	return &b
}

// lowerTable returns the reference side of the lookup. Lookups that search a file alike share it.
func (l *lookup) lowerTable() *views.Table {
	if l.table.circular() {
		l.errorf(l.name.at, "lookup %s depends on itself", l.name.value).Hint = "within a lookup, the reference file's fields need no prefix"
	}
	return l.table.get(func() *views.Table {
		spec := l.spec
		if !spec.File.given() || spec.File.bad {
			return nil
		}
		f := l.file()
		if f == nil && l.views.get(spec.File.value) != nil {
			l.errorf(spec.File.at, "%s is a view, and a lookup needs a file", spec.File.value).Hint = "write the view's output in one run, and look it up in the next"
			return nil
		} else if l.files.find(l.reader, "file", spec.File.value, spec.File.at) == nil {
			return nil
		}
		table := &views.Table{File: f.reference, Dates: f.effectiveDates(), Duplicates: duplicateRules[spec.Duplicates.value], Merged: spec.Merge.value}
		ok := l.checkDates(f) && !spec.bad && !spec.Between.bad
		key := func(t text) *views.Expr {
			x := l.key(f.scope, f.scope.parseName(t), views.Fail)
			ok = ok && x != nil
			return x
		}
		identity := []string{f.name.value, strconv.FormatBool(table.Merged), spec.Where.value, spec.Compare.value, spec.Duplicates.value, spec.Between.From.value, spec.Between.To.value}
		for _, match := range spec.Match {
			table.Keys, identity = append(table.Keys, key(match.Name)), append(identity, foldName(match.Name.value))
		}
		table.Range = bounds(spec.Between.From, spec.Between.To, key)
		if spec.Where.given() {
			table.Where = f.scope.conditionOf(spec.Where)
			ok = ok && table.Where != nil
		}
		if !ok || !l.checkSearch(table) {
			return nil
		}
		name := strings.Join(identity, "\x00")
		l.tables[name] = cmp.Or(l.tables[name], table)
		return l.tables[name]
	})
}

func (l *lookup) checkDates(f *file) bool {
	switch dated := f.spec.Effective.given(); {
	case dated && !l.spec.AsOf.given():
		l.errorf(l.name.at, "lookup %s needs as_of, because %s is effective-dated", l.name.value, f.name.value).Hint = "a date field of the event, or RUNDAY() for today"
	case !dated && l.spec.AsOf.given():
		l.errorf(l.spec.AsOf.at, "as_of needs an effective-dated file").Hint = "give " + f.name.value + " effective: {from: FIELD}"
	default:
		return !dated || f.effectiveDates() != nil
	}
	return false
}

func (l *lookup) checkSearch(table *views.Table) bool {
	switch between := l.spec.Between; {
	case between.given() && table.Range == nil:
		l.errorf(between.at, "between needs from, to or both")
	case between.given() && table.Range.From != nil && table.Range.To != nil && !sameKey(table.Range.From.Type, table.Range.To.Type):
		l.errorf(between.at, "from is %s, but to is %s", describe(table.Range.From), describe(table.Range.To))
	case len(table.Keys) == 0 && (table.Merged || table.Range == nil && table.Dates == nil && table.Where == nil):
		l.errorf(l.name.at, "lookup %s needs match", l.name.value).Hint = "as in match: {reference_field: event_field}"
	default:
		return true
	}
	return false
}

func sameKey(a, b value.Type) bool { return a.Kind == b.Kind && a.Grain == b.Grain }

// key lowers one side of a match. Under compare: number, text that is no number is treated as the policy says.
func (l *lookup) key(s *scope, tree logictext.Expr, policy views.Policy) *views.Expr {
	x := s.value(tree)
	switch {
	case x == nil:
	case x.Type.Kind == value.KindReal || x.Type.Kind == value.KindFraction:
		l.errorf(tree.Position(), "a key cannot be a quotient or a floating-point field").Hint = "round it in a derived field with decimals"
		return nil
	case x.Type.Kind == value.KindText && l.spec.Compare.given() && x.Op != views.OpConstant:
		stored := views.Retype(x, value.Type{Kind: value.KindBytes, Charset: x.Type.Charset})
		format := value.Format{Usage: value.Numeral, Signed: true, Charset: x.Type.Charset}
		return views.Decode(stored, format, l.collation).Named(x.Name).Placed(tree.Position()).Faulting(policy)
	}
	return x
}

// join returns the join that a name asks for.
func (s *scope) join(l *lookup, n *logictext.Name) *views.Join {
	if len(n.Symbols) > 0 {
		s.errorf(n.Symbols[0].Position(), "a pass file's lookups have no symbols").Hint = "declare a lookup for each value, with the constant under match"
		return nil
	}
	plain := s.joinOnce(joinKey{lookup: l}, n, func() *views.Join { return l.lowerJoin(s.of(nil)) })
	if plain == nil || n.Date == nil {
		return plain
	}
	return s.joinOnce(joinKey{l, n.Date}, n, func() *views.Join {
		dated := *plain
		if dated.AsOf = s.date(n.Date); dated.AsOf == nil {
			return nil
		}
		if plain.AsOf == nil {
			s.errorf(n.Date.Position(), "lookup %s takes no date, because %s is not effective-dated", l.name.value, l.file().name.value)
			return nil
		}
		return &dated
	})
}

func (s *scope) joinOnce(key joinKey, n *logictext.Name, lower func() *views.Join) *views.Join {
	if s.joins[key] == nil {
		s.joins[key] = &lazy[*views.Join]{}
	}
	if s.joins[key].circular() {
		s.errorf(n.Position(), "lookup %s depends on itself", key.lookup.name.value)
	}
	return s.joins[key].get(func() *views.Join {
		l, join := key.lookup, lower()
		if l.tried = l.tried || !s.trial; join != nil && !s.trial {
			l.users = append(l.users, use{s, join})
		}
		return join
	})
}

// lowerJoin returns the event side of the lookup.
func (l *lookup) lowerJoin(s *scope) *views.Join {
	spec, table := l.spec, l.lowerTable()
	join := &views.Join{Lookup: l.name.value, Table: table}
	ok := table != nil
	answer := func(t text, counterpart func() *views.Expr) *views.Expr {
		s.alone = s.parseValue(t)
		x := l.key(s, s.alone, views.Blank)
		if x != nil && table != nil {
			x = l.answer(s, x, s.alone, counterpart())
		}
		ok = ok && x != nil
		return x
	}
	for i, match := range spec.Match {
		join.Keys = append(join.Keys, answer(match.Spec, func() *views.Expr { return table.Keys[i] }))
	}
	if spec.Between.Value.given() {
		join.Within = answer(spec.Between.Value, func() *views.Expr { return cmp.Or(table.Range.From, table.Range.To) })
	}
	if spec.AsOf.given() {
		join.AsOf = s.date(s.parseValue(spec.AsOf))
		ok = ok && join.AsOf != nil
	}
	if !ok {
		return nil
	}
	return join
}

// answer returns the event's side of a match, with the kind of the reference's side.
func (l *lookup) answer(s *scope, x *views.Expr, tree logictext.Expr, wanted *views.Expr) *views.Expr {
	switch number, isNumber := tree.(*logictext.Number); {
	case wanted.Type.Kind == value.KindDate:
		if x = s.asDate(x, tree, wanted.Type.Grain); x != nil && canCompare(x.Type, wanted.Type) {
			x = regrain(x, wanted.Type.Grain)
		}
	case wanted.Type.Kind == value.KindText && isNumber:
		x = views.Text(number.Text, l.collation)
	case wanted.Type.Kind == value.KindNumber && x.Type.Kind == value.KindText && x.Op == views.OpConstant:
		if n, err := l.parseConstant(spell(x), wanted.Type); err == nil {
			x = n
		}
	}
	if x == nil || sameKey(x.Type, wanted.Type) {
		return x
	}
	d := l.errorf(tree.Position(), "lookup %s cannot match %s with %s", l.name.value, describe(wanted), describe(x))
	if d.Hint = "compare: number matches text with numbers"; x.Type.Kind == value.KindDate || wanted.Type.Kind == value.KindDate {
		d.Hint = dateHint
	}
	return nil
}

// check finds the errors of a lookup that nothing has used. Its event side must suit some file, or the entries of a table.
func (l *lookup) check() {
	if l.lowerTable() == nil || l.tried {
		return
	}
	if suited, faults := l.suitedFiles(); len(suited) == 0 && !slices.ContainsFunc(l.eventFiles(l.file()), l.suitsAnEntry) {
		l.diagnostics = append(l.diagnostics, faults...)
	}
}

// suitedFiles returns the event files in which the lookup can be made, and the errors of the one that comes nearest.
func (l *lookup) suitedFiles() (suited []*file, nearest views.Diagnostics) {
	for _, f := range l.eventFiles(l.file()) {
		if suits, faults := l.try(f.newScope(nil)); suits {
			suited = append(suited, f)
		} else if nearest == nil || len(faults) < len(nearest) {
			nearest = faults
		}
	}
	return suited, nearest
}

func (l *lookup) suitsAnEntry(f *file) bool {
	tried := map[*item]bool{}
	for _, listed := range f.listed {
		for entry := listed; entry != nil; entry = entry.group {
			if entry.table && !tried[entry.item] {
				tried[entry.item] = true
				if suits, _ := l.try(f.newScope(entry)); suits {
					return true
				}
			}
		}
	}
	return false
}

// try makes the lookup in a scope, and leaves no trace of that.
func (l *lookup) try(s *scope) (suits bool, faults views.Diagnostics) {
	before := len(l.diagnostics)
	s.trial = true
	suits = s.join(l, logictext.NewName(l.name.at, "")) != nil
	faults, l.diagnostics = slices.Clone(l.diagnostics[before:]), l.diagnostics[:before]
	return suits, faults
}

// eventFiles returns the files that views read or that no lookup searches, or else just the reference file.
func (r *reader) eventFiles(reference *file) []*file {
	searched := map[*file]bool{}
	for _, l := range r.lookups.all {
		searched[l.file()] = true
	}
	files := slices.DeleteFunc(slices.Clone(r.files.all), func(f *file) bool { return f == reference || searched[f] && !f.read })
	if len(files) == 0 {
		return []*file{reference}
	}
	return files
}
