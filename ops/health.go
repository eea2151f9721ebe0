package ops

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/onepass/onepass/control"
	"github.com/onepass/onepass/pipeline"
)

// ProblemKind classifies the problems of a site.
type ProblemKind string

// The kinds of problem.
const (
	// Down is a site, or a service, that has no manager.
	Down ProblemKind = "down"
	// Failed is a service's last run, or a batch, that failed.
	Failed ProblemKind = "failed"
	// Overdue is work that should have begun.
	Overdue ProblemKind = "overdue"
	// Stuck is work that has begun, and gets no further.
	Stuck ProblemKind = "stuck"
)

// Problem is something that needs an operator.
type Problem struct {
	Kind ProblemKind `json:"kind"`
	// Subject is the service, server, link or run that has the problem.
	Subject string `json:"subject"`
	Message string `json:"message"`
}

// Health is the state of a site.
type Health struct {
	// Managers names the servers whose managers are up.
	Managers []string  `json:"managers"`
	Problems []Problem `json:"problems"`
	Services []Service `json:"-"`
}

// Add notes a problem.
func (h *Health) Add(kind ProblemKind, subject, format string, args ...any) {
	h.Problems = append(h.Problems, Problem{kind, subject, fmt.Sprintf(format, args...)})
}

const (
	// DefaultPatience is how long work may stand still before it is a problem.
	DefaultPatience = 15 * time.Minute
	// lateness is how long after its time a run may begin.
	lateness = time.Minute
	// managerStatusSubject is where every manager that serves services answers, with its presence.
	managerStatusSubject = "roll-call"
)

type managerStatus struct {
	Server string `json:"server"`
	// Failures are the errors of the manager's background jobs whose last try failed.
	Failures []string `json:"troubles"`
}

// listManagers returns the managers that are up. Their number is unknown, so it waits
// briefly after each reply for another.
func (c *Client) listManagers() (present []managerStatus, err error) {
	replies, err := c.Conn.SubscribeSync(c.Conn.NewInbox())
	if err != nil {
		return nil, err
	}
	defer replies.Unsubscribe() //nolint:errcheck // The connection's end would do the same.
	if err := c.Conn.PublishRequest(managerStatusSubject, replies.Subject, nil); err != nil {
		return nil, err
	}
	for wait := lease; ; wait = poll {
		var p managerStatus
		if reply, err := replies.NextMsg(wait); err != nil || json.Unmarshal(reply.Data, &p) != nil {
			slices.SortFunc(present, func(a, b managerStatus) int { return cmp.Compare(a.Server, b.Server) })
			return present, nil
		}
		present = append(present, p)
	}
}

// Health looks for problems with the managers, the services and the runs.
func (c *Client) Health(ctx context.Context, patience time.Duration) (*Health, error) {
	h := &Health{Managers: []string{}, Problems: []Problem{}}
	present, err := c.listManagers()
	if err != nil {
		return nil, err
	}
	if present == nil {
		h.Add(Down, "manager", "no manager is up")
	}
	for _, p := range present {
		h.Managers = append(h.Managers, p.Server)
		for _, failure := range p.Failures {
			h.Add(Stuck, p.Server, "%s", failure)
		}
	}
	if h.Services, err = c.Services(ctx); err != nil {
		return nil, err
	}
	runs, err := c.direct.All(ctx)
	if err != nil {
		return nil, err
	}
	for _, run := range runs {
		if err := c.checkProgress(ctx, h, string(run.Stamp), &run, run.Stamp.Time(), patience); err != nil {
			return nil, err
		}
	}
	for _, s := range h.Services {
		h.checkService(&s, patience)
		if s.Current != nil && s.Control != Stop {
			if err := c.checkProgress(ctx, h, s.Name, s.Current, s.Since, patience); err != nil {
				return nil, err
			}
		}
	}
	return h, nil
}

func (h *Health) checkService(s *Service, patience time.Duration) {
	if s.Last != nil && s.Last.ExitCode > pipeline.ExitWarnings {
		h.Add(Failed, s.Name, "its last run, %s, failed: %s", s.Last.Stamp, s.Last.Message)
	}
	wanted := s.Control != Stop || s.Frequency != nil || s.Dates != nil
	if wanted && len(h.Managers) > 0 && !slices.ContainsFunc(h.Managers, s.mayUse) {
		h.Add(Down, s.Name, "none of its servers has a manager up")
	}
	grace := min(lateness, patience)
	switch {
	case s.Frequency.due(time.Now().Add(-grace)):
		h.Add(Overdue, s.Name, "it was due at %s", s.Frequency.next().Local().Format(time.DateTime))
	case s.Current != nil && s.Control == Stop && time.Since(s.Since) > patience:
		h.Add(Stuck, s.Name, "run %s is stopped; start the service, or cancel the run", s.Current.Stamp)
	case s.Current != nil:
	case len(s.Queue) > 0:
		waiting := s.Queue[0].At
		if s.Control != Stop && s.Last != nil && s.Last.Ended.After(waiting) {
			waiting = s.Last.Ended
		}
		if time.Since(waiting) > patience {
			h.Add(Overdue, s.Name, "its queue has %s and no run, under the control %s", control.Plural(len(s.Queue), "file"), s.Control)
		}
	case s.Input == "" && s.runIsDue(time.Now().Add(-grace)) && time.Since(s.DueAt) > patience && (s.Last == nil || time.Since(s.Last.Ended) > grace):
		h.Add(Overdue, s.Name, "it was started at %s, and no run has begun", s.DueAt.Local().Format(time.DateTime))
	}
}

// checkProgress reports a run as stuck if, for longer than patience, no task has ended and no agent has made progress.
func (c *Client) checkProgress(ctx context.Context, h *Health, subject string, run *Run, since time.Time, patience time.Duration) error {
	commits, err := c.commits.Within(string(run.Stamp)).All(ctx)
	if err != nil {
		return err
	}
	agents, err := c.Agents(ctx)
	moves := []time.Time{since, run.Stamp.Time()}
	for _, commit := range commits {
		moves = append(moves, commit.At)
	}
	doing := "no agent is working on it"
	for _, agent := range agents {
		if agent.Run == run.Stamp && agent.State == Running {
			moves, doing = append(moves, agent.Advanced), fmt.Sprintf("agent %s says: %s", agent.ID, agent.Message)
		}
	}
	if last := slices.MaxFunc(moves, time.Time.Compare); time.Since(last) > patience {
		h.Add(Stuck, subject, "run %s has got no further since %s; %s", run.Stamp, last.Local().Format(time.DateTime), doing)
	}
	return err
}
