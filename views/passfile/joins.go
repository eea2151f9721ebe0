package passfile

import (
	"cmp"
	"slices"

	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/views"
	"github.com/onepass/onepass/views/logictext"
)

// use is a lookup as one scope makes it.
type use struct {
	scope *scope
	join  *views.Join
}

// joinKey tells a scope's joins apart. The date is that of {lookup.field,date}, if one was given.
type joinKey struct {
	lookup *lookup
	date   logictext.Expr
}

// join returns the join that a name asks for.
func (s *scope) join(l *lookup, n *logictext.Name) *views.Join {
	if len(n.Symbols) > 0 {
		s.errorf(n.Symbols[0].Position(), "a pass file's lookups have no symbols").Hint = "declare a lookup for each value, with the constant under match"
		return nil
	}
	plain := s.joinOnce(joinKey{lookup: l}, n, func() *views.Join {
		return l.forRows(s, l.lowerJoin(&scope{reader: s.reader, file: s.file, entry: s.entry, each: s.each, deciding: s.deciding, joins: s.joins, trial: s.trial}))
	})
	if plain == nil || n.Date == nil {
		return plain
	}
	return s.joinOnce(joinKey{l, n.Date}, n, func() *views.Join {
		asOf := s.anyDate(n.Date)
		if asOf == nil {
			return nil
		}
		if plain.AsOf == nil {
			s.errorf(n.Date.Position(), "lookup %s takes no date, because %s is not effective-dated", l.name.value, l.file().name.value)
			return nil
		}
		dated := l.dated(*plain, asOf)
		dated.Each = false // The rows are those of the lookup's own date.
		return l.loadedIfUnsorted(dated)
	})
}

// joinNamed returns the join of a lookup that is named alone, at some position.
func (s *scope) joinNamed(l *lookup, at views.Position) *views.Join {
	return s.join(l, logictext.NewName(at, ""))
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
		if s.trial {
			return join
		}
		l.tried = true
		if join != nil {
			l.users = append(l.users, use{s, join})
		}
		return join
	})
}

// lowerJoin returns the event side of the lookup. It finds that side's errors even if the table has some.
func (l *lookup) lowerJoin(s *scope) *views.Join {
	spec, table := l.spec, l.lowerTable()
	join := &views.Join{Lookup: l.name.value, Table: table}
	ok := table != nil
	for i, match := range spec.Match {
		var counterpart *views.Expr
		if table != nil {
			counterpart = table.Keys[i]
		}
		join.Keys = append(join.Keys, l.eventKey(s, match.Spec, counterpart))
	}
	if spec.Between.Value.given() {
		var counterpart *views.Expr
		if table != nil {
			counterpart = cmp.Or(table.Range.From, table.Range.To)
		}
		join.Within = l.eventKey(s, spec.Between.Value, counterpart)
		ok = ok && join.Within != nil
	}
	if spec.AsOf.given() {
		join.AsOf = s.anyDate(s.parseValue(spec.AsOf))
		ok = ok && join.AsOf != nil
	}
	if !ok || slices.Contains(join.Keys, nil) {
		return nil
	}
	if join.AsOf != nil {
		return l.dated(*join, join.AsOf)
	}
	return l.answeredBy(join)
}

// eventKey lowers the event's side of a match, to the kind of the reference's side if that is known.
func (l *lookup) eventKey(s *scope, written text, wanted *views.Expr) *views.Expr {
	tree := s.parseValue(written)
	s.alone = tree
	x := l.key(s, tree, views.Blank)
	if x == nil || wanted == nil {
		return x
	}
	switch number, isNumber := tree.(*logictext.Number); {
	case wanted.Type.Kind == value.KindDate:
		x = s.asDate(x, tree, wanted.Type.Grain)
		if x != nil && canCompare(x.Type, wanted.Type) {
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
	hint := "compare: number matches text with numbers"
	if x.Type.Kind == value.KindDate || wanted.Type.Kind == value.KindDate {
		hint = dateHint
	}
	l.errorf(tree.Position(), "lookup %s cannot match %s with %s", l.name.value, describe(wanted), describe(x)).Hint = hint
	return nil
}
