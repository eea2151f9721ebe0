package cli

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/onepass/onepass/pipeline"
)

// untilSignalled returns a context that the first SIGINT, SIGTERM or SIGHUP cancels. A second ends the process at once.
func untilSignalled() context.Context {
	// A closed pipe becomes an error of the write, so that the run can clean up.
	signal.Ignore(syscall.SIGPIPE)
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signals = append(signals, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), signals...)
	context.AfterFunc(ctx, stop)
	return ctx
}

// exitOnSignal ends the process as soon as the context is cancelled, until disarm is called. It is for
// work that heeds no context and has nothing to clean up, such as reading and compiling definitions.
func exitOnSignal(ctx context.Context, program string) (disarm func() bool) {
	return context.AfterFunc(ctx, func() {
		fmt.Fprintf(os.Stderr, "%s: the run was stopped: %v\n", program, context.Cause(ctx))
		os.Exit(pipeline.ExitFailed)
	})
}

// stopsAtOnce annotates a program that has nothing to clean up until it takes an output folder.
const stopsAtOnce = "stops at once"

// disarmKey finds, in a command's context, the disarm of exitOnSignal.
type disarmKey struct{}

// disarming is a storage that leaves signals to the run from the moment that it takes an output folder.
type disarming struct{ pipeline.Storage }

func (d disarming) OpenFolder(ctx context.Context, path string) (pipeline.Folder, error) {
	if disarm, ok := ctx.Value(disarmKey{}).(func() bool); ok && !disarm() && ctx.Err() != nil {
		return nil, context.Cause(ctx) // The process is ending.
	}
	return d.Storage.OpenFolder(ctx, path)
}
