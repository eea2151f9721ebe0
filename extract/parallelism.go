package extract

import (
	"github.com/onepass/onepass/logictable"
	"github.com/onepass/onepass/views"
)

// parallelism says how far a set's work can be split up without changing its results.
type parallelism struct {
	// overlap is set if a unit needs the record before its first.
	overlap bool
	// sequential is set if one thread must read the whole of a partition.
	sequential bool
	// recordAtATime is set if a batch must be one record.
	recordAtATime bool
	// oneThread is set if one thread must read every partition.
	oneThread bool
	// whyNoShares says why the input cannot be shared out with --part. It is "" if it can.
	whyNoShares string
}

func parallelismOf(set *logictable.Set, options Options) parallelism {
	s := parallelismCheck{rejecting: options.MaxRejects > 0, visits: map[*logictable.Set]int{}, called: map[sessionKey]bool{}}
	s.visit(set, false)
	s.sequential = s.sequential || s.rejecting && set.Carried != nil
	if set.Unmatched {
		s.whyNoShares = "a view reads the unmatched records of a lookup"
	}
	if set.File.Merge != nil {
		// A merge is split by key rather than by partition, so what needs any order needs one thread.
		s.sequential = s.sequential || s.overlap || s.whyNoShares != ""
		s.oneThread = s.sequential
		if options.Parts > 1 {
			s.whyNoShares = set.File.Name + " is a common-key merge"
		}
	}
	s.recordAtATime = s.recordAtATime || options.Trace != nil
	s.oneThread = s.oneThread || s.whyNoShares != ""
	return s.parallelism
}

// parallelismCheck works out the parallelism of a set and of the pipes that it feeds.
type parallelismCheck struct {
	parallelism
	// rejecting is set under --max-rejects. A rejected record must not become the prior one, and is known only once it has run.
	rejecting bool
	// visits counts the writes that lead to each set. Only whether there are several matters.
	visits map[*logictable.Set]int
	// called has the exits with state that some row so far calls.
	called map[sessionKey]bool
}

func (s *parallelismCheck) visit(set *logictable.Set, inFan bool) {
	s.visits[set]++
	if s.visits[set] > 2 {
		return
	}
	piped := set.File.Pipe != nil
	for _, row := range set.Rows {
		if pipe := row.Inner(); pipe != nil {
			s.visit(pipe, inFan || row.Each != nil)
		}
		if row.Join != nil && row.Join.Merged() {
			s.sequential = true
		}
		if limited(row) {
			s.whyNoShares = "view " + row.View.Name + " has an extract limit"
			s.recordAtATime = s.recordAtATime || piped || inFan
		}
	}
	s.checkExits(set, inFan)
	feedsBack := set.ReadsBeforeStores()
	for _, e := range set.Expressions() {
		switch {
		case !looksBack(e):
			continue
		case e.Op == views.OpPrior && !piped && !s.rejecting && !looksBack(e.Args[0]):
			s.overlap = true
			continue
		case e.Op == views.OpColumn && feedsBack, e.Op != views.OpCarry && s.rejecting, s.visits[set] > 1:
			s.recordAtATime = true
		}
		s.sequential = true
		if piped && !set.File.Token {
			s.whyNoShares = "a view that reads " + set.File.Name + " looks back at earlier records"
		}
	}
}

// looksBack reports whether an expression is a value kept from an earlier record.
func looksBack(e *views.Expr) bool {
	return e.Op == views.OpPrior || e.Op == views.OpCarry || e.Op == views.OpColumn
}
