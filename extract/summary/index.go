package summary

import (
	"slices"

	"github.com/onepass/onepass/internal/raw"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/vector/keys"
)

// index numbers a view's groups from 0 by the codes of their keys: through an
// array while the codes have few combinations, and from then on by hashing them.
type index struct {
	parts  []*part
	codes  []*keys.IDs
	groups int

	// array holds each group's number plus one, at the place that its codes spell
	// as digits in the radices. places lists those of the groups, in order.
	array   []int32
	radices []int
	places  []int32

	hashed *keys.Coder
}

// arrayLimit is the most combinations of several keys that an array is kept for.
const arrayLimit = 1 << 18

// scratch is a thread's room for its work in any bank.
type scratch struct {
	groups, places, ids keys.IDs
	lister              vector.Lister
	// needed are the parts to be coded, and codes has room for each.
	needed []*part
	codes  []*keys.IDs
}

var zeros keys.IDs

func newIndex(parts []*part) index {
	return index{parts: parts, codes: make([]*keys.IDs, len(parts)), radices: make([]int, len(parts))}
}

func (x *index) memory() int64 {
	if x.hashed != nil {
		return x.hashed.Memory()
	}
	return 4 * int64(len(x.array)+cap(x.places))
}

// number returns the group of each listed row.
func (x *index) number(rows vector.Rows, s *scratch) []int32 {
	if len(x.parts) == 0 {
		x.groups = 1
		return zeros[:len(rows)]
	}
	fits := true
	for i, p := range x.parts {
		fits = fits && p.radix == x.radices[i]
	}
	if !fits && x.hashed == nil {
		x.layOut(s)
	}
	for i, p := range x.parts {
		x.codes[i] = p.codes
	}
	return x.find(rows, s)
}

// find numbers rows by x.codes, which fit the layout.
func (x *index) find(rows vector.Rows, s *scratch) []int32 {
	groups := s.groups[:len(rows)]
	if x.hashed != nil {
		x.hashed.Combine(x.codes, rows, &s.ids)
		for i, row := range rows {
			groups[i] = s.ids[row%vector.Size] - 1
		}
		x.groups = x.hashed.Len()
		return groups
	}
	places := x.codes[0]
	for k := 1; k < len(x.codes); k++ {
		spell(&s.ids, places, int32(x.radices[k]), x.codes[k], rows)
		places = &s.ids
	}
	if !lookUp(x.array, places, rows, &s.groups) {
		x.open(places, rows, groups)
	}
	return groups
}

// open gives groups to the rows that lookUp left without.
// Whether a row is the first of its group is hard to predict, so the loop does not branch on that.
func (x *index) open(places *keys.IDs, rows vector.Rows, groups []int32) {
	count := len(x.places)
	room := min(len(rows), len(x.array)-count+1)
	array, opened := x.array, slices.Grow(x.places, room)[:count+room]
	for i, g := range groups {
		if g >= 0 {
			continue
		}
		place := places[rows[i]%vector.Size]
		isNew := raw.One[int](array[place] == 0)
		opened[count] = place
		count += isNew
		array[place] += int32(count * isNew)
		groups[i] = array[place] - 1
	}
	x.places, x.groups = opened[:count], count
}

// layOut makes room for the parts' codes as they now are, and enters the groups
// again in their order, which gives them the numbers that they had.
func (x *index) layOut(s *scratch) {
	if len(x.parts) == 1 { // The one key's codes are the places, whatever the radix.
		x.radices[0] = x.parts[0].radix
		x.array = append(x.array, make([]int32, max(x.radices[0]-len(x.array), 0))...)
		return
	}
	old := *x
	*x = newIndex(x.parts)
	size := int64(1)
	for i, p := range x.parts {
		x.radices[i] = p.radix
		if len(old.places) > 0 {
			x.codes[i] = new(keys.IDs)
		}
		size = min(size, arrayLimit+1) * int64(p.radix)
	}
	if size <= arrayLimit {
		x.array = make([]int32, size)
	} else {
		x.hashed = keys.NewCombiner(len(x.parts))
	}
	for first := 0; first < len(old.places); first += vector.Size {
		rows := vector.FirstRows(copy(s.places[:], old.places[first:]))
		for k := len(x.parts) - 1; k >= 0; k-- {
			radix := int32(old.radices[k])
			for row, place := range s.places[:len(rows)] {
				x.codes[k][row], s.places[row] = place%radix, place/radix
			}
		}
		x.find(rows, s)
	}
}
