package compute

import (
	"math/bits"

	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/views"
)

type int64s = *[vector.Size]int64

// An operation has three implementations. narrow loops over int64s, and reports whether all results fit. wide takes 128
// bits, and exact numbers of any size.
type operation struct {
	narrow func(dst, a, b int64s, rows vector.Rows) bool
	wide   func(a, b value.Int128) (value.Int128, bool)
	exact  func(a, b value.Number, precision value.Precision) value.Number
}

var operations = map[views.Op]operation{
	views.OpAdd:      {add, value.Int128.AddChecked, value.Number.Add},
	views.OpSubtract: {subtract, func(a, b value.Int128) (value.Int128, bool) { return a.AddChecked(b.Neg()) }, value.Number.Sub},
	views.OpMultiply: {multiply, value.Int128.Mul, value.Number.Mul},
	views.OpDivide:   {exact: value.Number.Div},
}

// decimal128Digits is the precision of z/OS's arithmetic.
const decimal128Digits = 34

const emptyOperand = "the value is empty, and arithmetic needs a number: fill it in or, if empty means zero here, give the field `default: 0`, " +
	"or for another view's column write COALESCE(column, 0)"

func bindArithmetic(n *Node) {
	g, e, op := n.graph, n.Expr, operations[n.Expr.Op]
	operands := n.Args
	if e.Type.Kind == value.KindNumber && e.Op != views.OpMultiply {
		n.Args = []*Node{g.Convert(n.Args[0], e.Type), g.Convert(n.Args[1], e.Type)}
	}
	a, b := n.Args[0], n.Args[1]
	digits := value.MaxDigits
	if e.Precision == value.Decimal128 {
		digits = decimal128Digits
	}
	n.Vector = vector.New(n.Column)
	n.computeExact = func(row int) value.Number { return op.exact(a.Number(row), b.Number(row), e.Precision) }
	n.Run = func(rows *vector.Mask) {
		list := g.Rows(rows)
		switch {
		case e.Type.Kind != value.KindNumber:
			n.deferred.Add(rows)
		case a.narrow() && b.narrow() && op.narrow(n.Vector.Low, a.Vector.Low, b.Vector.Low, list):
			n.Vector.Extend(list)
		default:
			for _, r := range list {
				row := int(r)
				result, ok := op.wide(a.Vector.Int(row), b.Vector.Int(row))
				if !ok || !a.holdsInt(row) || !b.holdsInt(row) || !result.Fits(digits) {
					n.deferred.Set(row)
					result = value.Int128{}
				}
				n.Vector.SetInt(row, result)
			}
		}
		for i, arg := range n.Args {
			if empty := rows.And(&arg.Vector.Empty); empty.Any() {
				n.makeEmpty(&empty)
				if !g.options.PassEmpty {
					n.fault(Fault{Rows: empty, Blame: operands[i], Reason: emptyOperand})
				}
			}
		}
		if e.Op == views.OpDivide {
			n.checkDivisor(rows)
		}
	}
}

func (n *Node) checkDivisor(rows *vector.Mask) {
	divisor := n.Args[1]
	var zero vector.Mask
	if divisor.narrow() {
		zero = n.graph.compareWith(divisor.Vector.Low, views.Equal, 0, rows)
	} else {
		for row := range rows.All() {
			if divisor.Number(row).IsZero() {
				zero.Set(row)
			}
		}
	}
	zero.Keep(rows)
	zero.Remove(&n.Vector.Empty)
	if n.Expr.Precision == value.Exact {
		n.makeEmpty(&zero)
	}
	n.fault(Fault{Rows: zero, Blame: divisor, Reason: "division by zero", DividedByZero: true})
}

func add(dst, a, b int64s, rows vector.Rows) bool {
	var overflow int64
	for _, row := range rows {
		i := row % vector.Size
		x, y := a[i], b[i]
		dst[i] = x + y
		overflow |= (x ^ (x + y)) & (y ^ (x + y))
	}
	return overflow >= 0
}

func subtract(dst, a, b int64s, rows vector.Rows) bool {
	var overflow int64
	for _, row := range rows {
		i := row % vector.Size
		x, y := a[i], b[i]
		dst[i] = x - y
		overflow |= (x ^ y) & (x ^ (x - y))
	}
	return overflow >= 0
}

func bindAbs(n *Node) {
	x := n.Args[0]
	n.Vector = vector.New(n.Column)
	n.computeExact = func(row int) value.Number { return x.Number(row).Abs() }
	n.Run = func(rows *vector.Mask) {
		for row := range rows.All() {
			if x.holdsInt(row) {
				n.Vector.SetInt(row, x.Vector.Int(row).Abs())
			} else {
				n.deferred.Set(row)
			}
		}
		n.passEmpty(rows)
	}
}

func multiply(dst, a, b int64s, rows vector.Rows) bool {
	_, _, _ = dst[0], a[0], b[0]
	for _, row := range rows {
		i := uint(row) % vector.Size
		x, y := a[i], b[i]
		dst[i] = x * y
		// Factors of 32 bits cannot overflow. With others, the signed product fits if its high half only repeats the sign.
		if uint64((x+1<<31)|(y+1<<31))>>32 != 0 {
			if high, low := bits.Mul64(uint64(x), uint64(y)); int64(high)-x>>63&y-y>>63&x != int64(low)>>63 {
				return false
			}
		}
	}
	return true
}
