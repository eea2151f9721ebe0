package split

import (
	"sync"

	"github.com/onepass/onepass/format/bundle"
	"github.com/onepass/onepass/format/cell"
	"github.com/onepass/onepass/format/output"
	"github.com/onepass/onepass/vector"
)

// render gives three frames for each value that a batch has: its key, the value as its column shows it, and a bundle of its lines.
func (f *files) render(dst []byte, batch *vector.Batch, levels *output.Levels) ([]byte, error) {
	by, column := batch.Columns[*f.spec.SplitBy], &f.spec.Columns[*f.spec.SplitBy]
	d := dealers.Get().(*dealer)
	defer dealers.Put(d)
	plain, look := cell.Look{Type: column.Type}, column.Look()
	for _, rows := range d.deal(by, column, batch.Rows, levels, f.lowest) {
		start, first := len(dst), int(rows[0])
		dst = bundle.OpenFrame(dst)
		if !by.Empty.Has(first) {
			dst = plain.Append(append(dst, keyMark...), by, first)
		}
		bundle.CloseFrame(dst[start:])

		start = len(dst)
		dst = look.Append(bundle.OpenFrame(dst), by, first)
		bundle.CloseFrame(dst[start:])

		dst = bundle.Append(dst, f.spec.Columns, batch.Columns, rows, levels)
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
		d.identity = bundle.AppendIdentity(d.identity[:0], c, by, int(row))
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
