package compute

import (
	"bytes"
	"encoding/binary"

	"github.com/onepass/onepass/internal/raw"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/views"
)

// bindMatch binds CONTAINS, BEGINS_WITH and ENDS_WITH.
func bindMatch(n *Node) {
	g, whole, part := n.graph, n.Args[0], n.Args[1]
	if !part.Constant {
		if whole.Column.Charset != part.Column.Charset {
			utf8 := views.InUTF8(whole.Column.Type)
			whole, part = g.Convert(whole, utf8), g.Convert(part, utf8)
			n.Args = []*Node{whole, part}
		}
		m := newMatcher(n.Expr.Op, whole.Column.Type)
		n.bindTest(func(rows *vector.Mask) (holds vector.Mask) {
			for row := range rows.All() {
				if m.matches(whole.Vector.Bytes(row), m.trim(part.Vector.Bytes(row))) {
					holds.Set(row)
				}
			}
			return holds
		})
		return
	}
	m := newMatcher(n.Expr.Op, whole.Column.Type)
	sought, possible := part.Vector.Bytes(0), true
	if m.text {
		sought, possible = recode(nil, sought, part.Column.Charset, whole.Column.Charset)
	}
	// A sieve is a branch-free prefilter: it passes every row that matches, and few others.
	var sieve textTest
	switch {
	case !possible:
		sieve = func(*vector.Vector, vector.Rows) vector.Mask { return vector.Mask{} }
	case len(sought) == 0 || sought[len(sought)-1] == m.blank || m.op == views.OpEndsWith:
		sieve = func(_ *vector.Vector, rows vector.Rows) vector.Mask { return rows.Mask() }
	case m.op == views.OpBeginsWith:
		sieve = prefixSieve(sought)
		if len(sought) <= 8 {
			n.bindTextTest(sieve)
			return
		}
	default:
		sieve = endsSieve(sought)
	}
	n.bindTextTest(func(text *vector.Vector, rows vector.Rows) vector.Mask {
		holds := sieve(text, rows)
		for row := range holds.All() {
			if !m.matches(text.Bytes(row), sought) {
				holds.Clear(row)
			}
		}
		return holds
	})
}

type matcher struct {
	op     views.Op
	text   bool
	blank  byte
	padded []byte
}

func newMatcher(op views.Op, t value.Type) *matcher {
	return &matcher{op: op, text: t.Kind == value.KindText, blank: t.Charset.Blank()}
}

func (m *matcher) trim(text []byte) []byte {
	if m.text {
		return value.Trim(text, m.blank)
	}
	return text
}

func (m *matcher) matches(whole, part []byte) bool {
	if m.op == views.OpEndsWith {
		return bytes.HasSuffix(m.trim(whole), m.trim(part))
	}
	if blanks := len(part) - len(m.trim(part)); blanks > 0 {
		m.padded = append(append(m.padded[:0], whole...), part[len(part)-blanks:]...)
		whole = m.padded
	}
	if m.op == views.OpBeginsWith {
		return bytes.HasPrefix(whole, part)
	}
	return bytes.Contains(whole, part)
}

// prefixSieve passes the rows that are long enough and start with the first eight bytes sought.
func prefixSieve(sought []byte) textTest {
	var first [8]byte
	copy(first[:], sought)
	return func(text *vector.Vector, rows vector.Rows) vector.Mask {
		return siftPrefixes(text, rows, binary.LittleEndian.Uint64(first[:]), uint32(len(sought)))
	}
}

func siftPrefixes(text *vector.Vector, rows vector.Rows, want uint64, length uint32) vector.Mask {
	var passed vector.Flags
	data, starts, lengths, keep := raw.Of(text.Data), text.Start, text.Len, raw.FirstBytes(int(length))
	for _, row := range rows {
		i := row % vector.Size
		passed.Set(i, data.Little(starts[i])&keep^want|raw.One[uint64](lengths[i] < length) == 0)
	}
	return passed.Mask()
}

// endsSieve passes the rows that have the first and the last byte sought, the right distance apart.
func endsSieve(sought []byte) textTest {
	passed, apart := new(vector.Flags), len(sought)-1
	return func(text *vector.Vector, rows vector.Rows) vector.Mask {
		*passed = vector.Flags{}
		siftEnds(passed, text, rows, uint32(apart), sought[0], sought[apart])
		return passed.Mask()
	}
}
