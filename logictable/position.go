package logictable

import "github.com/onepass/onepass/views"

// Position is the place of a record in a reference file, as one number that a table can hold.
type Position int64

// recordBits is how many low bits of a Position hold the record's number. The rest hold its partition's.
const recordBits = 40

// PositionOf takes a partition's index in its file, and a record's number in that. The next record's position is one more.
func PositionOf(partition int, record int64) Position {
	return Position(partition)<<recordBits + Position(record)
}

// Split undoes PositionOf.
func (p Position) Split() (partition int, record int64) {
	return int(p >> recordBits), int64(p) & (1<<recordBits - 1)
}

// position returns the expression for the current record's Position.
func position() *views.Expr {
	e := *views.RecordNumber()
	e.Op, e.Type.Digits = views.OpPosition, 18
	return &e
}
