package extract

import (
	"cmp"
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/onepass/onepass/control"
	"github.com/onepass/onepass/logictable"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/vector/ordered"
)

// ledger takes the outcomes of units in input order, however they finish, so
// that the error that a run reports and the records that it rejects do not
// depend on its threads.
type ledger struct {
	// doomed is the lowest unit known to have failed. Later ones need not go on.
	doomed atomic.Uint32

	mu                  sync.Mutex
	sources, references []control.Source
	// merged holds the counts of one reading of each merged table.
	merged map[*logictable.Table]mergedCounts
	// partitions holds each unit's index in sources.
	partitions map[vector.Unit]int
	// waiting holds the outcomes of units that finished before an earlier unit.
	waiting ordered.Queue[*outcome]
	rejects *rejects
	err     error
}

type mergedCounts struct {
	events     eventTallies
	duplicates int64
}

// outcome is how a unit ended.
type outcome struct {
	// source indexes the ledger's sources.
	source int
	// rejectsFile is the same in the outcomes whose rejects go to one file.
	rejectsFile int
	// set is known if there are rejects.
	set     *logictable.Set
	rejects []reject
	headers headers
	// preamble and postamble are what a file of these records must start and end with.
	preamble, postamble []byte
	// extension is added to that file's name.
	extension string
	err       error
}

// newLedger returns a ledger. One that only loads a table needs no rejects.
func newLedger(rejects *rejects) *ledger {
	l := &ledger{
		merged:     map[*logictable.Table]mergedCounts{},
		partitions: map[vector.Unit]int{},
		rejects:    rejects,
	}
	l.doomed.Store(math.MaxUint32)
	return l
}

func (l *ledger) begin(unit vector.Unit, source int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.partitions[unit] = source
}

// addReference counts a reference file once, however often it is read.
func (l *ledger) addReference(source control.Source) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !slices.Contains(l.references, source) {
		l.references = append(l.references, source)
	}
}

// addMerged counts the events of a merged table once, though each partition of the source reads it.
func (l *ledger) addMerged(table *logictable.Table, counts mergedCounts) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.merged[table] = counts
}

func (l *ledger) partitionOf(unit vector.Unit) (int, bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	source, ok := l.partitions[unit]
	return source, ok
}

// pointless reports whether an earlier unit has failed.
func (l *ledger) pointless(unit vector.Unit) bool { return l.doomed.Load() < uint32(unit) }

// enter takes a unit's outcome, and returns the run's error once that is certain.
func (l *ledger) enter(unit vector.Unit, o *outcome) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if o.err != nil {
		l.doomed.Store(min(l.doomed.Load(), uint32(unit)))
	}
	for l.waiting.Put(unit, o); l.err == nil; {
		head := l.waiting.Head()
		o, ok := l.waiting.Pop()
		if !ok {
			break
		}
		if l.err = cmp.Or(l.rejects.add(&l.sources[o.source], o), o.err); l.err != nil {
			l.doomed.Store(uint32(head))
		}
	}
	return l.err
}
