package ops

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/onepass/onepass/ops/site"
	"github.com/onepass/onepass/ops/stamp"
)

// AgentState says whether an agent lives.
type AgentState string

// The states of an agent. Dead is one that missed its heartbeat.
const (
	Running AgentState = "RUNNING"
	Stopped AgentState = "STOPPED"
	Dead    AgentState = "DEAD"
)

// AgentStatus is the last heartbeat of one start of an agent.
type AgentStatus struct {
	ID        string      `json:"id"`
	Session   int         `json:"session"`
	Server    string      `json:"server"`
	Process   int         `json:"pid"`
	State     AgentState  `json:"state"`
	Service   string      `json:"service"`
	Next      string      `json:"next_service"`
	Run       stamp.Stamp `json:"run"`
	Task      string      `json:"task"`
	Progress  string      `json:"progress"`
	Message   string      `json:"message"`
	Log       string      `json:"log"`
	Heartbeat time.Time   `json:"heartbeat"`
	// Advanced is when its Task or its Progress last changed.
	Advanced time.Time `json:"advanced,omitzero"`
}

func agentID(server string, number int) string { return fmt.Sprint(server, "-", number) }

func (s AgentStatus) key() string { return fmt.Sprint(s.ID, ".", s.Session) }

func (s AgentStatus) dead() bool { return s.State == Running && time.Since(s.Heartbeat) > lease }

// Agents lists each agent's latest session, preceded by its sessions of the last week that did not stop cleanly.
func (c *Client) Agents(ctx context.Context) ([]AgentStatus, error) {
	all, err := c.agents.All(ctx)
	slices.SortFunc(all, func(a, b AgentStatus) int {
		// The shorter id goes first, so that agent 9 comes before agent 10.
		return cmp.Or(cmp.Compare(a.Server, b.Server), cmp.Compare(len(a.ID), len(b.ID)), cmp.Compare(a.ID, b.ID), cmp.Compare(a.Session, b.Session))
	})
	list := []AgentStatus{}
	for i, status := range all {
		if status.dead() {
			status.State = Dead
		}
		if status.State != Stopped || i+1 == len(all) || all[i+1].ID != status.ID {
			list = append(list, status)
		}
	}
	return list, err
}

// managerSubject is where a server's manager takes requests. A request names a log, and the
// reply is the end of that log.
func managerSubject(server string) string { return "managers." + server }

// managed reports whether a server has its manager up.
func (c *Client) managed(ctx context.Context, server string) bool {
	return c.ping(ctx, managerSubject(server)) == nil
}

func (c *Client) ping(ctx context.Context, subject string) error {
	ctx, cancel := context.WithTimeout(ctx, heartbeat)
	defer cancel()
	_, err := c.Conn.RequestWithContext(ctx, subject, nil)
	return err
}

// logTail is the most of a log that is fetched from another server.
const logTail = 512 << 10

func readTail(folder site.Folder, name string) ([]byte, error) {
	file, err := os.Open(folder.LogPath(name))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	return io.ReadAll(io.NewSectionReader(file, max(info.Size()-logTail, 0), logTail))
}

// Log returns the log of an agent's session, or with 0 of its latest.
func (c *Client) Log(ctx context.Context, id string, session int) ([]byte, error) {
	latest, err := c.sessions.GetOr(ctx, id, 0)
	if err != nil {
		return nil, err
	}
	status, err := c.agents.Get(ctx, AgentStatus{ID: id, Session: cmp.Or(session, latest)}.key())
	if err != nil {
		return nil, err
	}
	if status == nil {
		return nil, refuse("there is no agent %s, or no such session of it; gvbsvc agents lists them", id)
	}
	if c.Folder != "" {
		if content, err := os.ReadFile(c.Folder.LogPath(status.Log)); err == nil {
			return content, nil
		}
	}
	reply, err := c.Conn.Request(managerSubject(status.Server), []byte(status.Log), lease)
	if errors.Is(err, nats.ErrNoResponders) || err == nil && len(reply.Data) == 0 {
		err = errors.New("no manager there can read it")
	}
	if err != nil {
		return nil, fmt.Errorf("%s is kept in the store of server %s: %w", status.Log, status.Server, err)
	}
	return reply.Data, nil
}
