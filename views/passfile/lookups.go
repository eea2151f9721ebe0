package passfile

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/views"
	"github.com/onepass/onepass/views/logictext"
)

// lookup has two sides: the table of its reference file, and a join in each scope that uses it.
type lookup struct {
	*reader
	name  text
	spec  *lookupSpec
	table lazy[*views.Table]
	// tried is set once something has asked for the lookup, and users are those that got it.
	tried bool
	users []use
}

var duplicateRules = map[string]views.Duplicates{"first": views.FirstDuplicate, "last": views.LastDuplicate, "all": views.AllDuplicates}

// file returns the reference file, which may be the rows of a view, or nil if it is unknown.
func (l *lookup) file() *file { return l.fileOrView(l.spec.File) }

// effectiveDates returns the bounds in their own grains.
func (f *file) effectiveDates() *views.Bounds {
	return f.dates.get(func() *views.Bounds {
		spec := f.spec.Effective
		if spec.given() && !spec.From.given() && !spec.To.given() && !spec.bad {
			f.errorf(spec.at, "effective needs from, to or both")
		}
		dates := bounds(spec.From, spec.To, func(t text) *views.Expr { return f.scope.anyDate(f.scope.parseName(t)) })
		return inOrder(dates, spec.From, spec.To)
	})
}

// inDays returns the first and the last day of some effective dates, if there are any.
func inDays(dates *views.Bounds) *views.Bounds {
	if dates == nil {
		return nil
	}
	days := &views.Bounds{From: regrain(dates.From, value.Day)}
	if dates.To != nil {
		days.To = views.LastDay(dates.To)
	}
	return days
}

// dated returns a join made on a date. It goes by the day, unless that date and the effective ones all have times.
func (l *lookup) dated(join views.Join, asOf *views.Expr) *views.Join {
	dates := l.file().effectiveDates()
	lacksTime := func(x *views.Expr) bool { return x != nil && !x.Type.Grain.Timed() }
	join.Table, join.AsOf = l.lowerTable(), regrain(asOf, value.Day)
	if !slices.ContainsFunc([]*views.Expr{asOf, dates.From, dates.To}, lacksTime) {
		timed := *join.Table
		grain := value.Moment
		if slices.ContainsFunc([]*views.Expr{asOf, dates.From, dates.To}, func(x *views.Expr) bool { return x != nil && x.Type.Grain != grain }) {
			grain = value.MicroMoment
		}
		timed.Dates = &views.Bounds{From: regrain(dates.From, grain), To: regrain(dates.To, grain)}
		join.Table, join.AsOf = l.share(&timed, "timed "+string(grain.Layout())), regrain(asOf, grain)
	}
	return l.answeredBy(&join)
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

// inOrder makes a fault of a record whose bounds are the wrong way round, since no search could find it.
// A date may end on the day before it starts: that is how a record is withdrawn on its first day.
func inOrder(b *views.Bounds, from, to text) *views.Bounds {
	if b == nil || b.From == nil || b.To == nil || !canCompare(b.From.Type, b.To.Type) {
		return b
	}
	reversed, advice := views.Compare(b.To, views.Less, b.From), "correct it"
	if t := b.To.Type; t.Kind == value.KindDate && !t.Grain.Dateless() {
		reversed = views.Compare(views.Span(value.Day, views.LastDay(b.To), regrain(b.From, value.Day)), views.Greater, views.Integer(1))
		advice += ", and write an open end as 9999-12-31, with its century"
	}
	reason := fmt.Sprintf("%[2]s %[3]s is before %[1]s %[3]s, so no lookup can find this record: %[4]s. "+
		"To leave such records out, give the lookup `where: NOT {%[2]s} < {%[1]s}`", from.value, to.value, views.Shown, advice)
	fault := views.Fault(views.Empty(b.To.Type), reason, b.To, b.From).Placed(to.at)
	return &views.Bounds{From: b.From, To: views.Unless(reversed, b.To, fault).Named(b.To.Name)}
}

// lowerTable returns the reference side of the lookup. Lookups that search a file alike share it.
func (l *lookup) lowerTable() *views.Table {
	if l.table.circular() {
		l.errorf(l.name.at, "lookup %s depends on itself", l.name.value).Hint = "within a lookup, the reference file's fields need no prefix"
	}
	return l.table.get(func() *views.Table {
		table := l.newTable()
		if table == nil || !l.checkSearch(table) || !l.checkExit(l.file()) {
			return nil
		}
		return l.share(table, "")
	})
}

// share returns the first table that any lookup has made with this one's keys, in some variant.
func (l *lookup) share(table *views.Table, variant string) *views.Table {
	identity := variant + "\x00" + l.tableIdentity()
	l.tables[identity] = cmp.Or(l.tables[identity], table)
	return l.tables[identity]
}

func (l *lookup) newTable() *views.Table {
	spec, f := l.spec, l.findFile()
	if f == nil {
		return nil
	}
	table := &views.Table{File: f.reference, Dates: inDays(f.effectiveDates()), Duplicates: duplicateRules[spec.Duplicates.value], Merged: spec.Merge.value && !l.hasExit()}
	ok := l.checkDates(f) && !spec.bad && !spec.Between.bad
	referenceKey := func(t text) *views.Expr {
		x := l.key(f.scope, f.scope.parseName(t), views.Fail)
		ok = ok && x != nil
		return x
	}
	for _, match := range spec.Match {
		if l.reversed(match.Name.value, match.Spec.value) {
			l.errorf(match.Name.at, "unknown field %s in %s", match.Name.value, f.name.value).Hint =
				fmt.Sprintf("the reference file's field comes first: write %s: %s", match.Spec.value, match.Name.value)
			return nil
		}
		table.Keys = append(table.Keys, referenceKey(match.Name))
	}
	table.Range = inOrder(bounds(spec.Between.From, spec.Between.To, referenceKey), spec.Between.From, spec.Between.To)
	if spec.Where.given() {
		table.Where = f.scope.conditionOf(spec.Where)
		ok = ok && table.Where != nil
	}
	if !ok || spec.Parent.given() && !l.lowerParent(f, table) {
		return nil
	}
	return table
}

// reversed reports whether a match has an event's field where the reference file's should be, and the other way round.
func (l *lookup) reversed(first, second string) bool {
	return l.file().named(first) == nil && l.file().named(second) != nil &&
		slices.ContainsFunc(l.files.all, func(f *file) bool { return f.named(first) != nil })
}

// findFile is file, but reports a name that is unknown.
func (l *lookup) findFile() *file {
	if !l.spec.File.usable() {
		return nil
	}
	return l.findFileOrView(l.spec.File)
}

// tableIdentity spells all the keys that shape the lookup's table.
func (l *lookup) tableIdentity() string {
	spec, f := l.spec, l.file()
	parts := []string{
		f.name.value, strconv.FormatBool(spec.Merge.value && !l.hasExit()), spec.Where.value, spec.Compare.value,
		spec.Duplicates.value, spec.Between.From.value, spec.Between.To.value, foldName(spec.Parent.value),
	}
	for _, match := range spec.Match {
		written := match.Name.value
		if !strings.Contains(written, `"`) { // in a text constant, case counts
			written = foldName(written)
		}
		parts = append(parts, written)
	}
	return strings.Join(parts, "\x00")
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
	case len(table.Keys) == 0 && table.Merged:
		l.errorf(l.name.at, "lookup %s merges, so it needs match", l.name.value).Hint = "as in match: {reference_field: event_field}"
	default:
		return true
	}
	return false
}

func sameKey(a, b value.Type) bool { return a.Kind == b.Kind && a.Grain == b.Grain }

// key lowers one side of a match. Under compare: number, text that is no number is treated as the policy says.
func (l *lookup) key(s *scope, tree logictext.Expr, policy views.Policy) *views.Expr {
	x := asKey(s.value(tree))
	switch {
	case x == nil:
	case x.Type.Kind == value.KindReal || x.Type.Kind == value.KindFraction:
		l.errorf(tree.Position(), "a key cannot be a quotient or a floating-point field").Hint = "round it in a derived field with decimals"
		return nil
	case x.Type.Kind == value.KindText && l.spec.Compare.given() && x.Op != views.OpConstant:
		format := value.Format{Usage: value.Numeral, Signed: true, Charset: x.Type.Charset}
		return views.Decode(asBytes(x), format, l.collation).Named(x.Name).Placed(tree.Position()).Faulting(policy)
	}
	return x
}
