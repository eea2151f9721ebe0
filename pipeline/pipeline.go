// Package pipeline runs passes: it is what the commands gvbmr95 and format do, as a Go API.
//
// Run does a whole pass. Extract and Format do its two halves, which may be on
// different machines, and give the same bytes. Each publishes its outputs only
// if the pass is in balance, and returns the control report that it wrote.
// Check, Explain, Dump, Drill, Verify and Compare look at definitions, data and
// finished runs, and publish nothing.
//
// Every error is an *Error, which carries the exit code. Cancelling the context
// stops a run and leaves the last good outputs as they were. Any number of runs
// may go on at once, each with its own output folder.
package pipeline

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"runtime/debug"

	"github.com/KimMachineGun/automemlimit/memlimit"

	"github.com/onepass/onepass/internal/control"
	"github.com/onepass/onepass/internal/store"
)

// Options say where and how a pass runs. The zero value gives every default.
type Options struct {
	// Out is the folder for the outputs and the control report; the default is "out".
	Out string
	// Temp is the folder for what does not fit in Memory; the default is the system's.
	Temp string
	// Threads defaults to all the cores that the process may use. Fewer run if Memory is too small for them.
	Threads int
	// Memory is the bytes that the run may hold; the default is DefaultMemory.
	// Garbage comes on top, unless the program also calls debug.SetMemoryLimit.
	Memory int64
	// BatchSize is the most records that the interpreter takes at a time; 0 is the fastest.
	BatchSize int
	// MaxRejects is how many unreadable records may be set aside.
	MaxRejects int64
	// Trace, if set, filters the logic-table trace; an empty filter passes everything.
	Trace *string
	// Log takes the trace and any warnings about the definitions; nil drops them.
	Log io.Writer
	// Progress, if set, is called from any thread as work gets done.
	Progress func(Progress)
	// Storage holds the inputs, temporary files and outputs; the default is
	// LocalStorage. Definitions are always local files.
	Storage Storage
}

// Progress says how far a phase has come.
type Progress struct {
	// Phase is "extract", which counts bytes, or "format", which counts rows.
	Phase string
	// Total is -1 if it is not known.
	Done, Total int64
}

// withDefaults fills in what the options leave open.
func (o Options) withDefaults() (Options, error) {
	if o.MaxRejects < 0 {
		return o, errors.New("--max-rejects cannot be negative")
	}
	if min(int64(o.Threads), o.Memory, int64(o.BatchSize)) < 0 {
		return o, errors.New("threads, memory and batch size cannot be negative")
	}
	if o.Threads > maxThreads {
		return o, fmt.Errorf("a run is limited to %d threads", maxThreads)
	}
	o.Out, o.Temp, o.Threads = cmp.Or(o.Out, "out"), cmp.Or(o.Temp, os.TempDir()), cmp.Or(o.Threads, runtime.GOMAXPROCS(0))
	if o.Memory == 0 {
		o.Memory = DefaultMemory()
	}
	o.Threads = int(min(int64(o.Threads), max(o.Memory/threadMemory, alwaysThreads)))
	if o.Log == nil {
		o.Log = io.Discard
	}
	if o.Progress == nil {
		o.Progress = func(Progress) {}
	}
	if o.Storage == nil {
		o.Storage = LocalStorage()
	}
	return o, nil
}

const (
	maxThreads = 1024
	// A thread has buffers of its own in every phase, so past alwaysThreads each must have threadMemory.
	alwaysThreads, threadMemory = 8, 8 << 20
)

// DefaultMemory is half of what the machine, or the process's cgroup, allows.
func DefaultMemory() int64 {
	allowed, err := memlimit.FromSystem()
	if err != nil {
		allowed = 2 << 30
	}
	if limit, err := memlimit.FromCgroup(); err == nil {
		allowed = min(allowed, limit)
	}
	return int64(allowed / 2)
}

// LocalStorage is the file system, with standard input and output as the path "-".
func LocalStorage() Storage { return store.NewLocal() }

// version is set by the release script.
var version string

// Version is that of the product, as control reports give it.
func Version() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		return cmp.Or(info.Main.Version, "(devel)")
	}
	return version
}

// The exit codes, which follow batch convention.
const (
	// ExitDone is for a run that is in balance.
	ExitDone = control.ExitDone
	// ExitWarnings is for one in balance, with rejects or mainframe-rule events that were allowed.
	ExitWarnings = control.ExitWarnings
	// ExitRefused is for bad options or definitions: nothing ran.
	ExitRefused = control.ExitRefused
	// ExitFailed is for a failure of data or I/O: nothing was published.
	ExitFailed = control.ExitFailed
)

// Error is a failure with its exit code. It may wrap views.Diagnostics, a *DataError or ErrBusy.
type Error struct {
	// Code is ExitRefused or ExitFailed.
	Code int
	Err  error
}

func (e *Error) Error() string { return e.Err.Error() }
func (e *Error) Unwrap() error { return e.Err }

// ExitCode returns the code that an error of this package carries, and ExitDone for nil.
func ExitCode(err error) int {
	if err == nil {
		return ExitDone
	}
	if coded, ok := errors.AsType[*Error](err); ok {
		return coded.Code
	}
	return ExitFailed
}

func refused(err error) error { return withCode(ExitRefused, err) }

func failed(err error) error {
	if errors.Is(err, store.ErrTarget) {
		return refused(err)
	}
	return withCode(ExitFailed, err)
}

// withCode gives an error that code, unless it is nil or has one.
func withCode(code int, err error) error {
	if _, coded := errors.AsType[*Error](err); coded || err == nil {
		return err
	}
	return &Error{code, err}
}
