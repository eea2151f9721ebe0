package output

import (
	"slices"

	"github.com/onepass/onepass/vector"
)

// DeepestIndent is the most steps by which a node is indented. Those that lie deeper stand at that step too.
const DeepestIndent = 15

// Tree is how the lines of an output nest. Both index its Columns.
type Tree struct{ Label, Depth int }

// Tree returns nil unless the view is sorted by a tree.
func (s *Spec) Tree() *Tree {
	t := Tree{
		Label: slices.IndexFunc(s.Columns, func(c Column) bool { return c.Indented }),
		Depth: slices.IndexFunc(s.Columns, func(c Column) bool { return c.Depth }),
	}
	if t.Label < 0 || t.Depth < 0 {
		return nil
	}
	return &t
}

// Steps returns how many nodes lie above a line's. It is 0 for a root, and for a total over several nodes.
func (t *Tree) Steps(columns []*vector.Vector, row int) int {
	return int(max(columns[t.Depth].Low[row]-1, 0))
}
