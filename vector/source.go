package vector

import (
	"cmp"
	"context"

	"golang.org/x/sync/errgroup"
)

// Source gives a stream to several threads at once. It is the counterpart of Sink.
//
// Its units, in ascending order, hold the records in input order, and do not
// depend on the number of threads. A fault comes from Reader.Next, in the unit that
// it belongs to and after the records before it, so the first fault is always the same.
type Source interface {
	// Reader returns a reader for one more thread.
	Reader() Reader
	// Close stops all reading, and frees what the source holds.
	Close()
}

// Reader takes units of a Source, one at a time.
type Reader interface {
	// NextUnit takes the lowest unit that no reader has, and returns it with the index
	// of its partition; ok is false if none is left. A unit may have no records.
	NextUnit() (unit Unit, partition int, ok bool, err error)
	// Next returns up to most records of the unit, or nil at its end. They are valid until the next call.
	Next(most int) (*Records, error)
}

// Records are some consecutive records of one partition, in rows 0 to Count-1 of their vectors.
type Records struct {
	Count int
	// First is the number of row 0 in its partition, from 1.
	First int64
	// Overlap marks a batch that holds just the record before its unit.
	Overlap bool
	// Inputs has a vector for each of the file's inputs. One that nobody asked for holds nothing of use.
	Inputs []*Vector
	// Bad holds the rows that cannot be read as records. Their text has no length.
	Bad Mask
	// Origin is set if the records come from several files. It then says where a row is from, in place of First.
	Origin func(row int) (path string, record int64)
	// Raw is nil if no row is ever Bad, and none can be set aside as a reject.
	Raw
}

// Raw is the stored form of some Records, from which a file of rejects is made.
type Raw interface {
	// Reason says what is wrong with a row that is Bad.
	Reason(row int) string
	// Place says where a row is in its file, if its number as a record would not lead a user there.
	// Input is the one at fault, or 0 for the record as a whole.
	Place(row, input int) string
	// AppendRaw appends a row with its framing, so that it could be read again.
	AppendRaw(dst []byte, row int) []byte
	// Preamble and Postamble are what a file of such rows must start and end with.
	Preamble() []byte
	Postamble() []byte
	// Extension ends the name of such a file, if it is not of the same format as the rows' own.
	Extension() string
}

// Copy writes a source's stream to a sink, on so many threads. The source has no Bad rows.
func Copy(ctx context.Context, to Sink, from Source, threads int) error {
	group, ctx := errgroup.WithContext(ctx)
	for range max(threads, 1) {
		group.Go(func() error {
			var w Writer
			for r := from.Reader(); ctx.Err() == nil; {
				unit, _, ok, err := r.NextUnit()
				if !ok {
					return err
				}
				if w == nil {
					w = to.Writer()
				}
				if err := w.Begin(unit); err != nil {
					return err
				}
				// The unit ends even after a failure, because other threads may be waiting for that in the sink.
				if err := cmp.Or(copyUnit(w, r), w.End()); err != nil {
					return err
				}
			}
			return context.Cause(ctx)
		})
	}
	return group.Wait()
}

func copyUnit(w Writer, r Reader) error {
	var batch Batch
	for {
		records, err := r.Next(Size)
		if records == nil {
			return err
		}
		batch = Batch{Rows: FirstRows(records.Count), Columns: records.Inputs}
		if err := w.Write(&batch); err != nil {
			return err
		}
	}
}
