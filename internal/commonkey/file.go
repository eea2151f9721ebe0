package commonkey

import (
	"bytes"
	"cmp"
	"fmt"

	"github.com/onepass/onepass/internal/records"
	"github.com/onepass/onepass/internal/vector"
)

// cursor reads one file of a merge, a record at a time.
type cursor struct {
	entity *Entity
	prefix []byte
	// sources indexes the merged source's partitions, for each of those that the file's DD name is bound to.
	sources []int
	paths   []string
	scan    *records.Scan
	reader  *records.Reader

	batch     *records.Batch
	row, part int
	// head is the next record, or nil at the end.
	head []byte
}

// advance moves on to the next record.
func (c *cursor) advance() (err error) {
	for c.row++; c.batch == nil || c.row == c.batch.Count; c.row = 0 {
		if c.head != nil || c.batch != nil {
			if c.batch, err = c.reader.Next(vector.Size); err != nil {
				return err
			} else if c.batch != nil {
				continue
			}
		}
		var more bool
		if _, c.part, more, err = c.reader.NextUnit(); err != nil || !more {
			c.head = nil
			return err
		}
		c.head = []byte{} // a unit is open
	}
	if c.head = c.batch.Inputs[0].Bytes(c.row); len(c.head) < c.entity.length() {
		return c.fault("the record has %d bytes, and entity %s needs %d for its key and dates", len(c.head), c.entity.Name, c.entity.length())
	}
	return nil
}

func (c *cursor) origin() origin { return origin{c.paths[c.part], c.batch.First + int64(c.row)} }

func (c *cursor) fault(format string, args ...any) error {
	at := c.origin()
	return &records.Error{Path: at.path, Record: at.record, Err: fmt.Errorf(format, args...)}
}

func (e *Entity) key(record []byte) []byte { return record[e.keyAt:][:e.keyLength] }

// order compares two of the entity's records by key, and then by effective date.
func (e *Entity) order(a, b []byte) int {
	order := bytes.Compare(e.key(a), e.key(b))
	if e.dateAt < 0 {
		return order
	}
	return cmp.Or(order, bytes.Compare(a[e.dateAt:][:dateLength], b[e.dateAt:][:dateLength]))
}

// repeats reports whether two records differ in no more than their timestamps and the bytes that collapsing ignores.
func (e *Entity) repeats(a, b []byte) bool {
	if len(a) != len(b) {
		return false
	}
	from, skip, resume := min(e.ignored, len(a)), len(a), len(a)
	if e.timestampAt >= 0 {
		skip, resume = max(e.timestampAt, from), max(e.timestampAt+timestampLength, from)
	}
	return bytes.Equal(a[from:skip], b[from:skip]) && bytes.Equal(a[resume:], b[resume:])
}
