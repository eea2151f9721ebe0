package compute

import (
	"strconv"

	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
)

// numbers is the slow path of a numeric node. A value that no scaled integer can hold is deferred: it is computed
// exactly, a row at a time, when Number reads it.
type numbers struct {
	// deferred marks the rows that the node's vector does not hold.
	deferred vector.Mask
	// computeExact computes one deferred row, and exactCache keeps the results.
	computeExact func(row int) value.Number
	exactCache   *exactRows
}

type exactRows struct {
	numbers [vector.Size]value.Number
	held    vector.Mask
}

// Number returns the value of a number, real or fraction in one row. Call it after Need.
func (n *Node) Number(row int) value.Number {
	switch {
	case n.Column.Kind == value.KindReal:
		number, _ := value.ParseNumber(n.Vector.Bytes(row)) // only an empty row fails, and that is zero
		return number
	case !n.deferred.Has(row):
		return value.NumberOf(n.Vector.Int(row), n.Column.Scale)
	case n.exactCache == nil:
		n.exactCache = new(exactRows)
	}
	if !n.exactCache.held.Has(row) {
		n.exactCache.numbers[row] = n.computeExact(row)
		n.exactCache.held.Set(row)
	}
	return n.exactCache.numbers[row]
}

// integral reports whether the node's vector holds all its values as scaled integers.
func (n *Node) integral() bool {
	return (n.Column.Kind == value.KindNumber || n.Column.Kind == value.KindDate) && (n.computeExact == nil || !n.deferred.Any())
}

// narrow reports whether the node's values are all in Vector.Low.
func (n *Node) narrow() bool { return n.integral() && n.Vector.Form == vector.Narrow }

// holdsInt reports whether the node's vector holds one row as a scaled integer.
func (n *Node) holdsInt(row int) bool {
	return n.Column.Kind == value.KindNumber && !n.deferred.Has(row)
}

// Show formats one row's value for a message or the trace. Call it after Need.
func (n *Node) Show(row int) string {
	switch {
	case n.Column.Kind == value.KindCondition:
		return strconv.FormatBool(n.Holds.Has(row))
	case n.deferred.Has(row) && !n.Vector.Empty.Has(row):
		return n.Number(row).String()
	}
	return n.Vector.Show(n.Column.Type, row)
}
