package split

import (
	"sync"

	"github.com/onepass/onepass/format/cell"
	"github.com/onepass/onepass/format/output"
	"github.com/onepass/onepass/internal/vector"
)

// render gives two frames for each value that a batch has: its key, and a bundle of its lines.
func (f *files) render(dst []byte, batch *vector.Batch, levels *output.Levels) ([]byte, error) {
	by, column := batch.Columns[*f.spec.SplitBy], &f.spec.Columns[*f.spec.SplitBy]
	d := dealers.Get().(*dealer)
	defer dealers.Put(d)
	look := cell.Look{Type: column.Type}
	for _, rows := range d.deal(by, column, batch.Rows, levels, f.lowest) {
		start := len(dst)
		dst = openFrame(dst)
		if first := int(rows[0]); !by.Empty.Has(first) {
			dst = look.Append(append(dst, keyMark...), by, first)
		}
		closeFrame(dst[start:])

		start = len(dst)
		dst = appendBundle(openFrame(dst), f.spec.Columns, batch.Columns, rows, levels)
		closeFrame(dst[start:])
	}
	return dst, nil
}

// dealer sorts the lines of one batch by their value.
type dealer struct {
	// numbers gives the hand of each identity.
	numbers  map[string]int
	hands    []vector.Rows
	identity []byte
}

var dealers = sync.Pool{New: func() any { return &dealer{numbers: map[string]int{}} }}

// deal lists the lines of each value, leaving out the totals below a level.
func (d *dealer) deal(by *vector.Vector, c *output.Column, rows vector.Rows, levels *output.Levels, lowest uint8) []vector.Rows {
	clear(d.numbers)
	for _, row := range rows {
		if output.LevelOf(levels, row) < lowest {
			continue
		}
		d.identity = appendIdentity(d.identity[:0], c, by, int(row))
		n, seen := d.numbers[string(d.identity)]
		if !seen {
			n = len(d.numbers)
			if n == len(d.hands) {
				d.hands = append(d.hands, nil)
			}
			d.numbers[string(d.identity)], d.hands[n] = n, d.hands[n][:0]
		}
		d.hands[n] = append(d.hands[n], row)
	}
	return d.hands[:len(d.numbers)]
}

// appendIdentity appends bytes that are the same for equal values, and only for those.
func appendIdentity(dst []byte, c *output.Column, v *vector.Vector, row int) []byte {
	switch {
	case v.Empty.Has(row):
		return append(dst, 0)
	case c.Spanned():
		return append(append(dst, 1), significant(c, v.Bytes(row))...)
	}
	n := v.Int(row)
	return le.AppendUint64(le.AppendUint64(dst, n.Low), uint64(n.High))
}
