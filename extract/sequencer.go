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

// sequencer takes the results of units in input order, in whatever order they finish.
// So the error that a run reports, and the records that it rejects, do not depend on its threads.
type sequencer struct {
	// firstFailed is the lowest unit known to have failed. Later units need not go on.
	firstFailed atomic.Uint32

	mu                  sync.Mutex
	sources, references []control.Source
	// merged holds the counts of one reading of each merged table.
	merged map[*logictable.Table]mergedCounts
	// partitions holds each unit's index in sources.
	partitions map[vector.Unit]int
	// waiting holds the results of units that finished before an earlier unit.
	waiting ordered.Queue[*unitResult]
	rejects *rejects
	err     error
}

type mergedCounts struct {
	events     eventTallies
	duplicates int64
}

// unitResult is how a unit ended.
type unitResult struct {
	// source indexes the sequencer's sources.
	source int
	// rejectsFile is the same in the outcomes whose rejects go to one file.
	rejectsFile int
	// set is known if there are rejects.
	set     *logictable.Set
	rejects []reject
	headers rejectHeaders
	// preamble and postamble are what a file of these records must start and end with.
	preamble, postamble []byte
	// extension is added to that file's name.
	extension string
	err       error
}

// newSequencer returns a sequencer. Rejects is nil for a scan that only loads a table.
func newSequencer(rejects *rejects) *sequencer {
	l := &sequencer{
		merged:     map[*logictable.Table]mergedCounts{},
		partitions: map[vector.Unit]int{},
		rejects:    rejects,
	}
	l.firstFailed.Store(math.MaxUint32)
	return l
}

func (l *sequencer) begin(unit vector.Unit, source int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.partitions[unit] = source
}

// addReference counts a reference file once, however often it is read.
func (l *sequencer) addReference(source control.Source) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !slices.Contains(l.references, source) {
		l.references = append(l.references, source)
	}
}

// addMerged counts the events of a merged table once, though each partition of the source reads it.
func (l *sequencer) addMerged(table *logictable.Table, counts mergedCounts) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.merged[table] = counts
}

func (l *sequencer) partitionOf(unit vector.Unit) (int, bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	source, ok := l.partitions[unit]
	return source, ok
}

// earlierFailed reports whether an earlier unit has failed.
func (l *sequencer) earlierFailed(unit vector.Unit) bool { return l.firstFailed.Load() < uint32(unit) }

// add takes a unit's result. It returns the run's error once no earlier unit can still fail.
func (l *sequencer) add(unit vector.Unit, o *unitResult) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if o.err != nil {
		l.firstFailed.Store(min(l.firstFailed.Load(), uint32(unit)))
	}
	for l.waiting.Put(unit, o); l.err == nil; {
		head := l.waiting.Head()
		o, ok := l.waiting.Pop()
		if !ok {
			break
		}
		if l.err = cmp.Or(l.rejects.add(&l.sources[o.source], o), o.err); l.err != nil {
			l.firstFailed.Store(uint32(head))
		}
	}
	return l.err
}
