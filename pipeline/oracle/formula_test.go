package oracle

import (
	"fmt"
	"slices"
)

// formula is the value or logic of a column or a derived field, with its decimals and default.
type formula struct {
	shape
	// written is a value, or else logic.
	written string
	isLogic bool

	run      statements
	assigned []*expr
	rounds   bool
	fallback *value
	// derived formulas leave a failed lookup without a default to whatever reads them.
	derived bool
	// longestText is the length of a column of text, if it has one.
	longestText int
}

// statements run logic on the value that the column has so far.
type statements func(v *visit, column *value)

func plainFormula(e *expr) *formula {
	f := &formula{shape: e.shape, written: e.text}
	f.run = f.assignment(e)
	return f
}

func (s *scope) formula(k kind) *formula {
	f, always := new(formula), true
	f.isLogic = s.chance(25)
	if f.isLogic {
		f.written, f.run, always = s.logic(f, k, 2)
		if !s.oneStatement && s.chance(30) {
			written, first, firstAlways := s.logic(f, k, s.IntN(2))
			second := f.run
			f.written, f.run, always = written+" "+f.written, func(v *visit, column *value) { first(v, column); second(v, column) }, always || firstAlways
		}
	} else {
		e := s.value(k, s.IntN(4))
		f.written, f.run = e.text, f.assignment(e)
	}
	f.shape = shape{kind: k}
	needsFallback := false
	for _, e := range f.assigned {
		f.size, f.scale = max(f.size, e.size), max(f.scale, e.scale)
		f.rounds = f.rounds || e.scale == quotient
		needsFallback = needsFallback || len(e.lookups) > 0 && s.chance(70)
	}
	f.rounds = f.rounds || k == number && s.chance(30)
	if f.rounds {
		f.scale = s.IntN(6)
	}
	if !always || needsFallback || s.chance(10) {
		f.setFallback(s.dice)
	}
	return f
}

func (f *formula) setFallback(d dice) {
	f.fallback = new(d.constant(f.shape))
	if d.chance(15) {
		f.fallback = &emptyValue
	}
}

func (f *formula) assignment(e *expr) statements {
	f.assigned = append(f.assigned, e)
	return func(v *visit, column *value) {
		// The manual leaves open whether text that is too long stops the run if it is then overwritten.
		v.doubtful = v.doubtful || f.longestText > 0 && len(column.s) > f.longestText
		*column = f.settled(v, e)
	}
}

// logic returns some statements, and whether they always assign.
func (s *scope) logic(f *formula, k kind, depth int) (written string, run statements, always bool) {
	if depth == 0 || depth == 1 && s.chance(70) {
		e := s.value(k, 1)
		if s.chance(35) {
			e = s.constantLike(e)
		}
		return "COLUMN = " + e.text, f.assignment(e), true
	}
	c := s.condition(1)
	written, then, always := s.logic(f, k, depth-1)
	written = fmt.Sprintf("IF %s THEN %s", c.text, written)
	otherwise := func(*visit, *value) {}
	if s.chance(70) {
		elseText, elseRun, elseAlways := s.logic(f, k, depth-1)
		written = written + " ELSE " + elseText
		otherwise = elseRun
		always = always && elseAlways
	} else {
		always = false
	}
	return written + " ENDIF", func(v *visit, column *value) {
		if c.holds(v) {
			then(v, column)
		} else {
			otherwise(v, column)
		}
	}, always
}

// settled works out one assignment: rounded, and with what stands in for no value.
func (f *formula) settled(v *visit, e *expr) value {
	lenient := f.fallback == nil && !f.derived && slices.ContainsFunc(e.lookups, func(j join) bool { return j.optional })
	if lenient && slices.ContainsFunc(e.lookups, func(j join) bool { return !j.optional && v.join(j) == nil }) {
		v.faults++
	}
	doubtful := v.doubtful
	got := v.whole(e).rounded(f.scale)
	if v.record != nil && !got.fits(widestNumber, f.scale) { // whichever step overflows, the run stops
		v.faults, v.doubtful = v.faults+1, doubtful
		return emptyValue
	}
	v.doubtful = v.doubtful || !got.fits(v.room, f.scale)
	switch {
	case got.state != present && f.fallback != nil:
		return *f.fallback
	case got.state != missing || f.derived:
		return got
	case !lenient:
		v.faults++
	}
	return map[kind]value{number: integer(0), text: {}, date: emptyValue}[f.kind]
}

func (f *formula) eval(v *visit) value {
	column := emptyValue
	if f.fallback != nil {
		column = *f.fallback
	}
	f.run(v, &column)
	return column
}

// yaml gives the formula's keys. A calculation has one key for values and logic alike.
func (f *formula) yaml(calculated bool) (m mapping) {
	switch {
	case calculated:
		m.add("calculate", quoted(f.written))
	case f.isLogic:
		m.add("logic", quoted(f.written))
	default:
		m.add("value", quoted(f.written))
	}
	m.addIf(f.rounds, "decimals", f.scale)
	if f.fallback != nil && f.fallback.state == empty {
		m.add("default", "null")
	} else if f.fallback != nil {
		m.add("default", quoted(f.fallback.spelt(f.shape)))
	}
	return m
}

// named reads the formula's result.
func (f *formula) named(name string, eval func(*visit) value) *expr {
	e := &expr{text: name, shape: f.shape, eval: eval}
	if f.kind == text && slices.ContainsFunc(f.assigned, func(e *expr) bool { return e.looseness > 0 }) {
		e.looseness = 2
	}
	return e
}

// addDerived declares a derived field.
func (s *scope) addDerived(name string) mapping {
	f := s.formula(pick(s.dice, number, number, text))
	f.derived = true
	if f.isLogic && f.fallback == nil {
		f.setFallback(s.dice)
	}
	e := f.named(name, f.eval)
	if f.fallback == nil {
		e.lookups = f.assigned[0].lookups
	}
	s.leaves = append(s.leaves, e, e)
	return f.yaml(false)
}
