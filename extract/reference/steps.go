package reference

import (
	"cmp"
	"iter"
	"slices"

	"github.com/onepass/onepass/internal/raw"
)

// step says that a search finds hit from start on, up to the next step.
type step struct {
	start int64
	hit   int32
}

// steps holds a step function for each group, such as a key ID, as a list sorted by start. list[0] is a sentinel with
// hit 0, in no group.
type steps struct {
	list []step
	// Group g has list[bounds[g]:bounds[g+1]].
	bounds []int32
}

// newSteps sorts steps into groups 0 to last, and iterates over all twice to do so. A group's steps with the same start
// are merged, and prefer picks the hit. If prefer is nil, they are all kept.
func newSteps(last int, all iter.Seq2[int32, step], prefer func(a, b int32) int32) steps {
	// A counting sort. Counting at g+2 and placing at g+1 leaves the bounds of each group at g.
	next := make([]int32, last+3)
	next[1] = 1
	for g := range all {
		next[g+2]++
	}
	for g := 2; g < len(next); g++ {
		next[g] += next[g-1]
	}
	list := make([]step, next[last+2])
	for g, s := range all {
		list[next[g+1]] = s
		next[g+1]++
	}
	s, from := steps{list: list[:1], bounds: next[:last+2]}, int32(1)
	for g := range last + 1 {
		group := list[from:next[g+1]]
		from, s.bounds[g] = next[g+1], int32(len(s.list))
		slices.SortFunc(group, func(a, b step) int { return cmp.Or(cmp.Compare(a.start, b.start), cmp.Compare(a.hit, b.hit)) })
		for i, one := range group {
			if kept := &s.list[len(s.list)-1]; i > 0 && prefer != nil && kept.start == one.start {
				kept.hit = prefer(kept.hit, one.hit)
			} else {
				s.list = append(s.list, one)
			}
		}
	}
	s.bounds[last+1] = int32(len(s.list))
	return s
}

func (s *steps) memory() int64 { return int64(16*cap(s.list) + 4*len(s.bounds)) }

func (s *steps) group(g int32) []step { return s.list[s.bounds[g]:s.bounds[g+1]] }

// find returns the index in list of the group's last step that starts at or before point, or 0.
func (s *steps) find(g int32, point int64) int32 {
	at, n := s.bounds[g], s.bounds[g+1]-s.bounds[g]
	if n == 0 || s.list[at].start > point {
		return 0
	}
	for n > 1 {
		half := n / 2
		at += half & -raw.One[int32](s.list[at+half].start <= point)
		n -= half
	}
	return at
}
