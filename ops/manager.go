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
	// AgentCommand starts an agent, once its flags, its server and its number are added.
	AgentCommand []string
	// Debug, if set, has those commands printed to it instead.
	Debug io.Writer
	// DirectOnly leaves services alone.
	DirectOnly bool
	Log        *slog.Logger
	// Ended, if set, is told of each outcome as it is logged.
	Ended func(*Outcome)

	launched map[stamp.Stamp]bool
	slots    []*slot
	// dismissed ends when the agents are to hand back their tasks and go.
	dismissed context.Context
	children  sync.WaitGroup
	// troubles has the last fault of each duty whose latest try failed.
	troubles sync.Map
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
	// This tells the server of any stamps that the store gave out without it.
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
	_, err = m.Client.Conn.Subscribe(rollCallSubject, m.answerRollCall)
	return err
}

func (m *Manager) answerRollCall(request *nats.Msg) {
	p := presence{Server: m.Server}
	for duty, fault := range m.troubles.Range {
		p.Troubles = append(p.Troubles, fmt.Sprint(duty, ": ", fault))
	}
	slices.Sort(p.Troubles)
	answer, _ := json.Marshal(p) // Strings always have an encoding.
	_ = request.Respond(answer)
}

// WakeServices has this server's services that are under Auto owe a run.
func (m *Manager) WakeServices(ctx context.Context) error {
	services, err := m.Client.Services(ctx)
	for _, service := range services {
		_, wakeErr := m.Client.services.Amend(ctx, service.Name, func(s *Service) bool {
			s.owe()
			return s.Control == Auto && s.Current == nil && s.mayUse(m.Server)
		})
		err = errors.Join(err, wakeErr)
	}
	return err
}

// Run manages until the context ends. Its agents end with it.
func (m *Manager) Run(ctx context.Context) {
	m.dismissed, m.launched, m.slots = ctx, nil, nil
	defer m.children.Wait()
	if !m.DirectOnly {
		// Each has a goroutine of its own, as copying a file or running a command may take long.
		w := &watcher{Manager: m, storage: bucket.New(), folders: map[[2]string]*watchedFolder{}}
		m.children.Go(func() {
			defer w.storage.Close()
			m.Repeat(ctx, "watching folders", heartbeat/2, w.look)
		})
		m.children.Go(func() { m.Repeat(ctx, "deleting abandoned copies", lease/2, (&copySweeper{Manager: m}).look) })
		m.children.Go(func() { m.Repeat(ctx, "beginning runs", poll, m.schedule) })
		m.children.Go(func() { m.Repeat(ctx, "logging outcomes", 2*poll, m.announce) })
	}
	m.Repeat(ctx, "running agents", poll, m.review)
}

// Repeat does one of a manager's duties at intervals, until the context ends.
// A fault is logged at most once a minute, and shows in the site's Health for as long as it keeps coming back.
func (m *Manager) Repeat(ctx context.Context, duty string, interval time.Duration, do func(context.Context) error) {
	pauses := backoff.ExponentialBackOff{InitialInterval: heartbeat / 2, Multiplier: 2, MaxInterval: max(lease, interval)}
	defer m.troubles.Delete(duty)
	var logged time.Time
	for ctx.Err() == nil {
		pause := interval
		if err := do(ctx); err == nil {
			m.troubles.Delete(duty)
			pauses.Reset()
		} else if ctx.Err() == nil {
			if said, _ := m.troubles.Swap(duty, err.Error()); said == nil || said != err.Error() && time.Since(logged) > time.Minute {
				logged = time.Now()
				m.Log.Error(duty+" has failed, and is tried again", "error", err)
			}
			pause = pauses.NextBackOff()
		}
		_ = site.Sleep(ctx, pause)
	}
}

func (m *Manager) review(ctx context.Context) error {
	demands, err := m.Client.demands(ctx, m.Server, m.DirectOnly)
	if err != nil {
		return err
	}
	return errors.Join(m.staff(ctx, wanted(demands)), m.launchRuns(ctx, demands))
}

// launchRuns launches each run once. Every manager does, as whoever began it may have died before that.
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
