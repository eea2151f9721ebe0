package extract

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/onepass/onepass/exit"
	"github.com/onepass/onepass/exit/runner"
	"github.com/onepass/onepass/logictable"
	"github.com/onepass/onepass/views"
)

// Logic calls a lookup exit or a write exit through an expression, whose value is the exit's answer (calls.go).
//
//  1. Each thread opens its own session with the exit. An exit that keeps state gets a session for
//     each partition, and one thread then reads the whole partition (parallelism.go).
//  2. A call's node asks the session for all the rows that need it at once. No value that depends on
//     the node is worked out ahead of need, so only the records that reach a call make it.
//  3. If an exit that keeps state is called from more than one row, a batch is one record, which keeps the calls in order.
//  4. A lookup's fields are read from the bytes of the answer. A write exit's records become the rows of a fan.
//  5. If a record is rejected after an exit with state has seen it, the run starts again, and that record makes no call (rereads.go).

// sessionKey tells apart the states of exits.
type sessionKey struct {
	use exit.Use
	// pipe is set if the caller reads a pipe, which is one partition however many feed it.
	pipe *views.File
}

func sessionKeyOf(set *logictable.Set, call *views.Expr) sessionKey {
	key := sessionKey{use: exit.Use{Name: call.Exit.Name, Kind: call.Exit.Kind, Startup: call.Exit.Startup}}
	if call.Exit.KeepsState && set.File.Pipe != nil && !set.File.Token {
		key.pipe = set.File
	}
	return key
}

// session is one thread's use of an exit.
type session struct {
	sessionKey
	keepsState bool
	// open is nil while the exit is closed.
	open *runner.Session
	// answers is nil unless answers are used again.
	answers *answerCache
	// passed counts the partition's records before the current batch, through all the files of a concatenation or a merge.
	passed int64
	// latest is the row of the last record that made a call, in that batch of the worker's.
	batch  uint64
	latest int
}

// session returns the one that a set uses for a call.
func (w *worker) session(set *logictable.Set, call *views.Expr) *session {
	key := sessionKeyOf(set, call)
	if i := slices.IndexFunc(w.sessions, func(s *session) bool { return s.sessionKey == key }); i >= 0 {
		return w.sessions[i]
	}
	s := &session{sessionKey: key, keepsState: call.Exit.KeepsState}
	if !s.keepsState {
		s.answers = newAnswerCache()
	}
	w.sessions = append(w.sessions, s)
	return s
}

// sessions returns those that the machine uses, with the machines that run within it, each once.
func (m *machine) sessions() (sessions []*session) {
	if m.worker.sessions == nil {
		return nil
	}
	for set := range m.set.WithPipes() {
		for _, call := range set.Calls() {
			if s := m.worker.session(set, call); !slices.Contains(sessions, s) {
				sessions = append(sessions, s)
			}
		}
	}
	return sessions
}

// openExits opens, at the start of a unit, those of the thread's exits that are closed.
func (t *thread) openExits(ctx context.Context, partition int) (err error) {
	for _, s := range t.sessions {
		if s.open != nil {
			continue
		}
		s.passed = 0
		use, ctx := s.use, ctx
		switch {
		case s.pipe != nil:
			use.DD, use.Thread, ctx = s.pipe.Name, 1, t.phaseContext
		case s.keepsState && t.set.File.Merge != nil:
			use.DD, use.Thread = t.set.File.Name, 1
		case s.keepsState:
			use.DD = t.set.File.Partitions[partition].Name
			for i := range partition + 1 {
				if !t.job.continues(i) {
					use.Thread++
				}
			}
		}
		if s.open, err = t.phase.program.Pass.Exits.Open(ctx, use); err != nil {
			return err
		}
	}
	return nil
}

// countForExits notes that the thread has run a batch of so many records.
func (t *thread) countForExits(records int) {
	for _, s := range t.sessions {
		s.passed += int64(records)
	}
}

// closeExits closes those of some sessions that are open, and that a test picks.
func closeExits(sessions []*session, picks func(*session) bool) (err error) {
	for _, s := range sessions {
		if s.open != nil && picks(s) {
			err = errors.Join(err, s.open.Close())
			s.open = nil
		}
	}
	return err
}

// These say when a session ends: with a partition, with the scan at the latest, or with the stage.
func endsWithPartition(s *session) bool { return s.keepsState && s.pipe == nil }
func endsWithScan(s *session) bool      { return s.pipe == nil }
func endsWithStage(*session) bool       { return true }

// checkExits limits the parallelism of a set that calls exits with state. InFan says that a fan runs the set.
func (s *parallelismCheck) checkExits(set *logictable.Set, inFan bool) {
	for _, call := range set.Calls() {
		if !call.Exit.KeepsState {
			continue
		}
		key := sessionKeyOf(set, call)
		s.sequential = true
		// A view must stop at the very record that disables it, in all the partitions that follow.
		s.recordAtATime = s.recordAtATime || s.called[key] || inFan || set.Callers(call) != 1 || call.Exit.Mainframe
		s.called[key] = true
		switch {
		case call.Exit.Mainframe:
			s.whyNoShares = fmt.Sprintf("exit %s may disable a view", call.Exit.Name)
		case key.pipe != nil:
			s.whyNoShares = fmt.Sprintf("exit %s keeps state for the records of %s", call.Exit.Name, key.pipe.Name)
		}
	}
}

// needsState reports whether a value rests on an exit that keeps state.
func needsState(e *views.Expr) bool {
	for part := range e.Parts() {
		if part.Exit.KeepsState {
			return true
		}
	}
	return false
}
