package vector

// Batch is some rows of a stream, in the order that Rows lists them.
type Batch struct {
	Rows    Rows
	Columns []*Vector
	// Shared is set in sorted batches, whose Rows are dense. It says how many
	// leading sort keys each row has in common with the row before it in its
	// unit; for a unit's first row, 0.
	Shared *[Size]uint8
}

// Unit numbers a piece of a stream that one thread handles. The stream is its
// units in ascending order, whichever threads handled them and when.
type Unit uint32

// Sink takes a stream from several threads at once.
//
// Units count from 0 without gaps, each is begun and ended once even if it has
// no rows, and none is begun long before a lower one. So a sink may make a
// thread wait for lower units to end, provided that it gives up when its
// context is cancelled: after an error, some units never end.
type Sink interface {
	// Writer returns a writer for one thread. Any thread may call it.
	Writer() Writer
}

// Writer takes units in ascending order, one at a time.
type Writer interface {
	Begin(Unit) error
	Write(*Batch) error
	End() error
}
