package pipeline

import (
	"context"
)

// Run does a whole pass, and publishes its outputs and control report. The
// report's ExitCode tells ExitDone from ExitWarnings. With an error of
// ExitFailed comes the report of the failure, if that could be written.
func Run(ctx context.Context, pass Pass, options Options) (*Report, error) {
	s, err := newScan("run", pass, options)
	if err != nil {
		return nil, err
	}
	return s.publish(ctx, func() (err error) {
		if err := s.load(Share{}, s.plan(s.streams)); err != nil {
			return err
		}
		f := s.startFormatting(s.program.Pass.RunDate)
		defer func() { err = f.end(err) }()
		s.startSorting(s.extract.Memory())
		if err := s.read(f.start); err != nil {
			return err
		}
		s.enter("sort and format")
		return f.formatAll(s.streams, f.drain)
	})
}
