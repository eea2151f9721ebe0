package ops

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/onepass/onepass/ops/site"
)

const (
	// poll is how often a process checks state that it is waiting on.
	poll = 100 * time.Millisecond
	// heartbeat is how often an agent reports, and renews the lease on its task.
	heartbeat = time.Second
	// lease is how long an agent may stay silent before it is dead, and its task goes to another.
	lease = 6 * time.Second
)

// queueName names the consumer of a service's tasks, or of those of direct runs.
func queueName(service string) string {
	if service == "" {
		return "direct"
	}
	return "service-" + service
}

// queueSubject returns the subject of the task with that key on a service's queue. The key
// ">" matches all the queue's tasks.
func queueSubject(service, key string) string { return "tasks." + queueName(service) + "." + key }

func (c *Client) openQueue(ctx context.Context, service string) (jetstream.Consumer, error) {
	return site.Get(ctx, func(ctx context.Context) (jetstream.Consumer, error) {
		return c.tasks.CreateOrUpdateConsumer(ctx, jetstream.ConsumerConfig{Durable: queueName(service), FilterSubject: queueSubject(service, ">"), AckWait: lease})
	})
}

func (c *Client) deleteQueue(ctx context.Context, service string) error {
	return site.Retry(ctx, func(ctx context.Context) error {
		if err := c.tasks.DeleteConsumer(ctx, queueName(service)); err != nil && !errors.Is(err, jetstream.ErrConsumerNotFound) {
			return err
		}
		return c.tasks.Purge(ctx, jetstream.WithPurgeSubject(queueSubject(service, ">")))
	})
}

// DeleteDirectQueue deletes the tasks of all direct runs.
func (c *Client) DeleteDirectQueue(ctx context.Context) error { return c.deleteQueue(ctx, "") }

// enqueue adds a task unless it is on the queue already. A task stays on the queue until it is acknowledged.
func (c *Client) enqueue(ctx context.Context, service string, t task) error {
	content, err := json.Marshal(t)
	if err != nil {
		return err
	}
	_, err = site.Get(ctx, func(ctx context.Context) (*jetstream.PubAck, error) {
		return c.JetStream.Publish(ctx, queueSubject(service, t.key()), content, jetstream.WithExpectLastSequencePerSubject(0))
	})
	if site.Conflict(err) {
		return nil
	}
	return err
}

// demand is the request of a service or a direct run for one server's agents: those numbered from 1 to agents.
type demand struct {
	service string
	agents  int
	// run is nil while the service waits.
	run *Run
}

// demands lists the demands on a server, by class and then by the age of their runs.
func (c *Client) demands(ctx context.Context, server string, directOnly bool) (list []demand, err error) {
	runs, err := c.direct.All(ctx)
	if err != nil {
		return nil, err
	}
	for _, run := range runs {
		list = append(list, demand{agents: run.Agents, run: &run})
	}
	if directOnly {
		return list, nil
	}
	services, err := c.Services(ctx)
	for _, s := range services {
		if s.Restarted {
			s.Current = nil
		}
		if s.Control != Stop && s.mayUse(server) {
			list = append(list, demand{service: s.Name, agents: s.Profile.agents(server, time.Now()), run: s.Current})
		}
	}
	slices.SortStableFunc(list, func(a, b demand) int {
		x, y := cmp.Or(a.run, &Run{}), cmp.Or(b.run, &Run{})
		return cmp.Or(cmp.Compare(x.Class, y.Class), cmp.Compare(x.Stamp, y.Stamp))
	})
	return list, err
}

// agentsNeeded returns how many agents meet all the demands. Services share agents, so that
// is the maximum and not the sum.
func agentsNeeded(demands []demand) (agents int) {
	for _, d := range demands {
		agents = max(agents, d.agents)
	}
	return agents
}

// agentsFor is how many agents the demands give a run.
func agentsFor(demands []demand, run *Run) int {
	return agentsNeeded(slices.DeleteFunc(slices.Clone(demands), func(d demand) bool { return d.service != run.Service || d.run == nil }))
}
