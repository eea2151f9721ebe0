package records

import (
	"slices"

	"github.com/onepass/onepass/value"
)

// Layout is what the definitions say of a record's fields. It is the evidence against which
// a framing is tried before a message or a starter pass file suggests it.
type Layout struct {
	// Length is where the last field ends; 0 if that is not known.
	Length int
	// Numbers are the number fields that every record has, at one place.
	Numbers []Number
	// Binary is set if any field is packed, binary or floating-point.
	Binary bool
}

// Number is a field of a Layout. Its format's Charset is not used.
type Number struct {
	Offset int
	Format value.Format
}

// Add notes a field. A steady one has the same place and meaning in every record.
func (l *Layout) Add(offset int, format value.Format, steady bool) {
	l.Length = max(l.Length, offset+format.Length)
	l.Binary = l.Binary || !format.InCharacters()
	if steady && format.Type().Kind == value.KindNumber && format.Validate() == nil {
		l.Numbers = append(l.Numbers, Number{offset, format})
	}
}

func (n *Number) end() int { return n.Offset + n.Format.Length }

// Tally counts the numbers of some records. Those that are blank or all low-values are in neither count.
type Tally struct{ Read, Unreadable int }

// proves reports whether numbers were read, and none failed.
func (t Tally) proves() bool { return t.Read > 0 && t.Unreadable == 0 }

// tally tries the numbers that lie within each record. Binary ones are left out, since any bytes will do for them.
func (l *Layout) tally(records [][]byte, charset value.Charset) (t Tally) {
	const enough = 200
	for _, n := range l.Numbers[:min(len(l.Numbers), enough)] {
		format := n.Format
		format.Charset = charset
		read := format.ReadInteger
		switch format.Usage {
		case value.Binary, value.SortableBinary:
			continue
		case value.Edited, value.Masked, value.Numeral:
			read = format.ReadNumeral
		}
		for _, record := range records[:min(len(records), enough)] {
			if n.end() > len(record) {
				continue
			}
			stored := record[n.Offset:n.end()]
			if isPadding(stored, charset) {
				continue
			}
			if _, fault := read(stored); fault == value.NoFault {
				t.Read++
			} else {
				t.Unreadable++
			}
		}
	}
	return t
}

// cutAt returns the whole records of one length that head holds.
func cutAt(head []byte, length int) [][]byte {
	return slices.Collect(slices.Chunk(head[:len(head)/length*length], length))
}

// ProvenLength returns the length of fixed records that a file's head proves, or 0. That a length divides the
// size is no proof, for so may a multiple of the true one, which would lose records. The layout's numbers must
// read in every record and, for any length but the layout's own, the bytes must show that length and no shorter one.
func (l *Layout) ProvenLength(head []byte, size int64, charset value.Charset) int {
	for length := max(l.Length, 2); 2*length <= len(head) && length <= MaxVariable; length++ {
		if size < 0 || size%int64(length) != 0 {
			continue
		}
		records := cutAt(head, length)
		numbers := l.tally(records, charset)
		switch {
		case somePadding(records, charset):
		case numbers.proves() && length == l.Length:
			return length
		case numbers.Unreadable > 0, numbers.Read == 0 && len(records) < proofLines, !linesUp(records, charset):
		case l.holdsShorter(head, length, charset), l.holdsAnother(records, charset):
			return 0
		default:
			return length
		}
	}
	return 0
}

// holdsShorter reports whether records of that length could each be several shorter ones.
func (l *Layout) holdsShorter(head []byte, length int, charset value.Charset) bool {
	for part := 2; 2*part <= length; part++ {
		if length%part != 0 {
			continue
		}
		if records := cutAt(head, part); !somePadding(records, charset) && (linesUp(records, charset) || l.tally(records, charset).proves()) {
			return true
		}
	}
	return false
}

// holdsAnother reports whether each of the records could be a block, with a second record after the first.
func (l *Layout) holdsAnother(records [][]byte, charset value.Charset) bool {
	var rests [][]byte
	for _, record := range records {
		if rest := record[l.Length:]; len(rest) >= l.Length && !isPadding(rest, charset) {
			rests = append(rests, rest)
		}
	}
	return len(rests) > 0 && l.tally(rests, charset).Unreadable == 0
}

// isPadding reports whether the bytes are all blanks, or all low-values.
func isPadding(data []byte, charset value.Charset) bool {
	return len(value.Trim(data, charset.Blank())) == 0 || len(value.Trim(data, 0)) == 0
}

// somePadding reports whether one of the records is only padding, and so more likely the end of a longer one.
func somePadding(records [][]byte, charset value.Charset) bool {
	return slices.ContainsFunc(records, func(record []byte) bool { return isPadding(record, charset) })
}

// linesUp reports whether the records have the edge of a field in common: a place
// where all of them change from one class of byte to another, as from blanks to digits.
func linesUp(records [][]byte, charset value.Charset) bool {
	var class [256]byte
	for i, members := range []string{" ", "0123456789", "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"} {
		encoded, _ := charset.AppendEncoded(nil, []byte(members))
		for _, b := range encoded {
			class[b] = byte(1 + i)
		}
	}
	first := records[0]
	for at := range first {
		before := (at + len(first) - 1) % len(first) // A record's first byte is set against its last.
		differs := func(record []byte) bool {
			return class[record[at]] != class[first[at]] || class[record[before]] != class[first[before]]
		}
		if class[first[at]] != class[first[before]] && !slices.ContainsFunc(records, differs) {
			return true
		}
	}
	return false
}

// holdsSeveral reports whether a line looks like fixed records end to end, rather than one with more than the layout describes.
func (l *Layout) holdsSeveral(line []byte, charset value.Charset) bool {
	if l.Length == 0 || len(line) < 2*l.Length || isPadding(line[l.Length:], charset) {
		return false
	}
	return len(line)%l.Length == 0 || l.tally(cutAt(line[l.Length:], l.Length), charset).proves() ||
		l.ProvenLength(line[:min(len(line), sampleSize)], int64(len(line)), charset) > 0
}
