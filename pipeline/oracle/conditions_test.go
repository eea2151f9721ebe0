package oracle

import (
	"fmt"
	"slices"
	"strings"
)

type condition struct {
	text string
	// looseness is 0 for a test, 1 for NOT, 2 for AND and 3 for OR.
	looseness int
	holds     func(*visit) bool
	// found lists the joins that ISFOUND shows to have a record if the condition is false, and if it is true.
	found [2][]join
}

// guarded works out a condition in whose tests some lookups may fail.
func (v *visit) guarded(guards []join, c *condition) bool {
	defer func(before []join) { v.guards = before }(v.guards)
	v.guards = slices.Concat(v.guards, guards)
	return c.holds(v)
}

// testOf is a test of some values. It is a fault if they need a lookup that fails, and is neither optional nor guarded.
func testOf(text string, holds func(*visit) bool, operands ...*expr) *condition {
	return &condition{text: text, holds: func(v *visit) bool {
		guards := v.guards
		v.guards = nil // they do not reach the tests within the operands
		defer func() { v.guards = guards }()
		if v.lacks(func(j join) bool { return !j.optional && !slices.Contains(guards, j) }, operands...) {
			v.faults++
			return false
		}
		return holds(v)
	}}
}

// lacks reports whether the values need one of some joins, which fails.
func (v *visit) lacks(among func(join) bool, values ...*expr) bool {
	return slices.ContainsFunc(values, func(e *expr) bool {
		return slices.ContainsFunc(e.lookups, func(j join) bool { return among(j) && v.join(j) == nil })
	})
}

func (c *condition) within(looseness int) string {
	if c.looseness > looseness {
		return "(" + c.text + ")"
	}
	return c.text
}

// admits is holds for a condition that may be left out.
func (c *condition) admits(v *visit) bool { return c == nil || c.holds(v) }

func (m *mapping) addCondition(key string, c *condition) {
	if c != nil {
		m.add(key, quoted(c.text))
	}
}

func (s *scope) condition(depth int) *condition {
	switch {
	case s.outer != nil && s.chance(40):
		return s.outer.condition(depth)
	case len(s.conditions) > 0 && s.chance(30):
		return pick(s.dice, s.conditions...)
	}
	var c *condition
	switch roll := s.IntN(10); {
	case depth <= 0 || roll < 5:
		c = s.test()
	case roll < 6:
		x := s.condition(depth - 1)
		c = &condition{"NOT " + x.within(0), 1, func(v *visit) bool { return !x.holds(v) }, [2][]join{x.found[1], x.found[0]}}
	case roll < 8:
		x, y := s.condition(depth-1), s.condition(depth-1)
		c = &condition{text: x.within(2) + " AND " + y.within(1), looseness: 2, holds: func(v *visit) bool { return v.guarded(y.found[1], x) && y.holds(v) }}
		c.found[1] = slices.Concat(x.found[1], y.found[1])
	default:
		x, y := s.condition(depth-1), s.condition(depth-1)
		c = &condition{text: x.within(3) + " OR " + y.within(2), looseness: 3, holds: func(v *visit) bool { return v.guarded(y.found[0], x) || y.holds(v) }}
		c.found[0] = slices.Concat(x.found[0], y.found[0])
	}
	s.conditions = append(s.conditions, c)
	return c
}

func (s *scope) test() *condition {
	negated := s.chance(50)
	is := map[bool]string{false: "IS", true: "ISNOT"}[negated]
	switch roll := s.IntN(21); {
	case roll < 2 && len(s.lookups) > 0:
		l := pick(s.dice, s.lookups...)
		c := &condition{text: is + "FOUND(" + l.name + ")", holds: func(v *visit) bool { return (v.join(join{l, l.asOf}) == nil) == negated }}
		c.found[map[bool]int{false: 1, true: 0}[negated]] = []join{{l, l.asOf}}
		return c
	case roll < 4:
		x := s.leaf(s.anyKind())
		return testOf(is+"EMPTY("+x.text+")", func(v *visit) bool {
			got := v.glance(x)
			return got.state != missing && (got.state == empty || x.kind == text && got.s == "") != negated
		}, x)
	case roll < 7:
		if x := s.leaf(pick(s.dice, number, text)); x.holder != nil {
			return s.classTest(is, x)
		}
	case roll < 10:
		return s.match()
	case roll < 11 && s.named != nil:
		return pick(s.dice, s.named...)
	case roll >= 17:
		return s.wordTest()
	case roll < 13:
		if x := s.leaf(pick(s.dice, number, text)); x.holder != nil {
			if c := s.bytesTest(x); c != nil {
				return testOf(c.text, c.holds, x)
			}
		}
	}
	return s.comparison()
}

func (s *scope) classTest(is string, x *expr) *condition {
	f, class := x.field, pick(s.dice, "NUMERIC", "NUMERIC", "SPACES", "NULL", "HIGHVALUES")
	f.classTested = true
	return testOf(is+class+"("+x.text+")", func(v *visit) bool {
		file, r := x.holder(v)
		if r == nil {
			return false
		}
		c, has := v.cell(r, f)
		all := func(set []byte) bool {
			return len(c.raw) > 0 && !slices.ContainsFunc(c.raw, func(b byte) bool { return !slices.Contains(set, b) })
		}
		holds := false
		switch {
		case file.stored[f.name].usage == "national":
			isDigits := len(c.s) == f.size && strings.Trim(c.s, "0123456789") == ""
			holds = map[string]bool{"SPACES": c.s == "", "NUMERIC": isDigits}[class]
		case class == "NUMERIC" && f.kind == text:
			holds = all(encode(file.encoding, "0123456789"))
		case class == "NUMERIC":
			holds = c.state == present
		case class == "SPACES":
			holds = len(c.raw) == 0 || all(encode(file.encoding, " "))
		default:
			holds = all(map[string][]byte{"NULL": {0x00}, "HIGHVALUES": {0xFF}}[class])
		}
		return has && holds == (is == "IS")
	}, x)
}

// relation is a test that is false of an empty value.
func relation(x *expr, op string, y *expr, holds func(a, b value) bool) *condition {
	outcome := function(new(expr), func(v []value) value {
		if holds(v[0], v[1]) {
			return value{}
		}
		return emptyValue
	}, x, y)
	return testOf(fmt.Sprint(x.text, " ", op, " ", y.text), func(v *visit) bool { return v.whole(outcome).state == present }, x, y)
}

func (s *scope) match() *condition {
	x, y := s.value(text, 1), s.constantLike(&expr{shape: shape{text, 2, 0}})
	if s.chance(25) {
		y = s.leaf(text)
	}
	op := pick(s.dice, "CONTAINS", "BEGINS_WITH", "ENDS_WITH")
	holds := map[string]func(s, part string) bool{"CONTAINS": strings.Contains, "BEGINS_WITH": strings.HasPrefix, "ENDS_WITH": strings.HasSuffix}[op]
	return relation(x, op, y, func(a, b value) bool { return holds(a.s, b.s) })
}

func (s *scope) comparison() *condition {
	k := s.anyKind()
	x := s.value(k, s.IntN(3))
	y := s.constantLike(x)
	switch {
	case s.chance(35):
		y = s.value(k, 1)
	case k == date && s.chance(50):
		y = s.clock()
	}
	if s.chance(15) {
		x, y = y, x
	}
	op := pick(s.dice, "=", "<>", "<>", "<", "<=", ">", ">=")
	return relation(x, op, y, func(a, b value) bool { return strings.Contains(op, string("<=>"[s.compare(k, a, b)+1])) })
}
