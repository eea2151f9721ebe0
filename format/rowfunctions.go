package format

import (
	"fmt"

	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/views"
)

// A row function gives each row a value that depends on other rows of its group. Functions that need only earlier
// rows are prefixFunctions (prefixscan.go), and those that need later rows are lookaheads (lookahead.go). TOTAL is one
// of each: a running sum, and then that sum's value in the group's last row.
//
// A group here is the rows that share the first `within` columns of the view's ordering.
// A row starts a group if its Shared is less than within, or if it is the view's first row.

// wholeNumber is the column of a row's number, and anyNumber that of a sum.
var (
	wholeNumber = vector.Column{Type: value.Type{Kind: value.KindNumber, Digits: 18}}
	anyNumber   = vector.Column{Type: value.Type{Kind: value.KindNumber, Digits: value.MaxDigits, Optional: true}}
)

// applyFunctions adds the steps that work out the row functions of some columns, whose arguments are known by now. Rows
// beyond the bound are then dropped.
func (r *route) applyFunctions(columns []int, bound bound) {
	ordering := columnsOf(r.plan.view.Ordering())
	var behind []prefixFunction
	var ahead []lookahead
	var allocations []*allocation
	for _, column := range columns {
		c := &r.plan.view.Columns[column]
		switch c.Function {
		case views.RowNumber:
			behind = append(behind, rowNumber(column, c.Within))
		case views.Rank:
			behind = append(behind, rank(column, c.Within, len(ordering)))
		case views.Running:
			behind = append(behind, r.running(column, c.Of[0], c.Within, c.Name))
		case views.Previous:
			behind = append(behind, previous(column, c.Of[0], c.Within))
		case views.Next:
			ahead = append(ahead, lookahead{column: column, of: c.Of[0], within: c.Within})
		case views.Total:
			running, last := r.totalOf(column, r.totalled(column), c.Within, c.Name)
			behind, ahead = append(behind, running), append(ahead, last)
		case views.Allocate:
			a := r.newAllocation(column)
			running, last := r.totalOf(a.weights, a.weight, c.Within, c.Name)
			behind = append(behind, running, a.checkArguments(), rowNumber(a.position, 0), rank(a.group, 0, c.Within))
			ahead, allocations = append(ahead, last), append(allocations, a)
		}
	}
	if bound.rows > 0 && bound.column < 0 {
		bound.column = r.addColumn(wholeNumber)
		behind = append(behind, rowNumber(bound.column, 0))
	}
	r.prefixScan(ordering, behind...)
	if ahead != nil {
		r.lookAhead(ahead...)
	}
	for _, a := range allocations {
		a.allocate(ordering)
	}
	if bound.rows > 0 {
		r.keepIf(bound.column, func(n int64) bool { return n <= bound.rows })
	}
}

// totalOf returns the two halves of a TOTAL: a running sum, and its value in the last row of the group.
func (r *route) totalOf(column, of, within int, name string) (prefixFunction, lookahead) {
	running := r.addColumn(r.schema[column])
	return r.running(running, of, within, name), lookahead{column: column, of: running, within: within, last: true}
}

func rowNumber(column, within int) prefixFunction {
	var count int64
	return prefixFunction{column, func(b *vector.Batch, out *vector.Vector) error {
		n, numbers := count, out.Low
		for row, shared := range b.Shared[:len(b.Rows)] {
			if int(shared) < within {
				n = 0
			}
			n++
			numbers[row] = n
		}
		count = n
		return nil
	}}
}

// rank gives each row the row number of the first row that ties with it on the leading tiesOn columns.
func rank(column, within, tiesOn int) prefixFunction {
	var n, place int64
	return prefixFunction{column, func(b *vector.Batch, out *vector.Vector) error {
		for row, shared := range b.Shared[:len(b.Rows)] {
			if int(shared) < within {
				n = 0
			}
			if n++; n == 1 || int(shared) < tiesOn {
				place = n
			}
			out.Low[row] = place
		}
		return nil
	}}
}

// running sums a column, whose empty rows hold zero. The name is for messages.
func (r *route) running(column, of, within int, name string) prefixFunction {
	var sum value.Int128
	return prefixFunction{column, func(b *vector.Batch, out *vector.Vector) error {
		x, starts := b.Columns[of], b.Shared[:len(b.Rows)]
		if n, narrow := sum.Int64(); narrow && x.Form == vector.Narrow {
			var overflow int64
			numbers, sums := x.Low, out.Low
			for row, shared := range starts {
				if int(shared) < within {
					n = 0
				}
				next := n + numbers[row]
				overflow |= (n ^ next) & (numbers[row] ^ next)
				n, sums[row] = next, next
			}
			if overflow >= 0 {
				sum = value.Int(n)
				return nil
			}
		}
		for row, shared := range starts {
			if int(shared) < within {
				sum = value.Int128{}
			}
			var ok bool
			if sum, ok = sum.AddChecked(x.Int(row)); !ok || !sum.Fits(value.MaxDigits) {
				return r.errorOnRow(b, row, name, fmt.Sprintf("the sum has more than %d digits: give its values fewer decimals", value.MaxDigits))
			}
			out.SetInt(row, sum)
		}
		return nil
	}}
}

func (r *route) errorOnRow(b *vector.Batch, row int, column, reason string) error {
	return (&calculator{plan: r.plan, kind: r.plan.rowKind()}).errorAt(b, row, "column "+column, reason)
}

func previous(column, of, within int) prefixFunction {
	var before heldValue
	return prefixFunction{column, func(b *vector.Batch, out *vector.Vector) error {
		x, n := b.Columns[of], len(b.Rows)
		before.put(out, 0)
		out.CopyRows(b.Rows[1:], x, b.Rows[:n-1])
		for row, shared := range b.Shared[:n] {
			if int(shared) < within {
				out.SetEmpty(row)
			}
		}
		before.take(x, n-1)
		return nil
	}}
}

// first gives each row the value that the first row of its group has.
func first(column, of, within int) prefixFunction {
	var held heldValue
	started := false
	return prefixFunction{column, func(b *vector.Batch, out *vector.Vector) error {
		for row, shared := range b.Shared[:len(b.Rows)] {
			if !started || int(shared) < within {
				held.take(b.Columns[of], row)
				started = true
			}
			held.put(out, row)
		}
		return nil
	}}
}

// heldValue is a copy of one row of a vector. Its zero value is empty.
type heldValue struct {
	filled bool
	number value.Int128
	code   int32
	text   []byte
}

func (h *heldValue) take(v *vector.Vector, row int) {
	switch h.filled = !v.Empty.Has(row); {
	case v.Dictionary != nil:
		h.code = v.Code[row]
	case v.Start != nil:
		h.text = append(h.text[:0], v.Bytes(row)...)
	default:
		h.number = v.Int(row)
	}
}

// put stores the value in a row that is not marked empty.
func (h *heldValue) put(v *vector.Vector, row int) {
	switch {
	case !h.filled:
		v.SetEmpty(row)
	case v.Dictionary != nil:
		v.Code[row] = h.code
	case v.Start != nil:
		v.SetBytes(row, h.text)
	default:
		v.SetInt(row, h.number)
	}
}
