package format

import (
	"cmp"
	"slices"

	"github.com/onepass/onepass/compute/aggregate"
	"github.com/onepass/onepass/format/output"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/views"
)

// plan is what the format phase works out about a view before the first row. Columns are given by their indexes in
// view.Columns.
type plan struct {
	view *views.View
	// schema describes all the view's columns, and extracted lists the columns that come from the extract phase.
	schema    vector.Schema
	extracted []int
	// keys lists the sort keys by which the finished rows are still ordered, and so can be subtotalled.
	keys []int
	// cutAt is set to the limit, if the limit left rows out. Outputs read it through Spec.CutAt as they close.
	cutAt int64
	// controlled are the columns that have control totals.
	controlled []views.SummedColumn
	// summary says how each of the grouped columns is combined over a group's rows. It is nil for a view that makes no
	// groups.
	summary []aggregate.Column
	grouped []int
	// rounds orders the calculations. Round 0 needs no row function, round 1 needs row functions of round 0, and so on.
	rounds []round
	// calculated lists the calculated columns of all the rounds, each after those that it reads.
	calculated []int
	// levels describes the total lines: levels[0] the grand total, levels[1] the totals by the first key, and so on.
	levels []level
	// crossesUnits is set if a unit needs to know of the units before it: for a limit, totals or page breaks.
	crossesUnits bool
	// inTurn is set if the outputs must be written one unit after another.
	inTurn bool
}

// lineKind describes one kind of line: the view's rows, or the total lines of one level.
type lineKind struct {
	// keys is how many leading sort keys identify such a line.
	keys  int
	total bool
	// summed lists the columns that are sums, which must be checked for overflow.
	summed []int
	// calculated lists each column after those that it reads.
	calculated []int
}

// level returns the number by which outputs know this kind of line.
func (s lineKind) level() uint8 {
	if s.total {
		return uint8(s.keys)
	}
	return output.Row
}

// round is a set of row functions, and the calculations that read their results.
type round struct {
	lineKind
	functions []int
}

// level is the total lines over the rows that share some leading keys.
type level struct {
	lineKind
	// columns lists the keys and the totalled columns, and aggregates says how each is combined.
	columns    []int
	aggregates []aggregate.Column
	// holistic has the medians and distinct counts, whose totals cannot be made from the rows.
	holistic []*holisticTotals
	// byValue has the same for each value of the last key, if an output puts that key across. The plan of that output
	// has cells instead.
	byValue []*holisticTotals
	cells   []holisticCell
	// dropped is set if the lines are not shown.
	dropped bool
	// rootsOnly is set if the lines count only the roots of a tree.
	rootsOnly bool
}

func newPlan(view *views.View, schema vector.Schema) *plan {
	p := &plan{
		view:       view,
		schema:     make(vector.Schema, len(view.Columns)),
		extracted:  view.Extracted(),
		controlled: view.Summed(),
	}
	for i, c := range view.Columns {
		p.schema[i].Type = c.Type
	}
	for i, column := range p.extracted {
		p.schema[column] = schema[i]
	}
	p.keys = columnsOf(view.BreakKeys())
	p.rounds = []round{{lineKind: p.rowKind()}}
	p.addCalculations()
	// A Workbench view makes its own groups. If it allows the extract phase to sum its rows, they can be summed here too.
	if view.Kind == views.Summary && (view.Host == nil || view.Summarise) {
		p.addSummary()
	}
	totalled := slices.ContainsFunc(view.Outputs, showsTotals)
	if totalled {
		p.addTotals()
	}
	p.crossesUnits = view.Limit > 0 || totalled && (len(p.keys) > 0 || len(p.levels) > 0)
	return p
}

// takesTurns reports whether the view's units pass through a breakWriter.
func (p *plan) takesTurns() bool { return p.crossesUnits || p.inTurn }

// rowKind describes the view's rows, without any columns to work out.
func (p *plan) rowKind() lineKind { return lineKind{keys: len(p.view.Keys)} }

// addCalculations gives each column of the format phase its round, after the columns that it reads.
func (p *plan) addCalculations() {
	rounds, seen := p.view.Rounds(), make([]bool, len(p.view.Columns))
	var add func(column int)
	add = func(column int) {
		c := &p.view.Columns[column]
		if seen[column] || c.Calculate == nil && c.Function == views.NoFunction {
			return
		}
		seen[column] = true
		for _, read := range c.Reads() {
			add(read)
		}
		for len(p.rounds) <= rounds[column] {
			p.rounds = append(p.rounds, round{lineKind: p.rowKind()})
		}
		if r := &p.rounds[rounds[column]]; c.Calculate != nil {
			r.calculated, p.calculated = append(r.calculated, column), append(p.calculated, column)
		} else {
			r.functions = append(r.functions, column)
		}
		if c.Function != views.NoFunction && c.Type.Spanned() {
			p.schema[column] = p.schema[c.Of[0]] // Text keeps its charset and dictionary.
		}
		p.schema[column].Optional = true
	}
	for column := range p.view.Columns {
		add(column)
	}
}

// addSummary plans how each group becomes one row.
func (p *plan) addSummary() {
	p.grouped = slices.Concat(p.extracted, holisticColumns(p.view))
	for _, column := range p.grouped {
		how := p.view.Columns[column].Aggregate
		c := p.aggregate(column, cmp.Or(fromParts[how], how), &p.rounds[0].lineKind)
		p.summary = append(p.summary, c)
		p.schema[column].Optional = c.Optional || how == views.Values || how == views.MiddleTwo || len(p.view.Keys) == 0 && c.Func != views.Count
	}
}

// fromParts says how to combine the partial results that a median's or a distinct count's side route gives.
var fromParts = map[views.Aggregate]views.Aggregate{views.Values: views.First, views.CountDistinct: views.Count, views.MiddleTwo: views.Sum}

func sums(how views.Aggregate) bool { return how == views.Sum || how == views.Count }

// aggregate plans how a kind of line combines a column's values. It widens a sum to the most digits.
func (p *plan) aggregate(column int, how views.Aggregate, s *lineKind) aggregate.Column {
	if sums(how) {
		p.schema[column].Digits = value.MaxDigits
		s.summed = append(s.summed, column)
	}
	return aggregate.Column{Column: p.schema[column], Func: how, Name: p.view.Columns[column].Name}
}

// addTotals adds a level for every group that can have several rows, if there is a total to show.
func (p *plan) addTotals() {
	depths := len(p.keys) + 1
	if p.view.Kind == views.Summary && len(p.keys) == len(p.view.Keys) {
		depths-- // the rows that share every key are one row already
	}
	for depths > 1 && p.drops(depths-1) {
		depths--
	}
	for depth := range depths {
		p.levels = append(p.levels, p.newLevel(depth))
	}
	for column, c := range p.view.Columns {
		if !c.Hidden && p.hasTotal(column) {
			return
		}
	}
	p.levels = nil
}

// drops reports whether the total lines over depth keys are left out. An output with across keeps the lines over all
// keys but the last, since they are its totals on the right.
func (p *plan) drops(depth int) bool {
	across := slices.ContainsFunc(p.view.Outputs, func(o views.Output) bool { return o.Across })
	return depth > 0 && p.view.Keys[depth-1].NoTotal && (!across || depth != len(p.view.Keys)-1)
}

func (p *plan) subtotalled(column int) bool {
	return p.view.Columns[column].Subtotal != views.NoAggregate
}

func (p *plan) newLevel(depth int) level {
	l := level{lineKind: lineKind{keys: depth, total: true}, dropped: p.drops(depth)}
	keys := p.keys[:depth]
	l.rootsOnly = p.countsRoots(keys)
	var totalled []int
	for column, c := range p.view.Columns {
		if p.subtotalled(column) && (depth >= c.Within || c.Subtotal == views.Sum) {
			totalled = append(totalled, column)
		} else if !slices.Contains(keys, column) {
			continue
		}
		if !c.Subtotal.Holistic() {
			l.columns = append(l.columns, column)
			how := p.aggregate(column, c.Subtotal, &l.lineKind)
			how.Optional = how.Optional || l.rootsOnly && p.takesRootsOnly(column)
			l.aggregates = append(l.aggregates, how)
		}
	}
	if l.dropped {
		return l
	}
	// A calculation has a total if it reads totals, and nothing else but the line's keys.
	isTotalled := func(column int) bool { return slices.Contains(totalled, column) }
	isMissing := func(column int) bool { return !isTotalled(column) && !slices.Contains(keys, column) }
	for _, column := range p.calculated {
		c := p.view.Columns[column]
		reads := c.Reads()
		if !c.NoTotal && isMissing(column) && slices.ContainsFunc(reads, isTotalled) && !slices.ContainsFunc(reads, isMissing) {
			l.calculated = append(l.calculated, column)
			totalled = append(totalled, column)
		}
	}
	// A line that covers several groups of a column's within may be left with no figure to show.
	l.dropped = !slices.ContainsFunc(totalled, func(column int) bool { return !p.view.Columns[column].Hidden })
	return l
}

// hasTotal reports whether some total line has a total of the column.
func (p *plan) hasTotal(column int) bool {
	return slices.ContainsFunc(p.levels, func(l level) bool {
		return p.subtotalled(column) || slices.Contains(l.calculated, column)
	})
}
