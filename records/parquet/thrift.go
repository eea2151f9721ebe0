package parquet

import (
	"encoding/binary"
	"errors"
	"io"

	"github.com/parquet-go/parquet-go/encoding/thrift"
)

// The types of Thrift's compact protocol.
const (
	thriftTrue = 1 + iota
	thriftFalse
	thriftByte
	thriftI16
	thriftI32
	thriftI64
	thriftDouble
	thriftBinary
	thriftList
	thriftSet
	_ // a map
	thriftStruct
)

const (
	deepestThrift = 32
	longestList   = 1 << 20
)

var errThrift = errors.New("it is not a Thrift structure")

// decodeThrift decodes the structure that data starts with, and returns its length. The error is
// io.ErrUnexpectedEOF if more data might complete it. The structure is measured first,
// because the decoder allocates whatever a list claims to hold, and recurses without a limit.
func decodeThrift(data []byte, into any) (int, error) {
	m := measurer{rest: data}
	if m.pass(thriftStruct, 0); m.err != nil {
		return 0, m.err
	}
	length := len(data) - len(m.rest)
	return length, thrift.Unmarshal(new(thrift.CompactProtocol), data[:length], into)
}

// measurer passes over Thrift values. After an error it gives zeros.
type measurer struct {
	rest []byte
	err  error
}

func (m *measurer) fail(err error) {
	if m.err == nil {
		m.err = err
	}
	m.rest = nil
}

func (m *measurer) skip(n uint64) {
	if n > uint64(len(m.rest)) {
		m.fail(io.ErrUnexpectedEOF)
		return
	}
	m.rest = m.rest[n:]
}

func (m *measurer) byte() (b byte) {
	if len(m.rest) > 0 {
		b = m.rest[0]
	}
	m.skip(1)
	return b
}

func (m *measurer) varint() uint64 {
	n, size := binary.Uvarint(m.rest)
	switch {
	case size < 0:
		m.fail(errThrift)
	case size == 0:
		m.fail(io.ErrUnexpectedEOF)
	default:
		m.rest = m.rest[size:]
	}
	return n
}

func (m *measurer) pass(kind byte, depth int) {
	if depth == deepestThrift {
		m.fail(errThrift)
		return
	}
	switch kind {
	case thriftTrue, thriftFalse, thriftByte:
		m.skip(1)
	case thriftI16, thriftI32, thriftI64:
		m.varint()
	case thriftDouble:
		m.skip(8)
	case thriftBinary:
		m.skip(m.varint())
	case thriftList, thriftSet:
		header := m.byte()
		count := uint64(header >> 4)
		if count == 15 {
			count = m.varint()
		}
		if count > longestList {
			m.fail(errThrift)
		}
		for ; count > 0 && m.err == nil; count-- {
			m.pass(header&15, depth+1)
		}
	case thriftStruct:
		for header := m.byte(); header != 0; header = m.byte() {
			if header>>4 == 0 {
				m.varint() // the field's number
			}
			// A field's truth is in its header.
			if kind := header & 15; kind != thriftTrue && kind != thriftFalse {
				m.pass(kind, depth+1)
			}
		}
	default: // Parquet has no maps.
		m.fail(errThrift)
	}
}
