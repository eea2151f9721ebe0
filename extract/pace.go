package extract

import (
	"github.com/onepass/onepass/logictable"
	"github.com/onepass/onepass/views"
)

// pace says how far a set's work can be split up without changing its results.
type pace struct {
	// overlap: a unit needs the record before its first.
	overlap bool
	// sequential: one thread reads the whole of a partition.
	sequential bool
	// single: a batch is one record.
	single bool
	// alone: one thread reads every partition.
	alone bool
	// whole says why the input cannot even be shared out with --part, if it cannot.
	whole string
}

func paceOf(set *logictable.Set, options Options) pace {
	s := survey{rejecting: options.MaxRejects > 0, visits: map[*logictable.Set]int{}, called: map[sessionKey]bool{}}
	s.visit(set, false)
	s.sequential = s.sequential || s.rejecting && set.Carried != nil
	if set.Unmatched {
		s.whole = "a view reads the unmatched records of a lookup"
	}
	if set.File.Merge != nil {
		// A merge is split by key rather than by partition, so what needs any order needs one thread.
		s.sequential = s.sequential || s.overlap || s.whole != ""
		s.alone = s.sequential
		if options.Parts > 1 {
			s.whole = set.File.Name + " is a common-key merge"
		}
	}
	s.single = s.single || options.Trace != nil
	s.alone = s.alone || s.whole != ""
	return s.pace
}

// survey works out the pace of a set and of the pipes that it feeds.
type survey struct {
	pace
	// rejecting: a rejected record must not become the prior one, and that is known only once it has run.
	rejecting bool
	// visits counts the writes that lead to each set. Only whether there are several matters.
	visits map[*logictable.Set]int
	// called has the exits with state that some row so far calls.
	called map[sessionKey]bool
}

func (s *survey) visit(set *logictable.Set, inFan bool) {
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
			s.whole = "view " + row.View.Name + " has an extract limit"
			s.single = s.single || piped || inFan
		}
	}
	s.surveyExits(set, inFan)
	feedsBack := set.ReadsBeforeStores()
	for _, e := range set.Expressions() {
		switch {
		case !remembers(e):
			continue
		case e.Op == views.OpPrior && !piped && !s.rejecting && !remembers(e.Args[0]):
			s.overlap = true
			continue
		case e.Op == views.OpColumn && feedsBack, e.Op != views.OpCarry && s.rejecting, s.visits[set] > 1:
			s.single = true
		}
		s.sequential = true
		if piped && !set.File.Token {
			s.whole = "a view that reads " + set.File.Name + " looks back at earlier records"
		}
	}
}

// remembers reports whether an expression is a value kept from an earlier record.
func remembers(e *views.Expr) bool {
	return e.Op == views.OpPrior || e.Op == views.OpCarry || e.Op == views.OpColumn
}
