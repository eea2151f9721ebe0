package records

import (
	"cmp"
	"slices"

	"github.com/onepass/onepass/codec/decode"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
)

// Whether a row is a total depends on all the rows above it, which other threads may be reading. So a
// Reader first splits its whole block, sums its amounts and finds its blanks. It then waits for the
// tally of the blocks before, hands on the sum of the two, and only then looks for totals.
//
// The work is not wasted: the batches are given out as they were split, with their amounts decoded.

// tally is what some rows of a table come to.
type tally struct {
	// sums has an entry for each field. It may wrap around, since it is only compared.
	sums []int64
	// blank says, for each column, whether a row has left it blank.
	blank []bool
	// last is the last of the rows.
	last []byte
	// first is the file's first row if that has a label, and firstAmounts has its amount in each field.
	first        []byte
	firstAmounts []int64
	// groups is nil unless the table's `skip` names a total.
	groups *groups
}

func (t *table) newTally() *tally {
	return &tally{sums: make([]int64, len(t.fields)), blank: make([]bool, t.cells)}
}

// add takes in the tally of the rows that come before.
func (t *tally) add(other *tally) {
	if t.last == nil {
		t.last = slices.Clone(other.last)
	}
	t.groups = other.groups
	if other.first != nil {
		t.first, t.firstAmounts = other.first, other.firstAmounts
	}
	for i, sum := range other.sums {
		t.sums[i] += sum
	}
	for i, blank := range other.blank {
		t.blank[i] = t.blank[i] || blank
	}
}

// mostKeptVectors bounds the memory of a block's batches. Those past it are split again when they are needed.
const mostKeptVectors = 256

// talliedBatch is a batch of a block's rows, with its amounts and blanks.
type talliedBatch struct {
	Batch
	// from is its first row in the block, or -1 if it holds none.
	from int
	// amounts has an entry for each field; nil unless that is a number that is read.
	amounts []*vector.Decoded
	// firstBlank holds, for each column, the first row that leaves it blank, or the number of rows.
	firstBlank []int
}

// tallier finds the totals in the blocks of one Reader.
type tallier struct {
	table    *table
	batches  []*talliedBatch
	decoders []*decode.Decoder
	suspects []suspect
}

// suspect is a row that may be a total. Unless field is negative, it has the sum of that field.
type suspect struct{ row, field int }

// begin readies the tallier for a block of a table; nil if the block is not tallied.
func (c *tallier) begin(t *table, needed []bool) {
	for _, b := range c.batches {
		b.from = -1
	}
	if t == c.table || t == nil {
		c.table = t
		return
	}
	c.table, c.decoders = t, make([]*decode.Decoder, len(t.fields))
	summed := make([]bool, t.cells)
	for i, field := range t.fields {
		if field.Format.Type().Kind == value.KindNumber && isNeeded(needed, firstCell+i) && !summed[t.columns[i]] {
			summed[t.columns[i]] = true
			c.decoders[i] = decode.New(field.Format)
		}
	}
}

// tallied returns the batch that starts at a row of the block, which is a multiple of vector.Size.
func (r *Reader) tallied(from int) *talliedBatch {
	c := &r.tallier
	slot := min(from/vector.Size, mostKeptVectors/len(r.batch.Inputs))
	for len(c.batches) <= slot {
		b := &talliedBatch{from: -1, amounts: make([]*vector.Decoded, len(r.batch.Inputs)-firstCell)}
		b.Inputs = make(vector.Schema, len(r.batch.Inputs)).Vectors()
		c.batches = append(c.batches, b)
	}
	b := c.batches[slot]
	if b.from == from {
		return b
	}
	b.from = from
	r.fill(&b.Batch, from, min(vector.Size, r.index.len()-from))
	b.firstBlank = r.cells.findBlanks(b.firstBlank[:0])
	for i, decoder := range c.decoders {
		cells := b.Inputs[firstCell+i]
		if cells.Decoded = nil; decoder != nil {
			b.amounts[i] = decoder.DecodeAhead(b.amounts[i], cells, b.Count)
		}
	}
	return b
}

// findTotal tallies the block that has just been cut, and ends it at its first total.
func (r *Reader) findTotal(b *block) {
	t := b.source.body.table
	own, above := t.newTally(), t.newTally()
	for from := 0; from < r.count; from += vector.Size {
		r.tallier.addTo(own, r.tallied(from))
	}
	if b.before != nil {
		select {
		case <-b.before.tallied:
			above.add(b.before.tally)
		case <-r.scan.ctx.Done():
			r.count, r.err = 0, r.scan.ctx.Err()
			return
		}
	}
	own.add(above)
	subtotals := r.findSubtotals(own, above)
	b.after.tally = own
	close(b.after.tallied)

	for from := 0; from < r.count && !b.skipped; from += vector.Size {
		if row, err := r.findTotalIn(r.tallied(from), above, subtotals, b.final && r.err == nil); err != nil {
			r.count, r.err = from+row, b.source.fault(r.number+int64(from+row), err)
		}
	}
	if b.final && !b.skipped && r.err == nil && own.first != nil && r.number+int64(r.count) > 3 {
		if err := t.checkTotal(own.first, own.firstRowEvidence()); err != nil {
			r.err = b.source.fault(1, err)
		}
	}
}

// firstRowEvidence is for the tally of a whole file.
func (t *tally) firstRowEvidence() evidence {
	e := evidence{blankAbove: func(int) bool { return true }}
	for field, amount := range t.firstAmounts {
		if amount != 0 && t.sums[field] == 2*amount {
			e.sumsBelow = append(e.sumsBelow, field)
		}
	}
	return e
}

func (c *tallier) addTo(t *tally, b *talliedBatch) {
	line := b.Inputs[0].Bytes(0)
	opens := b.First == 1 && findLabel(c.table.texts(line, c.table.parse(line, nil))).rating == sureLabel
	if opens {
		t.first, t.firstAmounts = slices.Clone(line), make([]int64, len(t.sums))
	}
	for i, decoder := range c.decoders {
		if decoder == nil {
			continue
		}
		if t.sums[i] += sum(b.amounts[i].Low[:b.Count]); opens {
			t.firstAmounts[i] = b.amounts[i].Low[0]
		}
	}
	for column, row := range b.firstBlank {
		t.blank[column] = t.blank[column] || row < b.Count
	}
	t.last = append(t.last[:0], b.Inputs[0].Bytes(b.Count-1)...)
}

func sum(amounts []int64) (total int64) {
	for ; len(amounts) >= 4; amounts = amounts[4:] {
		total += amounts[0] + amounts[1] + amounts[2] + amounts[3]
	}
	for _, amount := range amounts {
		total += amount
	}
	return total
}

// findTotalIn returns the first total of a batch. If there is none, it adds the batch to the tally of the rows above.
func (r *Reader) findTotalIn(b *talliedBatch, above *tally, subtotals map[int][]int, final bool) (row int, err error) {
	c := &r.tallier
	// The last row is that before any closing notes, of which the very last may be a trailer.
	isLast := func(row int) bool {
		return final && (b.from+row == r.count-1 || b.from+row == r.count-r.footers-1) && b.Inputs[0].Len[row] <= longestFooter
	}
	c.listSuspects(b, above)
	for _, row := range []int{r.count - r.footers - 1 - b.from, r.count - 1 - b.from} {
		if 0 <= row && row < b.Count && isLast(row) {
			c.suspects = append(c.suspects, suspect{row, -1})
		}
	}
	for row := range subtotals {
		if b.from <= row && row < b.from+b.Count {
			c.suspects = append(c.suspects, suspect{row - b.from, -1})
		}
	}
	slices.SortFunc(c.suspects, func(a, b suspect) int { return cmp.Or(a.row-b.row, a.field-b.field) })
	for rest := c.suspects; len(rest) > 0; {
		row := rest[0].row
		e := evidence{above: b.First + int64(row) - 1, previous: above.last, last: isLast(row), groupSums: subtotals[b.from+row]}
		if row > 0 {
			e.previous = b.Inputs[0].Bytes(row - 1)
		}
		e.blankAbove = func(column int) bool { return above.blank[column] || b.firstBlank[column] < row }
		if e.last {
			e.sums, e.nearSums = c.nearSums(b, row, above, e.above)
		}
		for ; len(rest) > 0 && rest[0].row == row; rest = rest[1:] {
			if rest[0].field >= 0 {
				e.sums = append(e.sums, rest[0].field)
			}
		}
		if err := c.table.checkTotal(b.Inputs[0].Bytes(row), e); err != nil {
			return row, err
		}
	}
	c.addTo(above, b)
	return 0, nil
}

// nearSums lists the fields with decimals in which a row nearly has the sum of the rows above it. A spreadsheet
// adds up its cells before they are rounded for saving, so each may be half a unit off. A hundredth of the sum is the most.
// Those that are off only past a float's precision are as good as sums.
func (c *tallier) nearSums(b *talliedBatch, row int, above *tally, rowsAbove int64) (asGood, fields []int) {
	for field, decoder := range c.decoders {
		if decoder == nil || c.table.fields[field].Format.Decimals == 0 {
			continue
		}
		amounts := b.amounts[field].Low
		total := above.sums[field] + sum(amounts[:row])
		most := min((rowsAbove+1)/2, max(total, -total)/100)
		switch off := max(amounts[row]-total, total-amounts[row]); {
		case total == 0 || off <= 0:
		case off <= max(total, -total)/1e12:
			asGood = append(asGood, field)
		case off <= most:
			fields = append(fields, field)
		}
	}
	return asGood, fields
}

// listSuspects lists the rows that are bad, are the first to leave a column blank, or have a sum.
func (c *tallier) listSuspects(b *talliedBatch, above *tally) {
	c.suspects = c.suspects[:0]
	for row := range b.Bad.All() {
		c.suspects = append(c.suspects, suspect{row, -1})
	}
	for column, row := range b.firstBlank {
		if row < b.Count && !above.blank[column] {
			c.suspects = append(c.suspects, suspect{row, -1})
		}
	}
	for field, decoder := range c.decoders {
		if decoder == nil {
			continue
		}
		amounts, running := b.amounts[field].Low[:b.Count], above.sums[field]
		for row := 0; ; row++ {
			var passed int
			passed, running = nextSum(amounts[row:], running)
			if row += passed; row == len(amounts) {
				break
			}
			c.suspects = append(c.suspects, suspect{row, field})
			running += amounts[row]
		}
	}
}

// nextSum passes over the amounts before one that is not zero and equals the running sum.
func nextSum(amounts []int64, running int64) (passed int, sum int64) {
	for i, amount := range amounts {
		if amount == running && amount != 0 {
			return i, running
		}
		running += amount
	}
	return len(amounts), running
}
