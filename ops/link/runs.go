package link

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/onepass/onepass/ops"
	"github.com/onepass/onepass/ops/site"
	"github.com/onepass/onepass/store"
)

// noteRuns finds the runs that have been published for an export since it last looked.
func (x *Exchange) noteRuns(ctx context.Context) error {
	return x.client.FollowEnded(ctx, x.noted, func(outcome ops.Outcome) error {
		if !outcome.Published() || outcome.Run.Export == "" {
			return nil
		}
		return x.unexported.Put(ctx, string(outcome.Run.Stamp), outcome)
	})
}

// errLost marks a run whose outputs will never be there to export.
var errLost = errors.New("it cannot be exported")

// exportRuns exports the services' runs in order. One that fails holds up those of its own export alone.
func (m *manager) exportRuns(ctx context.Context) error {
	resting, said := map[string]time.Time{}, map[string]string{}
	for {
		if err := cmp.Or(site.Sleep(ctx, glance), m.noteRuns(ctx)); err != nil {
			return err
		}
		outcomes, err := m.unexported.All(ctx)
		if err != nil {
			return err
		}
		now := time.Now()
		for _, outcome := range outcomes {
			run := outcome.Run
			if now.Before(resting[run.Export]) {
				continue
			}
			fault := m.exportRun(ctx, outcome)
			if fault != nil && ctx.Err() == nil && fault.Error() != said[run.Export] {
				said[run.Export] = fault.Error()
				m.log.Error("the run is not exported", "service", run.Service, "run", run.Stamp, "error", fault)
			}
			if errors.Is(fault, errLost) {
				err = m.lost.Put(ctx, run.Service, fmt.Sprintf("run %s: %v", run.Stamp, fault))
			} else if fault == nil {
				err = m.lost.Delete(ctx, run.Service)
			}
			if err != nil {
				return err
			}
			if fault != nil && !errors.Is(fault, errLost) {
				resting[run.Export] = time.Now().Add(retryWait)
			} else if err := m.unexported.Delete(ctx, string(run.Stamp)); err != nil {
				return err
			}
		}
	}
}

// exportRun exports the outputs of a run's last pass.
func (m *manager) exportRun(ctx context.Context, outcome ops.Outcome) error {
	name, err := ParseName(outcome.Run.Export)
	if err != nil {
		return fmt.Errorf("%w: %w", errLost, err)
	}
	out, started, err := lastOutputs(ctx, outcome)
	if err != nil {
		return err
	}
	e, repeat, err := m.Export(ctx, Request{Export: name, Paths: []string{out}, Stamp: outcome.Run.Stamp, started: started, occasion: outcome.Run.Occasion})
	if errors.Is(err, errReplaced) {
		return fmt.Errorf("%w: %s no longer holds the outputs of %s; give the service an --out with {run} in it", errLost, out, outcome.Run.Stamp)
	}
	if err == nil && !repeat {
		m.log.Info(fmt.Sprintf("the run is exported as %s, %s", name, e.Number), "service", outcome.Run.Service, "run", e.Stamp)
	} else if err == nil && e.Stamp != outcome.Run.Stamp {
		m.log.Warn(fmt.Sprintf("the run is not exported, as it repeats %s, %s", name, e.Number), "service", outcome.Run.Service, "run", outcome.Run.Stamp)
	}
	return err
}

// lastOutputs returns the folder of a run's last pass, and the start by which to know that pass's report there.
func lastOutputs(ctx context.Context, outcome ops.Outcome) (out string, started time.Time, err error) {
	last := len(outcome.Run.Passes) - 1
	pass := outcome.Run.Passes[last].Absolute()
	if store.IsURL(pass.Out) {
		return "", started, fmt.Errorf("%w: that needs outputs in a folder", errLost)
	}
	errNoReport := fmt.Errorf("%w: it has no copy of its control report, by which to know its outputs; export %s by hand", errLost, pass.Out)
	if len(outcome.Reports) <= last {
		return "", started, errNoReport
	}
	own, err := outcome.Report(ctx, last)
	if errors.Is(err, fs.ErrNotExist) {
		return "", started, errNoReport
	}
	if err != nil {
		return "", started, err
	}
	return pass.Out, own.Started, nil
}
