package logictable

import "github.com/onepass/onepass/views"

// pipe returns the set of the views that read a pipe.
func (c *compiler) pipe(file *views.File) *Set {
	if c.pipes[file] == nil {
		c.pipes[file] = newSet(file)
		c.program.Pipes = append(c.program.Pipes, c.pipes[file])
	}
	return c.pipes[file]
}

// checkPipes refuses what the views that read a pipe cannot do.
func (c *compiler) checkPipes() {
	done := map[*Set]bool{}
	for _, set := range c.program.Pipes {
		c.refuseLoops(set, done)
		for _, row := range set.Rows {
			if row.merges() && set.File.Pipe != nil {
				c.refuse(row.View.At, "lookup %s merges, so view %s must read a sorted file, not another view", row.Join.Lookup, row.View.Name)
			}
		}
	}
}

// refuseLoops refuses a pipe that feeds itself. A set is false in done while it is being checked.
func (c *compiler) refuseLoops(set *Set, done map[*Set]bool) {
	if _, seen := done[set]; seen {
		return
	}
	done[set] = false
	for _, row := range set.Rows {
		fed := row.Inner()
		if fed == nil {
			continue
		}
		if finished, seen := done[fed]; seen && !finished {
			c.refuse(row.View.At, "view %s writes to %s, which feeds that same view", row.View.Name, fed.File.Name)
		}
		c.refuseLoops(fed, done)
	}
	done[set] = true
}

// unrolledRows counts a pipe's rows for each way that a record can reach it, as
// the interpreter binds them. Pipes that part and meet again can double that at each step.
func (c *compiler) unrolledRows() (total int) {
	counted := map[*Set]int{}
	var count func(*Set) int
	count = func(set *Set) int {
		if rows, seen := counted[set]; seen {
			return rows
		}
		counted[set] = 0 // a loop has been refused already, and must only end
		rows := len(set.Rows)
		for _, row := range set.Rows {
			if fed := row.Inner(); fed != nil {
				rows = min(rows+count(fed), maxRows+1)
			}
		}
		counted[set] = rows
		return rows
	}
	for _, set := range c.program.Sets {
		total += count(set)
	}
	return total
}
