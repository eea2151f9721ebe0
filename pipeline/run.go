package pipeline

import (
	"context"
)

// Run does a whole pass, and publishes its outputs and control report. The
// report's ExitCode tells ExitDone from ExitWarnings. With an error of
// ExitFailed comes the report of the failure, if that could be written.
func Run(ctx context.Context, pass Pass, options Options) (_ *Report, err error) {
	defer func() { err = ReportRefusal(ctx, err, options) }()
	s, err := newScan("run", pass, options)
	if err != nil {
		return nil, err
	}
	return s.publishSettled(ctx, func() error {
		for _, stream := range s.streams {
			stream.outputs = true
		}
		if err := s.prepare(s.targets(s.streams)); err != nil {
			return err
		}
		return s.runStages()
	})
}
