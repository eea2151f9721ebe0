package reference

import (
	"fmt"
	"strings"

	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
)

// TreeError says that a record's parents do not lead to a root.
type TreeError struct {
	// Position is the record's.
	Position int64
	Reason   string
	// Loop is false if the parent is missing.
	Loop bool
}

func (e *TreeError) Error() string { return e.Reason }

// buildTree links each record to its parent, and stores each record's depth and preorder number as the first two
// values.
func (l *load) buildTree(t *Table) (err error) {
	// A record is left out of the tree if its key is empty, or a duplicate is preferred to it.
	nodes := make([]bool, l.rows+1)
	for id := 1; id <= t.index.Len() && l.rows > 0; id++ {
		hit := int32(id)
		if t.chosen != nil {
			hit = t.chosen[id]
		}
		nodes[hit] = !l.keys.HasEmpty(int(hit) - 1)
	}
	if t.next, err = l.findParents(t, nodes); err != nil {
		return err
	}
	numbers := sideBySide(l.rows+1, []int64{int64(l.rows), int64(l.rows)})
	depths, places := numbers[0], numbers[1]
	clear(depths.cells)
	t.values[0].low, t.values[1].low = depths, places
	numberNodes(t.next, nodes, &depths, &places)
	for hit, isNode := range nodes {
		if isNode && depths.at(int32(hit)) == 0 {
			return l.loopAbove(int32(hit), t.next)
		}
	}
	return nil
}

// findParents returns the hit of each node's parent, which is 0 for a root.
func (l *load) findParents(t *Table, nodes []bool) ([]int32, error) {
	columns, prober, parents := l.columns[l.parent:l.position], t.NewProber(), make([]int32, l.rows+1)
	var key []*vector.Vector
	for _, c := range columns {
		key = append(key, vector.New(c.described()))
	}
	spans, rooms := make([]*vector.Vector, len(key)), make([]vector.Vector, len(key))
	var own, found [vector.Size]int32
	for first := 1; first <= l.rows; first += vector.Size {
		rows := vector.FirstRows(min(vector.Size, l.rows+1-first))
		for row := range rows {
			own[row] = int32(first + row)
		}
		for i, c := range columns {
			c.gather(key[i], &own, rows)
			spans[i] = key[i].Spans(rows, &rooms[i])
		}
		prober.Find(spans, nil, nil, rows, &found)
		last, kind := spans[len(spans)-1], l.spec.Keys[len(spans)-1].Type
		for row, hit := range own[:len(rows)] {
			switch {
			case !nodes[hit] || last.Empty.Has(row) || kind.Spanned() && len(value.Trim(last.Bytes(row), kind.Charset.Blank())) == 0:
			case found[row] == 0:
				reason := fmt.Sprintf("%s has the parent %s, but no record has that key", l.keyOf(hit), show(l.spec.Keys, spans, row))
				return nil, &TreeError{Position: l.positionOf(hit), Reason: reason}
			default:
				parents[hit] = found[row]
			}
		}
	}
	return parents, nil
}

// numberNodes sets depths and preorder numbers, walking down from the roots without recursion. A node that it does not
// reach keeps a depth of 0.
func numberNodes(parents []int32, nodes []bool, depths, places *integers) {
	// The roots are the children of hit 0.
	firstChild, nextSibling := make([]int32, len(parents)), make([]int32, len(parents))
	for hit := len(parents) - 1; hit > 0; hit-- {
		if nodes[hit] {
			nextSibling[hit], firstChild[parents[hit]] = firstChild[parents[hit]], int32(hit)
		}
	}
	for hit, place := firstChild[0], int64(1); hit != 0; place++ {
		depths.put(int(hit), depths.at(parents[hit])+1)
		places.put(int(hit), place)
		if firstChild[hit] != 0 {
			hit = firstChild[hit]
			continue
		}
		for hit != 0 && nextSibling[hit] == 0 {
			hit = parents[hit]
		}
		hit = nextSibling[hit]
	}
}

// loopAbove describes the loop that a node's parents lead into.
func (l *load) loopAbove(hit int32, parents []int32) error {
	const mostShown = 10
	seen := make([]bool, len(parents))
	for ; !seen[hit]; hit = parents[hit] {
		seen[hit] = true
	}
	keys := []string{l.keyOf(hit)}
	for above := parents[hit]; above != hit; above = parents[above] {
		if len(keys) == mostShown {
			keys = append(keys, "...")
			break
		}
		keys = append(keys, l.keyOf(above))
	}
	reason := fmt.Sprintf("the parents go round in a loop: %s is under %s", strings.Join(keys, " is under "), keys[0])
	return &TreeError{Position: l.positionOf(hit), Reason: reason, Loop: true}
}

func (l *load) keyOf(hit int32) string {
	return show(l.spec.Keys, l.keys.Key(int(hit)-1), 0)
}
