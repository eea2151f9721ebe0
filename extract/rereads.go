package extract

import (
	"cmp"
	"slices"

	"github.com/onepass/onepass/control"
	"github.com/onepass/onepass/logictable"
	"github.com/onepass/onepass/vector"
)

// A run may read one file several times: in several stages, or for its unmatched records too.
// Only the first reading sets records aside, and the others leave those out. A later reading
// may find a record unreadable that the first has let through. The run then starts
// again, and this time the first reading rejects that record. It starts again in the same way
// for a rejected record that an exit with state has seen, so that the state owes nothing to that record.

// LateRejects has the records that only a later reading found unreadable, under the first reading of their file, in input order.
type LateRejects map[*logictable.Set][]reject

// StartAgain is the error of a scan that has added to the run's LateRejects.
type StartAgain struct {
	// First is the first of those records.
	First *control.DataError
}

func (e *StartAgain) Error() string { return e.First.Error() }
func (e *StartAgain) Unwrap() error { return e.First }

// rejectsName is the name under which Rejected has the records of a set's file.
func rejectsName(set *logictable.Set) string {
	first := cmp.Or(set.First, set)
	if first.Unmatched {
		return first.File.Name + " (unmatched)" // --ref-dd may have made this another file than the source of that name.
	}
	return first.File.Name
}

// canReject reports whether the first reading of a set's file is in this process's hands.
func (e *Extractor) canReject(set *logictable.Set) bool {
	return set.First == nil || slices.Contains(e.program.Sets, set.First)
}

// startAgain adds to the LateRejects what a later reading has just found, and returns nil if that is nothing.
func (e *Extractor) startAgain(set *logictable.Set) error {
	found := e.rejects.late
	if found == nil {
		return nil
	}
	first := cmp.Or(set.First, set)
	all := slices.Concat(e.options.Late[first], found)
	slices.SortFunc(all, func(a, b reject) int { return cmp.Compare(a.position, b.position) })
	e.options.Late[first] = all
	return &StartAgain{found[0].cause}
}

// lateFrom returns the late rejects of the job's set, from a row of its batch on.
func (j *job) lateFrom(row int) []reject {
	w := j.machine.worker
	late := w.phase.options.Late[j.machine.set]
	i, _ := slices.BinarySearchFunc(late, w.at.position(row), func(r reject, p logictable.Position) int { return cmp.Compare(r.position, p) })
	return late[i:]
}

// lateRows returns the records of the batch that a later reading will find unreadable.
func (j *job) lateRows() (rows vector.Mask) {
	at := &j.machine.worker.at
	for _, late := range j.lateFrom(0) {
		if late.position >= at.position(at.count) {
			break
		}
		rows.Set(int(late.position - at.position(0)))
	}
	return rows
}

// lateCause says why one of those records is unreadable. It returns nil for any other row.
func (j *job) lateCause(row int) *control.DataError {
	if late := j.lateFrom(row); len(late) > 0 && late[0].position == j.machine.worker.at.position(row) {
		return new(*late[0].cause)
	}
	return nil
}
