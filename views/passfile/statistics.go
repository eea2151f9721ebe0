package passfile

import (
	"cmp"
	"slices"

	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/views"
)

// The statistics are the aggregates that are calculated from internal columns: an average from a sum and a count,
// a median from the sum of the middle two values, and a distinct count from the values.
const average, median, countDistinct = "average", "median", "count_distinct"

func isStatistic(aggregate string) bool {
	return slices.Contains([]string{average, median, countDistinct}, aggregate)
}

// extractStatistic lowers a column whose aggregate is a statistic.
func (v *view) extractStatistic(c *column) {
	statistic, spec := c.spec.Aggregate.value, c.spec
	values, divides := v.extractValues(c)
	switch {
	case values.bad:
	case statistic != countDistinct && values.Type.Kind != value.KindNumber:
		v.errorf(spec.Aggregate.at, "%s is %s, so it has no %s", c.Name, kindName(values.Type), statistic).Hint = "min, max, first, last and count_distinct take any value"
	case (statistic == average || statistic == median && divides) && !spec.Decimals.given():
		v.errorf(spec.Name.at, "%s needs decimals, because it divides", c.Name).Hint = "say how many places to round to, as in decimals: 2"
	default:
		c.Calculate = v.statistic(c, values)
	}
	if c.bad = c.Calculate == nil; c.bad {
		return
	}
	scale := c.Calculate.Type.Scale
	if spec.Decimals.given() {
		scale = spec.Decimals.value
	}
	f := &formula{reader: v.reader, name: spec.Name, spec: &spec.formulaSpec, typ: value.Type{Kind: value.KindNumber, Scale: scale}, fitted: c, length: spec.Length.value}
	c.Calculate = f.shaped(c.Calculate)
	c.Type = c.Calculate.Type
	v.shape(c, nil)
}

// extractValues lowers the values that a statistic is taken of, unrounded, into what will be the next internal column.
// Divides says that they are quotients.
func (v *view) extractValues(c *column) (values *column, divides bool) {
	spec := &columnSpec{mapping: c.spec.mapping, Name: c.spec.Name, formulaSpec: c.spec.formulaSpec, Where: c.spec.Where}
	spec.Decimals = number{}
	values = &column{spec: spec, index: v.nextInternal(), keepsQuotient: true}
	values.Column = views.Column{Name: c.Name, Area: views.DT, Aggregate: views.Values}
	v.extract(values)
	return values, !values.bad && values.isQuotient
}

// statistic adds the internal columns of a statistic, and returns its value.
func (v *view) statistic(c, values *column) *views.Expr {
	statistic := c.spec.Aggregate.value
	add := func(part string, internal views.Column, subtotal views.Aggregate) *views.Expr {
		if internal.Name = c.Name + " (" + part + ")"; !c.NoTotal {
			internal.Subtotal = subtotal
		}
		x := v.addInternal(internal)
		if internal.Aggregate == views.Sum || internal.Aggregate == views.Count {
			x.Type.Digits = value.MaxDigits
		}
		return x
	}
	addCount := func(subtotal views.Aggregate) *views.Expr {
		one := views.Choose(views.IsEmpty(views.ColumnValue(values.index, values.Type)), views.Integer(0), views.Integer(1))
		if !values.Type.Optional {
			one = views.Integer(1)
		}
		for _, b := range v.branches {
			b.logic = append(b.logic, &views.Assign{Column: v.nextInternal(), Value: one})
		}
		return add("count", views.Column{Type: one.Type, Area: views.CT, Aggregate: views.Count}, subtotal)
	}
	if statistic == average {
		sum := add("sum", views.Column{Type: values.Type, Area: views.CT, Aggregate: views.Sum}, views.Sum)
		// With no values the sum is empty, and so is the quotient.
		return v.rowScope().arithmetic(views.OpDivide, sum, addCount(views.Count))
	}
	of := add("values", views.Column{Type: values.Type, Area: views.DT, Aggregate: views.Values}, views.NoAggregate)
	result := views.Column{Type: value.Type{Kind: value.KindNumber, Digits: 18}, Aggregate: views.CountDistinct, Of: []int{of.Column}}
	if statistic == countDistinct {
		return add("different values", result, views.CountDistinct)
	}
	result.Type.Scale, result.Type.Digits = values.Type.Scale, min(cmp.Or(values.Type.Digits, value.MaxDigits)+1, value.MaxDigits)
	result.Aggregate, result.Of = views.MiddleTwo, append(result.Of, addCount(views.NoAggregate).Column)
	half := views.Number(value.Int(5), 1)
	return v.rowScope().arithmetic(views.OpMultiply, add("middle two", result, views.MiddleTwo), half)
}

// keepQuotients gives a formula the decimals to which quotients are kept, if it has any, and reports whether it has.
func (f *formula) keepQuotients() bool {
	divides := slices.ContainsFunc(f.assigned, func(a assignment) bool {
		return a.Value != nil && isNumeric(a.Value.Type) && a.Value.Type.Kind != value.KindNumber
	})
	if divides {
		f.spec.Decimals = number{place: f.name.place, value: quotientScale}
	}
	return divides
}
