package oracle

import (
	"fmt"
	"math/big"
	"slices"
	"strings"
	"time"
)

// expr is an expression, with its spelling and its meaning.
type expr struct {
	text string
	shape
	// looseness is 0 for a primary, 1 for a product or a sign, and 2 for a sum or joined text.
	looseness int
	eval      func(*visit) value
	// lookups are those whose failure leaves it without a value.
	lookups []join
	// field is set for a field as it stands.
	field *field
	// holder, for a field that has bytes, returns its file and its record, or nil if a lookup fails.
	holder func(*visit) (*file, *record)
}

// within parenthesises what is looser than its place allows.
func (e *expr) within(looseness int) string {
	if e.looseness > looseness {
		return "(" + e.text + ")"
	}
	return e.text
}

func constant(v value, s shape) *expr {
	e := &expr{text: v.literal(s), shape: s, eval: func(*visit) value { return v }}
	if s.kind == text {
		e.size = len([]rune(v.s))
	}
	if strings.HasPrefix(e.text, "-") {
		e.looseness = 1
	}
	return e
}

// scope makes the expressions of some place in a pass.
type scope struct {
	dice
	collation
	leaves  []*expr
	lookups []*lookup
	// named are the level-88 conditions.
	named []*condition
	// oneStatement is set for calculations, and for derived fields, which need not work out what they overwrite.
	oneStatement bool
	// outer, if set, makes some of the expressions, and remembers them so that views have some in common.
	outer      *scope
	values     []*expr
	conditions []*condition
}

func (s *scope) inner() *scope {
	return &scope{dice: s.dice, collation: s.collation, leaves: slices.Clone(s.leaves), lookups: s.lookups, named: s.named, outer: s}
}

func (s *scope) anyKind() kind { return pick(s.dice, number, number, number, text, text, date) }

func (s *scope) leaf(k kind) *expr {
	for range 20 {
		if e := pick(s.dice, s.leaves...); e.kind == k {
			return e
		}
	}
	return s.constantLike(&expr{shape: shape{k, 3, 0}})
}

// constantLike returns a constant that e may well equal.
func (s *scope) constantLike(e *expr) *expr {
	like := shape{e.kind, max(min(e.size, 4), 1), 0}
	if e.kind == number {
		like.scale = pick(s.dice, 0, min(max(e.scale, 0), 3), s.IntN(4))
	}
	if f := e.field; f != nil && f.pool != nil && s.chance(70) {
		if v := pick(s.dice, f.pool...); !strings.Contains(v.s, `"`) {
			return constant(v, f.shape)
		}
	}
	if e.kind == text && s.chance(10) {
		part, times := pick(s.dice, "a", "ab", "é"), s.between(1, 3)
		repeated := constant(value{s: strings.Repeat(part, times)}, like)
		repeated.text = fmt.Sprintf(`REPEAT("%s", %d)`, part, times)
		return repeated
	}
	return constant(s.constant(like), like)
}

func (s *scope) value(k kind, depth int) *expr {
	if s.outer != nil && s.chance(40) {
		return s.outer.value(k, depth)
	}
	if depth > 0 && s.chance(25) {
		return s.computed(k, depth-1)
	}
	if depth <= 0 || k == date || s.chance(25) {
		return s.leaf(k)
	}
	if len(s.values) > 0 && s.chance(40) {
		if e := pick(s.dice, s.values...); e.kind == k {
			return e
		}
	}
	e := map[kind]func(int) *expr{number: s.arithmetic, text: s.textual}[k](depth - 1)
	s.values = append(s.values, e)
	return e
}

// applied gives an operation its meaning. Operands are taken from the left, as far as the first failed lookup.
func applied(e *expr, apply func(*visit, []value) value, operands ...*expr) *expr {
	for _, operand := range operands {
		e.lookups = append(e.lookups, operand.lookups...)
	}
	e.eval = func(v *visit) value {
		values := make([]value, len(operands))
		for i, operand := range operands {
			values[i] = operand.eval(v)
			if values[i].state == missing {
				return values[i]
			}
		}
		return apply(v, values)
	}
	return e
}

// function is an operation that passes an empty value on.
func function(e *expr, apply func([]value) value, operands ...*expr) *expr {
	return applied(e, func(_ *visit, values []value) value {
		if slices.ContainsFunc(values, func(v value) bool { return v.state == empty }) {
			return emptyValue
		}
		return apply(values)
	}, operands...)
}

func (s *scope) arithmetic(depth int) *expr {
	x := s.value(number, depth)
	switch s.IntN(12) {
	case 0:
		return function(&expr{text: "ABS(" + x.text + ")", shape: x.shape}, func(v []value) value { return value{n: new(big.Rat).Abs(v[0].n)} }, x)
	case 1:
		e := operation(constant(integer(0), shape{number, 1, 0}), '-', x)
		e.text, e.looseness = "-"+x.within(0), 1
		return e
	case 2:
		return s.span()
	}
	y := s.value(number, depth)
	if s.chance(30) {
		y = s.constantLike(y)
		if s.chance(30) {
			x, y = y, x
		}
	}
	op := pick(s.dice, '+', '+', '-', '-', '*', '*', '/')
	if op == '*' && x.scale+y.scale > 12 {
		op = '+'
	}
	return operation(x, op, y)
}

func operation(x *expr, op rune, y *expr) *expr {
	e := &expr{shape: shape{number, max(x.size, y.size) + 1, max(x.scale, y.scale)}, looseness: 2}
	if op == '*' || op == '/' {
		e.size, e.scale, e.looseness = x.size+y.size, x.scale+y.scale, 1
	}
	if op == '/' || x.scale == quotient || y.scale == quotient {
		e.scale = quotient
	}
	e.text = fmt.Sprintf("%s %c %s", x.within(e.looseness), op, y.within(e.looseness-1))
	apply := map[rune]func(z, x, y *big.Rat) *big.Rat{'+': (*big.Rat).Add, '-': (*big.Rat).Sub, '*': (*big.Rat).Mul, '/': (*big.Rat).Quo}[op]
	return applied(e, func(v *visit, operands []value) value {
		a, b := operands[0], operands[1]
		if a.state == empty || b.state == empty || op == '/' && b.n.Sign() == 0 {
			if v.record != nil { // on a finished row, that is no fault
				v.faults++
			} else if op == '/' && b.state == present && b.n.Sign() == 0 {
				v.undivided.most++
				if a.state == present {
					v.undivided.least = 1
				}
			}
			return emptyValue
		}
		result := value{n: apply(new(big.Rat), a.n, b.n)}
		v.doubtful = v.doubtful || !result.fits(mostDigits, e.scale)
		return result
	}, x, y)
}

func (s *scope) span() *expr {
	from, to, unit := s.leaf(date), s.leaf(date), pick(s.dice, "DAYS", "MONTHS", "YEARS")
	count := func(t time.Time) int {
		return map[string]int{"DAYS": int(t.Unix() / 86400), "MONTHS": 12*t.Year() + int(t.Month()), "YEARS": t.Year()}[unit]
	}
	e := &expr{text: fmt.Sprintf("%sBETWEEN(%s, %s)", unit, from.text, to.text), shape: shape{number, 3, 0}}
	return function(e, func(v []value) value { return integer(count(v[1].day()) - count(v[0].day())) }, from, to)
}

func (s *scope) textual(depth int) *expr {
	x := s.value(text, depth)
	if s.chance(35) {
		between, y := pick(s.dice, "", "", "/", " ", "é "), s.value(text, depth)
		e := &expr{text: x.text + " & " + y.text, shape: shape{text, x.size + y.size, 0}, looseness: 2}
		if between != "" {
			e.text = x.text + ` & "` + between + `" & ` + y.text
		}
		// Joined text is used only whole, since its trailing blanks are those of its constants.
		if x.looseness+y.looseness == 0 {
			return function(e, func(v []value) value { return textValue(v[0].s + between + v[1].s) }, x, y)
		}
	}
	if x.looseness > 0 {
		x = s.leaf(text)
	}
	start, count := s.IntN(max(x.size, 1)), s.between(1, max(x.size, 1))
	e, right := &expr{shape: shape{text, min(count, x.size), 0}}, false
	switch s.IntN(3) {
	case 0:
		e.text, start = fmt.Sprintf("LEFT(%s, %d)", x.text, count), 0
	case 1:
		e.text, right = fmt.Sprintf("RIGHT(%s, %d)", x.text, count), true
	default:
		e.text = fmt.Sprintf("SUBSTR(%s, %d, %d)", x.text, start+1, count)
		e.size = min(count, x.size-start)
	}
	return function(e, func(v []value) value {
		runes := []rune(v[0].s)
		if right {
			return textValue(string(runes[max(len(runes)-count, 0):]))
		}
		return textValue(string(runes[min(start, len(runes)):min(start+count, len(runes))]))
	}, x)
}

// clock returns a date that comes from the run date or the fiscal one. Months and years are coarser than a day.
func (s *scope) clock() *expr {
	n := s.between(-2, 1)
	base := pick(s.dice, "RUN", "FISCAL")
	unit := pick(s.dice, "DAY", "MONTH", "YEAR")
	day := ""
	from := map[string]time.Time{"RUN": runDate, "FISCAL": fiscalDate}[base]
	switch unit {
	case "DAY":
		day = from.AddDate(0, 0, n).Format(time.DateOnly)
	case "MONTH":
		day = from.AddDate(0, n, 0).Format("2006-01")
	default:
		day = from.AddDate(n, 0, 0).Format("2006")
	}
	return &expr{text: fmt.Sprintf("%s%s(%d)", base, unit, n), shape: shape{kind: date}, eval: func(*visit) value { return value{s: day} }}
}

// addFields adds the fields of a source, with PRIOR and CURRENT of a few if that is wanted.
func (s *scope) addFields(fields []*field, stored, prior bool) {
	for _, f := range fields {
		s.leaves = append(s.leaves, fieldExpr(f, stored))
		if prior && s.chance(25) {
			current := fieldExpr(f, false)
			current.text = "CURRENT(" + f.name + ")"
			s.leaves = append(s.leaves, priorExpr(f), current)
		}
	}
}

func priorExpr(f *field) *expr {
	return &expr{text: "PRIOR(" + f.name + ")", shape: f.shape, field: f, eval: func(v *visit) value { return v.read(v.prior, f) }}
}

func fieldExprs(fields []*field) (all []*expr) {
	for _, f := range fields {
		all = append(all, fieldExpr(f, true))
	}
	return all
}

func fieldExpr(f *field, stored bool) *expr {
	e := &expr{text: f.name, shape: f.shape, field: f, eval: func(v *visit) value { return v.read(v.record, f) }}
	if stored {
		e.holder = func(v *visit) (*file, *record) { return v.file, v.record }
	}
	return e
}
