package format

import (
	"slices"

	"github.com/onepass/onepass/format/output"
	"github.com/onepass/onepass/internal/aggregate"
	"github.com/onepass/onepass/internal/value"
	"github.com/onepass/onepass/internal/vector"
	"github.com/onepass/onepass/views"
)

// plan is what the engine works out about a view before the first row.
// Its indexes are into the view's Columns.
type plan struct {
	view *views.View
	// schema describes all the view's columns, and extracted lists those that come in.
	schema    vector.Schema
	extracted []int
	keys      []int
	// controlled are the columns that have control totals.
	controlled []views.SummedColumn
	// summary, if set, says how the extracted columns of a group become one row.
	summary []aggregate.Column
	rows    stage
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

// level is the total lines over the rows that share some leading keys.
type level struct {
	stage
	// columns are the keys and the totalled columns, which become one as aggregates says.
	columns    []int
	aggregates []aggregate.Column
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
	for _, key := range view.Keys {
		p.keys = append(p.keys, key.Column)
	}
	p.rows.keys = len(p.keys)
	seen := make([]bool, len(view.Columns))
	for column := range view.Columns {
		p.addCalculation(column, seen)
	}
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

// addCalculation lists a calculated column, after those that it reads.
func (p *plan) addCalculation(column int, seen []bool) {
	calculate := p.view.Columns[column].Calculate
	if calculate == nil || seen[column] {
		return
	}
	seen[column] = true
	p.schema[column].Optional = true
	for _, operand := range operands(calculate) {
		p.addCalculation(operand, seen)
	}
	p.rows.calculated = append(p.rows.calculated, column)
}

// operands lists the columns that an expression reads.
func operands(e *views.Expr) (columns []int) {
	for e := range e.Parts() {
		if e.Op == views.OpColumn && !slices.Contains(columns, e.Column) {
			columns = append(columns, e.Column)
		}
	}
	return columns
}

// addSummary makes a row of each group.
func (p *plan) addSummary() {
	for _, column := range p.extracted {
		c := p.aggregate(column, p.view.Columns[column].Aggregate, &p.rows)
		p.summary = append(p.summary, c)
		p.schema[column].Optional = c.Optional || len(p.keys) == 0 && c.Func != views.Count
	}
}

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
	if p.view.Kind == views.Summary {
		depths-- // the rows that share every key are one row already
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

func (p *plan) subtotalled(column int) bool {
	return p.view.Columns[column].Subtotal != views.NoAggregate
}

func (p *plan) newLevel(depth int) level {
	l := level{stage: stage{keys: depth, total: true}}
	keys := p.keys[:depth]
	var totalled []int
	for column, c := range p.view.Columns {
		if p.subtotalled(column) {
			totalled = append(totalled, column)
		} else if !slices.Contains(keys, column) {
			continue
		}
		l.columns = append(l.columns, column)
		l.aggregates = append(l.aggregates, p.aggregate(column, c.Subtotal, &l.stage))
	}
	// A calculation has a total if it reads totals, and nothing else but the line's keys.
	isTotalled := func(column int) bool { return slices.Contains(totalled, column) }
	isMissing := func(column int) bool { return !isTotalled(column) && !slices.Contains(keys, column) }
	for _, column := range p.rows.calculated {
		c := p.view.Columns[column]
		reads := operands(c.Calculate)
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

func (p *plan) schemaOf(columns []int) vector.Schema {
	schema := make(vector.Schema, len(columns))
	for i, column := range columns {
		schema[i] = p.schema[column]
	}
	return schema
}
