package pipeline

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/onepass/onepass/control"
	"github.com/onepass/onepass/views"
)

// ReportRefusal marks the outputs in options.Out as outdated, if a run was refused for a mistake in one of the
// definition files that made them. It does so as a failed run does, with control-report.failed.*, and returns the refusal.
// Any other error leaves the folder alone. Run and Extract call it themselves.
func ReportRefusal(ctx context.Context, refusal error, options Options) error {
	mistakes, diagnosed := errors.AsType[views.Diagnostics](refusal)
	options, err := options.withDefaults()
	if !diagnosed || err != nil {
		return refusal
	}
	last, err := control.Read(ctx, options.Storage, options.Out)
	if err != nil || !slices.ContainsFunc(mistakes, func(d views.Diagnostic) bool { return definedBy(last, d.At.File) }) {
		return refusal
	}
	if err := last.Outdate(ctx, options.Storage, options.Out, refusal, ExitRefused); err != nil {
		return fmt.Errorf("%w\nand the outputs in %s could not be marked as outdated: %w", refusal, options.Out, err)
	}
	return refusal
}

// definedBy reports whether a file is among the definitions of a run.
func definedBy(run *Report, file string) bool {
	file, _ = filepath.Abs(file) // Without a working folder it matches nothing.
	return slices.ContainsFunc(run.Definitions, func(d control.Definition) bool {
		return filepath.Clean(d.Path) == file || filepath.Join(run.WorkingFolder, d.Path) == file
	})
}
