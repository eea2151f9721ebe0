package views

import "slices"

// RowFunction gives a column its value from other rows of its view. It sees the rows in the
// view's Ordering, and starts afresh for each group: the rows that share the first Column.Within entries of that.
type RowFunction uint8

// The row functions. Their arguments are the columns that Column.Of lists.
const (
	NoFunction RowFunction = iota
	RowNumber              // 1, 2, 3...
	Rank                   // the RowNumber of the first row that ties with this one on the whole Ordering
	Running                // the sum of a number up to this row
	Total                  // the sum of a number over the group
	Previous               // a value in the row before
	Next                   // a value in the row after
	Allocate               // this row's part of an amount, by a weight
)

// Arguments returns how many the function takes.
func (f RowFunction) Arguments() int {
	switch f {
	case NoFunction, RowNumber, Rank:
		return 0
	case Allocate:
		return 2
	}
	return 1
}

// Ordering returns the columns that order the view's finished rows: its Order, or else its sort keys.
func (v *View) Ordering() []SortKey {
	if v.Order != nil {
		return v.Order
	}
	return v.Keys
}

// BreakKeys returns the leading sort keys that also lead the Ordering. Only they can have totals and page breaks.
func (v *View) BreakKeys() []SortKey {
	n, ordering := 0, v.Ordering()
	for n < min(len(v.Keys), len(ordering)) && v.Keys[n].Column == ordering[n].Column {
		n++
	}
	return v.Keys[:n]
}

// HasRowFunctions reports whether any column has one.
func (v *View) HasRowFunctions() bool {
	return slices.ContainsFunc(v.Columns, func(c Column) bool { return c.Function != NoFunction })
}

// Reads lists the columns that the format phase works a column out from.
func (c *Column) Reads() []int {
	if c.Calculate == nil {
		return c.Of
	}
	return c.Calculate.Columns()
}

// Columns lists the columns that an expression reads.
func (e *Expr) Columns() (columns []int) {
	for e := range e.Parts() {
		if e.Op == OpColumn && !slices.Contains(columns, e.Column) {
			columns = append(columns, e.Column)
		}
	}
	return columns
}

// Rounds says for each column how many row functions must run, one after another, before it has its value.
func (v *View) Rounds() []int {
	rounds, seen := make([]int, len(v.Columns)), make([]bool, len(v.Columns))
	var settle func(column int)
	settle = func(column int) {
		if seen[column] {
			return
		}
		seen[column] = true
		for _, read := range v.Columns[column].Reads() {
			settle(read)
			rounds[column] = max(rounds[column], rounds[read])
		}
		if v.Columns[column].Function != NoFunction {
			rounds[column]++
		}
	}
	for column := range v.Columns {
		settle(column)
	}
	return rounds
}
