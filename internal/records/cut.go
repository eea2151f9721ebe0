package records

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/onepass/onepass/internal/vector"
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

// index lists records by their places in a buffer.
type index struct {
	starts, lengths []uint32
	// marks is working room for cutting text.
	marks marks
}

func (x *index) add(start, length int) {
	x.starts, x.lengths = append(x.starts, uint32(start)), append(x.lengths, uint32(length))
}

func (x *index) reset() { x.starts, x.lengths = x.starts[:0], x.lengths[:0] }

func (x *index) len() int { return len(x.starts) }

func (x *index) record(data []byte, i int) []byte { return data[x.starts[i]:][:x.lengths[i]] }

// handover is all that a block needs of those before it. It is filled before done is closed.
type handover struct {
	done       chan struct{}
	records    int64
	unfinished []byte
	// prior is the last record, under Options.Overlap; nil if there is none.
	prior []byte
	err   error
}

// cutFixed counts the fixed records of the block in the buffer.
func (r *Reader) cutFixed(b *block) error {
	src := b.source
	length := src.Framing.Length
	r.number, r.count, r.prior = b.offset/int64(length)+1, b.length/length, b.prior
	if b.length%length != 0 {
		return src.fault(0, explainSize(b.offset+int64(b.length), &src.Framing, src.body.head))
	}
	return nil
}

// cutFrames indexes the records that end in the block in the buffer, and fills b.after.
func (r *Reader) cutFrames(b *block) error {
	cutter := b.source.body.cutter
	data := r.buffer.data[:headroom+b.length]
	r.index.reset()
	r.guessed.reset()

	guess, guessedNext, guessedErr := -1, 0, error(nil)
	before := b.before
	if before == nil {
		before = new(handover)
	} else {
		if guess = cutter.guess(data, headroom); guess >= 0 {
			guessedNext, guessedErr = cutter.cut(data, guess, len(data), b.final, &r.guessed)
		}
		select {
		case <-before.done:
		case <-r.scan.ctx.Done():
			return r.scan.ctx.Err()
		}
		if before.err != nil {
			return before.err
		}
	}

	// From here to the hand-over, the blocks after this one may be waiting.
	from := headroom - len(before.unfinished)
	if from < 0 {
		r.buffer.data = slices.Insert(r.buffer.data[:len(data)+vector.Slack], 0, make([]byte, -from)...)
		data, from, guess = r.buffer.data[:len(data)-from], 0, -1
	}
	copy(data[from:], before.unfinished)
	next, err := from, error(nil)
	if guess >= 0 {
		next, err = cutter.cut(data, next, guess, b.final, &r.index)
	}
	if err == nil && next == guess {
		r.index.starts = append(r.index.starts, r.guessed.starts...)
		r.index.lengths = append(r.index.lengths, r.guessed.lengths...)
		next, err = guessedNext, guessedErr
	} else if err == nil {
		next, err = cutter.cut(data, next, len(data), b.final, &r.index)
	}
	// Only a record that began in an earlier block can be too long.
	if r.index.len() > 0 && r.index.lengths[0] > MaxLength {
		r.index.reset()
		err = cutter.overlong()
	} else if err == nil && len(data)-next > MaxLength {
		err = cutter.overlong()
	}

	r.number, r.count, r.prior = before.records+1, r.index.len(), before.prior
	b.after.records, b.after.prior = before.records+int64(r.count), before.prior
	if err != nil {
		return b.source.fault(b.after.records+1, err)
	}
	b.after.unfinished = bytes.Clone(data[next:])
	if r.scan.options.Overlap && r.count > 0 {
		b.after.prior = bytes.Clone(r.index.record(data, r.count-1))
	}
	return nil
}

// measured cuts records that tell their own lengths. Nothing marks where one
// starts, so the blocks of a file are cut one after another.
type measured func(data []byte) (int, error)

func (m measured) cut(data []byte, from, stop int, final bool, into *index) (int, error) {
	for from < stop {
		length, err := m(data[from:])
		switch rest := len(data) - from; {
		case err != nil:
			return from, err
		case length < 1:
			return from, fmt.Errorf("its counts give it a length of %d", length)
		case length > rest && final:
			return from, fmt.Errorf("the file ends %d bytes into the record: it was cut short, or the layout is not the file's", rest)
		case length > rest:
			return from, nil
		}
		into.add(from, length)
		from += length
	}
	return from, nil
}

func (measured) guess([]byte, int) int { return -1 }

func (measured) overlong() error {
	return fmt.Errorf("its counts make it longer than the limit of %d bytes", MaxLength)
}

func (measured) appendFrame(dst, record []byte) []byte { return append(dst, record...) }
