package sortphase

import "encoding/binary"

const (
	// BatchRows is the most rows that are written or read at once.
	BatchRows = 2048
	// Slack is how many bytes may be read past the last row of any buffer.
	Slack = 64

	lengthSize = 4
	unitSize   = 4
	// smallestRow lets rows be copied sixteen bytes at a time.
	smallestRow = 16
)

// Layout describes the rows of a sorter. The caller fills the parts in capitals:
//
//	key length    4 bytes, if VariableKey
//	has a tail    1 byte, if Tails
//	VALUES
//	KEY
//	unit          4 bytes, if Stable: the end of the key, as far as sorting goes
//	tail length   4 bytes, if the row has a tail
//	TAIL
type Layout struct {
	// Values and Key are sizes in bytes. With VariableKey, Key is the size of the shortest key.
	Values, Key int
	VariableKey bool
	// Tails lets a row end with further bytes of any length. While no row has a tail, the sort
	// is as fast as for fixed rows.
	Tails bool
	// Stable puts rows with equal keys in the order of their units.
	Stable bool
	// WholeGroups keeps rows with equal keys in one unit of the result.
	WholeGroups bool
}

// ValuesAt returns where a row's values start.
func (l *Layout) ValuesAt() (at int) {
	if l.VariableKey {
		at += lengthSize
	}
	if l.Tails {
		at++
	}
	return at
}

// KeyAt returns where a row's key starts. A row that would be under smallestRow bytes is padded before its key.
func (l *Layout) KeyAt() int { return max(l.ValuesAt()+l.Values, smallestRow-l.Key-l.unitSize()) }

// KeyOf returns the key, without its unit, of the row that data starts with.
func (l *Layout) KeyOf(data []byte) []byte {
	if l.VariableKey {
		return data[l.KeyAt():][:int(binary.LittleEndian.Uint32(data))-l.unitSize()]
	}
	return data[l.KeyAt():][:l.Key]
}

// TailGap returns the distance from the end of a row's key to its tail.
func (l *Layout) TailGap() int { return l.unitSize() + lengthSize }

func (l *Layout) unitSize() int {
	if l.Stable {
		return unitSize
	}
	return 0
}

// shape is a Layout with the offsets and sizes that reading rows needs.
type shape struct {
	Layout
	keyAt   int
	keySize int // of the shortest key, with its unit
	// stride is the size of every row, or 0 if they may differ.
	stride int
}

// shape returns the shape of rows that differ in size if ragged is set, and otherwise of
// rows that all have the smallest size.
func (l *Layout) shape(ragged bool) shape {
	s := shape{Layout: *l, keyAt: l.KeyAt(), keySize: l.Key + l.unitSize()}
	if !ragged {
		s.stride = s.keyAt + s.keySize
	}
	return s
}

// maxRows returns an upper bound on the number of rows in data.
func (s *shape) maxRows(data []byte) int { return len(data) / (s.keyAt + s.keySize) }

// key returns the key, with its unit, of the row that data starts with.
func (s *shape) key(data []byte) []byte {
	if s.VariableKey {
		return data[s.keyAt:][:binary.LittleEndian.Uint32(data)]
	}
	return data[s.keyAt:][:s.keySize]
}

// size returns the size of the row that data starts with.
func (s *shape) size(data []byte) int {
	size, flag := s.keyAt+s.keySize, 0
	if s.VariableKey {
		size, flag = s.keyAt+int(binary.LittleEndian.Uint32(data)), lengthSize
	}
	if s.Tails && data[flag] != 0 {
		size += lengthSize + int(binary.LittleEndian.Uint32(data[size:]))
	}
	return size
}

// starts lists, in room, the offsets of up to BatchRows rows that begin at from. It also
// returns where the last of those rows ends.
func (s *shape) starts(data []byte, from int, room *[BatchRows]uint32) (at []uint32, end int) {
	if s.stride != 0 {
		at = room[:min((len(data)-from)/s.stride, BatchRows)]
		return at, fillStarts(at, from, s.stride)
	}
	at = room[:0]
	for len(at) < BatchRows && from < len(data) {
		at = append(at, uint32(from))
		from += s.size(data[from:])
	}
	return at, from
}

// fillStarts lists the starts of rows of one size, and returns where they end.
func fillStarts(at []uint32, from, stride int) int {
	for i := range at {
		at[i] = uint32(from)
		from += stride
	}
	return from
}

// cut returns the first row boundary at or after want, or len(data) if that is less.
func (s *shape) cut(data []byte, want int) (end int) {
	switch {
	case want >= len(data):
		return len(data)
	case s.stride != 0:
		return (want + s.stride - 1) / s.stride * s.stride
	}
	for end < want {
		end += s.size(data[end:])
	}
	return end
}
