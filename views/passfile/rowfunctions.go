package passfile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/views"
	"github.com/onepass/onepass/views/logictext"
)

// This file lowers `order`, `within` and the functions that see other rows. Each call becomes an
// internal column, and so does each argument that is not a column already.

// rowFunctions gives each function the way that it is written, and the total that it has on total lines.
var rowFunctions = map[logictext.Function]struct {
	function views.RowFunction
	usage    string
	subtotal views.Aggregate
}{
	"ROW":      {views.RowNumber, "ROW()", views.NoAggregate},
	"RANK":     {views.Rank, "RANK()", views.NoAggregate},
	"RUNNING":  {views.Running, "RUNNING(number)", views.Last},
	"TOTAL":    {views.Total, "TOTAL(number)", views.First},
	"PREVIOUS": {views.Previous, "PREVIOUS(value)", views.NoAggregate},
	"NEXT":     {views.Next, "NEXT(value)", views.NoAggregate},
	"ALLOCATE": {views.Allocate, "ALLOCATE(amount, weight)", views.Sum},
}

// quotientScale is the decimals to which a quotient is kept, where it must be stored before it is rounded.
const quotientScale = 18

// declareOrder reads `order`, whose entries are a column and perhaps asc or desc.
func (v *view) declareOrder() {
	for _, entry := range v.spec.Order {
		if !entry.usable() {
			continue
		}
		name, descending := entry.value, false
		if at := strings.LastIndexByte(name, ' '); at > 0 && v.columns.get(name) == nil {
			if word := strings.ToLower(name[at+1:]); word == "asc" || word == "desc" {
				name, descending = strings.TrimSpace(name[:at]), word == "desc"
			}
		}
		if strings.Contains(name, ",") && v.columns.get(name) == nil {
			v.errorf(entry.at, "order takes a list").Hint = "write order: [" + entry.value + "]"
			continue
		}
		switch c := v.columns.find(strings.Trim(name, "{}"), entry.at); {
		case c == nil:
		case slices.ContainsFunc(v.Order, func(key views.SortKey) bool { return key.Column == c.index }):
			v.errorf(entry.at, "order names %s twice", c.Name)
		case len(v.Order)+len(v.Keys) >= maxKeys:
			v.errorf(entry.at, "a view has at most %d sort keys and entries of order", maxKeys)
			return
		default:
			v.Order, v.orderedAt = append(v.Order, views.SortKey{Column: c.index, Descending: descending}), append(v.orderedAt, entry.at)
		}
	}
	for _, key := range v.Keys[len(v.BreakKeys()):] {
		if c := v.columns.all[key.Column]; key.PageBreak {
			v.errorf(c.spec.PageBreak.at, "order splits up the rows of each %s, so they cannot have a page of their own", c.Name).Hint = "start order with the sort keys up to " + c.Name
		}
	}
}

// checkOrder refuses what the finished columns cannot be ordered by, and a `within` that has nothing to start afresh.
func (v *view) checkOrder() {
	rounds := v.Rounds()
	for i, key := range v.Order {
		switch c := v.columns.all[key.Column]; {
		case rounds[key.Column] > 0:
			v.errorf(v.orderedAt[i], "order cannot name %s, which itself depends on the order of the rows", c.Name).Hint = "order by the columns that it is worked out from, or by it in another view that has this one as its source"
		case c.Type.Kind == value.KindReal:
			v.errorf(v.orderedAt[i], "%s needs decimals, because it is floating-point and orders the rows", c.Name)
		}
	}
	for _, c := range v.columns.all {
		if c.calls == 0 && !c.bad {
			v.misplaced(c.spec.Within.place, "within", "a column whose own calculate has ROW, RANK, RUNNING, TOTAL, PREVIOUS, NEXT or ALLOCATE")
		}
	}
}

// within returns how many entries of the view's ordering make a group for a column's functions, or -1 after an error.
func (v *view) within(c *column) int {
	within := c.spec.Within
	if !within.usable() {
		return 0
	}
	by := v.columns.find(strings.Trim(within.value, "{}"), within.at)
	if by == nil {
		return -1
	}
	if at := slices.IndexFunc(v.Ordering(), func(key views.SortKey) bool { return key.Column == by.index }); at >= 0 {
		return at + 1
	}
	if v.Order != nil {
		v.errorf(within.at, "within names %s, which is not in the view's order", by.Name).Hint = "add it to order, before the columns that order the rows within it"
	} else {
		v.errorf(within.at, "within names %s, which is not a sort key", by.Name).Hint = "give " + by.Name + " sort: asc, or give the view an order that has it"
	}
	return -1
}

// rowFunction lowers a call of one of rowFunctions.
func (s *scope) rowFunction(e *logictext.Call) *views.Expr {
	f, v, c := rowFunctions[e.Function], s.view, s.calculating
	switch {
	case c == nil && s.file == nil:
		s.errorf(e.Position(), "%s belongs in a column's calculate", e.Function).Hint = "give it a column, with hidden: true if it should not show, and test that"
		return nil
	case c == nil:
		s.errorf(e.Position(), "%s sees a view's finished rows, so it belongs in a column's calculate", e.Function)
		return nil
	case len(e.Args) != f.function.Arguments():
		s.errorf(e.Position(), "wrong number of arguments").Hint = "write " + f.usage
		return nil
	case f.function == views.Rank && v.Ordering() == nil && v.spec.Order == nil:
		s.errorf(e.Position(), "RANK needs an order or sort keys, to rank the rows by").Hint = "give the view order: [COLUMN desc]; ROW() numbers rows as they come"
		return nil
	}
	label := string(e.Function)
	if c.calls++; c.calls > 1 {
		label = fmt.Sprint(label, " ", c.calls)
	}
	result := views.Column{Name: c.Name + " (" + label + ")", Function: f.function, Subtotal: f.subtotal, Within: v.within(c)}
	var args []*views.Expr
	for i, tree := range e.Args {
		lower := s.number
		if f.function == views.Previous || f.function == views.Next {
			lower = s.value
		}
		x := lower(tree)
		if x == nil {
			return nil
		}
		args = append(args, x)
		result.Of = append(result.Of, v.columnOf(x, fmt.Sprintf("%s (argument %d of %s)", c.Name, i+1, label), tree.Position()))
	}
	if result.Within < 0 {
		return nil
	}

	result.Type = value.Type{Kind: value.KindNumber, Digits: 18}
	if args != nil {
		result.Type = storable(args[0], "", e.Position()).Type
	}
	if result.Type.Kind == value.KindNumber && f.subtotal != views.NoAggregate {
		result.Type.Digits = value.MaxDigits
	}
	if f.function == views.Allocate {
		if !c.spec.Decimals.given() && args[0].Type.Kind != value.KindNumber {
			s.errorf(e.Position(), "ALLOCATE needs the column's decimals, because its amount divides").Hint = "say how many places the parts have, as in decimals: 2"
			return nil
		}
		if c.spec.Decimals.given() {
			result.Type.Scale = c.spec.Decimals.value
		}
	}
	x := v.addInternal(result).Named(string(e.Function))
	if f.function != views.Allocate && args != nil && result.Type.Kind != args[0].Type.Kind {
		return s.arithmetic(views.OpDivide, x, views.Integer(1)) // still a quotient, which the column must give decimals
	}
	return x
}

// storable returns a value that a column can hold.
func storable(x *views.Expr, name string, at views.Position) *views.Expr {
	if x.Type.Kind == value.KindFraction || x.Type.Kind == value.KindReal {
		return views.Round(x, quotientScale, value.MaxDigits, value.HalfAway).Named(name).Placed(at)
	}
	return x
}

// columnOf returns the index of a column that has a value of the finished rows, and adds one if there is none.
func (v *view) columnOf(x *views.Expr, name string, at views.Position) int {
	if x = storable(x, name, at); x.Op != views.OpColumn {
		x = v.addInternal(views.Column{Name: name, Type: x.Type, Calculate: x, NoTotal: true})
	}
	return x.Column
}

// addInternal adds an internal column, by default of the format phase, and returns its value on finished rows.
func (v *view) addInternal(c views.Column) *views.Expr {
	c.Hidden, c.Internal, c.Area = true, true, cmp.Or(c.Area, views.NotExtracted)
	v.internal = append(v.internal, c)
	c.Type.Optional = true
	return views.ColumnValue(v.nextInternal()-1, c.Type)
}

// nextInternal is the index that the next internal column will have.
func (v *view) nextInternal() int { return len(v.columns.all) + len(v.internal) }
