package reference

import (
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/vector/keys"
)

// column holds one value for each hit. Text, bytes and reals are held as codes in its dictionary.
type column struct {
	vector.Column
	low integers
	// high is nil unless some number needs 128 bits. empty is nil unless some value is empty.
	high  []int64
	empty []bool
}

func (c *column) memory() int64 {
	n := c.low.memory() + int64(8*len(c.high)+len(c.empty))
	if c.Dictionary != nil {
		n += c.Dictionary.Memory()
	}
	return n
}

func (c *column) isEmpty(hit int32) bool { return c.empty != nil && c.empty[hit] }

func (c *column) bytes(hit int32) []byte { return c.Dictionary.Bytes(int32(c.low.at(hit))) }

func (c *column) int(hit int32) value.Int128 {
	if c.high != nil {
		return value.Int128{Low: uint64(c.low.at(hit)), High: c.high[hit]}
	}
	return value.Int(c.low.at(hit))
}

// described returns the column of the vectors that gather fills.
func (c *column) described() vector.Column {
	if c.Kind == value.KindBytes {
		return vector.Column{Type: c.Type}
	}
	return c.Column
}

func (c *column) gather(dst *vector.Vector, hits *keys.IDs, rows vector.Rows) {
	switch {
	case c.Kind == value.KindBytes:
		c.gatherSpans(dst, hits, rows)
	case c.Spanned():
		fetchCodes(&c.low, dst.Code, hits, rows)
	case c.high == nil && dst.Form == vector.Narrow:
		fetchNumbers(&c.low, dst.Low, hits, rows)
	default:
		for _, row := range rows {
			dst.SetInt(int(row), c.int(hits[row]))
		}
	}
	if c.empty == nil {
		return
	}
	for _, row := range rows {
		dst.Empty.Clear(int(row))
		if c.empty[hits[row]] {
			dst.Empty.Set(int(row))
		}
	}
}

func (c *column) gatherSpans(dst *vector.Vector, hits *keys.IDs, rows vector.Rows) {
	if dst.Code == nil {
		dst.Code = new(keys.IDs) // scratch space, since dst has no Dictionary
	}
	fetchCodes(&c.low, dst.Code, hits, rows)
	coded := vector.Vector{Empty: dst.Empty, Dictionary: c.Dictionary, Code: dst.Code}
	coded.Spans(rows, dst)
	if !c.Optional {
		dst.Fixed = c.Width
	}
}
