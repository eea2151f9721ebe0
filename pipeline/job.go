package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"strconv"
	"time"

	"github.com/onepass/onepass/internal/control"
	"github.com/onepass/onepass/internal/store"
	"github.com/onepass/onepass/pipeline/internal/parms"
	"github.com/onepass/onepass/pipeline/internal/rejects"
	"github.com/onepass/onepass/sortphase"
)

// job is one command that reads data. A scan adds the extract phase to it, and a formatting the format phase.
type job struct {
	Options
	parms *parms.Parms
	// ctx is cancelled at the first failure, to release threads that wait on one another.
	ctx    context.Context
	cancel context.CancelCauseFunc

	// stage is the folder, if the job has one.
	stage   store.Stage
	folder  store.Folder
	scratch store.Scratch
	// pool is nil until something is to be sorted.
	pool    *sortphase.Pool
	streams []*stream
	report  *Report
	// writers names the views that write each output, by its name or that of its set.
	writers map[string][]string

	// phase is the report's current one, and spilled what the sort had written when it started.
	phase        string
	phaseStarted time.Time
	spilled      int64
}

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
	return &job{Options: options, parms: given, writers: map[string][]string{}, phase: "compile", phaseStarted: started, report: &Report{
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
	j.scratch = j.Storage.Scratch(j.Temp)
	folder := rejects.Hold(opened, j.Storage, j.Out, j.scratch)
	defer folder.Close()
	j.folder, j.stage = folder, folder

	err = cmp.Or(work(), folder.Place(context.WithoutCancel(ctx)))
	j.enter("")
	if j.pool != nil {
		err = errors.Join(err, j.pool.Close())
	}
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
	if j.pool != nil {
		sorted := j.pool.Stats()
		ended.Memory += sorted.PeakMemory
		ended.Spilled = sorted.SpilledBytes - j.spilled
		j.spilled = sorted.SpilledBytes
	}
	j.report.Phases = append(j.report.Phases, ended)
	j.phase, j.phaseStarted = phase, time.Now()
}

// formatMemory is the format phase's share: room for the parts that threads have rendered but not yet written.
func (j *job) formatMemory() int64 { return j.Memory / 8 }

// memoryLeft is what remains besides the bytes taken, the format phase and the program itself, and at least an eighth.
func (j *job) memoryLeft(taken int64) int64 {
	const program = 40 << 20 // its code, the runtime and some garbage
	return max(j.Memory-taken-j.formatMemory()-min(program, j.Memory/8*5), j.Memory/8)
}

// startSorting gives the sort the memory that is left besides the bytes taken.
func (j *job) startSorting(taken int64) {
	j.pool = sortphase.NewPool(j.memoryLeft(taken), j.Threads, j.scratch)
}
