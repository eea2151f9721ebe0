// Package ops runs passes unattended, on one machine or many.
//
// A Service says what to run and when. A Manager on each server starts services'
// runs as they fall due, and keeps as many Agent processes as the work asks for.
// Agents take tasks from a JetStream work queue. Each pass of a Run goes
//
//	plan → for each stage (extract, for each share → rows, for each view that a later stage reads)
//	     → format, for each group of views → publish
//
// or else, if it cannot be shared out, plan → whole → publish.
//
// No process leads. A task may be delivered twice, even to two agents at once, so
// each attempt writes under a name of its own, and the first to create the task's
// commit wins. Whoever finds a task committed queues what follows, and only then
// acknowledges it: whatever dies, some task is left to carry the run on.
//
// A Client is safe from several threads at once. Beneath this package, site is the store
// and its server, bucket the files, and stamp the runs' names. Above it, link joins sites,
// counter counts, and node puts them all together in a manager's process.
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
	// activated holds the marks of the activations that have left their queues, and watched the files that have landed.
	activated site.Table[bool]
	watched   site.Table[landed]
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

// Open creates the site's streams if it must.
func Open(ctx context.Context, s *site.Site) (*Client, error) {
	state, err := s.MovableBucket(ctx, "services")
	if err != nil {
		return nil, err
	}
	c := &Client{
		Site:      s,
		state:     state,
		watched:   site.NewTable[landed](state, "watched"),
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
