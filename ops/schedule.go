package ops

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/onepass/onepass/pipeline"
)

// maxMissed is how many missed times a service remembers.
const maxMissed = 400

// runIsDue reports whether a manager should begin a run now, or resume a stopped run.
func (s *Service) runIsDue(now time.Time) bool {
	switch {
	case s.Control == Stop && s.Frequency.due(now):
		return true
	case s.Current != nil || s.Restarted:
		return false
	case s.Input != "":
		return s.Control != Stop && len(s.Queue) > 0
	}
	return s.Dates != nil || s.Control != Stop && s.Due
}

// schedule begins, resumes or times out the runs of this server's services. An error in one
// service does not hold up the others.
func (m *Manager) schedule(ctx context.Context) error {
	services, err := m.Client.Services(ctx)
	if err != nil {
		return err
	}
	for i := range services {
		s, now := &services[i], time.Now()
		var fault error
		switch {
		case !s.mayUse(m.Server):
		case s.Frequency != nil && s.Frequency.Next.IsZero():
			_, fault = m.Client.services.Amend(ctx, s.Name, func(s *Service) bool { return s.Frequency.settle() })
		case s.Restarted:
			fault = m.restart(ctx, s)
		case s.Current != nil && s.Control != Stop && s.Timeout > 0 && now.Sub(s.Since) > s.Timeout:
			fault = m.Client.Cancel(ctx, s.Current, fmt.Sprint("it took longer than its --timeout of ", s.Timeout))
		case s.runIsDue(now) && !slices.ContainsFunc(services, s.waitsFor):
			fault = m.begin(ctx, s)
		}
		if fault != nil {
			err = errors.Join(err, fmt.Errorf("service %s: %w", s.Name, fault))
		}
	}
	return err
}

// waitsFor reports whether other has a run under way in one of s's output folders. Such services
// take turns, because a pass could otherwise read what the other service has just published there.
func (s *Service) waitsFor(other Service) bool {
	if other.Name == s.Name || other.Current == nil || other.Control == Stop {
		return false
	}
	for _, theirs := range other.Current.Passes {
		for _, ours := range s.Passes {
			if a, b := ours.forRun(runPlaceholder, other.Current.Date).Absolute().Out, theirs.Absolute().Out; a != "" && Within(a, b) && Within(b, a) {
				return true
			}
		}
	}
	return false
}

// begin starts a service's due run, if it is still due, and updates the caller's copy of the service.
func (m *Manager) begin(ctx context.Context, service *Service) error {
	if service.Input != "" {
		if ready, err := m.readyFirstFile(ctx, service); !ready {
			return err
		}
	}
	return m.Client.updateService(ctx, service.Name, func(s *Service) (changed bool, err error) {
		defer func() { *service = *s }()
		now := time.Now()
		if !s.runIsDue(now) {
			return false, nil
		}
		if s.Current != nil {
			s.setControl(Start)
			return true, nil
		}
		run := s.nextRun(now)
		if s.Control == Stop {
			s.Control = Start
		}
		s.Since = now
		s.Current, err = m.Client.prepare(ctx, run)
		return true, err
	})
}

// nextRun returns the service's due run, and records in s that the run is no longer due. The
// run takes the date on which it fell due.
func (s *Service) nextRun(now time.Time) Run {
	run := Run{Service: s.Name, User: s.User, Class: s.Class, Export: s.Export, Retries: s.RetryLimit(), Due: s.DueAt, Passes: slices.Clone(s.Passes)}
	switch {
	case s.Input != "":
		s.Due, s.Queue[0].Begun, s.Queue[0].Suspect = false, true, false
		file := s.Queue[0]
		run.Activated, run.Activation, run.Due, run.Receipt = file.Path, &file, file.At, s.receipt(file)
		run.Passes = s.passesOn(file)
		if file.Key != "" || file.Checksum != "" {
			run.Occasion = digest(s.ID + file.identity())
		}
		if err := s.checkOuts(); err != nil {
			run.Refusal = err.Error()
		}
	case s.Control == Stop && s.Frequency.due(now):
		var missed []time.Time
		run.Due, missed, run.Missed = s.Frequency.advance(now)
		run.Occasion = digest(fmt.Sprint(s.ID, " due ", run.Due.Unix()))
		s.Missed = append(s.Missed, missed...)
		s.Missed = s.Missed[max(len(s.Missed)-maxMissed, 0):]
	case s.Dates != nil:
		for i, pass := range run.Passes {
			run.Passes[i].Parms = append(slices.Clone(pass.Parms), "RUN_DATE="+s.Dates[0])
		}
		s.Dates = s.Dates[1:]
	default:
		s.Due = false
	}
	return run
}

// restart lets a service go on after a stop or a failure. If its inputs have been corrected meanwhile, its run starts afresh.
func (m *Manager) restart(ctx context.Context, s *Service) (err error) {
	var changed string
	if len(s.Queue) > 0 && s.Queue[0].Begun {
		if changed, err = m.refreshFirstFile(ctx, s); err != nil {
			return err
		}
	}
	if s.Current != nil && changed == "" {
		if changed, err = m.Client.changedInput(ctx, s, true); err != nil {
			return err
		}
	}
	if s.Current != nil && changed != "" {
		return m.Client.supersede(ctx, s.Current, changed+" has changed since it began, and a new run takes its place")
	}
	return m.Client.updateService(ctx, s.Name, func(s *Service) (bool, error) {
		s.Restarted = false
		if len(s.Queue) > 0 {
			s.Queue[0].Suspect = false
		}
		if len(s.Queue) > 0 && s.Queue[0].Begun && s.Current == nil {
			s.Queue[0].Extends = "" // The operator has been told.
		}
		return true, nil
	})
}

// askAgainFor makes a run due in place of one that was about to be resumed, but has ended.
// Its inputs may have been corrected since. A run of the same date that is due already will do.
func (s *Service) askAgainFor(run *Run) {
	if !s.Due {
		s.DueAt = run.Due
	}
	if s.Input == "" && run.Date != "" && run.Date != s.DueAt.Local().Format(dateLayout) {
		s.Dates = slices.Insert(s.Dates, 0, run.Date)
	} else {
		s.Due = true
	}
}

// mayBlame reports whether a run has failed for what may be the fault of its file. A refusal is the definitions' unless it names the file.
func (o *Outcome) mayBlame(file Activation) bool {
	return !o.Published() && (o.ExitCode != pipeline.ExitRefused || strings.Contains(o.Message, cmp.Or(file.Copy, file.Path)))
}

// recordEnd updates a service after its run has ended.
func (c *Client) recordEnd(ctx context.Context, outcome *Outcome) error {
	run, dequeued := &outcome.Run, false
	err := c.updateService(ctx, run.Service, func(s *Service) (bool, error) {
		if s.Current == nil || s.Current.Stamp != run.Stamp {
			return false, nil
		}
		s.Current = nil
		if !outcome.Superseded {
			s.add(outcome)
			if len(s.Queue) > 0 && s.Queue[0].matchesRun(run) && outcome.mayBlame(s.Queue[0]) {
				s.Queue[0].Suspect = true
			}
		}
		if s.Frequency != nil && run.Date == "" {
			s.Frequency.advance(time.Now()) // Version 1 moved the frequency on at the end of a run.
		}
		if outcome.Published() {
			s.Missed = slices.DeleteFunc(s.Missed, func(t time.Time) bool { return t.Local().Format(dateLayout) == run.Date && s.Frequency.atMostDaily() })
		}
		if s.Restarted {
			s.askAgainFor(run)
		}
		switch {
		case s.Input != "" && outcome.Published() && len(s.Queue) > 0 && s.Queue[0].matchesRun(run):
			dequeued = true
			return true, c.dequeue(ctx, s, 0, true)
		case s.Input != "" && outcome.Published():
		case s.Due:
			s.Restarted = len(s.Queue) > 0
		case s.Input != "", s.Control == Start:
			// A file that failed stays first in the queue, and would only fail again.
			s.Control, s.Restarted = Stop, false
		}
		return true, nil
	})
	if err == nil && dequeued && run.Activation != nil {
		c.retireCopy(ctx, *run.Activation)
	}
	if errors.Is(err, errNoSuchService) {
		return nil
	}
	return err
}
