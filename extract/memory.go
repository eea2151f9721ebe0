package extract

import (
	"fmt"

	"github.com/onepass/onepass/internal/control"
	"github.com/onepass/onepass/internal/value"
	"github.com/onepass/onepass/internal/vector"
	"github.com/onepass/onepass/logictable"
	"github.com/onepass/onepass/views"
)

const (
	// vectorBytes is about what a node with a vector takes, and conditionBytes one without.
	vectorBytes, conditionBytes = 14 * vector.Size, vector.Size
	// alwaysBound is the size of machine that is built however small the memory.
	alwaysBound = 512 << 20
	// A batch's text may take a share of the memory, within these bounds.
	leastText, mostText = 32 << 20, 256 << 20
)

// footprint is about what one thread needs to run a set, with a machine for each write to a pipe.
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
		if pipe := row.Pipe(); pipe != nil {
			piped := footprintOf(pipe, known)
			f.fixed += piped.fixed
			f.perRecord += piped.perRecord
		}
	}
	known[set] = f
	return f
}

// fitted cuts the threads and the batch size down to what the memory has room for, which changes no result.
func (o Options) fitted(program *logictable.Program) (Options, error) {
	var all footprint
	known := map[*logictable.Set]footprint{}
	for _, set := range program.Sets {
		f := footprintOf(set, known)
		all = footprint{all.fixed + f.fixed, max(all.perRecord, f.perRecord)}
	}
	for _, table := range program.Tables {
		all.perRecord = max(all.perRecord, footprintOf(table.Set, known).perRecord)
	}
	if all.fixed > max(o.Memory, alwaysBound) {
		return o, views.Diagnostics{{
			Message: fmt.Sprintf("the logic of this pass needs about %s, and --memory is %s", control.Size(all.fixed), control.Size(o.Memory)),
			Hint:    "raise --memory, or run fewer views at a time with --view",
		}}
	}
	o.Threads = int(min(int64(o.Threads), max(max(o.Memory/2, leastText)/(all.fixed+1), 1)))
	text := min(max(o.Memory/8/int64(o.Threads), leastText), mostText)
	o.BatchSize = int(min(int64(o.BatchSize), max(text/(all.perRecord+1), 1)))
	return o, nil
}

// Memory is the most that the phase holds: its tables, and its threads' summaries.
func (p *Phase) Memory() int64 {
	memory := p.fixedMemory()
	for _, view := range p.targets {
		if view.Summarise {
			return memory + p.summaryMemory()*int64(len(p.workers))
		}
	}
	return memory
}

// fixedMemory is that of the tables, and about what each thread needs for each view before it has a row.
func (p *Phase) fixedMemory() int64 {
	const perView = 48 * vector.Size
	return p.tableMemory + perView*int64(len(p.targets)*len(p.workers))
}

// summaryMemory is what each thread may keep of its summaries. Beyond the cache, more gains little.
func (p *Phase) summaryMemory() int64 {
	const program = 24 << 20 // its code and the runtime
	return min(max(p.options.Memory-p.fixedMemory()-program, p.options.Memory/4)/4/int64(len(p.workers)), 256<<20)
}
