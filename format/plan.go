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

// plan is what the engine works out about a view before the first row.
// Its indexes are into the view's Columns.
type plan struct {
	view *views.View
	// schema describes all the view's columns, and extracted lists those that come in.
	schema    vector.Schema
	extracted []int
	// keys are the sort keys that the finished rows are still in the order of.
	keys []int
	// cutAt is what the outputs' Spec.CutAt points to.
	cutAt int64
	// controlled are the columns that have control totals.
	controlled []views.SummedColumn
	// summary, if set, says how the grouped columns of a group become one row.
	summary []aggregate.Column
	grouped []int
	// rounds has what is worked out before any row function, after one, and so on.
	rounds []round
	// calculated lists the calculated columns of all the rounds, each after those that it reads.
	calculated []int
	// levels has the total lines over no keys, one key, and so on.
	levels []level
	// ordered is set if a unit needs to know of the units before it: for a limit, totals or page breaks.
	ordered bool
	// inTurn is set if the outputs must be written one unit after another.
	inTurn bool
}

// stage is one kind of line: the rows, or the totals of a level.
type stage struct {
	// keys is how many keys name a line.
	keys  int
	total bool
	// summed columns may outgrow their types.
	summed []int
	// calculated lists each column after those that it reads.
	calculated []int
}

// level returns what the outputs call the stage's lines.
func (s stage) level() uint8 {
	if s.total {
		return uint8(s.keys)
	}
	return output.Row
}

// round is some row functions, and then the calculations that have waited for them.
type round struct {
	stage
	functions []int
}

// level is the total lines over the rows that share some leading keys.
type level struct {
	stage
	// columns are the keys and the totalled columns, which become one as aggregates says.
	columns    []int
	aggregates []aggregate.Column
	// holistic has the totals that cannot be made from the rows.
	holistic []*holisticTotals
	// byValue has the same for each value of the last key, if that goes across. In the plan of the grid, cells take their place.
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
	p.rounds = []round{{stage: p.rowStage()}}
	p.addCalculations()
	// A Host view makes its own groups, but may as well start from the partial ones that it would accept from the extract phase.
	if view.Kind == views.Summary && (view.Host == nil || view.Summarise) {
		p.addSummary()
	}
	totalled := slices.ContainsFunc(view.Outputs, showsTotals)
	if totalled {
		p.addTotals()
	}
	p.ordered = view.Limit > 0 || totalled && (len(p.keys) > 0 || len(p.levels) > 0)
	return p
}

// sequenced reports whether the view's units take turns, and so must say which keys their rows share.
func (p *plan) sequenced() bool { return p.ordered || p.inTurn }

// rowStage is a stage of the rows, with no columns of its own.
func (p *plan) rowStage() stage { return stage{keys: len(p.view.Keys)} }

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
			p.rounds = append(p.rounds, round{stage: p.rowStage()})
		}
		if r := &p.rounds[rounds[column]]; c.Calculate != nil {
			r.calculated, p.calculated = append(r.calculated, column), append(p.calculated, column)
		} else {
			r.functions = append(r.functions, column)
		}
		if c.Function != views.NoFunction && c.Type.Spanned() {
			p.schema[column] = p.schema[c.Of[0]] // Text is handed on as it is.
		}
		p.schema[column].Optional = true
	}
	for column := range p.view.Columns {
		add(column)
	}
}

// addSummary makes a row of each group.
func (p *plan) addSummary() {
	p.grouped = slices.Concat(p.extracted, holisticColumns(p.view))
	for _, column := range p.grouped {
		how := p.view.Columns[column].Aggregate
		c := p.aggregate(column, cmp.Or(fromParts[how], how), &p.rounds[0].stage)
		p.summary = append(p.summary, c)
		p.schema[column].Optional = c.Optional || how == views.Values || how == views.MiddleTwo || len(p.view.Keys) == 0 && c.Func != views.Count
	}
}

// fromParts says how a group's rows become one, once a holistic aggregate's side route has taken the values and left parts of the result.
var fromParts = map[views.Aggregate]views.Aggregate{views.Values: views.First, views.CountDistinct: views.Count, views.MiddleTwo: views.Sum}

func sums(how views.Aggregate) bool { return how == views.Sum || how == views.Count }

// aggregate has a stage combine a column's values, and gives a sum room to grow.
func (p *plan) aggregate(column int, how views.Aggregate, s *stage) aggregate.Column {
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

// drops reports whether the total lines over so many keys are not wanted. Across needs those over all but the last, for its totals on the right.
func (p *plan) drops(depth int) bool {
	across := slices.ContainsFunc(p.view.Outputs, func(o views.Output) bool { return o.Across })
	return depth > 0 && p.view.Keys[depth-1].NoTotal && (!across || depth != len(p.view.Keys)-1)
}

func (p *plan) subtotalled(column int) bool {
	return p.view.Columns[column].Subtotal != views.NoAggregate
}

func (p *plan) newLevel(depth int) level {
	l := level{stage: stage{keys: depth, total: true}, dropped: p.drops(depth)}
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
			how := p.aggregate(column, c.Subtotal, &l.stage)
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
	return l
}

// hasTotal reports whether some total line has a total of the column.
func (p *plan) hasTotal(column int) bool {
	return slices.ContainsFunc(p.levels, func(l level) bool {
		return p.subtotalled(column) || slices.Contains(l.calculated, column)
	})
}
