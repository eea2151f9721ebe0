package cli

import (
	"runtime"
	"runtime/debug"

	"github.com/onepass/onepass/internal/hugepage"
	"github.com/onepass/onepass/internal/offheap"
	"github.com/onepass/onepass/pipeline"
)

// KeepHeapTo settles the options' memory, and holds the whole process to it.
func KeepHeapTo(options *pipeline.Options) {
	if options.Memory == 0 {
		options.Memory = pipeline.DefaultMemory()
	}
	const code = 20 << 20 // the pages of the executable that a run touches
	// Below what the program itself needs, a limit would only keep the collector running.
	limit := max(options.Memory-code, 40<<20)
	const runtimeOwn = 16 << 20
	start := min(max(limit/8, 16<<20), 160<<20)

	// Page faults took 40% of a short run. A block that is advised and then freed,
	// untouched, leaves the heap room to grow into huge pages.
	usual := debug.SetGCPercent(-1)
	hugepage.Advise(make([]byte, start))
	runtime.GC()

	// Such a run is over before it has garbage worth collecting, so the next collection waits until that room is full.
	debug.SetMemoryLimit(start + runtimeOwn)
	runtime.AddCleanup(new([64]byte), func(struct{}) {
		debug.SetGCPercent(usual)
		offheap.Limit(limit)
	}, struct{}{})
}
