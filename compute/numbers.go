package compute

import (
	"strconv"

	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
)

// numbers is the slow tier of a numeric node: values that no scaled integer
// holds are worked out a row at a time, and only when someone reads them.
type numbers struct {
	// loose marks the rows that the node's vector does not hold.
	loose vector.Mask
	// exactly works out one such row, and exact remembers those that it has.
	exactly func(row int) value.Number
	exact   *exactRows
}

type exactRows struct {
	numbers [vector.Size]value.Number
	held    vector.Mask
}

// Number returns a needed row of a number, real or fraction.
func (n *Node) Number(row int) value.Number {
	switch {
	case n.Column.Kind == value.KindReal:
		number, _ := value.ParseNumber(n.Vector.Bytes(row)) // only an empty row fails, and that is zero
		return number
	case !n.loose.Has(row):
		return value.NumberOf(n.Vector.Int(row), n.Column.Scale)
	case n.exact == nil:
		n.exact = new(exactRows)
	}
	if !n.exact.held.Has(row) {
		n.exact.numbers[row] = n.exactly(row)
		n.exact.held.Set(row)
	}
	return n.exact.numbers[row]
}

// integral reports whether the node's vector holds all its values as scaled integers.
func (n *Node) integral() bool {
	return (n.Column.Kind == value.KindNumber || n.Column.Kind == value.KindDate) && (n.exactly == nil || !n.loose.Any())
}

// narrow reports whether the node's values are all in Vector.Low.
func (n *Node) narrow() bool { return n.integral() && n.Vector.Form == vector.Narrow }

// holdsInt reports whether the node's vector holds one row as a scaled integer.
func (n *Node) holdsInt(row int) bool { return n.Column.Kind == value.KindNumber && !n.loose.Has(row) }

// Show spells a needed row for a message or the trace.
func (n *Node) Show(row int) string {
	switch {
	case n.Column.Kind == value.KindCondition:
		return strconv.FormatBool(n.Holds.Has(row))
	case n.loose.Has(row) && !n.Vector.Empty.Has(row):
		return n.Number(row).String()
	}
	return n.Vector.Show(n.Column.Type, row)
}
