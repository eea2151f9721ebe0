package commonkey

import (
	"fmt"

	"github.com/onepass/onepass/records"
	"github.com/onepass/onepass/vector"
)

// cursor reads one file of a merge, a record at a time.
type cursor struct {
	entity *entity
	prefix []byte
	// sources indexes the merged source's partitions, for each of those that the file's DD name is bound to.
	sources []int
	paths   []string
	scan    *records.Scan
	reader  vector.Reader

	// The head is a row of a batch, from the unit that is open of one of the paths.
	batch     *vector.Records
	row, part int
	unitOpen  bool
	// head is the next record, or nil at the end.
	head []byte
}

// advance moves on to the next record.
func (c *cursor) advance() error {
	c.row++
	for c.batch == nil || c.row == c.batch.Count {
		if more, err := c.nextBatch(); !more || err != nil {
			c.head = nil
			return err
		}
	}
	c.head = c.batch.Inputs[0].Bytes(c.row)
	if len(c.head) < c.entity.length() {
		return c.fault("the record has %d bytes, and entity %s needs %d for its key and dates", len(c.head), c.entity.name, c.entity.length())
	}
	return nil
}

// nextBatch reads on, and reports false at the end of the file. The batch is nil between units.
func (c *cursor) nextBatch() (more bool, err error) {
	if !c.unitOpen {
		if _, c.part, more, err = c.reader.NextUnit(); !more || err != nil {
			return false, err
		}
	}
	c.batch, err = c.reader.Next(vector.Size)
	c.row, c.unitOpen = 0, c.batch != nil
	return true, err
}

func (c *cursor) origin() origin { return origin{c.paths[c.part], c.batch.First + int64(c.row)} }

func (c *cursor) fault(format string, args ...any) error {
	at := c.origin()
	return &records.Error{Path: at.path, Record: at.record, Err: fmt.Errorf(format, args...)}
}
