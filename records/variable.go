package records

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/bits"
	"slices"
)

const (
	// extended marks the BDW of a large tape block, whose other 31 bits are its length.
	extended = 1 << 31
	// proofLinks is how many length words must chain for that to be no chance.
	proofLinks = 8
)

// variable cuts records that follow length words. Its frame is a block if it has a bdw.
type variable struct {
	rdw LengthWord
	bdw *LengthWord
}

// span returns the length of the record that data starts with, its word
// included. A word that cannot be one gives less than RDWLength.
func (w LengthWord) span(data []byte) int {
	word := binary.BigEndian.Uint32(data)
	if w.LittleEndian {
		word = bits.ReverseBytes32(word)
	}
	if w.Wide {
		if word > MaxLength {
			return 0
		}
		return int(word) + w.uncounted()
	}
	if word&0xFFFF != 0 {
		return 0
	}
	return int(word>>16) + w.uncounted()
}

// anySpan is span for a record or a segment of one.
func (w LengthWord) anySpan(data []byte) int {
	if span := w.span(data); span != 0 {
		return span
	}
	return w.segmentSpan(data)
}

// blockSpan is span for a BDW, which may be extended.
func (w LengthWord) blockSpan(data []byte) int {
	word := binary.BigEndian.Uint32(data)
	if w.LittleEndian || w.Wide || word < extended || word-extended > MaxLength {
		return w.span(data)
	}
	return int(word-extended) + w.uncounted()
}

func (w LengthWord) uncounted() int {
	if w.ExcludesItself {
		return RDWLength
	}
	return 0
}

// Append appends the word of a record or block of span bytes, the word included.
func (w LengthWord) Append(dst []byte, span int) []byte {
	length := uint32(span - w.uncounted())
	switch {
	case w.Wide && w.LittleEndian:
		return binary.LittleEndian.AppendUint32(dst, length)
	case w.Wide:
		return binary.BigEndian.AppendUint32(dst, length)
	case w.LittleEndian:
		return binary.LittleEndian.AppendUint32(dst, length<<16)
	case length > math.MaxUint16:
		return binary.BigEndian.AppendUint32(dst, extended|length)
	}
	return binary.BigEndian.AppendUint32(dst, length<<16)
}

func (v variable) cut(data []byte, from, stop int, final bool, into *index) (int, error) {
	if v.bdw == nil {
		next, err := v.cutRecords(data, from, stop, into)
		if err == nil && final && next < stop {
			err = cutShort("record", data[next:], v.rdw.anySpan)
		}
		return next, err
	}
	for from < stop && len(data)-from >= RDWLength {
		end := from + v.bdw.blockSpan(data[from:])
		if end < from+RDWLength {
			return from, fmt.Errorf("hex %X is no block length word (BDW): %s", data[from:from+RDWLength], suspectDamage)
		}
		if end > len(data) {
			break
		}
		next, err := v.cutRecords(data[:end], from+RDWLength, end, into)
		if err != nil {
			return from, err
		}
		if next < end {
			return from, fmt.Errorf("it runs past the end of its block, which has %d bytes left: %s", end-next, suspectDamage)
		}
		from = end
	}
	if final && from < stop {
		return from, cutShort("block", data[from:], v.bdw.blockSpan)
	}
	return from, nil
}

const suspectDamage = "the file is damaged, or `rdw`, `bdw`, `header_bytes` or `trailer_bytes` does not describe it"

func (v variable) cutRecords(data []byte, from, stop int, into *index) (int, error) {
	for from < stop && len(data)-from >= RDWLength {
		span := v.rdw.span(data[from:])
		if span < RDWLength {
			word := data[from : from+RDWLength]
			if span = v.rdw.segmentSpan(word); span < RDWLength {
				return from, fmt.Errorf("hex %X is no record length word (RDW): %s", word, suspectDamage)
			}
			into.segments = true
		}
		if span > len(data)-from {
			break
		}
		into.add(from+RDWLength, span-RDWLength)
		from += span
	}
	return from, nil
}

func cutShort(frame string, rest []byte, span func([]byte) int) error {
	switch {
	case slices.Contains(closings, string(rest)):
		return fmt.Errorf("the file ends with a line end (hex %X) after its last %s: transfer it again in binary, or use `trailer_bytes: %d`", rest, frame, len(rest))
	case len(rest) < RDWLength:
		return fmt.Errorf("the file ends with %d bytes (hex %X), too few for a length word: it was cut short, so transfer it again", len(rest), rest)
	}
	return fmt.Errorf("the file ends %d bytes into a %s of %d: it was cut short, so transfer it again", len(rest), frame, span(rest))
}

// guess looks for words that chain. It passes over empty records, because
// binary zeros look like those, and gives up before it costs more than it saves.
func (v variable) guess(data []byte, from int) int {
	steps := len(data) - from
	for at := from; at+RDWLength <= len(data) && steps > 0; at++ {
		next, end, links := at, len(data), 0
		if v.bdw != nil {
			next, end = at+RDWLength, at+v.bdw.blockSpan(data[at:])
			if end <= next || end > len(data) {
				continue
			}
		}
		for ; next+RDWLength <= end && (links < proofLinks || v.bdw != nil); links++ {
			span := v.rdw.anySpan(data[next:])
			if span <= RDWLength {
				break
			}
			next += span
		}
		if next == end || v.bdw == nil && links == proofLinks {
			return at
		}
		steps -= links
	}
	return -1
}

func (variable) overlong() error {
	return fmt.Errorf("its block is longer than the limit of %d bytes", MaxLength)
}

func (v variable) appendFrame(dst, record []byte) []byte {
	if v.rdw.hasSegments() && len(record)+RDWLength > math.MaxUint16 {
		return v.appendSegments(dst, record)
	}
	if v.bdw != nil {
		dst = v.bdw.Append(dst, len(record)+2*RDWLength)
	}
	return append(v.rdw.Append(dst, len(record)+RDWLength), record...)
}
