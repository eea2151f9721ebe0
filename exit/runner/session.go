package runner

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/onepass/onepass/exit"
)

// Session is an open lookup, write or format exit. One thread uses it at a time.
type Session struct {
	set     *Set
	use     exit.Use
	handler exit.Handler
	cancel  context.CancelCauseFunc
	count   Count
	closed  bool
	// gathered has the records of the current call's answers so far, if the first had the code Again. They take so many bytes.
	gathered     [][]byte
	gatheredSize int
	// err is the failure that ended the session.
	err error
}

// Open opens an exit for one partition or output. Cancelling ctx kills a program.
func (s *Set) Open(ctx context.Context, use exit.Use) (*Session, error) {
	b, err := s.find(use)
	if err != nil {
		return nil, err
	}
	session := &Session{set: s, use: use}
	ctx, session.cancel = context.WithCancelCause(ctx)
	if b.words != nil {
		session.handler, err = openProgram(ctx, b, use, s.timeout)
	} else {
		err = guarded(func() (err error) {
			if session.handler, err = b.Open(ctx, use); session.handler == nil && err == nil {
				err = errors.New("its Open gave no handler")
			}
			return err
		})
	}
	if err != nil {
		session.cancel(err)
		return nil, failure(use, err)
	}
	s.opened(session, session.Abandon)
	return session, nil
}

// Call gives answer the answer to each of the calls, with the call's index, in order. An answer's
// slices are valid until answer returns. Its code is one that the kind of exit may give, and never
// Abort, which is an error. A lookup's OK has exactly one record. A call's answers after Again come as
// one, with all their records and the code OK or Disable. Any error ends the session.
func (s *Session) Call(calls []exit.Call, answer func(int, exit.Answer) error) error {
	if s.closed || len(calls) == 0 {
		return s.err
	}
	next := 0
	var callersErr, answerErr error
	take := func(a exit.Answer) error {
		if callersErr != nil || answerErr != nil {
			return cmp.Or(callersErr, answerErr)
		}
		if next == len(calls) {
			answerErr = errors.New("it gave more answers than it had calls")
			return answerErr
		}
		err := check(s.use.Kind, a)
		if err == nil && (s.gathered != nil || !a.Final()) {
			err = s.gather(&a)
		}
		if err != nil {
			answerErr = fmt.Errorf("at record %d, %w", calls[next].Record, err)
			return answerErr
		}
		if !a.Final() {
			return nil
		}
		s.count.Calls++
		s.count.Records += int64(len(a.Records))
		if len(a.Records) == 0 {
			s.count.Empty++
		}
		next++
		callersErr = answer(next-1, a)
		return callersErr
	}
	for i := range calls { // A function that appends to one call's bytes would overwrite the next call's.
		calls[i].Data, calls[i].Event = slices.Clip(calls[i].Data), slices.Clip(calls[i].Event)
	}
	err := guarded(func() error { return s.handler.Call(calls, take) })
	if err = cmp.Or(err, answerErr); err == nil && next < len(calls) {
		err = fmt.Errorf("it answered %d of %d calls", next, len(calls))
	}
	if s.err = cmp.Or(callersErr, failure(s.use, err)); s.err != nil {
		s.Abandon()
	}
	return s.err
}

// guarded makes an error of a panic in an exit's Go function, which runs on a thread that its program cannot recover.
func guarded(call func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("it panicked: %v", cause)
		}
	}()
	return call()
}

// gather keeps the records of one of a call's several answers, and gives them all to the final one.
func (s *Session) gather(a *exit.Answer) error {
	for _, record := range a.Records {
		if s.gatheredSize += 4 + len(record); s.gatheredSize > exit.MaxAnswer {
			return errLongAnswer
		}
		s.gathered = append(s.gathered, bytes.Clone(record))
	}
	if a.Final() {
		a.Records, s.gathered, s.gatheredSize = s.gathered, nil, 0
		if a.Code == exit.Skip {
			a.Code = exit.OK
		}
	}
	return nil
}

// check refuses an answer that an exit of that kind may not give.
func check(kind exit.Kind, a exit.Answer) error {
	switch {
	case a.Code == exit.OK:
		if kind == exit.Lookup && len(a.Records) != 1 {
			return fmt.Errorf("it gave code 0 with %d records: a lookup gives one record, or code 4 for none", len(a.Records))
		}
		size := 0
		for _, record := range a.Records {
			size += 4 + len(record)
		}
		if size > exit.MaxAnswer {
			return errLongAnswer
		}
	case a.Code == exit.Abort:
		return errors.New("it aborted the run with code 16")
	case a.Code == exit.Again && kind != exit.Lookup:
		if len(a.Records) == 0 {
			return errors.New("it gave code 4, to be called again, without a record to write")
		}
	case a.Code > exit.Abort || a.Code%4 != 0 || a.Code == exit.Disable && kind == exit.Format:
		return fmt.Errorf("it gave code %d, which a %s exit does not have", a.Code, kind)
	case len(a.Records) > 0:
		return fmt.Errorf("it gave records with code %d, which has none", a.Code)
	}
	return nil
}

var errLongAnswer = fmt.Errorf("it gave an answer of more than %d MiB", exit.MaxAnswer>>20)

// Close closes the exit and waits for a program to end. The answers stand only if Close returns nil.
func (s *Session) Close() error {
	if !s.closed {
		s.closed = true
		s.err = cmp.Or(s.err, failure(s.use, guarded(s.handler.Close)))
		s.cancel(nil)
		s.set.ended(s, s.use, s.count)
	}
	return s.err
}

// Abandon ends the session of a run that has failed: a program is killed. After Close it does nothing.
func (s *Session) Abandon() {
	s.cancel(errAbandoned)
	_ = s.Close() // The run has an error already.
}
