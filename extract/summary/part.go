package summary

import (
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/vector/keys"
)

// part turns one vector into small codes, for all the sites that have it as a key.
type part struct {
	set     *Set
	schema  vector.Schema
	vectors []*vector.Vector
	sites   []*Site
	// coder is nil if the codes of the vector's dictionary serve as they are.
	coder  *keys.Coder
	memory int64

	// rows are those that the next Commit needs. Their codes are all below radix.
	rows  vector.Mask
	codes *keys.IDs
	radix int
	room  keys.IDs
}

type partName struct {
	vector  *vector.Vector
	byValue bool
}

// part returns the part for one of a site's keys.
func (s *Set) part(column vector.Column, v *vector.Vector, site *Site) *part {
	// A dictionary may have two codes for one text. The format phase joins two such
	// groups, but could not tell which had the last row.
	d := column.Dictionary
	name := partName{v, d == nil || site.table.ordered || d.Len() > keys.DistinctTexts}
	p := s.parts[name]
	if p == nil {
		p = &part{set: s, schema: vector.Schema{column}, vectors: []*vector.Vector{v}}
		if name.byValue {
			p.coder = keys.NewCoder(p.schema)
		}
		s.parts[name] = p
	}
	p.sites = append(p.sites, site)
	return p
}

// code sets the codes of some rows, and the radix. That grows in steps, since each change lays out the sites' arrays anew.
func (p *part) code(rows vector.Rows) {
	v := p.vectors[0]
	if p.coder != nil {
		p.coder.Add(p.vectors, rows, &p.room)
		p.codes = &p.room
		if n := p.coder.Len(); n >= p.radix {
			p.radix = n + n/2 + 2
		}
		return
	}
	empty := v.Dictionary.Len()
	p.codes, p.radix = v.Code, empty+1
	if v.Empty.Any() {
		p.codes, p.room = &p.room, *v.Code
		for row := range v.Empty.All() {
			p.room[row] = int32(empty)
		}
	}
}

func (p *part) size() int64 {
	if p.coder == nil {
		return 0
	}
	return p.coder.Memory()
}

// evict forgets the codes, and so the groups that were found by them.
func (p *part) evict() error {
	for _, site := range p.sites {
		if err := site.evict(); err != nil {
			return err
		}
	}
	p.coder, p.radix = keys.NewCoder(p.schema), 0
	p.set.account(&p.memory, 0)
	return nil
}
