package extract

import (
	"fmt"

	"github.com/onepass/onepass/control"
	"github.com/onepass/onepass/extract/reference"
	"github.com/onepass/onepass/internal/raw"
	"github.com/onepass/onepass/logictable"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/views"
)

// vectorBytes is about what a node with a vector takes, and conditionBytes one without.
const vectorBytes, conditionBytes = 14 * vector.Size, vector.Size

// footprint is about what one thread needs to run a set, with a machine for each write to a pipe and each EACH.
type footprint struct {
	// fixed is the bytes of the machines, and perRecord the most text that they make of a record.
	fixed, perRecord int64
}

func footprintOf(set *logictable.Set, known map[*logictable.Set]footprint) footprint {
	f, ok := known[set]
	if ok {
		return f
	}
	for _, e := range set.Expressions() {
		if e.Type.Kind == value.KindCondition {
			f.fixed += conditionBytes
			continue
		}
		f.fixed += vectorBytes
		if e.Type.Spanned() && e.Op != views.OpInput {
			f.perRecord += int64(e.Type.Width)
		}
	}
	for _, row := range set.Rows {
		if pipe := row.Inner(); pipe != nil {
			piped := footprintOf(pipe, known)
			f.fixed += piped.fixed
			f.perRecord += piped.perRecord
		}
	}
	known[set] = f
	return f
}

// withinMemory cuts the threads and the batch size down to what --memory has room for. That changes no result.
func (o Options) withinMemory(program *logictable.Program) (Options, error) {
	var all footprint
	known := map[*logictable.Set]footprint{}
	for _, set := range program.Sets {
		f := footprintOf(set, known)
		all = footprint{all.fixed + f.fixed, max(all.perRecord, f.perRecord)}
	}
	for _, table := range program.Tables {
		all.perRecord = max(all.perRecord, footprintOf(table.Set, known).perRecord)
	}
	if !o.Budget.LogicFits(all.fixed) {
		return o, views.Diagnostics{{
			Message: fmt.Sprintf("the logic of this pass needs about %s, and --memory is %s", control.Size(all.fixed), control.Size(o.Budget.Total())),
			Hint:    "raise --memory, or run fewer views at a time with --view",
		}}
	}
	o.Threads = int(min(int64(o.Threads), o.Budget.LogicThreads(all.fixed)))
	o.BatchSize = int(min(int64(o.BatchSize), max(o.Budget.BatchText(o.Threads)/(all.perRecord+1), 1)))
	return o, nil
}

// Memory is the most that the phase holds besides its tables, once it is bound.
func (p *Phase) Memory() int64 { return p.fixedMemory() + p.summaryMemory() }

// fixedMemory is about what each view takes before it has a row, once and on each thread, and the keys that lookups do not find.
func (p *Phase) fixedMemory() int64 {
	const perView, perThread = 40 << 10, 10 << 10
	misses := min(p.options.Budget.Misses(), int64(len(p.program.Joins)*len(p.workers))*reference.MissesMemory)
	return int64(len(p.targets)*(perView+perThread*len(p.workers))) + misses
}

func (p *Phase) summaryMemory() int64 {
	summaries := 0
	for _, view := range p.targets {
		summaries += raw.One[int](view.Summarise)
	}
	if summaries == 0 {
		return 0
	}
	return p.options.Budget.Summaries(len(p.workers), summaries, p.fixedMemory())
}
