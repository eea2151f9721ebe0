package passfile

import (
	"cmp"
	"slices"

	"github.com/onepass/onepass/views"
)

// view is a view in the making. The pass gets its View.
type view struct {
	*reader
	// View is a pointer so that the model does not keep the reader, and the parsed text, alive.
	*views.View
	spec *viewSpec

	columns  index[column]
	sources  []*source
	branches []*branch
	// extracted is how many columns have been lowered, and so can be read as COL.n.
	extracted int
	lowered   task
	// internal are the columns that follow the user's own, and that those are calculated from.
	internal []views.Column
	// orderedAt has the place of each entry of Order.
	orderedAt []views.Position
	// readsColumns is set if one of the view's own expressions reads a column.
	readsColumns bool
	// rows is the view as other views read it, once one does.
	rows *file
}

func (r *reader) newView(name text, spec *viewSpec) *view {
	return &view{
		reader: r, spec: spec, columns: newIndex[column](r, "column"),
		View: &views.View{ID: views.ViewID(spec.ID.value), Name: name.value, At: name.at, Limit: int64(spec.Limit.value)},
	}
}

// numberViews gives each view without an id the next that is free after the view
// before it, and after any earlier view that has none.
func (r *reader) numberViews() {
	taken := map[views.ViewID]*view{}
	for _, v := range r.views.all {
		if !v.spec.ID.usable() {
			continue
		}
		if other := taken[v.ID]; other != nil {
			r.errorf(v.spec.ID.at, "view %s has the id %d already", other.Name, v.ID)
		}
		taken[v.ID] = v
	}
	var last, free views.ViewID
	for _, v := range r.views.all {
		if !v.spec.ID.given() {
			free = max(free, last) + 1
			for taken[free] != nil {
				free++
			}
			v.ID = free
		}
		last = v.ID
	}
}

// lower lowers the view, unless one that reads it has had it lowered already.
func (v *view) lower() {
	v.lowered.once(func() {
		v.lowering = append(v.lowering, v)
		defer func() { v.lowering = v.lowering[:len(v.lowering)-1] }()
		for i := range v.spec.Source {
			v.addSource(&v.spec.Source[i])
		}
		v.declareColumns()
		v.declareOrder()
		v.values += len(v.branches) * len(v.columns.all)
		if v.values > maxValues {
			v.errorf(v.At, "the views of a pass have at most %d columns in all, counting each for every source", maxValues)
			v.branches = nil
		}
		if len(v.branches) > 0 {
			v.lowerColumns()
			v.sortByTree()
			v.lowerRows()
		}
		v.placeInExtract()
		v.lowerOutputs()
		v.Title = v.interpolateSplit(v.spec.Title, v.Outputs...)
		if v.spec.Effective.given() {
			v.asFile().effectiveDates()
		}
	})
}

func (v *view) lowerColumns() {
	if v.spec.Where.given() {
		tree := v.branches[0].scope.parseCondition(v.spec.Where)
		for _, b := range v.branches {
			b.where = b.scope.condition(tree)
		}
	}
	for _, c := range v.columns.all {
		switch {
		case c.isStatistic():
			v.extractStatistic(c)
		case c.Area != views.NotExtracted:
			v.extract(c)
		}
		v.extracted++
	}
	for _, c := range v.columns.all {
		if c.Area == views.NotExtracted {
			v.calculate(c)
		}
		v.Columns = append(v.Columns, c.Column)
	}
	v.Columns = append(v.Columns, v.internal...)
	v.checkOrder()
	switch {
	case len(v.Columns) == 0 && !v.spec.bad && !v.branches[0].scope.file.broken:
		v.errorf(v.At, "view %s has no columns", v.Name)
	case len(v.Columns) > 0 && len(v.Extracted()) == 0:
		v.errorf(v.At, "view %s needs a column that is taken from its records", v.Name)
	}
}

// lowerRows lowers the conditions on finished rows.
func (v *view) lowerRows() {
	s := v.rowScope()
	if v.spec.Having.given() {
		v.Having = s.conditionOf(v.spec.Having)
	}
	v.lowerExceptions()
	for _, assert := range v.spec.Assert {
		v.Asserts = append(v.Asserts, views.Assert{Text: assert.value, Condition: s.conditionOf(assert)})
	}
}

// placeInExtract settles which extract file the view writes, and whether it sums as it does so.
func (v *view) placeInExtract() {
	if v.Kind == views.ExtractOnly {
		v.misplaced(v.spec.ExtractFile.place, "extract_file", "a view that sorts or sums")
	} else {
		v.ExtractFile = cmp.Or(v.spec.ExtractFile.value, 1)
	}
	// Rows that are kept apart by their values would lose the order that first and last need.
	keptApart := slices.ContainsFunc(v.Columns, func(c views.Column) bool { return c.Aggregate == views.Values })
	v.Summarise = v.Kind == views.Summary && v.spec.ExtractSummary.or(true) && (!keptApart || !v.Ordered())
}
