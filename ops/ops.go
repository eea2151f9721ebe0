// Package ops runs passes unattended, on one machine or many. All its state is in NATS JetStream.
//
// A run goes through these steps:
//
//  1. A Service says what to run and when (service.go, definition.go). Files that it is to run on wait in its
//     activation queue (activation.go, watch.go).
//  2. The Manager of each server begins the runs that fall due (schedule.go), and keeps as many Agent
//     processes as the work needs (supervise.go).
//  3. Agents take the run's tasks from a work queue (agent.go, queue.go). Each try at a task is an attempt
//     (attempt.go, plan.go, publish.go).
//  4. An attempt records its result as the task's commit. The commits alone decide which tasks come next
//     (tasks.go, advance.go).
//  5. When no task is left, the run's Outcome is recorded and its service is updated.
//
// The tasks of each pass are
//
//	plan → for each stage (extract, for each share → rows, for each view that a later stage reads)
//	     → format, for each group of views → publish
//
// or, if the pass cannot be shared out, plan → whole → publish. A direct run is one that a
// command submits without a service (direct.go).
//
// There is no leader. A task may be delivered twice, even to two agents at once, so each attempt writes to a
// folder of its own, and the first to create the task's commit wins. An agent acknowledges a committed task only
// after it has queued the tasks that follow. So whichever process dies, some task is left to carry the run on.
//
// A Client is safe from several threads at once. This package builds on site (the store and its
// server), bucket (local files and S3) and stamp (the runs' names). Above it, link exchanges batches
// between sites, counter keeps counts, and node puts them all together in a manager's process.
package ops

import (
	"context"
	"fmt"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/onepass/onepass/ops/site"
	"github.com/onepass/onepass/ops/stamp"
	"github.com/onepass/onepass/pipeline"
)

// Client reads and changes the services and runs of a site.
type Client struct {
	*site.Site
	Stamps *stamp.Source

	state    site.Bucket
	settings site.Table[string]
	services site.Table[Service]
	// activated remembers the files that have been through an activation queue. watched has the
	// watched files that have been dealt with, and unqueued the copies that are not yet in a queue.
	activated site.Table[bool]
	watched   site.Table[watchedFile]
	unqueued  site.Table[unqueuedCopy]
	// direct holds the unfinished runs that belong to no service.
	direct  site.Table[Run]
	commits site.Table[commit]
	tries   site.Table[tries]
	// alerted names, for each failed run, the server that runs its --on-failure command.
	alerted site.Table[string]
	// queued and ended get one entry for each run, which never changes.
	queued site.Table[Run]
	ended  site.Table[Outcome]
	agents site.Table[AgentStatus]
	// sessions holds each agent's latest session number.
	sessions site.Table[int]
	tasks    jetstream.Stream
}

// The keys of the settings.
const (
	formatSetting = "format"
	// filesSetting is the folder or URL under which each run keeps its Files.
	filesSetting = "files"
)

// agentHistory is how long a stopped or dead agent stays listed.
const agentHistory = 7 * 24 * time.Hour

// Connect reaches a site. If it cannot, the error is a refusal, as nothing has run.
func Connect(ctx context.Context, access site.Access) (*Client, error) {
	s, err := site.Connect(ctx, access)
	if err != nil {
		return nil, Refused(err)
	}
	client, err := Open(ctx, s)
	if err != nil {
		s.Close()
		return nil, err
	}
	return client, nil
}

// Open returns a client of a connected site. It creates the site's streams if needed.
func Open(ctx context.Context, s *site.Site) (*Client, error) {
	state, err := s.MovableBucket(ctx, "services")
	if err != nil {
		return nil, err
	}
	c := &Client{
		Site:      s,
		state:     state,
		watched:   site.NewTable[watchedFile](state, "watched"),
		unqueued:  site.NewTable[unqueuedCopy](state, "unqueued"),
		tries:     site.NewTable[tries](state, "tries"),
		alerted:   site.NewTable[string](state, "alerted"),
		settings:  site.NewTable[string](state, "setting"),
		services:  site.NewTable[Service](state, "service"),
		activated: site.NewTable[bool](state, "activated"),
		direct:    site.NewTable[Run](state, "direct"),
		commits:   site.NewTable[commit](state, "commit"),
		queued:    site.NewTable[Run](state, "queued"),
		ended:     site.NewTable[Outcome](state, "ended"),
		sessions:  site.NewTable[int](state, "session"),
	}
	agents, err := s.Bucket(ctx, "agents", agentHistory)
	if err != nil {
		return nil, err
	}
	c.agents = site.NewTable[AgentStatus](agents, "agent")
	if c.Stamps, err = stamp.Open(ctx, s); err != nil {
		return nil, err
	}
	c.tasks, err = s.Stream(ctx, jetstream.StreamConfig{Name: "tasks", Subjects: []string{"tasks.>"}, Retention: jetstream.WorkQueuePolicy})
	if err != nil {
		return nil, err
	}
	return c, c.checkFormat(ctx)
}

// Refused gives an error, unless it is nil, the exit code of a bad request.
func Refused(err error) error {
	if err == nil {
		return nil
	}
	return &pipeline.Error{Code: pipeline.ExitRefused, Err: err}
}

// refuse is Refused for a new error.
func refuse(format string, args ...any) error { return Refused(fmt.Errorf(format, args...)) }
