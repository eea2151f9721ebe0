package records

import (
	"bytes"
	"slices"

	"github.com/onepass/onepass/vector"
)

// cutter finds the records of one framing. It works in frames: a frame is the
// least that can be cut without knowing what came before, such as a line or a
// block with all its records. A cutter is shared by threads.
type cutter interface {
	// cut indexes the whole frames of data from one that starts at from, until
	// one ends at or after stop. It returns where the next starts. If data is
	// final, it may end a frame. An error concerns the record after those indexed.
	cut(data []byte, from, stop int, final bool, into *index) (next int, err error)
	// guess returns a place, from from on, where a frame probably starts; or -1.
	guess(data []byte, from int) int
	// overlong explains a frame that passes MaxLength.
	overlong() error
	// appendFrame appends a frame that holds just the record.
	appendFrame(dst, record []byte) []byte
}

// settler completes or checks the records that a Reader has indexed, in the order of the file's blocks, and may
// move them within the buffer. An error concerns the record after those that it leaves indexed.
type settler func(r *Reader, b *block, before, after *handover) error

// index lists records by their places in a buffer.
type index struct {
	starts, lengths []uint32
	// origin is the place in the buffer from which the records were cut.
	origin int
	// marks is working room for cutting text.
	marks marks
	text  []byte
	// skipped counts the lines that were passed over, other than empty ones.
	skipped int64
	// segments is set if some of the records may be segments of spanned ones.
	segments bool
	// joined is working room for joining them.
	joined []byte
}

func (x *index) add(start, length int) {
	x.starts = append(x.starts, uint32(start))
	x.lengths = append(x.lengths, uint32(length))
}

func (x *index) truncate(n int) { x.starts, x.lengths = x.starts[:n], x.lengths[:n] }

func (x *index) reset() {
	x.truncate(0)
	x.skipped = 0
	x.segments = false
}

func (x *index) len() int { return len(x.starts) }

func (x *index) record(data []byte, i int) []byte { return data[x.starts[i]:][:x.lengths[i]] }

func (x *index) records(data []byte) (all [][]byte) {
	for i := range x.len() {
		all = append(all, x.record(data, i))
	}
	return all
}

// handover is all that a block needs of those before it. It is filled before done is closed.
type handover struct {
	done    chan struct{}
	records int64
	// unfinished is the start of a frame, after any CSV rows that may turn out to be footers.
	unfinished []byte
	// prior is the last record, under Options.Overlap; nil if there is none.
	prior []byte
	// spanned is the segments so far of a record that lacks its last one.
	spanned []byte
	// lastLength is that of the last line, where lines are checked.
	lastLength int
	err        error

	// tally is that of a CSV's rows so far. It is filled later than the rest, before tallied is closed.
	tally   *tally
	tallied chan struct{}
}

// headStart is a block's records as indexed from a guessed start, before the previous block has handed over.
type headStart struct {
	index index
	// from is the guess, or -1 if there is none. next and err are what cut returned.
	from, next int
	err        error
}

// cutFixed counts the fixed records of the block in the buffer.
func (r *Reader) cutFixed(b *block) error {
	src := b.source
	length := src.Framing.Length
	r.number, r.count, r.prior = b.offset/int64(length)+1, b.length/length, b.prior
	if rest := r.buffer.data[headroom:][r.count*length : b.length]; len(rest) > 0 && !isClosing(rest, src.Framing.Charset) {
		return src.fault(0, explainSize(b.offset+int64(b.length), &src.Framing, src.body.head))
	}
	return nil
}

// cutFrames indexes the records that end in the block in the buffer, and fills b.after.
func (r *Reader) cutFrames(b *block) error {
	before, err := r.guessAndWait(b)
	if err != nil {
		return err
	}
	// From here to the hand-over, the blocks after this one may be waiting.
	body := b.source.body
	data, from := r.prepend(before.unfinished, b.length)
	next, err := r.cutFrom(b, data, from)
	r.countSkipped(b)
	if err == nil && body.table != nil {
		b.after.unfinished = r.setFootersApart(b, data[:next], before.records)
	}
	b.after.unfinished = append(b.after.unfinished, data[next:]...)
	if body.settle != nil {
		if fault := body.settle(r, b, before, b.after); fault != nil {
			err = fault
		}
		data = r.buffer.data
	}
	r.number, r.count, r.prior = before.records+1, r.index.len(), before.prior
	b.after.records = before.records + int64(r.count)
	if err != nil {
		return b.source.fault(b.after.records+1, err)
	}
	b.after.prior = before.prior
	if r.scan.options.Overlap && r.count > 0 {
		b.after.prior = bytes.Clone(r.index.record(data, r.count-1))
	}
	return nil
}

// countSkipped counts the lines that a block of the share has passed over and, with the file's first block, those above the header.
func (r *Reader) countSkipped(b *block) {
	if b.skipped {
		return
	}
	src := b.source
	src.skipped.Add(r.index.skipped)
	if t := src.body.table; t != nil && b.before == nil && src.storedFrom == 0 {
		src.titles.Add(t.titles)
		src.skipped.Add(t.skippedAbove)
	}
}

// guessAndWait indexes the block from a guessed start, and then waits for the previous block's handover.
func (r *Reader) guessAndWait(b *block) (*handover, error) {
	guess := &r.headStart
	guess.from = -1
	if b.before == nil {
		return new(handover), nil
	}
	cutter, data := b.source.body.cutter, r.buffer.data[:headroom+b.length]
	guess.from = cutter.guess(data, headroom)
	if guess.from >= 0 {
		guess.index.reset()
		guess.next, guess.err = cutter.cut(data, guess.from, len(data), b.final, &guess.index)
	}
	select {
	case <-b.before.done:
		return b.before, b.before.err
	case <-r.scan.ctx.Done():
		return nil, r.scan.ctx.Err()
	}
}

// prepend puts an unfinished frame before the block in the buffer. It returns
// the buffer up to the block's end, and where in that the frame starts.
func (r *Reader) prepend(unfinished []byte, blockLength int) (data []byte, from int) {
	from, end := headroom-len(unfinished), headroom+blockLength
	if lack := -from; lack > 0 {
		r.buffer.data = slices.Insert(r.buffer.data[:end+vector.Slack], 0, make([]byte, lack)...)
		from, end = 0, end+lack
		r.headStart.from = -1 // its places have moved
	}
	copy(r.buffer.data[from:], unfinished)
	return r.buffer.data[:end], from
}

// cutFrom indexes the frames of data from a true start, and returns where the first
// unfinished one starts. If a frame starts at the guess, the head start supplies the rest.
func (r *Reader) cutFrom(b *block, data []byte, from int) (next int, err error) {
	cutter, guess := b.source.body.cutter, &r.headStart
	r.index.reset()
	next, r.index.origin = from, from
	if guess.from >= 0 {
		next, err = cutter.cut(data, next, guess.from, b.final, &r.index)
	}
	switch {
	case err != nil:
	case next == guess.from:
		r.index.starts = append(r.index.starts, guess.index.starts...)
		r.index.lengths = append(r.index.lengths, guess.index.lengths...)
		r.index.skipped += guess.index.skipped
		r.index.segments = r.index.segments || guess.index.segments
		next, err = guess.next, guess.err
	default:
		next, err = cutter.cut(data, next, len(data), b.final, &r.index)
	}
	// Only the record that an earlier block began can be too long. Undecided rows may precede it.
	for i, length := range r.index.lengths[:min(tooManyFooters+2, r.index.len())] {
		if length > MaxLength {
			r.index.truncate(i)
			return next, cutter.overlong()
		}
	}
	if err == nil && len(data)-next > MaxLength {
		err = cutter.overlong()
	}
	return next, err
}
