package format

import "github.com/onepass/onepass/vector"

// A group can span many units, and its total belongs to the unit in which it
// ends. So that no thread waits while another sums, each first previews its own
// unit: what it adds to the groups that it leaves open. In its turn it then only
// overtakes: it takes the open groups, and hands on those that follow its unit.

// preview is what a unit adds to the last group of one level.
type preview struct {
	total *vector.Batch
	// broken is set if that group starts after the unit's first row.
	broken bool
}

// preview sums up the last group of each level in a unit's dense batches.
func (t *totaller) preview(batches []*vector.Batch) error {
	for depth, runs := range t.own.levels {
		first, from := lastBreak(batches, depth)
		p := &t.previews[depth]
		p.broken = first > 0 || from > 0
		for _, b := range batches[first:] {
			if _, err := runs.Add(t.project(depth, b, b.Rows[from:])); err != nil {
				return err
			}
			from = 0
		}
		var err error
		if p.total, err = runs.Close(); err != nil {
			return err
		}
	}
	return nil
}

// lastBreak finds the first row of the last group at a depth.
func lastBreak(batches []*vector.Batch, depth int) (batch, row int) {
	for batch = len(batches) - 1; depth > 0 && batch >= 0; batch-- {
		b := batches[batch]
		for row = len(b.Rows) - 1; row >= 0; row-- {
			if int(b.Shared[row]) < depth {
				return batch, row
			}
		}
	}
	return 0, 0
}

// overtake takes over the groups that are open before a previewed unit, and
// leaves in their place those that will be open after it. The unit's first row
// has that many keys in common with the row before.
func (t *totaller) overtake(open *openGroups, shared int) error {
	for depth, p := range t.previews {
		before, err := open.levels[depth].Close()
		if err != nil {
			return err
		}
		if _, err := t.open.levels[depth].Add(before); err != nil {
			return err
		}
		after := t.spare.levels[depth]
		if !p.broken && shared >= depth {
			if _, err := after.Add(before); err != nil {
				return err
			}
		}
		p.total.Shared[0] = uint8(depth) // so that it joins what is there
		if _, err := after.Add(p.total); err != nil {
			return err
		}
	}
	t.open.started = open.started
	*open, t.spare = t.spare, *open
	open.started = true
	return nil
}
