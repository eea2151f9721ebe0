package reference

import (
	"bytes"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/onepass/onepass/internal/hugepage"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/vector/keys"
)

// assembleColumns copies the pieces into the table's columns. The values are interleaved in one array; the bounds and
// parent keys are in another, and the positions in a third.
func (l *load) assembleColumns(threads int) {
	var wanted []int
	for i := range l.stored {
		if i != l.position || l.spec.Positions {
			wanted = append(wanted, i)
		}
	}
	plans := make([]plan, len(l.stored))
	var tasks errgroup.Group // None of them fails.
	tasks.SetLimit(threads)
	for _, i := range wanted {
		tasks.Go(func() error {
			plans[i] = l.plan(i)
			return nil
		})
	}
	_ = tasks.Wait()
	l.allocate(plans, 0, l.position)
	if l.spec.Positions {
		l.allocate(plans, l.position, l.position+1)
	}
	l.allocate(plans, l.position+1, len(l.stored))

	// The pieces are copied a few at a time, and freed as the table grows.
	const piecesPerTask = 16
	for some := range slices.Chunk(l.pieces, 2*piecesPerTask*threads) {
		for pieces := range slices.Chunk(some, piecesPerTask) {
			tasks.Go(func() error {
				for _, p := range pieces {
					for _, i := range wanted {
						l.columns[i].fill(p, &p.columns[i], plans[i].recoded[p.writer])
					}
				}
				return nil
			})
		}
		_ = tasks.Wait()
		for _, p := range some {
			p.writer.values.FreeTo(p.mark)
		}
	}
}

// allocate makes one interleaved array for some columns, and sets the values of hit 0.
func (l *load) allocate(plans []plan, from, to int) {
	var magnitudes []int64
	for _, p := range plans[from:to] {
		magnitudes = append(magnitudes, p.magnitude)
	}
	for i, low := range sideBySide(l.rows+1, magnitudes) {
		l.columns[from+i].low = low
		low.put(0, int64(plans[from+i].notFound))
	}
}

// plan says how to size and fill a column's integers.
type plan struct {
	magnitude int64
	// recoded turns a writer's codes into the column's, unless they are the same.
	recoded  map[*writer][]int32
	notFound int32
}

// plan creates a column with its dictionary, and returns the plan for its integers.
func (l *load) plan(index int) (plan plan) {
	c := &column{Column: vector.Column{Type: l.stored[index].Type}}
	if c.Spanned() {
		c.Dictionary, plan.recoded, plan.notFound = l.mergeDictionaries(index)
		l.placeTexts(index, c.Dictionary)
		plan.magnitude = int64(c.Dictionary.Len())
	}
	for _, p := range l.pieces {
		s := &p.columns[index]
		plan.magnitude |= s.magnitude
		if s.high != nil && c.high == nil {
			c.high = hugepage.Make[int64](l.rows + 1)
		}
		if s.empty != nil && c.empty == nil {
			c.empty = make([]bool, l.rows+1)
		}
	}
	l.columns[index] = c
	return plan
}

// placeTexts reserves entries in a column's dictionary for the pieces that hold uncoded text.
func (l *load) placeTexts(index int, d *vector.Dictionary) {
	entries, size := 0, 0
	for _, p := range l.pieces {
		entries, size = entries+len(p.columns[index].ends), size+len(p.columns[index].text)
	}
	if entries == 0 {
		return
	}
	code, offset := d.Extend(entries, size)
	for _, p := range l.pieces {
		if s := &p.columns[index]; s.ends != nil {
			s.first, s.offset = int64(code), offset
			code, offset = code+int32(len(s.ends)), offset+len(s.text)
		}
	}
}

// mergeDictionaries adds the other writers' texts to the dictionary of the writer that has most pieces.
func (l *load) mergeDictionaries(index int) (d *vector.Dictionary, recoded map[*writer][]int32, notFound int32) {
	t := l.stored[index].Type
	all, recoded := keys.NewInterner(t), map[*writer][]int32{}
	for i, w := range l.writers {
		if i == 0 {
			all = w.interners[index]
		} else {
			recoded[w] = all.Absorb(w.interners[index].Dictionary)
		}
		w.interners[index] = nil
	}
	switch t.Kind {
	case value.KindBytes:
		notFound = all.Dictionary.Add(bytes.Repeat([]byte{t.Charset.Blank()}, t.Width))
	case value.KindReal:
		zero := vector.NewDictionary()
		code := zero.Add([]byte("0"))
		notFound = all.Absorb(zero)[code]
	}
	return all.Dictionary, recoded, notFound
}

func (c *column) fill(p *piece, s *pieceColumn, recoded []int32) {
	if s.ends != nil {
		c.Dictionary.Fill(int32(s.first), s.offset, s.text, s.ends)
		recoded = nil
	}
	c.low.fill(p, s, recoded)
	if c.high != nil && copy(c.high[p.first:], s.high) == 0 {
		for i := range p.rows {
			c.high[p.first+i] = s.number(i) >> 63
		}
	}
	if s.empty != nil {
		for i := range s.empty.All() {
			c.empty[p.first+i] = true
		}
	}
}
