package compute

import "github.com/onepass/onepass/vector"

// setEmpty makes rows empty, with the zero that an empty row holds.
func (n *Node) setEmpty(rows *vector.Mask) {
	if !rows.Any() {
		return
	}
	v := n.Vector
	v.Empty.Add(rows)
	switch {
	case v.Low != nil:
		for row := range rows.All() {
			v.Low[row] = 0
			if v.Form == vector.Wide {
				v.High[row] = 0
			}
		}
	case v.Len != nil && !n.borrowed:
		v.Fixed = 0
		for row := range rows.All() {
			v.Len[row] = 0
		}
	}
}

// passEmpty makes those of the rows empty in which an argument is.
func (n *Node) passEmpty(rows *vector.Mask) {
	for _, arg := range n.Args {
		if arg.Vector.Empty.Any() {
			empty := rows.And(&arg.Vector.Empty)
			n.setEmpty(&empty)
		}
	}
}

// makeEmpty makes rows of a number or fraction empty.
func (n *Node) makeEmpty(rows *vector.Mask) {
	n.loose.Remove(rows)
	n.setEmpty(rows)
}
