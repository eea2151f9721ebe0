package pipeline

import (
	"context"
	"errors"
	"os"
	"slices"
	"sync/atomic"

	"github.com/onepass/onepass/extract"
	"github.com/onepass/onepass/internal/budget"
	"github.com/onepass/onepass/logictable"
	"github.com/onepass/onepass/pipeline/internal/kept"
	"github.com/onepass/onepass/store"
)

// A rejected record reaches no view. So if a later reading of a file is the first to find a record
// unreadable, or an exit with state has seen it, the scan drops all that it has made, and starts again with that record known.

// errStartAgain ends an attempt without publishing anything, not even a report.
var errStartAgain = errors.New("the run must start again")

// mayStartAgain reports whether the scan could find such a record.
func (s *scan) mayStartAgain() bool {
	return s.MaxRejects > 0 && slices.ContainsFunc(s.program.Sets, func(set *logictable.Set) bool { return set.First != nil || set.KeepsState() })
}

// publishSettled is publish, repeated until the rejects are settled.
func (s *scan) publishSettled(ctx context.Context, work func() error) (report *Report, err error) {
	defer s.closeInputs()
	for asked := *s.report; ; s.reset(asked) {
		report, err = s.publish(ctx, func() error {
			watched := &streamWatch{Stage: s.stage}
			s.stage = watched
			err := work()
			again, ok := errors.AsType[*extract.StartAgain](err)
			switch {
			case !ok:
				return err
			case watched.streamed.Load():
				again.First.Reason += "; to reject it the run must start again, but an output has already gone to a stream: " +
					"correct the record, or send that output to a file"
				return again.First
			}
			return errStartAgain
		})
		if !errors.Is(err, errStartAgain) {
			return report, err
		}
	}
}

// reset forgets an attempt, but for its inputs, its late rejects and the time that it took. The report becomes what it was before the first.
func (s *scan) reset(asked Report) {
	asked.Phases = s.report.Phases
	*s.report = asked
	s.formatting, s.streams, s.writers, s.phase = formatting{}, nil, map[string][]string{}, "start again"
	s.exits.ForgetCalls()
	s.budget = budget.New(s.Memory)
	s.kept = kept.New(&s.budget.Rows, s.scratch)
	var stages []*logictable.Stage
	for _, st := range s.stages {
		stages = append(stages, st.Stage)
	}
	s.addStreams(stages)
}

func (s *scan) closeInputs() {
	if s.inputs != nil {
		_ = s.inputs.Close() // The copies have been read for the last time.
	}
}

// streamWatch is a Stage that notes whether anything has gone where it cannot be taken back.
type streamWatch struct {
	store.Stage
	streamed atomic.Bool
}

func (w *streamWatch) Create(target store.Target) (store.Output, error) {
	if target.Path != os.DevNull && store.IsStream(target.Path) {
		w.streamed.Store(true)
	}
	return w.Stage.Create(target)
}
