package ops

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/onepass/onepass/ops/site"
)

// slot is the place of the agent with one number.
type slot struct {
	process *os.Process
	// ended is closed once the process has.
	ended chan struct{}
	// checked is when it was started, or last looked at, and silent is whether it then seemed dead.
	checked time.Time
	silent  bool
}

// staff keeps that many agents. Those beyond it leave of themselves, after their tasks.
func (m *Manager) staff(ctx context.Context, agents int) error {
	if m.Debug != nil {
		m.slots = m.slots[:min(agents, len(m.slots))]
	}
	if warning := Crowding(agents); warning != "" && agents > len(m.slots) {
		m.Log.Warn(warning)
	}
	for number := 1; number <= agents; number++ {
		if number <= len(m.slots) && (m.Debug != nil || !m.vacant(ctx, number)) {
			continue
		}
		s, err := m.start(number)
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

// vacant reports whether an agent has ended, or hangs. One that hangs has a while to wake, when it will
// find itself replaced. After that it is killed, as it may hold an output folder.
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
	id := agentID(m.Server, number)
	silent := m.silent(ctx, id, s)
	hangs := silent && s.silent
	s.checked, s.silent = time.Now(), silent
	if hangs {
		m.Log.Warn("an agent has missed its heartbeat, and is replaced", "agent", id, "pid", s.process.Pid)
		m.children.Go(func() { m.killIfSilent(ctx, id, s) })
	}
	return hangs
}

// wakePatience is how long a silent agent has to wake, once it has been replaced.
const wakePatience = 15 * time.Second

// killIfSilent returns once a replaced agent has ended. One that wakes may finish its task.
func (m *Manager) killIfSilent(ctx context.Context, id string, s *slot) {
	for {
		select {
		case <-s.ended:
			return
		case <-ctx.Done():
			return
		case <-time.After(wakePatience):
		}
		if m.silent(ctx, id, s) {
			m.Log.Warn("an agent hangs, and is killed", "agent", id, "pid", s.process.Pid)
			_ = s.process.Kill() // It may have ended this moment.
		}
	}
}

func (m *Manager) silent(ctx context.Context, id string, s *slot) bool {
	sessions, _ := m.Client.agents.Within(id).All(ctx)
	return slices.ContainsFunc(sessions, func(a AgentStatus) bool { return a.Process == s.process.Pid && a.dead() })
}

// start ties an agent's life to the manager's by a pipe, which closes however the manager ends.
func (m *Manager) start(number int) (*slot, error) {
	words := slices.Clone(m.AgentCommand)
	if m.DirectOnly {
		words = append(words, "--direct-only")
	}
	words = append(words, m.Server, strconv.Itoa(number))
	if m.Debug != nil {
		_, err := fmt.Fprintln(m.Debug, shellLine(words))
		return &slot{}, err
	}
	command := exec.CommandContext(m.dismissed, words[0], append(words[1:], "--managed")...)
	tie, err := command.StdinPipe()
	if err != nil {
		return nil, err
	}
	command.Cancel, command.WaitDelay = tie.Close, lease
	command.Stderr = slog.NewLogLogger(m.Log.With("agent", agentID(m.Server, number)).Handler(), slog.LevelError).Writer()
	if err := command.Start(); err != nil {
		return nil, err
	}
	s := &slot{process: command.Process, ended: make(chan struct{}), checked: time.Now()}
	m.children.Go(func() {
		defer close(s.ended)
		if err := command.Wait(); err != nil && m.dismissed.Err() == nil {
			m.Log.Error("an agent has died", "agent", agentID(m.Server, number), "pid", s.process.Pid, "error", err)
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
