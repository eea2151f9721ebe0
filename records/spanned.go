package records

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/onepass/onepass/vector"
)

// A spanned record (RECFM=VS or VBS) is cut into segments, so that it may cross blocks. Each
// segment has a word like an RDW, whose third byte is one of these codes. The cutter indexes
// segments as if they were records, and joinSegments then makes the records of them.
const (
	wholeRecord byte = iota
	firstSegment
	lastSegment
	middleSegment
)

// hasSegments reports whether words of this form have room for a segment's code.
func (w LengthWord) hasSegments() bool { return !w.LittleEndian && !w.Wide }

// segmentSpan is span for the word of a segment.
func (w LengthWord) segmentSpan(word []byte) int {
	if !w.hasSegments() || word[2] > middleSegment || word[3] != 0 {
		return 0
	}
	return int(binary.BigEndian.Uint16(word)) + w.uncounted()
}

// settleVariable completes the variable records of a block.
func (f *Framing) settleVariable(r *Reader, b *block, before, after *handover) error {
	var err error
	if r.index.segments || before.spanned != nil {
		after.spanned, err = r.joinSegments(before.spanned)
	}
	if err == nil && b.final && after.spanned != nil {
		err = errors.New("the file ends before the last segment of this spanned record: it was cut short, so transfer it again")
	}
	if f.Check != nil {
		for i := range r.index.len() {
			if fault := f.Check(r.index.record(r.buffer.data, i)); fault != nil {
				r.index.truncate(i)
				return fault
			}
		}
	}
	return err
}

// joinSegments turns the indexed segments into records, which it adds to the end of the buffer. It takes
// the start of a record that earlier blocks left open, and returns that of one that this block does.
func (r *Reader) joinSegments(open []byte) ([]byte, error) {
	x, data, records := &r.index, r.buffer.data, 0
	if x.len() == 0 {
		return open, nil
	}
	end := int(x.starts[x.len()-1] + x.lengths[x.len()-1])
	joined := x.joined[:0]
	defer func() {
		x.truncate(records)
		x.joined = joined
		r.buffer.data = slices.Grow(append(data[:end], joined...), vector.Slack)
		r.buffer.data = r.buffer.data[:cap(r.buffer.data)]
	}()
	start, isOpen := 0, open != nil // The open record is joined[start:].
	joined = append(joined, open...)
	for i := range x.len() {
		code := data[x.starts[i]-2]
		switch continues := code == middleSegment || code == lastSegment; {
		case isOpen && !continues:
			return nil, errors.New("this spanned record has no last segment: the file is damaged, so transfer it again")
		case !isOpen && continues:
			return nil, errors.New("this spanned record has no first segment: the file is damaged, or is not the whole data set")
		case code == wholeRecord:
			x.starts[records], x.lengths[records] = x.starts[i], x.lengths[i]
			records++
			continue
		}
		joined, isOpen = append(joined, x.record(data, i)...), code != lastSegment
		if len(joined)-start > MaxLength {
			return nil, fmt.Errorf("its segments make it longer than the limit of %d bytes", MaxLength)
		}
		if !isOpen {
			x.starts[records], x.lengths[records] = uint32(end+start), uint32(len(joined)-start)
			records, start = records+1, len(joined)
		}
	}
	if !isOpen {
		return nil, nil
	}
	return append([]byte{}, joined[start:]...), nil
}

// appendSegments appends a record that is too long for one length word.
func (v variable) appendSegments(dst, record []byte) []byte {
	const most = MaxVariable - RDWLength
	for code := firstSegment; len(record) > 0; code = middleSegment {
		segment := record[:min(len(record), most)]
		if record = record[len(segment):]; len(record) == 0 {
			code = lastSegment
		}
		dst = v.appendFrame(dst, segment)
		dst[len(dst)-len(segment)-2] = code
	}
	return dst
}
