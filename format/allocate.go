package format

import (
	"fmt"
	"math/big"
	"math/bits"

	"github.com/onepass/onepass/compute/aggregate"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/views"
)

// allocation builds the steps of one ALLOCATE, by the largest-remainder method. Each row gets its share of the amount,
// cut towards zero. The rows of each group are then sorted by their remainders, the first few get one more unit in the
// last decimal place, and all the rows are sorted back into their order.
type allocation struct {
	*route
	declared *views.Column
	// column is the result, and amount and weight are the arguments.
	column, amount, weight int
	// Earlier steps fill these working columns: the group's first amount, the group's total weight, the row's number,
	// and the number of the group's first row.
	firstAmount, weights, position, group int
}

func (r *route) newAllocation(column int) *allocation {
	c := &r.plan.view.Columns[column]
	return &allocation{
		route: r, declared: c, column: column, amount: c.Of[0], weight: c.Of[1],
		firstAmount: r.addColumn(r.schema[c.Of[0]]), weights: r.addColumn(r.schema[c.Of[1]]),
		position: r.addColumn(wholeNumber), group: r.addColumn(wholeNumber),
	}
}

func (a *allocation) allocate(ordering []int) {
	r, within, name := a.route, a.declared.Within, a.declared.Name
	whole, cut, remainder := r.addColumn(anyNumber), r.addColumn(anyNumber), r.addColumn(anyNumber)
	r.then(func(_ *tally, next vector.Writer) vector.Writer {
		results := vector.Schema{anyNumber, anyNumber, anyNumber}.Vectors()
		return batchStep{next, func(b *vector.Batch) error {
			b.Columns[whole], b.Columns[cut], b.Columns[remainder] = results[0], results[1], results[2]
			return a.divide(b, results[0], results[1], results[2])
		}}
	}, whole, cut, remainder)
	r.forget(a.firstAmount, a.weights)

	given, place := r.addColumn(anyNumber), r.addColumn(wholeNumber)
	running, last := r.totalOf(given, cut, within, name)
	r.prefixScan(ordering, running)
	r.lookAhead(last)
	shared := r.saveShared()
	r.sort(Sort{Keys: []views.SortKey{{Column: a.group}, {Column: remainder, Descending: true}, {Column: a.position}}})
	r.prefixScan([]int{a.group}, rowNumber(place, 1))
	r.then(func(t *tally, next vector.Writer) vector.Writer {
		parts, balance := vector.New(r.schema[a.column]), t.balanceOf(a.column)
		return batchStep{next, func(b *vector.Batch) error {
			parts.Reset()
			for row := range b.Rows {
				part, left := b.Columns[cut].Int(row), b.Columns[whole].Int(row).Sub(b.Columns[given].Int(row))
				if b.Columns[place].Int(row).Cmp(left.Abs()) <= 0 {
					part = part.Add(value.Int(int64(left.Sign())))
				}
				parts.SetInt(row, part)
				if b.Columns[place].Low[row] == 1 {
					balance.amounts.Add(b.Columns[whole], b.Rows[row:row+1:row+1])
				}
			}
			parts.Empty = b.Columns[a.amount].Empty
			balance.parts.Add(parts, b.Rows)
			b.Columns[a.column] = parts
			return nil
		}}
	}, a.column)
	r.forget(whole, cut, remainder, given, place, a.group)
	r.sort(Sort{Keys: ascending(a.position)})
	r.restoreShared(shared)
	r.forget(a.position)
}

// checkArguments gives each row its group's first amount, and stops at the first row that ALLOCATE cannot take.
func (a *allocation) checkArguments() prefixFunction {
	firstAmounts := first(a.firstAmount, a.amount, a.declared.Within)
	amountType, scale := a.schema[a.amount].Type, a.declared.Type.Scale
	return prefixFunction{a.firstAmount, func(b *vector.Batch, firsts *vector.Vector) error {
		err := firstAmounts.fill(b, firsts)
		amounts, weights := b.Columns[a.amount], b.Columns[a.weight]
		for row := 0; row < len(b.Rows) && err == nil; row++ {
			var reason string
			switch {
			case weights.Empty.Has(row):
				reason = "the weight is empty: give every row one, if only 0"
			case weights.Int(row).Sign() < 0:
				reason = fmt.Sprintf("the weight %s is negative", spell(a.schema[a.weight].Type, weights, row))
			case !sameValue(amountType, amounts, row, firsts, row):
				reason = fmt.Sprintf("the amount is %s, but %s in an earlier row: the rows that share an amount must all have it, and `within` says which rows those are",
					spell(amountType, amounts, row), spell(amountType, firsts, row))
			case amountType.Scale > scale && !amounts.Int(row).LowDigits(amountType.Scale-scale).IsZero():
				reason = fmt.Sprintf("the amount %s cannot be split into parts with %d decimals: round it first, or give the column more decimals", spell(amountType, amounts, row), scale)
			default:
				continue
			}
			err = a.errorOnRow(b, row, a.declared.Name, reason)
		}
		return err
	}}
}

// divide sets three values for each row of a dense batch: the whole amount at the column's decimals, the row's share
// cut towards zero, and the remainder of that division.
func (a *allocation) divide(b *vector.Batch, whole, cut, remainder *vector.Vector) error {
	amounts, weights, totals := b.Columns[a.amount], b.Columns[a.weight], b.Columns[a.weights]
	whole.Reset()
	cut.Reset()
	remainder.Reset()
	for row := range b.Rows {
		amount, fits := value.Rescale(amounts.Int(row), a.schema[a.amount].Scale, a.declared.Type.Scale, value.Cut)
		switch {
		case !fits:
			return a.errorOnRow(b, row, a.declared.Name, fmt.Sprintf("the amount has more than %d digits at the column's decimals", value.MaxDigits))
		case totals.Int(row).IsZero():
			return a.errorOnRow(b, row, a.declared.Name, "all the weights are 0, so no row can take the amount")
		}
		part, rest := mulDiv(amount.Abs(), weights.Int(row), totals.Int(row))
		whole.SetInt(row, amount)
		cut.SetInt(row, part.NegIf(amount.Sign() < 0))
		remainder.SetInt(row, rest)
	}
	return nil
}

// mulDiv divides a*b by c. None is negative, and b is at most c, so the quotient fits even if the product does not.
func mulDiv(a, b, c value.Int128) (quotient, remainder value.Int128) {
	if a.High|b.High|c.High == 0 {
		high, low := bits.Mul64(a.Low, b.Low)
		quotient.Low, remainder.Low = bits.Div64(high, low, c.Low)
		return quotient, remainder
	}
	widen := func(n value.Int128) *big.Int {
		w := new(big.Int).Lsh(big.NewInt(n.High), 64)
		return w.Or(w, new(big.Int).SetUint64(n.Low))
	}
	narrow := func(w *big.Int) value.Int128 {
		high := new(big.Int).Rsh(w, 64)
		return value.Int128{High: high.Int64(), Low: w.Sub(w, new(big.Int).Lsh(high, 64)).Uint64()}
	}
	q, r := new(big.Int).QuoRem(new(big.Int).Mul(widen(a), widen(b)), widen(c), new(big.Int))
	return narrow(q), narrow(r)
}

// allocated is the two sides of an allocation's balance.
type allocated struct {
	amounts, parts aggregate.ControlTotal
}

func (t *tally) balanceOf(column int) *allocated {
	if t.allocations[column] == nil {
		t.allocations[column] = new(allocated)
	}
	return t.allocations[column]
}

// checkAllocations sees that each allocation's parts come to its amounts.
func (t *tally) checkAllocations(view *views.View) error {
	for column, c := range view.Columns {
		if a := t.allocations[column]; a != nil && a.amounts != a.parts {
			return fmt.Errorf("out of balance: view %s: column %s: its parts come to %s, and its amounts to %s",
				view.Name, c.Name, a.parts.Decimal(c.Type.Scale), a.amounts.Decimal(c.Type.Scale))
		}
	}
	return nil
}
