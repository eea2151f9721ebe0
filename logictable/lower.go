package logictable

import (
	"slices"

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
		l = c.lowerAnew(e)
		c.lowered[e] = l
	}
	return l
}

func (c *compiler) lowerAnew(e *views.Expr) lowered {
	switch e.Op {
	case views.OpColumn:
		return lowered{value: e.Args[0]}
	case views.OpFound:
		return lowered{value: c.join(e.Join).Found}
	case views.OpLookup:
		join := c.join(e.Join)
		join.GivesValues = true
		if join.Table == nil {
			return lowered{c.lower(c.required(views.Recode(e.Args[0], views.InUTF8(e.Args[0].Type).Charset))).value, join.Found}
		}
		read := *e
		read.TableValue, read.Join = c.tableValue(join.Table, e.Args[0]), nil
		return lowered{c.with(&read, join.Found), join.Found}
	case views.OpInherited:
		return lowered{value: c.with(e, c.lower(e.Args[0]).value)}
	case views.OpUnmatched:
		c.unmatched = append(c.unmatched, e.Join.Lookup)
	case views.OpOtherwise:
		return c.lowerOtherwise(e)
	case views.OpChoose:
		return c.lowerChoice(e)
	}
	args, found := c.lowerAll(e.Args)
	l := lowered{c.with(e, args...), found}
	if e.Type.Kind == value.KindCondition {
		return lowered{value: c.both(found, l.value)}
	}
	return l
}

func (c *compiler) lowerAll(exprs []*views.Expr) (values []*views.Expr, found *views.Expr) {
	var needed []*views.Expr
	for _, e := range exprs {
		l := c.lower(e)
		values = append(values, l.value)
		if !slices.Contains(needed, l.found) {
			needed = append(needed, l.found)
			found = c.both(found, l.found)
		}
	}
	return values, found
}

func (c *compiler) lowerOtherwise(e *views.Expr) lowered {
	x, fallback := c.lower(e.Args[0]), c.lower(e.Args[1])
	if x.found == nil {
		return x
	}
	if givesBlanks(x.value) && fallback.value.Op == views.OpConstant && len(value.Trim(fallback.value.Text, e.Type.Charset.Blank())) == 0 {
		return lowered{value: x.value}
	}
	if fallback.value.Op == views.OpFault {
		// The condition lets the message name the lookup that failed, and its key.
		fallback.value = c.with(fallback.value, fallback.value.Args[0], x.found)
	}
	choice := *e
	choice.Op = views.OpChoose
	l := lowered{value: c.with(&choice, x.found, x.value, fallback.value)}
	if fallback.found != nil {
		l.found = c.intern(views.Or(x.found, fallback.found))
	}
	return l
}

// givesBlanks reports whether a lowered value is itself blank where its lookup fails, so that nothing need be copied.
func givesBlanks(e *views.Expr) bool {
	return e.Op == views.OpLookup && e.Type.Kind == value.KindBytes && e.Type.Width > 0 && !e.Type.Optional
}

func (c *compiler) lowerChoice(e *views.Expr) lowered {
	condition, then, otherwise := c.lower(e.Args[0]).value, c.lower(e.Args[1]), c.lower(e.Args[2])
	l := lowered{value: c.with(e, condition, then.value, otherwise.value)}
	if then.found != nil || otherwise.found != nil {
		l.found = c.intern(views.Or(c.both(condition, then.found), c.both(c.intern(views.Not(condition)), otherwise.found)))
	}
	return l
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
