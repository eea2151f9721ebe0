package host

import (
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/views"
)

// reporter prints a report. Level j is the groups that share j keys, and level 0 the grand total.
type reporter struct {
	*accumulator
	pager
	// levels has the open group of each level; the innermost is the accumulator's.
	levels []*totals
	// rows counts the rows that the filter has kept in each of them.
	rows []int64
	// line is the detail or total line that was built last.
	line []byte

	started bool
	// dash is set while a break owes its dash line, and totalled once any total has been built.
	dash, totalled bool
}

func newReporter(a *accumulator, out *lines) *reporter {
	p := a.page
	r := &reporter{accumulator: a, pager: newPager(p, out), rows: make([]int64, p.innermost+1), line: make([]byte, p.lineWidth)}
	for range p.innermost {
		r.levels = append(r.levels, newTotals(len(a.Columns), a.rules(false)))
	}
	r.levels = append(r.levels, a.group)
	value.Fill(r.line, blank)
	return r
}

func (r *reporter) take(next record, shared int) {
	innermost := r.page.innermost
	switch {
	case !r.started:
		r.started, r.current = true, next
		for level := 1; level <= innermost; level++ {
			r.entitle(level, next)
		}
		r.top()
		r.due = innermost
	case shared < innermost:
		r.takeBreak(shared+1, next)
	}
	if r.summary {
		r.takeMember(next)
	} else if r.takeDetail(next) {
		r.printDetail()
		r.group.add(r.loaded)
		r.rows[innermost]++
	}
}

func (r *reporter) printDetail() {
	value.Fill(r.line[:r.page.labelWidth], blank)
	if !r.putCells(r.loaded, nil, true) {
		return
	}
	if r.written+r.due >= r.page.body {
		r.turn()
	}
	r.printLine(true)
}

// printLine writes the line that has been built, under any key headings that are due.
// It is a row of the view unless it is a total.
func (r *reporter) printLine(row bool) {
	if r.due > 0 {
		r.keyHeadings()
	}
	if r.write(r.line) && row {
		r.out.rows++
	}
}

// takeBreak closes the levels from the innermost out to the given one.
func (r *reporter) takeBreak(outermost int, next record) {
	r.closeLevels(outermost, &next)
	if r.page.keys[outermost-1].newPage {
		r.turn()
		return
	}
	r.due = max(r.due, r.page.innermost-outermost+1)
	if !r.dash { // a subtotal has been printed
		r.skip()
	}
}

// closeLevels prints the totals of a break and passes them up. Next is nil at the end of the view.
func (r *reporter) closeLevels(outermost int, next *record) {
	innermost := r.page.innermost
	r.dash = true
	for level := innermost; level >= outermost; level-- {
		if r.summary && level == innermost {
			r.closeBase()
		}
		if r.rows[level] > 0 {
			if r.page.keys[level-1].totalled {
				r.printTotal(level, innermost-outermost+1)
			}
			r.levels[level-1].add(r.levels[level])
		}
		if next != nil {
			r.entitle(level, *next)
		}
		r.rows[level-1] += r.rows[level]
		r.rows[level] = 0
		r.levels[level].clear()
	}
}

// closeBase lets the filter judge the innermost group of a summary.
func (r *reporter) closeBase() {
	level := r.page.innermost
	if r.closeGroup() {
		r.rows[level] = 1
		return
	}
	for level >= 0 && r.rows[level] == 0 {
		level--
	}
	if level < 0 || !r.Mainframe {
		return
	}
	// z/OS lets a rejected group into the extremes of one that has begun.
	outer := r.levels[level]
	for _, rule := range outer.rules {
		switch r.Columns[rule.column].Subtotal {
		case views.HostMax, views.HostMin:
			outer.offer(rule, amount{}, false)
		case views.HostDetailMax, views.HostDetailMin:
			outer.offer(rule, *r.group.shown[rule.column], false)
		}
	}
}

// printTotal prints the total of a level, or a base line, in a break that closes some levels.
func (r *reporter) printTotal(level, closing int) {
	t, base := r.levels[level], r.summary && level > 0 && level == r.page.innermost
	repeated := r.atBreak
	r.totalled = true
	if !base {
		repeated = r.atTotal
		t.calculate(r.layout, repeated)
	}
	r.startTotal(level, base)
	if !r.putCells(t, repeated, base) {
		return
	}
	switch ruled := r.dash && !base; {
	case ruled && r.page.body-r.written < closing+2, !ruled && r.written >= r.page.body:
		r.turn()
	case ruled:
		r.write(r.page.dashes)
	}
	r.dash = r.dash && base
	r.printLine(base)
}

// startTotal readies the line for the cells of a total.
func (r *reporter) startTotal(level int, base bool) {
	asData := level > 0 && r.Keys[level-1].AsData
	if !asData || base {
		value.Fill(r.line, blank)
		if level == 0 {
			copy(r.line, r.page.grandTotals)
		} else if !asData {
			copy(r.line, r.titles[level-1].whole)
		}
		return
	}
	// The line before supplies the values of the keys.
	value.Fill(r.line[:r.page.labelWidth], blank)
	for _, c := range r.cells {
		if c.key >= 0 && c.key < level || r.Columns[c.column].Subtotal != views.HostNone {
			continue
		}
		if c.printed || r.Mainframe { // z/OS takes a column that is not printed for the first
			value.Fill(r.line[c.start:min(c.start+c.length, len(r.line))], blank)
		}
	}
}

// putCells writes all the printed cells, or those with a subtotal type. It
// reports false if the line is to be suppressed.
func (r *reporter) putCells(t *totals, repeated []int, all bool) bool {
	shown := !r.ZeroSuppress || len(r.accumulators) == 0
	for i := range r.cells {
		c := &r.cells[i]
		r.repeat(t, repeated)
		if c.printed && (all || r.Columns[i].Subtotal != views.HostNone) {
			r.put(r.line, c, t)
			shown = shown || c.number != nil && !t.shown[i].isZero()
		}
	}
	return shown
}

func (r *reporter) end() {
	if !r.started {
		r.printEmpty()
		return
	}
	innermost := r.page.innermost
	if innermost > 0 {
		r.closeLevels(1, nil)
	}
	// The grand total follows other totals, and stands alone only in these views. Without a level, z/OS prints nothing of a summary.
	alone := r.summary && innermost == 0 && !r.Mainframe || !r.summary && len(r.Keys) == 1 && len(r.accumulators) > 0
	if (r.totalled || alone) && (innermost == 0 || !r.page.keys[0].promoted) {
		r.due = 0
		r.printTotal(0, innermost)
	}
	r.foot()
}
