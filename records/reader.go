package records

import (
	"bytes"

	"github.com/onepass/onepass/vector"
)

// firstCell is the first of a Batch's Inputs that holds a CSV's cells.
const firstCell = 1

// Batch is some records of a Scan. Its Inputs are the records' bytes, and then
// a CSV's cells in the order of Framing.Fields.
type Batch struct {
	vector.Records
	body *body
	// unquoted is a copy of a CSV's text, in which doubled quotes can be made single.
	unquoted []byte
}

// Reason says what is wrong with a row that is in Bad.
func (r *Reader) Reason(row int) string {
	b := r.given
	if b.body.objects != nil {
		return r.picker.reasons[row]
	}
	return b.body.table.explain(b.Inputs[0].Bytes(row))
}

// AppendRaw appends a row with its framing, so that it could be read again.
func (r *Reader) AppendRaw(dst []byte, row int) []byte {
	b := r.given
	if b.body.cutter == nil {
		return append(dst, b.Inputs[0].Bytes(row)...)
	}
	return r.source.Framing.restore(b.body.cutter.appendFrame(dst, b.Inputs[0].Bytes(row)), len(dst))
}

// Reader reads units of a Scan, for one thread.
type Reader struct {
	scan *Scan
	// given is the last batch given out: batch, or one of the tallier's.
	given   *Batch
	batch   Batch
	cells   splitter
	picker  picker
	tallier tallier

	source *source
	// more says that the unit has further blocks.
	more bool
	// overlap says that prior is still to be given.
	overlap bool

	// The block in the buffer has count records, and then err.
	buffer *buffer
	index  index
	count  int
	err    error
	// The first taken of them have been given out, and the last footers are bad.
	taken, footers int
	headStart      headStart
	// number is that of the block's first record, and prior the record before it.
	number int64
	prior  []byte
}

// Reader returns a reader for one more thread.
func (s *Scan) Reader() vector.Reader {
	headers := 0
	for _, src := range s.sources {
		headers = max(headers, len(src.Framing.Fields))
	}
	r := &Reader{scan: s, buffer: new(buffer)}
	r.batch.Inputs = make([]*vector.Vector, firstCell+headers)
	return r
}

// NextUnit takes the lowest unit that no Reader has, and returns it with the
// index of its partition; ok is false if none is left. A unit may have no
// records. The only error is that of the context: others come from Next.
func (r *Reader) NextUnit() (unit vector.Unit, partition int, ok bool, err error) {
	r.abandon()
	for {
		if err := r.scan.ctx.Err(); err != nil {
			return r.scan.nextUnit(), 0, false, err
		}
		b, unit := r.scan.claim()
		if b.source == nil {
			return unit, 0, false, nil
		}
		r.source, r.count, r.taken, r.err = b.source, 0, 0, nil
		if r.scan.options.Sequential {
			r.more, r.number = true, 1
			return unit, b.source.number, true, nil
		}
		r.load(&b)
		if !b.skipped {
			r.overlap = r.scan.options.Overlap && r.prior != nil && r.count > 0
			return unit, b.source.number, true, nil
		}
	}
}

// abandon closes a Sequential unit's file before its end.
func (r *Reader) abandon() {
	if r.more {
		r.more = false
		r.source.close()
	}
}

// load reads a block and cuts it. Whatever happens, the block after it is told.
func (r *Reader) load(b *block) {
	src := b.source
	r.count, r.taken, r.footers = 0, 0, 0
	err := r.read(b)
	src.release()
	switch {
	case err != nil:
		r.err = src.fault(0, err)
	case src.Framing.Kind == Fixed:
		r.err = r.cutFixed(b)
	default:
		r.err = r.cutFrames(b)
	}
	if b.after != nil {
		b.after.err = r.err
		close(b.after.done)
	}
	if (r.err == nil || r.count > 0) && src.body.table != nil && !src.Framing.Skip.deniesTotals() {
		r.tallier.begin(src.body.table, r.scan.options.Needed)
		r.findTotal(b)
	} else {
		r.tallier.begin(nil, nil)
	}
	src.bytes.Add(b.stored)
	if progress := r.scan.options.Progress; progress != nil && b.stored > 0 {
		progress(b.stored)
	}
}

// read gets a block into the buffer.
func (r *Reader) read(b *block) error {
	if b.err != nil {
		return b.err
	}
	if b.filled != nil {
		r.scan.buffers.Put(r.buffer)
		r.buffer = b.filled
		return b.source.verify(b)
	}
	if framing := &b.source.Framing; framing.Kind == Fixed && r.scan.options.Overlap && b.offset > 0 {
		b.prior = make([]byte, framing.Length)
		if err := b.source.body.readAt(b.prior, b.offset-int64(framing.Length)); err != nil {
			return err
		}
	}
	if err := b.source.body.readAt(r.buffer.room(b.length), b.offset); err != nil {
		return err
	}
	return b.source.verify(b)
}

// Next returns up to most records of the unit, or nil at its end.
func (r *Reader) Next(most int) (*vector.Records, error) {
	if r.overlap {
		r.overlap = false
		return r.priorBatch(), nil
	}
	most = min(most, vector.Size)
	if limit := r.scan.options.Limit; limit > 0 {
		most = int(min(int64(most), limit-r.source.records.Load()))
		if most == 0 {
			r.abandon()
			return nil, nil
		}
	}
	for r.taken == r.count {
		if r.err != nil || !r.more {
			return nil, r.err
		}
		if err := r.scan.ctx.Err(); err != nil {
			return nil, err
		}
		b := r.source.next()
		r.more = !b.last
		r.load(&b)
	}
	return r.take(min(most, r.count-r.taken)), nil
}

// take returns the block's next n records.
func (r *Reader) take(n int) *vector.Records {
	if r.tallier.table != nil && r.taken%vector.Size == 0 && n == min(vector.Size, r.index.len()-r.taken) {
		r.given = &r.tallied(r.taken).Batch
	} else {
		r.given = r.ownBatch()
		r.fill(r.given, r.taken, n)
	}
	r.taken += n
	r.source.records.Add(int64(n))
	return &r.given.Records
}

// ownBatch returns the batch for records that are not tallied, which gets its vectors when it is first needed.
func (r *Reader) ownBatch() *Batch {
	if r.batch.Inputs[0] == nil {
		r.batch.Inputs = make(vector.Schema, len(r.batch.Inputs)).Vectors()
	}
	return &r.batch
}

// fill makes a batch of n records of the block, from one of them.
func (r *Reader) fill(b *Batch, from, n int) {
	records := b.Inputs[0]
	if length := r.source.Framing.Length; r.source.Framing.Kind == Fixed {
		r.space(length)
		records.Data = r.buffer.data[headroom+from*length:][:n*length+vector.Slack]
	} else {
		records.Data, records.Fixed = r.buffer.data, 0
		copy(records.Start[:n], r.index.starts[from:])
		copy(records.Len[:n], r.index.lengths[from:])
	}
	b.Records = vector.Records{Count: n, First: r.number + int64(from), Inputs: b.Inputs, Raw: r}
	for row := max(r.index.len()-r.footers-from, 0); r.footers > 0 && row < n; row++ {
		b.Bad.Set(row)
	}
	r.findCells(b)
}

// space lays the rows of the first input end to end, each of one length.
func (r *Reader) space(length int) {
	records := r.batch.Inputs[0]
	if records.Fixed == length {
		return
	}
	records.Fixed = length
	for row := range vector.Size {
		records.Start[row], records.Len[row] = uint32(row*length), uint32(length)
	}
}

// priorBatch returns the record before the unit.
func (r *Reader) priorBatch() *vector.Records {
	records := r.ownBatch().Inputs[0]
	records.Data = append(bytes.Clone(r.prior), make([]byte, vector.Slack)...)
	if r.source.Framing.Kind == Fixed {
		r.space(len(r.prior))
	} else {
		records.Fixed, records.Start[0], records.Len[0] = 0, 0, uint32(len(r.prior))
	}
	r.batch.Records = vector.Records{Count: 1, First: r.number - 1, Overlap: true, Inputs: r.batch.Inputs, Raw: r}
	r.given = &r.batch
	r.findCells(r.given)
	return &r.given.Records
}

// findCells completes a batch whose first input is in place.
func (r *Reader) findCells(b *Batch) {
	b.body = r.source.body
	if b.body.objects != nil {
		r.picker.pick(b, r.scan.options.Needed)
	}
	if b.body.table != nil {
		r.cells.split(b, r.scan.options.Needed)
	}
}

// Preamble returns what must come before the raw rows of the last batch's
// partition, for them to be read again: blanks for its header bytes, and a
// CSV's header row.
func (r *Reader) Preamble() []byte {
	preamble := r.blanks(r.source.Framing.HeaderBytes)
	if table := r.source.body.table; table != nil && len(table.header) > 0 {
		return r.source.Framing.restore(table.appendFrame(preamble, table.header), len(preamble))
	}
	return preamble
}

// Postamble returns what must come after those rows: blanks for the trailer bytes.
func (r *Reader) Postamble() []byte { return r.blanks(r.source.Framing.TrailerBytes) }

func (r *Reader) blanks(n int64) []byte {
	return bytes.Repeat([]byte{r.source.Framing.Charset.Blank()}, int(n))
}
