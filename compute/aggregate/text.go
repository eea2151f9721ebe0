package aggregate

import "github.com/onepass/onepass/vector"

// textHeap holds the text of a column's groups. A group's two cells are the
// start and the length of its own.
type textHeap struct {
	data, spare []byte
	// wasted counts the bytes of data that no group holds any more.
	wasted int
}

// short is the length up to which text is copied as one block, slack and all.
const short = vector.Slack

func (h *textHeap) reset() { h.data, h.wasted = h.data[:0], 0 }

func (h *textHeap) bytes(cells []int64) []byte { return h.data[cells[0]:][:cells[1]] }

// add appends text, whose capacity has vector.Slack to spare, and leaves as much after it.
func (h *textHeap) add(cells []int64, text []byte) {
	start := len(h.data)
	if start+len(text)+short > cap(h.data) {
		h.data = extend(h.data, len(text)+short)
	}
	h.data = h.data[:start+len(text)]
	vector.CopyText(h.data[start:], text)
	cells[0], cells[1] = int64(start), int64(len(text))
}

func (h *textHeap) open(cells []int64, stride int, heads vector.Rows, v *vector.Vector) {
	for i, row := range heads {
		h.add(cells[i*stride:], v.Bytes(int(row)))
	}
}

func (h *textHeap) replace(cells []int64, text []byte) {
	h.wasted += int(cells[1])
	if len(text) > int(cells[1]) {
		h.add(cells, text)
		return
	}
	h.wasted -= copy(h.bytes(cells), text)
	cells[1] = int64(len(text))
}

func (h *textHeap) read(v *vector.Vector, cells []int64, stride, n int) {
	total := 0
	for row := range n {
		total += int(cells[row*stride+1])
	}
	at := v.Reserve(total)
	v.Fixed = 0
	for row := range n {
		length := int(cells[row*stride+1])
		v.Start[row], v.Len[row] = uint32(at), uint32(length)
		if length > 0 {
			vector.CopyText(v.Data[at:], h.bytes(cells[row*stride:]))
		}
		at += length
	}
}

// compact drops the text that no group holds.
func (t *Table) compact(c *column) {
	old := c.text
	c.text = textHeap{data: old.spare[:0], spare: old.data}
	for g := range t.groups {
		cells := c.cells(g)
		if cells[1] == 0 {
			cells[0] = 0
			continue
		}
		c.text.add(cells, old.bytes(cells))
	}
}
