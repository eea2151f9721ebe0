package ops

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/onepass/onepass/control"
	"github.com/onepass/onepass/internal/offheap"
	"github.com/onepass/onepass/ops/bucket"
	"github.com/onepass/onepass/ops/site"
	"github.com/onepass/onepass/pipeline"
)

// stopTimeout is how long an attempt may take to stop, once it is no longer wanted.
const stopTimeout = 30 * time.Second

// Agent does one task at a time, and needs its process to itself.
type Agent struct {
	Server string
	// Number counts from 1. The agent works for every run that wants at least that many agents.
	Number int
	// DirectOnly makes the agent work on direct runs only.
	DirectOnly bool
	// ShapeHeap, if set, tunes the heap before the first task, as a command that runs one pass would.
	ShapeHeap func(*pipeline.Options)

	client *Client
	log    *os.File
	queues map[string]jetstream.Consumer
	// memory is the limit that the heap was last set for, or 0 before the first task.
	memory int64
	mutex  sync.Mutex
	status AgentStatus
}

// Run works until the agent is no longer wanted or has been replaced. Cancelling ctx hands the current
// task back to the queue. The agent keeps its log in the store, and never starts a NATS server.
func (a *Agent) Run(ctx context.Context, access site.Access) error {
	folder, err := site.OpenFolder(ctx, access.Store)
	if err != nil {
		return Refused(err)
	}
	access.Managed = true
	if a.client, err = Connect(ctx, access); err != nil {
		return err
	}
	defer a.client.Close()
	if err := a.register(ctx, folder); err != nil {
		return err
	}
	defer a.log.Close()
	beating, stop := context.WithCancel(ctx)
	var beats sync.WaitGroup
	beats.Go(func() {
		for beating.Err() == nil {
			a.report(beating)
			_ = site.Sleep(beating, heartbeat)
		}
	})
	why := a.work(ctx)
	stop()
	beats.Wait()

	a.logf("stopped: %v", why)
	a.update(func(s *AgentStatus) { s.State = Stopped })
	last, cancel := context.WithTimeout(context.WithoutCancel(ctx), heartbeat)
	defer cancel()
	a.report(last)
	if ctx.Err() != nil || errors.Is(why, errUnwanted) || errors.Is(why, errReplaced) {
		return nil
	}
	return why
}

// register begins a new session. An earlier process with the same ID sees the new session number, and stops.
func (a *Agent) register(ctx context.Context, folder site.Folder) error {
	id := agentID(a.Server, a.Number)
	session, err := a.client.sessions.Change(ctx, id, func(last *int) (*int, error) {
		if last == nil {
			return new(1), nil
		}
		return new(*last + 1), nil
	})
	if err != nil {
		return err
	}
	a.status = AgentStatus{
		ID: id, Session: *session, Server: a.Server, Process: os.Getpid(), State: Running,
		Log: fmt.Sprintf("%s-%s-%d.log", id, time.Now().Format("20060102-150405"), *session),
	}
	if a.log, err = folder.OpenLog(a.status.Log); err != nil {
		return err
	}
	a.queues = map[string]jetstream.Consumer{}
	a.logf("started as session %d, process %d", *session, os.Getpid())
	return debug.SetCrashOutput(a.log, debug.CrashOptions{})
}

func (a *Agent) update(change func(*AgentStatus)) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	before := a.status
	change(&a.status)
	if a.status.Task != before.Task || a.status.Progress != before.Progress {
		a.status.Advanced = time.Now()
	}
}

// logf writes to the agent's log. The first line also becomes the Message in the agent's status.
func (a *Agent) logf(format string, args ...any) {
	lines := strings.Split(fmt.Sprintf(format, args...), "\n")
	for _, line := range lines {
		_, _ = fmt.Fprintln(a.log, time.Now().Format("2006-01-02 15:04:05.000"), control.Printable(line))
	}
	a.update(func(s *AgentStatus) { s.Message = lines[0] })
}

// report sends a heartbeat. A failure is ignored, because the next heartbeat makes up for it.
func (a *Agent) report(ctx context.Context) {
	a.mutex.Lock()
	status := a.status
	a.mutex.Unlock()
	status.Heartbeat = time.Now()
	_ = a.client.agents.Put(ctx, status.key(), status)
}

var (
	errUnwanted = errors.New("no work wants this agent")
	errReplaced = errors.New("a later session has replaced this one")
)

// work handles tasks until the agent should stop, and returns the reason.
func (a *Agent) work(ctx context.Context) error {
	for ctx.Err() == nil {
		demands, err := a.demands(ctx)
		if err != nil {
			return err
		}
		message := a.fetch(ctx, demands)
		if message == nil {
			continue
		}
		if err := a.handle(ctx, message); err != nil {
			a.logf("handed the task back: %v", err)
			if later, ok := errors.AsType[postponed](err); ok {
				_ = message.NakWithDelay(later.pause)
			} else if ctx.Err() != nil || errors.Is(err, errWithdrawn) {
				_ = message.Nak() // Otherwise the lease runs out, which spaces the tries.
			}
		}
		a.update(func(s *AgentStatus) { s.Service, s.Next, s.Run, s.Task, s.Progress = "", "", "", "", "" })
	}
	return context.Cause(ctx)
}

// demands returns the demands that this agent serves, or an error that says why it should stop.
func (a *Agent) demands(ctx context.Context) ([]demand, error) {
	session, err := a.client.sessions.GetOr(ctx, a.status.ID, 0)
	if err != nil {
		return nil, err
	}
	if session != a.status.Session {
		return nil, errReplaced
	}
	demands, err := a.client.demands(ctx, a.Server, a.DirectOnly)
	demands = slices.DeleteFunc(demands, func(d demand) bool { return d.agents < a.Number })
	if err == nil && len(demands) == 0 {
		err = errUnwanted
	}
	return demands, err
}

// fetch returns a task from the first run that has one, or nil after a pause. It blocks only on the last run's queue.
func (a *Agent) fetch(ctx context.Context, demands []demand) jetstream.Msg {
	demands = slices.DeleteFunc(demands, func(d demand) bool { return d.run == nil })
	for i, d := range demands {
		message, err := a.fetchFrom(ctx, d.service, i == len(demands)-1)
		if err != nil {
			delete(a.queues, d.service) // It is opened afresh, in case its service was deleted and defined again.
			break
		}
		if message != nil || i == len(demands)-1 {
			return message
		}
	}
	_ = site.Sleep(ctx, poll)
	return nil
}

func (a *Agent) fetchFrom(ctx context.Context, service string, wait bool) (_ jetstream.Msg, err error) {
	if a.queues[service] == nil {
		if a.queues[service], err = a.client.openQueue(ctx, service); err != nil {
			a.logf("cannot open the queue %s: %v", queueName(service), err)
			return nil, err
		}
	}
	var batch jetstream.MessageBatch
	if wait {
		batch, err = a.queues[service].Fetch(1, jetstream.FetchMaxWait(5*poll))
	} else {
		batch, err = a.queues[service].FetchNoWait(1)
	}
	if err != nil {
		return nil, err
	}
	select {
	case message := <-batch.Messages():
		if message != nil {
			return message, nil
		}
		return nil, batch.Error()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

var errWithdrawn = errors.New("its service no longer wants this agent")

// handle does one task. It acknowledges the message only once the task is committed and the
// tasks that follow are queued.
func (a *Agent) handle(ctx context.Context, message jetstream.Msg) error {
	var t task
	if err := json.Unmarshal(a.client.state.Relocate(message.Data(), 0), &t); err != nil {
		return errors.Join(err, message.Term())
	}
	run, err := a.client.queued.Get(ctx, string(t.Run))
	if err != nil {
		return err
	}
	if run == nil {
		return message.Ack() // The run has been purged.
	}
	try := &attempt{client: a.client, task: t, run: run, pass: run.Passes[t.Pass-1].Absolute(), logf: a.logf}
	working, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	renewing, endLease := context.WithCancel(ctx)
	defer endLease()
	go a.keepLease(renewing, try, message, stop)

	if err = try.checkWanted(ctx); err == nil {
		err = a.perform(working, try, message)
	}
	try.ended.Store(true)
	if err != nil && !errors.Is(err, errObsolete) {
		return err
	}
	if err := a.client.advance(ctx, run); err != nil {
		return err
	}
	return message.Ack()
}

// keepLease renews the lease on a task, and stops the attempt if its result is no longer wanted. An attempt that hangs
// in a read or a write cannot be stopped, and may hold an output folder's lock. In that case the process exits.
func (a *Agent) keepLease(ctx context.Context, try *attempt, message jetstream.Msg, stop context.CancelCauseFunc) {
	var stopped time.Time
	for site.Sleep(ctx, heartbeat) == nil {
		_ = message.InProgress() // If the lease is lost, the task is only done twice.
		if err := try.checkWanted(ctx); errors.Is(err, errObsolete) {
			stop(err)
			stopped = cmp.Or(stopped, time.Now())
		}
		if !stopped.IsZero() && time.Since(stopped) > stopTimeout && !try.ended.Load() {
			a.logf("run %s, %v: hangs, so the agent ends", try.run.Stamp, try.task)
			os.Exit(pipeline.ExitFailed)
		}
	}
}

// perform makes the attempt, and commits it if it is the first to end.
func (a *Agent) perform(ctx context.Context, try *attempt, message jetstream.Msg) error {
	// The control may have changed while the agent waited for this task.
	demands, err := a.demands(ctx)
	try.agents = agentsFor(demands, try.run)
	if try.agents == 0 {
		return errors.Join(errWithdrawn, err)
	}
	delivery, err := message.Metadata()
	if err != nil {
		return err
	}
	a.update(func(s *AgentStatus) {
		s.Service, s.Run, s.Task = try.run.Service, try.run.Stamp, try.task.String()
		if i := slices.IndexFunc(demands, func(d demand) bool { return d.run != nil && d.service != s.Service }); i >= 0 {
			s.Next = demands[i].service
		}
	})
	tell := func(news string) { a.logf("run %s, %v: %s", try.run.Stamp, try.task, news) }
	tell(fmt.Sprint("began, delivery ", delivery.NumDelivered))

	var begun, history tries
	if delivery.NumDelivered > 1 {
		begun.Unfinished = 1
		if history, err = try.addTries(ctx, begun); err != nil {
			return err
		}
	}
	var result commit
	if history.Unfinished >= maxCrashes {
		result = commitOf(fmt.Errorf("%v: %d agents died at this task; see gvbsvc log, and try a lower --memory", try.task, maxCrashes))
	} else {
		a.configure(try, agentsNeeded(demands))
		defer try.storage.Close()
		result = try.do(ctx)
	}
	switch {
	case ctx.Err() != nil:
		tell(fmt.Sprint("dropped: ", context.Cause(ctx)))
		if begun.Unfinished > 0 && !errors.Is(context.Cause(ctx), errObsolete) {
			_, _ = try.addTries(ctx, tries{Unfinished: -1}) // If this fails, the attempt counts as a crash.
		}
		return context.Cause(ctx)
	case result.transient && history.Faults < try.run.Retries:
		_, _ = try.addTries(ctx, tries{Unfinished: -begun.Unfinished, Faults: 1}) // If this fails, the task has one more try.
		pause := retryPause(history.Faults + 1)
		return postponed{fmt.Errorf("it is tried again in %v, after: %s", pause.Round(time.Second), result.Message), pause}
	}
	result.Task, result.At = try.task.name(), time.Now()
	if _, err := a.client.commits.Create(ctx, try.task.key(), result); err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	tell(cmp.Or(result.Message, "done"))
	return nil
}

// configure gives an attempt its storage, and its share of the threads and memory of a
// machine that runs that many agents.
func (a *Agent) configure(try *attempt, agents int) {
	try.storage = bucket.New()
	try.storage.Temp = try.pass.Temp
	try.options = pipeline.Options{
		Temp: try.pass.Temp, MaxRejects: try.pass.MaxRejects, Log: a.log,
		Threads: cmp.Or(try.pass.Threads, max(runtime.GOMAXPROCS(0)/agents, 1)),
		Memory:  cmp.Or(try.pass.Memory, pipeline.DefaultMemory()/int64(agents)),
		Progress: func(p pipeline.Progress) {
			if p.Total > 0 {
				a.update(func(s *AgentStatus) { s.Progress = fmt.Sprintf("%s %d%%", p.Phase, min(100*p.Done/p.Total, 100)) })
			}
		},
	}
	const programOwn = 64 << 20
	switch memory := try.options.Memory; {
	case a.memory == 0 && a.ShapeHeap != nil:
		a.ShapeHeap(&try.options)
	case a.memory != memory:
		runtime.GC() // The first collection ends what ShapeHeap began.
		offheap.Limit(max(memory, programOwn))
	}
	a.memory = try.options.Memory
}
