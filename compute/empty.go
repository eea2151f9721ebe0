package compute

import "github.com/onepass/onepass/vector"

// setEmpty marks rows as empty, and zeroes their values.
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

// passEmpty makes a row empty wherever an argument is empty.
func (n *Node) passEmpty(rows *vector.Mask) {
	for _, arg := range n.Args {
		if arg.Vector.Empty.Any() {
			empty := rows.And(&arg.Vector.Empty)
			n.setEmpty(&empty)
		}
	}
}

// makeEmpty is setEmpty for a number or fraction, whose rows may be deferred.
func (n *Node) makeEmpty(rows *vector.Mask) {
	n.deferred.Remove(rows)
	n.setEmpty(rows)
}
