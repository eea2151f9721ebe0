// Package pipeline runs passes: it is what the commands gvbmr95 and format do, as a Go API.
//
// [Run] does a whole pass. [Extract] and [Format] do its two halves, which may be on
// different machines, and give the same bytes. Each publishes its outputs only
// if the pass is in balance, and returns the control report that it wrote.
//
//	pass := pipeline.Pass{Definitions: []string{"pass.yaml"}, Bindings: []pipeline.Binding{{Name: "journal", Path: "jan.dat"}}}
//	report, err := pipeline.Run(ctx, pass, pipeline.Options{Out: "january"})
//	if err != nil {
//		log.Print(err)
//		os.Exit(pipeline.ExitCode(err))
//	}
//	for _, view := range report.Views {
//		fmt.Println(view.Name, view.RowsWritten, view.Totals)
//	}
//
// A pass may come from an embedded folder or from [InMemory], through [Pass.FS]. Its files may take their rows from a
// [Source], and its views give theirs to a [Sink], as structs with [Decimal] amounts. An [Exit] puts the program's
// own functions, or another program, into the run. docs/go-api.md is the guide.
//
// [Check], [Explain], [Dump], [Drill], [Verify] and [Compare] look at definitions, data and
// finished runs, and publish nothing. [Survey], [Drafts] and [Assemble] are for a
// scheduler that shares a pass among processes. Package author, beneath this one, writes pass files.
//
// Every error is an [*Error], which carries the exit code. Cancelling the context
// stops a run and leaves the last good outputs as they were. Any number of runs
// may go on at once, each with its own output folder.
package pipeline

import (
	"cmp"
	"runtime/debug"
)

// version is set by the release script.
var version string

// Version is that of the product, as control reports give it.
func Version() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		return cmp.Or(info.Main.Version, "(devel)")
	}
	return version
}
