package records

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/bits"
	"slices"
)

// wordSize is the length of an RDW or a BDW.
const wordSize = 4

// variable cuts records that follow length words. Its frame is a block if it has a bdw.
type variable struct {
	rdw LengthWord
	bdw *LengthWord
}

// span returns the length of the record that data starts with, its word
// included. A word that cannot be one gives less than wordSize.
func (w LengthWord) span(data []byte) int {
	word := binary.BigEndian.Uint32(data)
	if w.LittleEndian {
		word = bits.ReverseBytes32(word)
	}
	if word&0xFFFF != 0 {
		return 0
	}
	return int(word>>16) + w.uncounted()
}

// blockSpan is span for a BDW, which on tape may have its first bit set and 31 bits of length.
func (w LengthWord) blockSpan(data []byte) int {
	const extended = 1 << 31
	word := binary.BigEndian.Uint32(data)
	if w.LittleEndian || word < extended || word-extended > MaxLength {
		return w.span(data)
	}
	return int(word-extended) + w.uncounted()
}

func (w LengthWord) uncounted() int {
	if w.ExcludesItself {
		return wordSize
	}
	return 0
}

// append appends the word of a record or block of span bytes.
func (w LengthWord) append(dst []byte, span int) []byte {
	length := uint32(span - w.uncounted())
	switch {
	case w.LittleEndian:
		return binary.LittleEndian.AppendUint32(dst, length<<16)
	case length > math.MaxUint16:
		return binary.BigEndian.AppendUint32(dst, 1<<31|length)
	}
	return binary.BigEndian.AppendUint32(dst, length<<16)
}

// setting spells the word's form as a pass file does.
func (w LengthWord) setting() string {
	order := "big"
	if w.LittleEndian {
		order = "little"
	}
	return fmt.Sprintf("{byte_order: %s, counts_itself: %t}", order, !w.ExcludesItself)
}

func (v variable) setting() string {
	if v.bdw == nil {
		return "`rdw: " + v.rdw.setting() + "` and no `bdw`"
	}
	if *v.bdw == (LengthWord{}) {
		return "`rdw: " + v.rdw.setting() + "` and `bdw: true`"
	}
	return "`rdw: " + v.rdw.setting() + "` and `bdw: " + v.bdw.setting() + "`"
}

func (v variable) cut(data []byte, from, stop int, final bool, into *index) (int, error) {
	if v.bdw == nil {
		next, err := v.cutRecords(data, from, stop, into)
		if err == nil && final && next < stop {
			err = cutShort("record", data[next:], v.rdw.span)
		}
		return next, err
	}
	for from < stop && len(data)-from >= wordSize {
		end := from + v.bdw.blockSpan(data[from:])
		if end < from+wordSize {
			return from, fmt.Errorf("hex %X is no block length word (BDW): %s", data[from:from+wordSize], suspectDamage)
		}
		if end > len(data) {
			break
		}
		next, err := v.cutRecords(data[:end], from+wordSize, end, into)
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

var errSpanned = errors.New("it is a segment of a spanned record (RECFM=VBS or VS), which cannot be read: copy the data set to RECFM=VB first")

func (v variable) cutRecords(data []byte, from, stop int, into *index) (int, error) {
	for from < stop && len(data)-from >= wordSize {
		span := v.rdw.span(data[from:])
		if span < wordSize {
			word := data[from : from+wordSize]
			if !v.rdw.LittleEndian && binary.BigEndian.Uint16(word) > wordSize && 1 <= word[2] && word[2] <= 3 && word[3] == 0 {
				return from, errSpanned
			}
			return from, fmt.Errorf("hex %X is no record length word (RDW): %s", word, suspectDamage)
		}
		if span > len(data)-from {
			break
		}
		into.add(from+wordSize, span-wordSize)
		from += span
	}
	return from, nil
}

func cutShort(frame string, rest []byte, span func([]byte) int) error {
	if len(rest) < wordSize {
		return fmt.Errorf("the file ends with %d bytes (hex %X), too few for a length word: it was cut short, or needs `trailer_bytes: %[1]d`", len(rest), rest)
	}
	return fmt.Errorf("the file ends %d bytes into a %s of %d: it was cut short, so transfer it again", len(rest), frame, span(rest))
}

// guess looks for words that chain. It passes over empty records, because
// binary zeros look like those, and gives up before it costs more than it saves.
func (v variable) guess(data []byte, from int) int {
	const proof = 8
	steps := len(data) - from
	for at := from; at+wordSize <= len(data) && steps > 0; at++ {
		next, end, links := at, len(data), 0
		if v.bdw != nil {
			next, end = at+wordSize, at+v.bdw.blockSpan(data[at:])
			if end <= next || end > len(data) {
				continue
			}
		}
		for ; next+wordSize <= end && (links < proof || v.bdw != nil); links++ {
			span := v.rdw.span(data[next:])
			if span <= wordSize {
				break
			}
			next += span
		}
		if next == end || v.bdw == nil && links == proof {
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
	if v.bdw != nil {
		dst = v.bdw.append(dst, len(record)+2*wordSize)
	}
	return append(v.rdw.append(dst, len(record)+wordSize), record...)
}

// chain returns how many records a file's head holds under the framing, and whether
// that is evidence for it: no fault, and records that are not mere zeros.
func (v variable) chain(head []byte, whole bool) (records int, convincing bool, err error) {
	var found index
	_, err = v.cut(head, 0, len(head), whole, &found)
	enough := found.len() > 1 || whole && found.len() > 0
	return found.len(), err == nil && enough && !slices.Contains(found.lengths[:min(found.len(), 8)], 0), err
}

// likelyVariable returns the framing under which a file's head holds the most records.
func likelyVariable(head []byte, whole bool) (best variable, records int) {
	forms := []LengthWord{{}, {ExcludesItself: true}, {LittleEndian: true}, {LittleEndian: true, ExcludesItself: true}}
	// Blocks come first: a block of one record also passes for a record.
	for _, bdw := range []*LengthWord{&forms[0], &forms[1], &forms[2], &forms[3], nil} {
		for _, rdw := range forms {
			v := variable{rdw, bdw}
			if n, convincing, _ := v.chain(head, whole); convincing && n > records {
				best, records = v, n
			}
		}
	}
	return best, records
}

// check refuses a file whose head shows that it has another framing. Other
// faults are left to be met in their turn.
func (v variable) check(head []byte, whole bool) error {
	records, _, err := v.chain(head, whole)
	if err == nil && v.bdw != nil {
		return nil
	}
	likely, likelyRecords := likelyVariable(head, whole)
	switch {
	case err == nil && likely.bdw != nil && likelyRecords > records:
		return fmt.Errorf("each record is itself a block of records: read the file with %s", likely.setting())
	case err == nil:
		return nil
	case likelyRecords >= max(records, 1):
		return fmt.Errorf("the length words do not chain as declared, but they do with %s", likely.setting())
	case records > 0:
		return nil
	}
	if err := checkContainer(head); err != nil {
		return err
	}
	if startsWithText(head) {
		return fmt.Errorf("the file starts with text (hex %X), not a length word: the transfer dropped the RDWs. "+
			"Transfer it again in binary, keeping them (in FTP: `quote site rdw`), or read it with `format: lines` or `fixed`", head[:wordSize])
	}
	return nil
}
