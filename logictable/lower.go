package logictable

import (
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/views"
)

// lowered is a resolved expression as the interpreter runs it.
type lowered struct {
	value *views.Expr
	// found holds where every lookup that the value needs finds a record; nil if it needs none.
	found *views.Expr
}

func (c *compiler) lower(e *views.Expr) lowered {
	l, ok := c.lowered[e]
	if !ok {
		l = lowered{c.lowerValue(e), c.allFound(e)}
		c.lowered[e] = l
	}
	return l
}

// allFound returns the lowered condition that the lookups which some values need find a record; nil if they need none.
func (c *compiler) allFound(values ...*views.Expr) *views.Expr {
	if found := c.needs.Met(values...); found != nil {
		return c.lower(found).value
	}
	return nil
}

func (c *compiler) lowerValue(e *views.Expr) *views.Expr {
	switch e.Op {
	case views.OpColumn:
		return e.Args[0]
	case views.OpFound:
		return c.join(e.Join).Found
	case views.OpLookup:
		join := c.join(e.Join)
		join.GivesValues = true
		if join.Table == nil {
			return c.lower(c.required(views.Recode(e.Args[0], views.InUTF8(e.Args[0].Type).Charset))).value
		}
		read := *e
		read.TableValue, read.Join = c.tableValue(join.Table, e.Args[0]), nil
		return c.with(&read, join.Found)
	case views.OpUnmatched:
		c.unmatched = append(c.unmatched, e.Join.Lookup)
	case views.OpOtherwise:
		return c.lowerOtherwise(e)
	}
	x := c.with(e, c.lowerAll(e.Args)...)
	if e.Type.Kind == value.KindCondition && e.Op != views.OpChoose && e.Op != views.OpInherited {
		return c.both(c.allFound(e.Args...), x)
	}
	return x
}

func (c *compiler) lowerAll(exprs []*views.Expr) (values []*views.Expr) {
	for _, e := range exprs {
		values = append(values, c.lower(e).value)
	}
	return values
}

// lowerOtherwise makes a choice between a value and its fallback, by whether the value's lookups find a record.
func (c *compiler) lowerOtherwise(e *views.Expr) *views.Expr {
	x, fallback := c.lower(e.Args[0]), c.lower(e.Args[1]).value
	if x.found == nil || givesBlanks(x.value) && fallback.Op == views.OpConstant && len(value.Trim(fallback.Text, e.Type.Charset.Blank())) == 0 {
		return x.value
	}
	if fallback.Op == views.OpFault {
		// The condition lets the message name the lookup that failed, and its key.
		fallback = c.with(fallback, fallback.Args[0], x.found)
	}
	choice := *e
	choice.Op = views.OpChoose
	return c.with(&choice, x.found, x.value, fallback)
}

// givesBlanks reports whether a lowered value is itself blank where its lookup fails, so that nothing need be copied.
func givesBlanks(e *views.Expr) bool {
	return e.Op == views.OpLookup && e.Type.Kind == value.KindBytes && e.Type.Width > 0 && !e.Type.Optional
}

// required returns a value for which a failed lookup is a fault.
func (c *compiler) required(e *views.Expr) *views.Expr {
	if c.lower(e).found == nil {
		return e
	}
	return views.Otherwise(e, views.Fault(zeroOf(e.Type), failedInValue))
}

const failedInValue = "To go on without it, give the column a `default`, or the lookup `optional: true`, " +
	"which makes the whole value zero or blank for such records and so leaves totals short"

// zeroOf returns what a column holds before it is assigned.
func zeroOf(t value.Type) *views.Expr {
	if t.Optional {
		return views.Empty(t)
	}
	zero := &views.Expr{Op: views.OpConstant, Type: t}
	switch t.Kind {
	case value.KindBytes:
		zero.Text = make([]byte, t.Width)
	case value.KindReal:
		zero.Text = []byte("0")
	case value.KindFraction:
		return views.Integer(0)
	}
	return zero
}

// fitted returns a value at the scale, or in the charset, of the type that is to hold it.
func fitted(e *views.Expr, t value.Type) *views.Expr {
	switch {
	case t.Kind == value.KindText && e.Type.Kind == value.KindText:
		return views.Recode(e, t.Charset)
	case t.Kind != value.KindNumber:
		return e
	case e.Type.Kind != value.KindNumber || e.Type.Scale != t.Scale, e.Type.Digits == value.MaxDigits && e.Op != views.OpRound:
		// The last case is arithmetic that may have outgrown 128 bits.
		return views.Round(e, t.Scale, value.MaxDigits, value.HalfAway)
	}
	return e
}
