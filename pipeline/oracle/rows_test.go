package oracle

import (
	"cmp"
	"fmt"
	"math/big"
	"slices"
	"strings"
)

// keptScale is the decimals to which a quotient is kept as an argument, or as the value of a statistic.
const keptScale = 18

// orderEntry is an entry of a view's order.
type orderEntry struct {
	*column
	direction string
}

// rowCall is a column that is one call of a row function.
type rowCall struct {
	name string
	args []*expr
	// restart is the column of its within, if it has one.
	restart *column
}

// addRows may give a view an order, and columns that see other rows. The scope has its columns so far.
func (v *view) addRows(s *scope) {
	if slices.ContainsFunc(v.keys(), func(c *column) bool { return c.sort == "tree" }) {
		return
	}
	for _, key := range v.keys() {
		if s.chance(10) {
			key.subtotal = "false"
		}
	}
	if s.chance(25) {
		keys := v.keys()
		candidates := append(keys[:s.IntN(len(keys)+1)], pick(s.dice, v.columns...), pick(s.dice, v.columns...))
		for _, c := range candidates {
			if !slices.ContainsFunc(v.ordered, func(e orderEntry) bool { return e.column == c }) {
				v.ordered = append(v.ordered, orderEntry{c, pick(s.dice, "", "asc", "desc", "desc")})
			}
		}
	}
	for chance := 30; s.chance(chance); chance = 60 {
		c := v.addRowCall(s)
		s.leaves = append(s.leaves, c.leaf(c.name), c.leaf(c.name))
		if most := s.between(1, 4); c.call.args == nil && s.chance(50) {
			v.having = relation(c.leaf(c.name), "<=", constant(integer(most), shape{number, 1, 0}), func(a, b value) bool { return a.n.Cmp(b.n) <= 0 })
		}
		if s.chance(25) {
			later := v.add(&column{formula: s.formula(number), calculated: true})
			s.leaves = append(s.leaves, later.leaf(later.name))
		}
	}
}

func (v *view) addRowCall(s *scope) *column {
	call, c := &rowCall{name: pick(s.dice, "ROW", "RANK", "RANK", "RUNNING", "TOTAL", "TOTAL", "PREVIOUS", "NEXT", "ALLOCATE")}, &column{calculated: true}
	if ordering := v.ordering(); len(ordering) == 0 && call.name == "RANK" {
		call.name = "ROW"
	} else if len(ordering) > 0 && s.chance(60) {
		call.restart = pick(s.dice, ordering...).column
	}
	result := shape{number, 5, 0}
	switch call.name {
	case "RUNNING", "TOTAL":
		call.args = []*expr{s.value(number, s.IntN(2))}
		result = call.args[0].shape
	case "PREVIOUS", "NEXT":
		call.args = []*expr{s.leaf(s.anyKind())}
		result = call.args[0].shape
	case "ALLOCATE":
		x := s.leaf(number)
		weight := &expr{text: "COALESCE(ABS(" + x.text + "), 0) + 1", shape: x.shape, eval: func(at *visit) value {
			return value{n: new(big.Rat).Add(new(big.Rat).Abs(orZero(x.eval(at))), integer(1).n)}
		}}
		result = shape{number, 9, s.IntN(3)}
		call.args = []*expr{constant(s.number(9, result.scale, true), result), weight}
	}
	var written []string
	for _, arg := range call.args {
		written = append(written, arg.text)
	}
	// The function's result is put in the column before the formula rounds it.
	c.call, c.formula = call, plainFormula(&expr{
		text: call.name + "(" + strings.Join(written, ", ") + ")", shape: result, looseness: 2,
		eval: func(at *visit) value { return at.columns[c.index] },
	})
	if c.scale == quotient || call.name == "ALLOCATE" && s.chance(70) {
		c.rounds, c.scale = true, max(c.scale, 0)+s.IntN(3)
	}
	return v.add(c)
}

func orZero(v value) *big.Rat { return cmp.Or(v.n, new(big.Rat)) }

// settleRows takes back what does not go with the view's order and its columns.
func (v *view) settleRows() {
	for _, key := range v.keys()[len(v.breakKeys()):] {
		key.pageBreak = false
	}
	v.across = v.across && v.ordered == nil && !slices.ContainsFunc(v.columns, func(c *column) bool {
		return c.call != nil || c.sort != "" && c.subtotal != ""
	})
}

func (v *view) ordering() []orderEntry {
	entries := slices.Clone(v.ordered)
	for _, key := range v.keys() {
		if v.ordered == nil {
			entries = append(entries, orderEntry{key, key.sort})
		}
	}
	return entries
}

// breakKeys are the sort keys that can have totals.
func (v *view) breakKeys() (keys []*column) {
	ordering := v.ordering()
	for i, key := range v.keys() {
		if i == len(ordering) || ordering[i].column != key {
			break
		}
		keys = append(keys, key)
	}
	return keys
}

// groupsOf returns the entries of the ordering that the rows of a function's group share.
func (v *view) groupsOf(call *rowCall) []orderEntry {
	ordering := v.ordering()
	return ordering[:slices.IndexFunc(ordering, func(e orderEntry) bool { return e.column == call.restart })+1]
}

func (v *view) firstCall() int {
	if i := slices.IndexFunc(v.columns, func(c *column) bool { return c.call != nil }); i >= 0 {
		return i
	}
	return len(v.columns)
}

func (v *view) orderYAML() string {
	var entries []string
	for _, e := range v.ordered {
		entries = append(entries, strings.TrimSpace(e.name+" "+e.direction))
	}
	return "[" + strings.Join(entries, ", ") + "]"
}

func (f *finished) compareOn(entries []orderEntry, a, b *visit) int {
	for _, e := range entries {
		if order := f.compare(e.kind, a.columns[e.index], b.columns[e.index]); order != 0 && e.direction == "desc" {
			return -order
		} else if order != 0 {
			return order
		}
	}
	return 0
}

// calculateAll works out the calculated columns, a column at a time, and orders the rows before the first that sees others.
func (f *finished) calculateAll(rows [][]value) (visits []*visit) {
	for _, row := range rows {
		at := &visit{effects: &f.effects, columns: slices.Clone(row)}
		f.behind[&at.columns[0]] = f.behind[&row[0]]
		visits = append(visits, at)
	}
	calculate := func(columns []*column) {
		for _, c := range columns {
			for start, end := 0, 1; c.call != nil && end <= len(visits); end++ {
				if end == len(visits) || f.compareOn(f.groupsOf(c.call), visits[end-1], visits[end]) != 0 {
					f.apply(c, visits[start:end])
					start = end
				}
			}
			for _, at := range visits {
				if c.calculated {
					f.counting(func() { at.columns[c.index] = c.eval(at) })
				}
			}
		}
	}
	calculate(f.columns[:f.firstCall()])
	slices.SortStableFunc(visits, func(a, b *visit) int { return f.compareOn(f.ordered, a, b) })
	least := f.undivided.least
	calculate(f.columns[f.firstCall():])
	if f.having != nil || f.limit > 0 { // Rows that cannot be shown need not be worked out.
		f.undivided.least = least
	}
	return visits
}

// apply gives one group of rows the results of a column's function.
func (f *finished) apply(c *column, group []*visit) {
	args, sum := make([][]value, len(c.call.args)), new(big.Rat)
	var sums []value
	for _, at := range group {
		for i, arg := range c.call.args {
			f.counting(func() { args[i] = append(args[i], at.whole(arg)) })
			x := &args[i][len(args[i])-1]
			if arg.scale == quotient {
				*x = x.rounded(keptScale)
			}
			f.doubtful = f.doubtful || !x.fits(mostDigits, storedScale(arg.shape))
			if i == len(args)-1 {
				sum = new(big.Rat).Add(sum, orZero(*x))
				sums = append(sums, value{n: sum})
			}
		}
	}
	var results []value
	switch c.call.name {
	case "ROW", "RANK":
		for i := range group {
			if results = append(results, integer(i+1)); c.call.name == "RANK" && i > 0 && f.compareOn(f.ordering(), group[i-1], group[i]) == 0 {
				results[i] = results[i-1]
			}
		}
	case "RUNNING":
		results = sums
	case "TOTAL":
		results = slices.Repeat([]value{{n: sum}}, len(group))
	case "PREVIOUS":
		results = slices.Insert(args[0], 0, emptyValue)
	case "NEXT":
		results = append(args[0][1:], emptyValue)
	case "ALLOCATE":
		results = allocate(args[0][0], args[1], sum, c.scale)
	}
	for i, at := range group {
		at.columns[c.index] = results[i]
	}
}

func storedScale(s shape) int {
	if s.scale == quotient {
		return keptScale
	}
	return s.scale
}

// allocate cuts each exact share, and then hands out the units that are left.
func allocate(amount value, weights []value, total *big.Rat, scale int) []value {
	parts, lost, places := make([]value, len(weights)), make([]*big.Rat, len(weights)), make([]int, len(weights))
	left := new(big.Rat).Set(amount.n)
	for i, weight := range weights {
		share := new(big.Rat).Mul(amount.n, new(big.Rat).Quo(weight.n, total))
		parts[i].n = new(big.Rat).SetFrac(value{n: share}.units(scale), power(scale))
		lost[i], places[i] = share.Abs(share.Sub(share, parts[i].n)), i
		left.Sub(left, parts[i].n)
	}
	slices.SortStableFunc(places, func(a, b int) int { return lost[b].Cmp(lost[a]) })
	unit := new(big.Rat).SetFrac(big.NewInt(int64(amount.n.Sign())), power(scale))
	for i := 0; left.Sign() != 0; i++ {
		parts[places[i]].n.Add(parts[places[i]].n, unit)
		left.Sub(left, unit)
	}
	return parts
}

// totalOf says how a column is totalled on a line over so many keys, if it is.
func (v *view) totalOf(c *column, depth int) string {
	switch {
	case c.call != nil && (c.call.name == "ALLOCATE" || depth >= len(v.groupsOf(c.call))):
		return map[string]string{"RUNNING": "last", "TOTAL": "first", "ALLOCATE": "sum"}[c.call.name]
	case c.subtotal == "false", c.kind == text && (c.aggregate == "first" || c.aggregate == "last"):
		return ""
	}
	return cmp.Or(c.subtotal, c.aggregate)
}

// makeStatistic makes a column an average, a median or a distinct count.
func (c *column) makeStatistic(s *scope) {
	c.aggregate = pick(s.dice, "average", "median", "count_distinct")
	k := number
	if c.aggregate == "count_distinct" {
		k = s.anyKind()
	}
	e := *s.value(k, s.IntN(2))
	if len(e.lookups) > 0 {
		e = *s.constantLike(&e)
	}
	e.field = nil // The column is not that field, to be stored or split by as such.
	c.values = plainFormula(&e)
	c.values.scale = storedScale(e.shape)
	c.formula = &formula{shape: shape{number, e.size + 1, c.values.scale + 1}, written: e.text, run: c.values.run, assigned: c.values.assigned}
	switch {
	case c.aggregate == "count_distinct":
		c.shape = shape{number, 5, 0}
	case c.aggregate == "average" || e.scale == quotient || s.chance(30):
		c.rounds, c.scale = true, s.IntN(5)
	}
}

// valuesOf lists a column's values in the records behind some rows, in order and without the empty ones.
func (f *finished) valuesOf(c *column, rows [][]value) (values []value, sum *big.Rat) {
	sum = new(big.Rat)
	for _, row := range rows {
		records, isGroup := f.behind[&row[0]]
		if !isGroup {
			records = [][]value{row}
		}
		for _, record := range records {
			if v := record[c.index]; v.state == present {
				values = append(values, v)
				sum.Add(sum, orZero(v))
				f.doubtful = f.doubtful || !v.fits(mostDigits, c.values.scale)
			}
		}
	}
	slices.SortFunc(values, func(a, b value) int { return f.compare(c.values.kind, a, b) })
	return values, sum
}

func (f *finished) statistic(c *column, rows [][]value) (result value) {
	values, sum := f.valuesOf(c, rows)
	switch n := len(values); {
	case c.aggregate == "count_distinct":
		return integer(len(slices.CompactFunc(values, func(a, b value) bool { return f.compare(c.values.kind, a, b) == 0 })))
	case n == 0:
		return emptyValue
	case c.aggregate == "average":
		result.n = sum.Quo(sum, integer(n).n)
	default:
		result.n = sum.Quo(sum.Add(values[(n-1)/2].n, values[n/2].n), integer(2).n)
	}
	f.doubtful = f.doubtful || !result.fits(mostDigits-1, c.scale)
	return result.rounded(c.scale)
}

// statisticTotals spells the control totals that stand behind the view's statistics.
func (f *finished) statisticTotals() (lines string) {
	for _, c := range f.columns {
		if c.values == nil || c.aggregate == "count_distinct" {
			continue
		}
		values, sum := f.valuesOf(c, f.rows)
		if c.aggregate == "average" {
			lines += fmt.Sprintln(f.name, c.name, "(sum)", sum.FloatString(c.values.scale))
		}
		lines += fmt.Sprintln(f.name, c.name, "(count)", len(values))
	}
	return lines
}
