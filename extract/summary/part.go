package summary

import (
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/vector/keys"
)

// part turns one key into small codes, for all the views of a bank that have it.
type part struct {
	bank   *bank
	schema vector.Schema
	users  []*groups
	// coder is nil if the codes of the key's dictionary serve as they are.
	coder  *keys.Coder
	memory int64

	// vector and rows belong to the thread that has the bank. The codes of those rows are all below radix.
	vector [1]*vector.Vector
	rows   vector.Mask
	codes  *keys.IDs
	radix  int
}

type partName struct {
	key     keyName
	column  vector.Column
	byValue bool
}

// part returns the part for a key of a view, which may be one whose order counts.
func (b *bank) part(key keyName, column vector.Column, ordered bool) *part {
	// A dictionary may have two codes for one text. The format phase joins two such
	// groups, but could not tell which had the last row.
	d := column.Dictionary
	name := partName{key, column, d == nil || ordered || d.Len() > keys.DistinctTexts}
	p := b.parts[name]
	if p == nil {
		p = &part{bank: b, schema: vector.Schema{column}}
		if name.byValue {
			p.coder = keys.NewCoder(p.schema)
		}
		b.parts[name] = p
	}
	return p
}

// code sets the codes of some rows, in room if need be, and the radix. That grows in steps, since each change lays out the indexes anew.
func (p *part) code(rows vector.Rows, room *keys.IDs) {
	v := p.vector[0]
	if p.coder != nil {
		p.coder.Add(p.vector[:], rows, room)
		p.codes = room
		if n := p.coder.Len(); n >= p.radix {
			p.radix = n + n/2 + 2
		}
		p.bank.account(&p.memory, p.coder.Memory())
		return
	}
	empty := v.Dictionary.Len()
	p.codes, p.radix = v.Code, empty+1
	if v.Empty.Any() {
		p.codes, *room = room, *v.Code
		for row := range v.Empty.All() {
			room[row] = int32(empty)
		}
	}
}

// evict forgets the codes, and so the groups that were found by them.
func (p *part) evict() {
	for _, g := range p.users {
		g.evict()
	}
	p.coder, p.radix = keys.NewCoder(p.schema), 0
	p.bank.account(&p.memory, 0)
}
