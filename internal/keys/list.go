package keys

import (
	"encoding/binary"
	"slices"

	"github.com/onepass/onepass/internal/value"
	"github.com/onepass/onepass/internal/vector"
)

// List is a copy of a batch's keys, kept for Build.
type List struct {
	rows  int
	parts []encoded
}

// encoded is one part of a List's keys.
type encoded struct {
	low []int64
	// high is a slice of allPlain where it can be.
	high []uint32
	heap heap
}

// List copies the rows' keys. It leaves the coder's index alone.
func (c *Coder) List(keys []*vector.Vector, rows vector.Rows) *List {
	l := &List{rows: len(rows), parts: make([]encoded, len(c.schema))}
	w := borrowWords()
	defer w.release()
	for i := range l.parts {
		w.encode(&c.schema[i].Type, keys[i], rows)
		l.parts[i] = w.copy(rows)
	}
	return l
}

func (w *words) copy(rows vector.Rows) encoded {
	e := encoded{low: make([]int64, len(rows)), high: allPlain[:len(rows)]}
	for i, row := range rows {
		e.low[i] = w.low[row%vector.Size]
	}
	if w.high == &allPlain {
		return e
	}
	e.high = make([]uint32, len(rows))
	for i, row := range rows {
		e.high[i] = w.high[row%vector.Size]
		if isLong(e.high[i]) {
			e.low[i] = e.heap.add(e.low[i], w.long[row])
		}
	}
	if e.heap != nil {
		e.heap = slices.Clone(e.heap)
	}
	return e
}

// Memory returns the bytes that the list holds, and that Build will take for it.
func (l *List) Memory() (n int64) {
	// Bytes for each key: in the list, for its ID, and in a table that is a third full.
	const listed, id, slots = 12, 4, 3 * 16
	for _, e := range l.parts {
		n += int64(l.rows*(listed+id+slots) + 2*len(e.heap))
	}
	return n + int64(len(l.parts)/2*l.rows*slots)
}

// HasEmpty reports whether a part of one of the keys is empty.
func (l *List) HasEmpty(i int) bool {
	return slices.ContainsFunc(l.parts, func(e encoded) bool { return e.high[i] == emptyKey })
}

// Key returns one of the keys, in row 0 of new vectors.
func (l *List) Key(schema vector.Schema, i int) []*vector.Vector {
	key := make([]*vector.Vector, len(l.parts))
	for p, e := range l.parts {
		t := &schema[p].Type
		v := vector.New(vector.Column{Type: *t})
		switch low, high := e.low[i], e.high[i]; {
		case high == emptyKey:
			v.Empty.Set(0)
		case isLong(high) && t.Spanned():
			v.SetBytes(0, e.heap.bytes(low))
		case isLong(high):
			wide := e.heap.bytes(low)
			v.SetInt(0, value.Int128{Low: binary.LittleEndian.Uint64(wide), High: int64(binary.LittleEndian.Uint64(wide[8:]))})
		case t.Spanned():
			text := binary.LittleEndian.AppendUint64(nil, uint64(low)^blanks(t))
			text = binary.LittleEndian.AppendUint32(text, ^high^uint32(blanks(t)))
			if t.Kind == value.KindBytes {
				v.SetBytes(0, text[:t.Width])
			} else {
				v.SetBytes(0, value.Trim(text, t.Charset.Blank()))
			}
		default:
			v.Low[0] = low
		}
		key[p] = v
	}
	return key
}
