package ops

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strconv"
	"strings"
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
	// AgentCommand starts an agent, once its number is added.
	AgentCommand []string
	// Debug prints those commands to Commands instead.
	Debug    bool
	Commands io.Writer
	// DirectOnly leaves services alone.
	DirectOnly bool
	Log        io.Writer

	launched map[stamp.Stamp]bool
	slots    []*slot
	// dismissed ends when the agents are to hand back their tasks and go.
	dismissed context.Context
	children  sync.WaitGroup
}

// slot is the place of the agent with one number.
type slot struct {
	process int
	// ended is closed once the process has.
	ended chan struct{}
	// checked is when it was started, or last looked at, and silent is whether it then seemed dead.
	checked time.Time
	silent  bool
}

// Claim makes this the server's one manager. Runs can be submitted once it has returned.
func (m *Manager) Claim(ctx context.Context) error {
	if m.Client.Managed(ctx, m.Server) {
		return Refused(fmt.Errorf("server %s has a manager already; give this one another --name", m.Server))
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
		_, err := m.Client.settings.Create(ctx, "files", m.Files)
		return err
	}
	if err := m.Client.settings.Put(ctx, "files", m.Files); err != nil {
		return err
	}
	services, err := m.Client.Services(ctx)
	for _, service := range services {
		err = errors.Join(err, m.Client.change(ctx, service.Name, func(s *Service) (bool, error) {
			wakes := s.Control == Auto && s.Current == nil && s.mayUse(m.Server)
			s.Due = s.Due || wakes
			return wakes, nil
		}))
	}
	return err
}

// Run manages until the context ends. Its agents end with it.
func (m *Manager) Run(ctx context.Context) {
	var dismiss func()
	m.dismissed, dismiss = context.WithCancel(ctx)
	defer m.children.Wait()
	defer dismiss()
	for m.launched = map[stamp.Stamp]bool{}; ctx.Err() == nil; {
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
	}
	demands, err := m.Client.demands(ctx, m.Server, m.DirectOnly)
	if err != nil {
		return err
	}
	err = m.staff(ctx, wanted(demands))
	// Whoever began a run may have died before queueing it, so each manager does that once.
	launched := map[stamp.Stamp]bool{}
	for _, d := range demands {
		if d.run == nil {
			continue
		}
		if !m.launched[d.run.Stamp] {
			if launchErr := m.Client.launch(ctx, d.run); launchErr != nil {
				err = errors.Join(err, launchErr)
				continue
			}
			m.Say("run %s of %s is under way", d.run.Stamp, cmp.Or(d.service, d.run.User))
		}
		launched[d.run.Stamp] = true
	}
	m.launched = launched
	return err
}

// staff keeps that many agents. Those beyond it leave of themselves, after their tasks.
func (m *Manager) staff(ctx context.Context, agents int) error {
	if m.Debug {
		m.slots = m.slots[:min(agents, len(m.slots))]
	}
	if warning := Crowding(agents); warning != "" && agents > len(m.slots) {
		m.Say("%s", warning)
	}
	for number := 1; number <= agents; number++ {
		if number <= len(m.slots) && (m.Debug || !m.vacant(ctx, number)) {
			continue
		}
		s, err := m.start(append(slices.Clone(m.AgentCommand), strconv.Itoa(number)))
		if err != nil {
			return fmt.Errorf("starting agent %s: %w", agentID(m.Server, number), err)
		}
		if number > len(m.slots) {
			m.slots = append(m.slots, nil)
		}
		m.slots[number-1] = s
	}
	return nil
}

// vacant reports whether an agent has ended, or hangs. One that hangs is left to wake, when it will find itself replaced.
func (m *Manager) vacant(ctx context.Context, number int) bool {
	s := m.slots[number-1]
	select {
	case <-s.ended:
		return true
	default:
	}
	if time.Since(s.checked) < 2*heartbeat {
		return false
	}
	// It takes two looks, as after a failover every agent seems dead until its next heartbeat.
	id, wasSilent := agentID(m.Server, number), s.silent
	sessions, _ := m.Client.agents.Within(id).All(ctx)
	s.checked, s.silent = time.Now(), slices.ContainsFunc(sessions, func(a AgentStatus) bool { return a.Process == s.process && a.dead() })
	if wasSilent && s.silent {
		m.Say("agent %s, process %d, has missed its heartbeat, and is replaced", id, s.process)
	}
	return wasSilent && s.silent
}

// start ties an agent's life to the manager's by a pipe, which closes however the manager ends.
func (m *Manager) start(words []string) (*slot, error) {
	if m.Debug {
		_, err := fmt.Fprintln(m.Commands, shellLine(words))
		return &slot{}, err
	}
	command := exec.CommandContext(m.dismissed, words[0], append(words[1:], "--managed")...)
	tie, err := command.StdinPipe()
	if err != nil {
		return nil, err
	}
	command.Cancel, command.WaitDelay = tie.Close, lease
	// A pipe of its own keeps an agent from holding the manager's open.
	command.Stderr = struct{ io.Writer }{m.Log}
	if err := command.Start(); err != nil {
		return nil, err
	}
	s := &slot{process: command.Process.Pid, ended: make(chan struct{}), checked: time.Now()}
	m.children.Go(func() {
		defer close(s.ended)
		if err := command.Wait(); err != nil && m.dismissed.Err() == nil {
			m.Say("the agent that was process %d has died: %v", s.process, err)
			_ = site.Sleep(m.dismissed, heartbeat) // One that cannot start is not tried in a tight loop.
		}
	})
	return s, nil
}

func shellLine(words []string) string {
	quoted := slices.Clone(words)
	for i, word := range words {
		if strings.ContainsAny(word, " \t\"'$&()*;<>?[]`|#~!") {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}
