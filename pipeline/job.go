package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"strconv"
	"sync"
	"time"

	"github.com/onepass/onepass/control"
	"github.com/onepass/onepass/exit/runner"
	"github.com/onepass/onepass/internal/budget"
	"github.com/onepass/onepass/pipeline/internal/kept"
	"github.com/onepass/onepass/pipeline/internal/parms"
	"github.com/onepass/onepass/pipeline/internal/rejects"
	"github.com/onepass/onepass/store"
)

// job is one command that reads data. A scan adds the extract phase to it.
type job struct {
	Options
	formatting
	parms  *parms.Parms
	budget *budget.Budget
	exits  *runner.Set
	// ctx is cancelled at the first failure, to release threads that wait on one another.
	ctx    context.Context
	cancel context.CancelCauseFunc

	// stage is the folder, if the job has one.
	stage  store.Stage
	folder store.Folder
	// scratch looks in its folder only once it is first needed.
	scratch scratch
	streams []*stream
	report  *Report
	// sources and sinks are a Go program's, and deliveries are the current attempt's rows for those sinks.
	sources    map[string]Source
	sinks      map[string]Sink
	deliveries deliveries
	// writers names the views that write each output, by its name or that of its set.
	writers map[string][]string

	// phase is the report's current one. In it, the sort has held at most sortMemory, and spilled bytes have gone to temporary files.
	phase               string
	phaseStarted        time.Time
	sortMemory, spilled int64
	// sortSpilled is how much of what the current pool has spilled is accounted for.
	sortSpilled int64
}

type scratch func() store.Scratch

func (s scratch) Temp() (store.Temp, error) { return s().Temp() }

func newJob(command string, parameters []string, options Options) (*job, error) {
	started := time.Now()
	options, err := options.withDefaults()
	if err != nil {
		return nil, refused(err)
	}
	given, err := parms.Parse(parameters, started)
	if err != nil {
		return nil, refused(err)
	}
	if given.Threads > 0 {
		options.Threads = int(min(int64(options.Threads), given.Threads))
	}
	if given.Trace && options.Trace == nil {
		options.Trace = new("")
	}
	return &job{Options: options, parms: given, scratch: sync.OnceValue(func() store.Scratch { return options.Storage.Scratch(options.Temp) }), budget: budget.New(options.Memory), writers: map[string][]string{}, phase: "compile", phaseStarted: started, report: &Report{
		Version: control.Version, Product: "Onepass " + Version(), Command: command, Started: started,
		Parameters: map[string]string{},
		Options:    map[string]string{"threads": strconv.Itoa(options.Threads), "memory": control.Size(options.Memory)},
	}}, nil
}

// publish does the work in the output folder, and then publishes either its files or the report of its failure.
func (j *job) publish(ctx context.Context, work func() error) (*Report, error) {
	j.ctx, j.cancel = context.WithCancelCause(ctx)
	defer j.cancel(nil)
	opened, err := j.Storage.OpenFolder(ctx, j.Out)
	if err != nil {
		return nil, failed(err)
	}
	j.scratch() // which clears away what killed runs have left there
	folder := rejects.Hold(opened, j.Storage, j.Out, j.scratch)
	defer folder.Close()
	j.folder, j.stage = folder, folder
	j.deliveries = deliveries{kept: kept.New(&j.budget.Rows, j.scratch)}
	defer j.deliveries.drop()

	err = cmp.Or(work(), folder.Place(context.WithoutCancel(ctx)))
	j.exits.Close()
	if !errors.Is(err, errStartAgain) {
		j.enterExits()
	}
	if err == nil {
		err = j.deliver()
	}
	j.enter("")
	if err == nil {
		err = j.report.Balance()
	}
	if err == nil {
		j.enterOutputs()
		j.enterEarlierOutputs()
		j.enterEarlierRejects()
		err = j.conclude(nil, j.folder.Publish)
	}
	if err == nil {
		return j.report, nil
	}
	if errors.Is(err, errStartAgain) {
		return nil, err
	}

	if err = failed(j.cause(ctx, err)); ExitCode(err) == ExitRefused || errors.Is(err, ErrCommitted) {
		return nil, err
	}
	j.enterKeptOnFailure()
	if reportErr := j.conclude(err, j.folder.Fail); reportErr != nil {
		return nil, fmt.Errorf("%w\nand the report of that could not be written: %w", err, reportErr)
	}
	return j.report, err
}

// cause looks behind the error of a thread that only saw the run cancelled.
func (j *job) cause(caller context.Context, err error) error {
	if cause := context.Cause(j.ctx); cause != nil && errors.Is(err, j.ctx.Err()) {
		err = cause
	}
	if caller.Err() != nil && errors.Is(err, context.Cause(caller)) {
		err = fmt.Errorf("the run was stopped: %w", err)
	}
	return err
}

// conclude gives the report its verdict, and hands over its three forms.
func (j *job) conclude(outcome error, publish func([]store.Document) error) error {
	if !j.Began.IsZero() {
		j.report.Started = j.Began
	}
	j.report.Conclude(outcome)
	documents, err := j.report.Documents()
	if err != nil {
		return err
	}
	return publish(documents)
}

// enter ends the current phase of the report, and starts another.
func (j *job) enter(phase string) {
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	ended := control.Phase{Name: j.phase, Seconds: time.Since(j.phaseStarted).Round(time.Microsecond).Seconds(), Memory: int64(memory.Sys - memory.HeapIdle)}
	j.noteSort()
	ended.Memory += j.sortMemory
	ended.Spilled = j.spilled
	j.report.Phases = append(j.report.Phases, ended)
	j.phase, j.phaseStarted, j.sortMemory, j.spilled = phase, time.Now(), 0, 0
}

// noteSort adds what the sort has taken to the current phase.
func (j *job) noteSort() {
	if j.pool != nil {
		sorted := j.pool.Stats()
		j.sortMemory = max(j.sortMemory, sorted.PeakMemory)
		j.spilled += sorted.SpilledBytes - j.sortSpilled
		j.sortSpilled = sorted.SpilledBytes
	}
}
