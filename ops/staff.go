package ops

import (
	"context"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/onepass/onepass/ops/site"
)

// slot is the place of the agent with one number.
type slot struct {
	process int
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
		m.Say("%s", warning)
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
	id := agentID(m.Server, number)
	sessions, _ := m.Client.agents.Within(id).All(ctx)
	silent := slices.ContainsFunc(sessions, func(a AgentStatus) bool { return a.Process == s.process && a.dead() })
	hangs := silent && s.silent
	s.checked, s.silent = time.Now(), silent
	if hangs {
		m.Say("agent %s, process %d, has missed its heartbeat, and is replaced", id, s.process)
	}
	return hangs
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
