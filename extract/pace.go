package extract

import (
	"slices"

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
	// whole says why one thread must see every record of every partition, if it must.
	whole string
}

func paceOf(set *logictable.Set, options Options) pace {
	var p pace
	// A rejected record must not become the prior one, and that is known only once it has run.
	p.survey(set, false, options.MaxRejects > 0, map[*logictable.Set]int{})
	if set.Unmatched {
		p.whole = "a view reads the unmatched records of a lookup"
	}
	if set.File.Merge != nil && options.Parts > 1 {
		p.whole = set.File.Name + " is a common-key merge"
	}
	p.single = p.single || options.Trace != nil
	return p
}

func (p *pace) survey(set *logictable.Set, piped, rejecting bool, calls map[*logictable.Set]int) {
	if calls[set]++; calls[set] > 2 {
		return
	}
	for _, row := range set.Rows {
		if row.Write != nil && row.Write.Pipe != nil {
			p.survey(row.Write.Pipe, true, rejecting, calls)
		}
		if row.Join != nil && row.Join.Table != nil && row.Join.Table.Source.Merged {
			p.sequential = true
		}
		if limited(row) {
			p.whole, p.single = "view "+row.View.Name+" has an extract limit", p.single || piped
		}
	}
	feedsBack := set.ReadsBeforeStores()
	for _, e := range rememberedBy(set) {
		switch {
		case e.Op == views.OpPrior && !piped && !rejecting && !remembers(e.Args[0]):
			p.overlap = true
			continue
		case e.Op == views.OpColumn && feedsBack, e.Op != views.OpCarry && rejecting, calls[set] > 1:
			p.single = true
		}
		if p.sequential = true; piped && !set.File.Token {
			p.whole = "a view that reads " + set.File.Name + " looks back at earlier records"
		}
	}
}

// remembers reports whether an expression is a value kept from an earlier record.
func remembers(e *views.Expr) bool {
	return e.Op == views.OpPrior || e.Op == views.OpCarry || e.Op == views.OpColumn
}

// rememberedBy returns the values that a set keeps from record to record.
func rememberedBy(set *logictable.Set) []*views.Expr {
	return slices.DeleteFunc(set.Expressions(), func(e *views.Expr) bool { return !remembers(e) })
}

// limited reports whether a row is a write that counts towards an extract limit. That of a token does not.
func limited(row *logictable.Row) bool {
	w := row.Write
	return w != nil && w.Counted && row.View != nil && row.View.ExtractLimit > 0 && (w.Pipe == nil || !w.Pipe.File.Token)
}

// limits counts the writes of views that have an extract limit. Only one thread runs such a view.
type limits struct {
	// written counts each write row's records in the current partition.
	written map[*logictable.Row]int64
	reached map[*views.View]bool
}

func newLimits() limits {
	return limits{written: map[*logictable.Row]int64{}, reached: map[*views.View]bool{}}
}

func (l limits) count(row *logictable.Row, records int) {
	if l.written[row] += int64(records); l.written[row] >= row.View.ExtractLimit {
		l.reached[row.View] = true
	}
}

// room cuts a batch down so that none of the rows can pass its limit within it.
func (l limits) room(rows []*logictable.Row, size int) int {
	for _, row := range rows {
		if !l.reached[row.View] {
			size = int(min(int64(size), row.View.ExtractLimit-l.written[row]))
		}
	}
	return size
}
