package pipeline

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"time"

	"github.com/KimMachineGun/automemlimit/memlimit"

	"github.com/onepass/onepass/internal/budget"
	"github.com/onepass/onepass/store"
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
	// LocalStorage. Definitions are local files, or are in the pass's FS.
	Storage Storage
	// Began, if set, is the start that the control report gives. A scheduler sets it for Assemble, which ends a run that began earlier.
	Began time.Time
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
	if store.IsURL(o.Temp) {
		return o, fmt.Errorf("--temp takes a local folder, not %s", o.Temp)
	}
	o.Out = cmp.Or(o.Out, "out")
	o.Temp = cmp.Or(o.Temp, os.TempDir())
	o.Threads = cmp.Or(o.Threads, runtime.GOMAXPROCS(0))
	if o.Memory == 0 {
		o.Memory = DefaultMemory()
	}
	o.Threads = budget.New(o.Memory).Threads(o.Threads)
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

const maxThreads = 1024

// DefaultMemory is half of what the machine, or the process's cgroup, allows.
func DefaultMemory() int64 {
	allowed, err := memlimit.FromSystem()
	if err != nil {
		allowed = 2 << 30 // Any machine has as much.
	}
	if limit, err := memlimit.FromCgroup(); err == nil {
		allowed = min(allowed, limit)
	}
	return int64(allowed / 2)
}

// LocalStorage is the file system, with standard input and output as the path "-".
func LocalStorage() Storage { return store.NewLocal() }
