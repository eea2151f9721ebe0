package ops

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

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
	Log        io.Writer

	launched map[stamp.Stamp]bool
	slots    []*slot
	// dismissed ends when the agents are to hand back their tasks and go.
	dismissed context.Context
	children  sync.WaitGroup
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
	if err := m.Client.settings.Put(ctx, filesSetting, m.Files); err != nil {
		return err
	}
	return m.wakeServices(ctx)
}

// wakeServices has this server's services that are under Auto owe a run.
func (m *Manager) wakeServices(ctx context.Context) error {
	services, err := m.Client.Services(ctx)
	for _, service := range services {
		_, wakeErr := m.Client.services.Amend(ctx, service.Name, func(s *Service) bool {
			s.Due = true
			return s.Control == Auto && s.Current == nil && s.mayUse(m.Server)
		})
		err = errors.Join(err, wakeErr)
	}
	return err
}

// Run manages until the context ends. Its agents end with it.
func (m *Manager) Run(ctx context.Context) {
	var dismiss func()
	m.dismissed, dismiss = context.WithCancel(ctx)
	defer m.children.Wait()
	defer dismiss()
	for ctx.Err() == nil {
		pause := poll
		if err := m.review(ctx); err != nil && ctx.Err() == nil {
			m.Say("%v", err)
			pause = lease
		}
		_ = site.Sleep(ctx, pause)
	}
}

// Say adds a line to the Log.
func (m *Manager) Say(format string, args ...any) {
	_, _ = fmt.Fprintln(m.Log, time.Now().Format(time.DateTime), fmt.Sprintf(format, args...))
}

func (m *Manager) review(ctx context.Context) error {
	if !m.DirectOnly {
		if err := m.beginRuns(ctx); err != nil {
			return err
		}
	}
	demands, err := m.Client.demands(ctx, m.Server, m.DirectOnly)
	if err != nil {
		return err
	}
	return errors.Join(m.staff(ctx, wanted(demands)), m.launchRuns(ctx, demands))
}

// beginRuns begins the runs that this server's services owe.
func (m *Manager) beginRuns(ctx context.Context) error {
	services, err := m.Client.Services(ctx)
	if err != nil {
		return err
	}
	for _, s := range services {
		if s.mayUse(m.Server) && s.owesRun(time.Now()) {
			if err := m.Client.begin(ctx, s.Name); err != nil {
				return err
			}
		}
	}
	return nil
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
			m.Say("run %s of %s is under way", d.run.Stamp, cmp.Or(d.service, d.run.User))
		}
		launched[d.run.Stamp] = true
	}
	m.launched = launched
	return failures
}
