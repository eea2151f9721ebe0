package columns

import (
	"fmt"

	"github.com/onepass/onepass/sortphase"
	"github.com/onepass/onepass/vector"
)

type writer struct {
	sorter *Sorter
	rows   *sortphase.Writer
}

func (w *writer) Begin(unit vector.Unit) error {
	w.rows.Unit = uint32(unit)
	return nil
}

func (w *writer) End() error { return nil }

func (w *writer) Write(b *vector.Batch) (err error) {
	s, n := w.sorter, len(b.Rows)
	if n == 0 {
		return nil
	}
	c := takeCursor(s.planes())
	defer c.release()
	c.clear(n, s.planes())
	if err := s.eachKey(codec.pack, c, b); err != nil {
		return err
	}
	if err := s.eachValue(codec.pack, c, b); err != nil {
		return err
	}

	starts := c.starts[:n]
	if c.data, err = w.rows.Reserve(starts, c.keySizes, c.tailSizes); err != nil {
		return err
	}
	c.start(starts, s.firstAt)
	if s.layout.VariableKey {
		c.store(s.first)
	} else {
		storeLoosely(c.rows(), c.at, c.planes, s.first.size)
	}
	if err := s.eachKey(codec.put, c, b); err != nil {
		return err
	}
	s.turnToValues(c, starts)
	if err := s.eachValue(codec.put, c, b); err != nil {
		return err
	}
	w.rows.Commit()
	return nil
}

// step is a codec's pack or put.
type step func(codec, *cursor, *vector.Vector, vector.Rows) error

func (s *Sorter) eachKey(do step, c *cursor, b *vector.Batch) error {
	for i := range s.keys {
		if err := do(s.keys[i].codec, c, b.Columns[s.keys[i].column], b.Rows); err != nil {
			return fmt.Errorf("sort key %d: %w", i+1, err)
		}
	}
	return nil
}

func (s *Sorter) eachValue(do step, c *cursor, b *vector.Batch) error {
	for _, f := range s.values {
		if err := do(f.codec, c, b.Columns[f.column], b.Rows); err != nil {
			return fmt.Errorf("column %d: %w", f.column+1, err)
		}
	}
	return nil
}
