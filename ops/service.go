package ops

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"time"

	"github.com/onepass/onepass/ops/stamp"
)

// Control says whether a service is to run.
type Control string

// The controls.
const (
	// Start runs once, and goes back to Stop.
	Start Control = "START"
	// Auto runs when it is set, and again whenever a manager comes up.
	Auto Control = "AUTO"
	// Stop gives agents no more of the service's tasks. An unfinished run carries on at the next Start.
	Stop Control = "STOP"
)

// Service is a definition and its state, which change together by compare-and-swap.
type Service struct {
	Definition
	// ID distinguishes the service from a deleted service of the same name.
	ID      string  `json:"ID"`
	Control Control `json:"Control"`
	// Due is set while a run has been asked for and has not begun. DueAt is when it was asked for.
	Due   bool      `json:"Due,omitempty"`
	DueAt time.Time `json:"DueAt,omitzero"`
	// Dates are the business dates, as CCYYMMDD, for which runs have been asked and not begun.
	Dates []string `json:"Dates,omitempty"`
	// Queue is the activation queue. A current run has its first file.
	Queue   []Activation `json:"Queue,omitempty"`
	Current *Run         `json:"Current,omitempty"`
	// Since is when the current run began, or was last resumed.
	Since time.Time `json:"Since,omitzero"`
	// Restarted holds the service back after a stop or a failure, until a manager has looked for corrected inputs.
	Restarted bool `json:"Restarted,omitempty"`
	History
}

// History is what a service remembers of its runs, even once they are purged.
type History struct {
	// Last is the run that ended last, and LastPublished the last that was published.
	Last          *OutcomeSummary `json:"Last,omitempty"`
	LastPublished *OutcomeSummary `json:"LastPublished,omitempty"`
	// Missed are the latest of the times at which the frequency fell due, and that had no run.
	Missed []time.Time `json:"Missed,omitempty"`
}

// OutcomeSummary is an Outcome in brief.
type OutcomeSummary struct {
	Stamp    stamp.Stamp `json:"stamp"`
	Ended    time.Time   `json:"ended"`
	ExitCode int         `json:"exit_code"`
	Message  string      `json:"message,omitempty"`
}

func (h *History) add(outcome *Outcome) {
	h.Last = &OutcomeSummary{Stamp: outcome.Run.Stamp, Ended: outcome.Ended, ExitCode: outcome.ExitCode, Message: outcome.Summary()}
	if outcome.Published() {
		h.LastPublished = h.Last
	}
}

// Define stores a service of one pass. Replacing a service keeps its
// activation queue, its history and the dates that wait for runs, and gives up any run that is stopped.
func (c *Client) Define(ctx context.Context, d Definition, control Control, replace bool) error {
	if err := d.check(control); err != nil {
		return Refused(err)
	}
	if err := d.checkPass(0); err != nil {
		return err
	}
	if replace {
		if err := c.giveUp(ctx, d.Name, "its service was replaced"); err != nil {
			return err
		}
	}
	_, err := c.services.Change(ctx, d.Name, func(old *Service) (*Service, error) {
		service := &Service{Definition: d, ID: rand.Text(), Control: Stop}
		switch {
		case old == nil:
		case !replace:
			return nil, refuse("there is a service %s already; --replace replaces it", d.Name)
		case old.Current != nil:
			return nil, errRunning(d.Name)
		case len(old.Queue) > 0 && d.Input == "":
			return nil, refuse("files are waiting in the activation queue of %s, so it must keep an --input", d.Name)
		default:
			service.ID, service.Queue, service.History = old.ID, old.Queue, old.History
		}
		service.setControl(control)
		if old != nil {
			service.Frequency = d.Frequency.after(old.Frequency)
			if d.Input == "" {
				service.Dates = old.Dates
			}
		}
		return service, nil
	})
	return err
}

func errRunning(name string) error {
	return refuse("service %s is running; stop it first, or let it finish", name)
}

// giveUp ends a service's unfinished run, provided that the service is stopped.
func (c *Client) giveUp(ctx context.Context, name, why string) error {
	service, err := c.services.Get(ctx, name)
	if err != nil || service == nil || service.Current == nil {
		return err
	}
	if service.Control != Stop {
		return errRunning(name)
	}
	return c.supersede(ctx, service.Current, why)
}

// updateService edits a service, which must exist, by compare-and-swap. The edit reports
// whether it changed anything, and may be called more than once.
func (c *Client) updateService(ctx context.Context, name string, edit func(*Service) (bool, error)) error {
	_, err := c.services.Change(ctx, name, func(service *Service) (*Service, error) {
		if service == nil {
			return nil, errNoService(name)
		}
		if changed, err := edit(service); !changed || err != nil {
			return nil, err
		}
		return service, nil
	})
	return err
}

var errNoSuchService = errors.New("there is no service")

func errNoService(name string) error {
	return refuse("%w %s; gvbsvc service list shows them", errNoSuchService, name)
}

// AddPass appends a pass to a service's list.
func (c *Client) AddPass(ctx context.Context, name string, pass Pass) error {
	return c.updateService(ctx, name, func(s *Service) (bool, error) {
		s.Passes = append(s.Passes, pass)
		return true, s.checkPass(len(s.Passes) - 1)
	})
}

// SetControl changes a service's control. It starts nothing itself: a manager does.
func (c *Client) SetControl(ctx context.Context, name string, control Control) error {
	return c.updateService(ctx, name, func(s *Service) (bool, error) {
		if s.Frequency != nil {
			return false, refuse("service %s has a frequency, so its control cannot be changed by hand; gvbsvc service frequency %[1]s none clears it", name)
		}
		s.setControl(control)
		return true, nil
	})
}

// setControl sets the control. Start or Auto resumes a stopped run if there is one, and
// otherwise makes a new run due, after any that is under way.
func (s *Service) setControl(control Control) {
	stopped := s.Control == Stop
	s.Control = control
	switch {
	case control == Stop:
		s.Due, s.Dates, s.Restarted = false, nil, false
	case stopped && s.Current != nil:
		s.Restarted, s.Since = true, time.Now()
		if len(s.Queue) > 0 {
			s.Queue[0].Suspect = true
		}
	default:
		s.Restarted = s.Restarted || stopped && len(s.Queue) > 0
		s.markDue()
	}
}

func (s *Service) markDue() {
	if !s.Due {
		s.Due, s.DueAt = true, time.Now()
	}
}

// RunFor asks for a run of a service with a run date of its own, whatever its control and frequency.
func (c *Client) RunFor(ctx context.Context, name string, date time.Time) error {
	const mostDates = 1000
	return c.updateService(ctx, name, func(s *Service) (bool, error) {
		switch day := date.Format(dateLayout); {
		case s.Input != "":
			return false, refuse("service %s runs the files of its activation queue; gvbsvc activate --again runs one of them again", name)
		case s.Current != nil && s.Control == Stop:
			return false, refuse("run %s of %s is stopped; start the service to carry it on, or cancel it", s.Current.Stamp, name)
		case len(s.Dates) == mostDates:
			return false, refuse("runs for %d dates are waiting already", mostDates)
		case !slices.Contains(s.Dates, day):
			s.Dates = append(s.Dates, day)
		}
		if !s.Due {
			s.DueAt = time.Now()
		}
		return true, nil
	})
}

// CancelService gives up a service's unfinished run, and the runs that have been asked for after it.
func (c *Client) CancelService(ctx context.Context, name string) error {
	var current *Run
	err := c.updateService(ctx, name, func(s *Service) (bool, error) {
		if current = s.Current; current == nil && (!s.Due || s.Input != "") && s.Dates == nil {
			return false, refuse("service %s has no run to cancel", name)
		}
		s.Due, s.Dates, s.Restarted = false, nil, false
		if current == nil && s.Control == Start {
			s.Control = Stop
		}
		return true, nil
	})
	if err != nil || current == nil {
		return err
	}
	return c.Cancel(ctx, current, "it was cancelled")
}

// SetFrequency sets a service's frequency, or with nil clears it.
func (c *Client) SetFrequency(ctx context.Context, name string, frequency *Frequency) error {
	return c.updateService(ctx, name, func(s *Service) (bool, error) {
		s.Frequency = frequency.after(s.Frequency)
		if s.Control == Start {
			return true, Refused(s.check(Stop)) // After its one run the service goes back to Stop.
		}
		return true, Refused(s.check(s.Control))
	})
}

// Delete removes a service, its activation queue, and its memory of the files that it has run. Its runs stay listed.
func (c *Client) Delete(ctx context.Context, name string) error {
	if err := c.giveUp(ctx, name, "its service was deleted"); err != nil {
		return err
	}
	// Stop the service and clear its triggers first, so that no manager can begin a run of it.
	var waiting []Activation
	err := c.updateService(ctx, name, func(s *Service) (bool, error) {
		if s.Current != nil {
			return false, errRunning(name)
		}
		s.setControl(Stop)
		s.Frequency, s.Watch, waiting = nil, "", s.Queue
		return true, nil
	})
	if err != nil {
		return err
	}
	if err := errors.Join(c.deleteQueue(ctx, name), c.activated.Delete(ctx, contentKeyPrefix(name)+">"), c.watched.Delete(ctx, name+".>")); err != nil {
		return err
	}
	if err := c.services.Delete(ctx, name); err != nil {
		return err
	}
	discardCopies(ctx, c.ownCopies(waiting...)...)
	return nil
}

// Service returns nil if there is none of that name.
func (c *Client) Service(ctx context.Context, name string) (*Service, error) {
	return c.services.Get(ctx, name)
}

// KnownService is Service for one that must exist.
func (c *Client) KnownService(ctx context.Context, name string) (*Service, error) {
	service, err := c.Service(ctx, name)
	if service == nil && err == nil {
		err = errNoService(name)
	}
	return service, err
}

// Services returns the services in the order of their names.
func (c *Client) Services(ctx context.Context) ([]Service, error) { return c.services.All(ctx) }
