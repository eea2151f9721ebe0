package ops

import (
	"context"
	"errors"
	"time"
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
	Control Control
	// Due is set while the service owes a run that it has not begun.
	Due bool `json:",omitempty"`
	// Queue is the activation queue. A current run has its first file.
	Queue   []Activation `json:",omitempty"`
	Current *Run         `json:",omitempty"`
}

// Define stores a service of one pass, whose paths start from the current folder.
// Replacing a service keeps its activation queue, and gives up any run that is stopped.
func (c *Client) Define(ctx context.Context, d Definition, control Control, replace bool) error {
	if err := d.check(control); err != nil {
		return Refused(err)
	}
	if err := d.vet(0); err != nil {
		return err
	}
	if replace {
		if err := c.giveUp(ctx, d.Name, "its service was replaced"); err != nil {
			return err
		}
	}
	_, err := c.services.Change(ctx, d.Name, func(old *Service) (*Service, error) {
		service := &Service{Definition: d, Control: control, Due: control != Stop}
		switch {
		case old == nil:
		case !replace:
			return nil, refuse("there is a service %s already; --replace replaces it", d.Name)
		case old.Current != nil:
			return nil, errRunning(d.Name)
		case len(old.Queue) > 0 && d.Input == "":
			return nil, refuse("files are waiting in the activation queue of %s, so it must keep an --input", d.Name)
		default:
			service.Queue = old.Queue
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
	return c.Cancel(ctx, service.Current, why)
}

// change edits a service that must exist. The edit says whether it changed anything.
func (c *Client) change(ctx context.Context, name string, edit func(*Service) (bool, error)) error {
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

// AddPass appends a pass, whose paths start from the current folder, to a service's list.
func (c *Client) AddPass(ctx context.Context, name string, pass Pass) error {
	return c.change(ctx, name, func(s *Service) (bool, error) {
		s.Passes = append(s.Passes, pass)
		return true, s.vet(len(s.Passes) - 1)
	})
}

// SetControl changes a service's control. It starts nothing itself: a manager does.
func (c *Client) SetControl(ctx context.Context, name string, control Control) error {
	return c.change(ctx, name, func(s *Service) (bool, error) {
		if s.Frequency != nil {
			return false, refuse("service %s has a frequency, so its control cannot be changed by hand; gvbsvc service frequency %[1]s none clears it", name)
		}
		s.Control, s.Due = control, control != Stop && s.Current == nil
		return true, nil
	})
}

// SetFrequency sets a service's frequency, or with nil clears it.
func (c *Client) SetFrequency(ctx context.Context, name string, frequency *Frequency) error {
	return c.change(ctx, name, func(s *Service) (bool, error) {
		s.Frequency = frequency
		if s.Control == Start {
			return true, Refused(s.check(Stop)) // That is what it goes back to.
		}
		return true, Refused(s.check(s.Control))
	})
}

// Delete removes a service and its activation queue. Its runs stay listed.
func (c *Client) Delete(ctx context.Context, name string) error {
	if err := c.giveUp(ctx, name, "its service was deleted"); err != nil {
		return err
	}
	// Once it is stopped for good, no manager can begin a run of it.
	err := c.change(ctx, name, func(s *Service) (bool, error) {
		if s.Current != nil {
			return false, errRunning(name)
		}
		s.Control, s.Frequency = Stop, nil
		return true, nil
	})
	if err != nil {
		return err
	}
	if err := c.deleteQueue(ctx, name); err != nil {
		return err
	}
	return c.services.Delete(ctx, name)
}

// Service returns nil if there is none of that name.
func (c *Client) Service(ctx context.Context, name string) (*Service, error) {
	return c.services.Get(ctx, name)
}

// Services returns the services in the order of their names.
func (c *Client) Services(ctx context.Context) ([]Service, error) { return c.services.All(ctx) }

// begin starts the run that a service owes, if it still owes one.
func (c *Client) begin(ctx context.Context, name string) error {
	return c.change(ctx, name, func(s *Service) (changed bool, err error) {
		if !s.owesRun(time.Now()) {
			return false, nil
		}
		s.Due = false
		if s.Control == Stop {
			s.Control = Start
		}
		if s.Current == nil {
			run := Run{Service: s.Name, User: s.User, Class: s.Class, Export: s.Export}
			if s.Input != "" {
				run.Activated = s.Queue[0].Path
			}
			run.Passes = s.passesOn(run.Activated)
			s.Current, err = c.prepare(ctx, run)
		}
		return true, err
	})
}

// owesRun reports whether a manager should begin a run now.
func (s *Service) owesRun(now time.Time) bool {
	switch {
	case s.Frequency != nil && s.Control == Stop:
		return !now.Before(s.Frequency.Next)
	case s.Control == Stop || s.Current != nil:
		return false
	case s.Input != "":
		return len(s.Queue) > 0
	}
	return s.Due
}

// settle brings a service up to date with the end of its run.
func (c *Client) settle(ctx context.Context, outcome *Outcome) error {
	err := c.change(ctx, outcome.Run.Service, func(s *Service) (bool, error) {
		if s.Current == nil || s.Current.Stamp != outcome.Run.Stamp {
			return false, nil
		}
		s.Current = nil
		if s.Frequency != nil {
			s.Frequency.movePast(time.Now())
		}
		switch {
		case s.Input != "" && outcome.Published():
			return true, c.dequeue(ctx, s, 0)
		case s.Input != "", s.Control == Start:
			// A file that failed stays first in the queue, and would only fail again.
			s.Control = Stop
		}
		return true, nil
	})
	if errors.Is(err, errNoSuchService) {
		return nil
	}
	return err
}
