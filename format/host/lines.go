package host

import (
	"cmp"
	"fmt"

	"github.com/onepass/onepass/records"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
)

// lines gathers output records into batches, and keeps to the view's limit.
type lines struct {
	// to takes the batches. first, if set, is called before each.
	to    vector.Writer
	first func() error
	batch vector.Batch
	n     int
	err   error

	// exit, if set, takes each record, and gives those to be written. It gets any header before the first.
	exit   *formatExit
	header []byte
	// page and line place the next record, in a report.
	page, line int

	// length, if not 0, is what each record is cut or padded to.
	length int

	// limit is 0 if there is none. Past it, excess more records are written.
	limit, excess int64
	// counted is the records that asked to be written, and rows those written that are rows of the view.
	counted, rows int64
}

// admit counts a record, and reports whether it may be written.
func (l *lines) admit() bool {
	l.counted++
	return l.limit == 0 || l.counted <= l.limit+l.excess
}

func (l *lines) exceeded() bool { return l.limit > 0 && l.counted > l.limit }

func (l *lines) write(record []byte) {
	if l.exit == nil {
		l.store(record)
		return
	}
	if l.header != nil {
		l.exit.add(l.header, 0, 0)
		l.header = nil
	}
	if full := l.exit.add(record, l.page, l.line); full {
		l.callExit()
	}
}

// callExit stores what the exit gives for the records that are waiting for it.
func (l *lines) callExit() {
	l.err = cmp.Or(l.err, l.exit.send(func(record []byte) error {
		if len(record) > records.MaxVariable {
			return fmt.Errorf("a format exit gave a record of %d bytes, and z/OS allows %d", len(record), records.MaxVariable)
		}
		if l.length > 0 && len(value.Trim(record, blank)) > l.length {
			return fmt.Errorf("a format exit gave a line of %d bytes, which does not fit LRECL %d: raise the lrecl", len(record), l.length)
		}
		l.store(record)
		return l.err
	}))
}

func (l *lines) store(record []byte) {
	if v := l.batch.Columns[0]; l.length == 0 {
		v.SetBytes(l.n, record)
	} else {
		room := v.Room(l.n, l.length)
		value.Fill(room[copy(room, record):], blank)
	}
	l.n++
	if l.n == vector.Size {
		l.err = l.pass()
	}
}

// flush passes all the records on, and returns the first error in doing so.
func (l *lines) flush() error {
	if l.exit != nil {
		l.callExit()
	}
	return l.pass()
}

// pass passes on the records that have been stored.
func (l *lines) pass() error {
	if l.n > 0 && l.err == nil && l.first != nil {
		l.err = l.first()
	}
	if l.n > 0 && l.err == nil {
		l.batch.Rows = vector.FirstRows(l.n)
		l.err = l.to.Write(&l.batch)
	}
	l.n = 0
	l.batch.Columns[0].Reset()
	return l.err
}
