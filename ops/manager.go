package ops

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/nats-io/nats.go"

	"github.com/onepass/onepass/ops/bucket"
	"github.com/onepass/onepass/ops/site"
	"github.com/onepass/onepass/ops/stamp"
)

// Manager begins the runs that fall due, and starts, watches and replaces one server's agents.
type Manager struct {
	Client *Client
	// Folder holds the agents' logs.
	Folder site.Folder
	Server string
	// Files is the folder or URL for the files of the site's runs.
	Files string
	// AgentCommand is the command that starts an agent. The manager appends flags, the server's
	// name and the agent's number.
	AgentCommand []string
	// Debug, if set, is where the manager prints the agents' commands, instead of running them.
	Debug io.Writer
	// DirectOnly makes the manager serve direct runs only.
	DirectOnly bool
	Log        *slog.Logger
	// Ended, if set, is told of each outcome as it is logged.
	Ended func(*Outcome)

	launched map[stamp.Stamp]bool
	agents   []*agentProcess
	// agentsCtx is cancelled when the agents should hand back their tasks and exit.
	agentsCtx context.Context
	children  sync.WaitGroup
	// failures maps the name of each background job whose last try failed to its error.
	failures sync.Map
}

// Claim makes this the server's one manager. Runs can be submitted once it has returned.
func (m *Manager) Claim(ctx context.Context) error {
	if m.Client.managed(ctx, m.Server) {
		return refuse("server %s has a manager already; give this one another --name", m.Server)
	}
	_, err := m.Client.Conn.Subscribe(managerSubject(m.Server), func(request *nats.Msg) {
		tail, _ := readTail(m.Folder, string(request.Data))
		_ = request.Respond(tail)
	})
	if err != nil {
		return err
	}
	// Taking a stamp tells the server about any stamps that the store gave out while the server was down.
	if _, err := m.Client.Stamps.Next(ctx); err != nil {
		return err
	}
	if m.DirectOnly {
		_, err := m.Client.settings.Create(ctx, filesSetting, m.Files)
		return err
	}
	if err := errors.Join(bucket.MakePrivate(m.Files), m.Client.settings.Put(ctx, filesSetting, m.Files)); err != nil {
		return err
	}
	_, err = m.Client.Conn.Subscribe(managerStatusSubject, m.replyWithStatus)
	return err
}

func (m *Manager) replyWithStatus(request *nats.Msg) {
	p := managerStatus{Server: m.Server}
	for job, fault := range m.failures.Range {
		p.Failures = append(p.Failures, fmt.Sprint(job, ": ", fault))
	}
	slices.Sort(p.Failures)
	answer, _ := json.Marshal(p) // Strings always have an encoding.
	_ = request.Respond(answer)
}

// WakeServices makes a run due for each of this server's idle services whose control is Auto.
// A run that was waiting for a manager may have had its inputs corrected meanwhile, as if its service had been stopped.
func (m *Manager) WakeServices(ctx context.Context) error {
	services, err := m.Client.Services(ctx)
	for _, service := range services {
		changed, lookErr := m.changedWhileDown(ctx, &service)
		_, wakeErr := m.Client.services.Amend(ctx, service.Name, func(s *Service) bool {
			if s.Current != nil {
				s.Restarted = true
				return changed != "" && s.Control != Stop && s.Current.Stamp == service.Current.Stamp
			}
			s.markDue()
			return s.Control == Auto && s.mayUse(m.Server)
		})
		err = errors.Join(err, lookErr, wakeErr)
	}
	return err
}

// changedWhileDown names an input that has changed under a run for which no other manager is up.
func (m *Manager) changedWhileDown(ctx context.Context, s *Service) (string, error) {
	if s.Current == nil || s.Control == Stop || !s.mayUse(m.Server) {
		return "", nil
	}
	managers, err := m.Client.listManagers()
	if err != nil || slices.ContainsFunc(managers, func(other managerStatus) bool { return other.Server != m.Server && s.mayUse(other.Server) }) {
		return "", err
	}
	return m.Client.changedInput(ctx, s, false)
}

// Run manages until the context ends. Its agents end with it.
func (m *Manager) Run(ctx context.Context) {
	m.agentsCtx, m.launched, m.agents = ctx, nil, nil
	defer m.children.Wait()
	if !m.DirectOnly {
		// Each has a goroutine of its own, as copying a file or running a command may take long.
		w := &watcher{Manager: m, storage: bucket.New(), folders: map[[2]string]*watchedFolder{}}
		m.children.Go(func() {
			defer w.storage.Close()
			m.Repeat(ctx, "watching folders", heartbeat/2, w.scan)
		})
		m.children.Go(func() { m.Repeat(ctx, "deleting abandoned copies", lease/2, (&copySweeper{Manager: m}).scan) })
		m.children.Go(func() { m.Repeat(ctx, "beginning runs", poll, m.schedule) })
		m.children.Go(func() { m.Repeat(ctx, "logging outcomes", 2*poll, m.logOutcomes) })
	}
	m.Repeat(ctx, "running agents", poll, m.supervise)
}

// Repeat runs one of a manager's background jobs at intervals, until ctx ends. While the job keeps failing,
// its error shows in the site's Health, and is logged again only if it changes, at most once a minute.
func (m *Manager) Repeat(ctx context.Context, job string, interval time.Duration, do func(context.Context) error) {
	pauses := backoff.ExponentialBackOff{InitialInterval: heartbeat / 2, Multiplier: 2, MaxInterval: max(lease, interval)}
	defer m.failures.Delete(job)
	var logged time.Time
	for ctx.Err() == nil {
		pause := interval
		if err := do(ctx); err == nil {
			m.failures.Delete(job)
			pauses.Reset()
		} else if ctx.Err() == nil {
			if said, _ := m.failures.Swap(job, err.Error()); said == nil || said != err.Error() && time.Since(logged) > time.Minute {
				logged = time.Now()
				m.Log.Error(job+" has failed, and is tried again", "error", err)
			}
			pause = pauses.NextBackOff()
		}
		_ = site.Sleep(ctx, pause)
	}
}

func (m *Manager) supervise(ctx context.Context) error {
	demands, err := m.Client.demands(ctx, m.Server, m.DirectOnly)
	if err != nil {
		return err
	}
	return errors.Join(m.ensureAgents(ctx, agentsNeeded(demands)), m.launchRuns(ctx, demands))
}

// launchRuns launches each run once. Every manager does this, because the process that began
// the run may have died before launching it.
func (m *Manager) launchRuns(ctx context.Context, demands []demand) (failures error) {
	launched := map[stamp.Stamp]bool{}
	for _, d := range demands {
		if d.run == nil {
			continue
		}
		if !m.launched[d.run.Stamp] {
			if err := m.Client.launch(ctx, d.run); err != nil {
				failures = errors.Join(failures, err)
				continue
			}
			log := m.Log.With("service", d.service, "run", d.run.Stamp, "run_date", d.run.Date)
			log.Info("a run of " + cmp.Or(d.service, d.run.User) + " is under way")
			if d.run.Missed > 0 {
				log.Warn("earlier times were missed; gvbsvc service show lists them", "missed", d.run.Missed)
			}
		}
		launched[d.run.Stamp] = true
	}
	m.launched = launched
	return failures
}
