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

// agentProcess is the manager's record of one agent.
type agentProcess struct {
	process *os.Process
	// ended is closed when the process has exited.
	ended chan struct{}
	// checked is when the agent was started or last checked. silent is whether it had missed its heartbeat then.
	checked time.Time
	silent  bool
}

// ensureAgents keeps that many agents running. Surplus agents exit by themselves after their current tasks.
func (m *Manager) ensureAgents(ctx context.Context, agents int) error {
	if m.Debug != nil {
		m.agents = m.agents[:min(agents, len(m.agents))]
	}
	if warning := OverloadWarning(agents); warning != "" && agents > len(m.agents) {
		m.Log.Warn(warning)
	}
	for number := 1; number <= agents; number++ {
		if number <= len(m.agents) && (m.Debug != nil || !m.needsReplacing(ctx, number)) {
			continue
		}
		s, err := m.start(number)
		if err != nil {
			return fmt.Errorf("starting agent %s: %w", agentID(m.Server, number), err)
		}
		if number > len(m.agents) {
			m.agents = append(m.agents, nil)
		}
		m.agents[number-1] = s
	}
	return nil
}

// needsReplacing reports whether an agent has exited or hangs. An agent that hangs gets wakeTimeout to wake up
// and find that it has been replaced. After that it is killed, because it may hold an output folder's lock.
func (m *Manager) needsReplacing(ctx context.Context, number int) bool {
	s := m.agents[number-1]
	select {
	case <-s.ended:
		return true
	default:
	}
	if time.Since(s.checked) < 2*heartbeat {
		return false
	}
	// An agent must be silent at two checks, because after a failover every agent seems dead until its next heartbeat.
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

// wakeTimeout is how long a silent agent has to wake, once it has been replaced.
const wakeTimeout = 15 * time.Second

// killIfSilent waits for a replaced agent to exit, and kills it if it stays silent. An agent
// that wakes may finish its task.
func (m *Manager) killIfSilent(ctx context.Context, id string, s *agentProcess) {
	for {
		select {
		case <-s.ended:
			return
		case <-ctx.Done():
			return
		case <-time.After(wakeTimeout):
		}
		if m.silent(ctx, id, s) {
			m.Log.Warn("an agent hangs, and is killed", "agent", id, "pid", s.process.Pid)
			_ = s.process.Kill() // It may have ended this moment.
		}
	}
}

func (m *Manager) silent(ctx context.Context, id string, s *agentProcess) bool {
	sessions, _ := m.Client.agents.Within(id).All(ctx)
	return slices.ContainsFunc(sessions, func(a AgentStatus) bool { return a.Process == s.process.Pid && a.dead() })
}

// start starts an agent. The agent exits when its standard input closes, which happens however the manager ends.
func (m *Manager) start(number int) (*agentProcess, error) {
	words := slices.Clone(m.AgentCommand)
	if m.DirectOnly {
		words = append(words, "--direct-only")
	}
	words = append(words, m.Server, strconv.Itoa(number))
	if m.Debug != nil {
		_, err := fmt.Fprintln(m.Debug, shellLine(words))
		return &agentProcess{}, err
	}
	command := exec.CommandContext(m.agentsCtx, words[0], append(words[1:], "--managed")...)
	tie, err := command.StdinPipe()
	if err != nil {
		return nil, err
	}
	command.Cancel, command.WaitDelay = tie.Close, lease
	command.Stderr = slog.NewLogLogger(m.Log.With("agent", agentID(m.Server, number)).Handler(), slog.LevelError).Writer()
	if err := command.Start(); err != nil {
		return nil, err
	}
	s := &agentProcess{process: command.Process, ended: make(chan struct{}), checked: time.Now()}
	m.children.Go(func() {
		defer close(s.ended)
		if err := command.Wait(); err != nil && m.agentsCtx.Err() == nil {
			m.Log.Error("an agent has died", "agent", agentID(m.Server, number), "pid", s.process.Pid, "error", err)
			_ = site.Sleep(m.agentsCtx, heartbeat) // This slows the restarts of an agent that cannot start.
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
