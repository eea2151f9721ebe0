package oracle

import (
	"cmp"
	"fmt"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// finished is a view's rows after the format phase.
type finished struct {
	*view
	collation
	effects
	shown  [][]value
	totals [][]string
	grid   *grid
	// behind has the records of each row of a summary, by the address of the row's first value.
	behind map[*value][][]value
	// overflowed is set if a row's sum does not fit.
	assertFailed, overflowed bool
}

func (p *pass) finish(v *view) *finished {
	f := &finished{view: v, collation: p.collation, effects: effects{outcome: &p.outcome}, behind: map[*value][][]value{}}
	keys := v.keys()
	if v.unmatched != nil {
		f.doubtful = p.extractUnmatched(v)
	}
	rows := slices.Clone(v.rows)
	slices.SortStableFunc(rows, func(a, b []value) int { return f.order(keys, a, b) })
	if v.isSummary {
		groups := f.groups(keys, rows)
		rows = nil
		if len(keys) == 0 && len(groups) == 0 {
			groups = append(groups, nil)
		}
		for _, group := range groups {
			rows = append(rows, f.combine(group, func(c *column) string { return cmp.Or(c.aggregate, "first") }))
			f.behind[&rows[len(rows)-1][0]] = group
		}
	}
	f.checkSums(rows)
	for _, at := range f.calculateAll(rows) {
		if f.admits(v.having, at) {
			f.shown, f.assertFailed = append(f.shown, at.columns), !f.admits(v.assert, at) || f.assertFailed
		}
	}
	f.assertFailed = f.assertFailed || v.assert != nil && len(f.shown) == 0
	if v.limit > 0 {
		f.shown = f.shown[:min(len(f.shown), v.limit)]
	}
	if slices.ContainsFunc(v.otherOutputs, func(format string) bool { return format == "report" || format == "html" || format == "xlsx" }) {
		f.totals = f.totalLines()
	}
	if v.across {
		f.grid = f.newGrid()
	}
	return f
}

// checkSums notes a row's sum that does not fit. What comes of a part of a sum or a total that does not is left open.
func (f *finished) checkSums(rows [][]value) {
	for i, c := range f.columns {
		if c.calculated || !c.isSummed() && c != f.trailer {
			continue
		}
		overflowed := slices.ContainsFunc(rows, func(row []value) bool { return !row[i].fits(c.digits(), c.scale) })
		size := integer(0)
		for _, row := range f.rows {
			if row[i].n != nil {
				size.n.Add(size.n, new(big.Rat).Abs(row[i].n))
			}
		}
		f.overflowed = f.overflowed || overflowed
		f.doubtful = f.doubtful || !overflowed && !size.fits(mostDigits, c.scale)
	}
}

// counting works out one formula or condition on a row, which counts once however often it divides by zero.
func (f *finished) counting(work func()) {
	before := f.undivided.least
	f.undivided.least = 0
	work()
	f.undivided.least += before
}

func (f *finished) admits(c *condition, at *visit) (holds bool) {
	f.counting(func() { holds = c.admits(at) })
	return holds
}

func (f *finished) order(keys []*column, a, b []value) int {
	for _, c := range keys {
		if order := cmp.Compare(a[c.index].place, b[c.index].place); order != 0 && c.sort == "tree" {
			return order
		}
		if order := f.compare(c.kind, a[c.index], b[c.index]); order != 0 && c.sort == "desc" {
			return -order
		} else if order != 0 {
			return order
		}
	}
	return 0
}

// groups cuts sorted rows where a key changes.
func (f *finished) groups(keys []*column, rows [][]value) (groups [][][]value) {
	start := 0
	for i := range rows {
		if i+1 == len(rows) || f.order(keys, rows[i], rows[i+1]) != 0 {
			groups = append(groups, rows[start:i+1])
			start = i + 1
		}
	}
	return groups
}

// combine makes one row of several. A column with no aggregate is left empty.
func (f *finished) combine(rows [][]value, aggregateOf func(*column) string) []value {
	combined := make([]value, len(f.columns))
	for i, c := range f.columns {
		total, aggregate := emptyValue, aggregateOf(c)
		if c.values != nil && aggregate == c.aggregate {
			combined[i] = f.statistic(c, rows)
			continue
		}
		if aggregate == "count" {
			total, aggregate = integer(0), "sum"
		}
		for _, row := range rows {
			switch v := row[i]; {
			case v.state == empty || aggregate == "" || aggregate == "false":
			case total.state == empty, aggregate == "last",
				aggregate == "min" && f.compare(c.kind, v, total) < 0, aggregate == "max" && f.compare(c.kind, v, total) > 0:
				total = v
			case aggregate == "sum":
				total = value{n: new(big.Rat).Add(total.n, v.n)}
			}
		}
		combined[i] = total
	}
	return combined
}

// csvFiles are the view's CSV outputs, by name.
func (f *finished) csvFiles() map[string]string {
	if f.splitBy == nil {
		return map[string]string{f.name + ".csv": f.csv(f.shown)}
	}
	parts, files := map[string][][]value{}, map[string]string{}
	for _, row := range f.shown {
		name := fmt.Sprintf("%s-%s.csv", f.name, cmp.Or(row[f.splitBy.index].spelt(f.splitBy.shape), "(empty)"))
		parts[name] = append(parts[name], row)
	}
	for name, rows := range parts {
		files[name] = f.csv(rows)
	}
	return files
}

// guards reports whether a value is a formula that the CSV must not hold as it is.
func (v *view) guards(cell value) bool { return !v.keepsFormulas && strings.HasPrefix(cell.s, "=") }

func (f *finished) csv(rows [][]value) string {
	var b strings.Builder
	line := func(spell func(*column) string) {
		var cells []string
		for _, c := range f.columns {
			if cell := spell(c); !c.hidden && strings.ContainsAny(cell, f.delimiter+`"`) {
				cells = append(cells, `"`+strings.ReplaceAll(cell, `"`, `""`)+`"`)
			} else if !c.hidden {
				cells = append(cells, cell)
			}
		}
		b.WriteString(cmp.Or(strings.Join(cells, f.delimiter), `""`) + "\n")
	}
	line(func(c *column) string { return cmp.Or(c.heading, c.name) })
	for _, row := range rows {
		line(func(c *column) string {
			if f.guards(row[c.index]) {
				return "'" + row[c.index].s
			}
			return c.shown(row[c.index])
		})
	}
	if c := f.trailer; c != nil {
		fmt.Fprint(&b, "TRAILER", f.delimiter, len(rows), f.delimiter, f.sum(c, rows), "\n")
	}
	return string(encode(f.encoding, b.String()))
}

func (f *finished) jsonl() string {
	var b strings.Builder
	for _, row := range f.shown {
		var members []string
		for i, c := range f.columns {
			spelt := row[i].spelt(c.shape)
			switch {
			case c.hidden:
				continue
			case row[i].state == empty:
				spelt = "null"
			case c.kind != number:
				spelt = strconv.Quote(c.shown(row[i]))
			}
			members = append(members, strconv.Quote(c.name)+":"+spelt)
		}
		b.WriteString("{" + strings.Join(members, ",") + "}\n")
	}
	return b.String()
}

// sum spells the total of a column, which is zero if it has no values.
func (f *finished) sum(c *column, rows [][]value) string {
	return f.combine(rows, func(other *column) string { return map[*column]string{c: "count"}[other] })[c.index].spelt(c.shape)
}

// totalLines has the numbers that each total line of the report must show, from left to right.
func (f *finished) totalLines() (lines [][]string) {
	if !slices.ContainsFunc(f.columns, func(c *column) bool { return f.totalOf(c, 0) != "" && !c.hidden }) {
		return nil
	}
	keys := f.breakKeys()
	if f.isSummary && len(keys) == len(f.keys()) {
		keys = keys[:max(len(keys)-1, 0)]
	}
	var total func(rows [][]value, depth int)
	total = func(rows [][]value, depth int) {
		if depth < len(keys) {
			for _, group := range f.groups(keys[depth:depth+1], rows) {
				total(group, depth+1)
			}
		}
		if depth > 0 && keys[depth-1].subtotal == "false" {
			return
		}
		var numbers []string
		for i, v := range f.totalRow(rows, keys[:depth]) {
			if c := f.columns[i]; v.n != nil && !c.hidden && c.sort == "" {
				numbers = append(numbers, c.shown(v))
			}
		}
		lines = append(lines, numbers)
	}
	if len(f.shown) > 0 {
		total(f.shown, 0)
	}
	return lines
}

var columnName = regexp.MustCompile(`\bc\d+\b`)

// totalRow totals some rows that agree in some keys, and calculates what it can from that.
func (f *finished) totalRow(rows [][]value, keys []*column) []value {
	aggregateOf := func(c *column) string { return f.totalOf(c, len(keys)) }
	at := &visit{effects: &effects{outcome: f.outcome}, columns: f.combine(f.counted(rows, keys), aggregateOf)}
	isKey, totalled := map[string]bool{}, map[string]bool{}
	hasTotal := func(name string) bool { return totalled[name] }
	isUnknown := func(name string) bool { return !totalled[name] && !isKey[name] }
	for i, c := range f.columns {
		switch reads := columnName.FindAllString(c.written, -1); {
		case slices.Contains(keys, c):
			at.columns[i], isKey[c.name] = rows[0][i], true
		case !c.calculated || c.subtotal != "" || c.call != nil:
			totalled[c.name] = aggregateOf(c) != ""
		case slices.ContainsFunc(reads, hasTotal) && !slices.ContainsFunc(reads, isUnknown):
			at.columns[i], totalled[c.name] = c.eval(at), true
		}
	}
	f.doubtful = f.doubtful || at.doubtful
	return at.columns
}
