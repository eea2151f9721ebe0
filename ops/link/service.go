package link

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/onepass/onepass/internal/store"
	"github.com/onepass/onepass/ops"
	"github.com/onepass/onepass/ops/bucket"
	"github.com/onepass/onepass/ops/site"
	"github.com/onepass/onepass/ops/stamp"
	"github.com/onepass/onepass/pipeline"
)

func (x *Exchange) service(ctx context.Context, name string) (ops.Service, error) {
	services, err := x.client.Services(ctx)
	if i := slices.IndexFunc(services, func(s ops.Service) bool { return s.Name == name }); i >= 0 && services[i].Input != "" {
		return services[i], nil
	}
	return ops.Service{}, cmp.Or(err, refuse("there is no service %s with an activation queue: define one with --input", name))
}

func (x *Exchange) checkService(ctx context.Context, link End) error {
	if _, err := path.Match(link.Files, ""); err != nil || link.Files != "" && link.Service == "" {
		return refuse("--files takes a pattern such as '*.csv', and goes with --service")
	}
	if link.Service == "" {
		return nil
	}
	_, err := x.service(ctx, link.Service)
	return err
}

// activate queues a batch's files for its link's service. Their keys keep a repeat from queueing them again.
func (x *Exchange) activate(ctx context.Context, b Batch, link End) error {
	kept := x.batchShelf(b.Name, b.Number)
	if link.Service == "" || !exists(filepath.Join(string(kept), linesFile)) {
		return nil // The lines go only once this has been done.
	}
	lines, err := kept.lines()
	if err != nil {
		return err
	}
	var files []ops.Activation
	for i, line := range lines {
		wanted, _ := path.Match(link.Files, line.Name)
		if wanted || link.Files == "" && !strings.HasPrefix(line.Name, store.ReportName+".") && !strings.HasPrefix(line.Name, "rejects/") {
			files = append(files, ops.Activation{Path: filepath.Join(b.Folder, line.Name), Key: fmt.Sprintf("%s/%s/%d", b.Name, b.Stamp, i)})
		}
	}
	return x.client.Activate(ctx, link.Service, files...)
}

// withdraw undoes what the service has made of a run's earlier try: its files leave
// the queue, and its runs are purged. It fails while one of them is under way.
func (x *Exchange) withdraw(ctx context.Context, b Batch, link End) error {
	if link.Service == "" || b.Try == 1 {
		return nil
	}
	ofRun := func(path string) bool { return strings.HasPrefix(path, b.Folder+string(filepath.Separator)) }
	service, err := x.service(ctx, link.Service)
	if err != nil {
		return err
	}
	for _, file := range slices.Backward(service.Queue) {
		if ofRun(file.Path) {
			if err := x.client.Deactivate(ctx, service.Name, file.Path); err != nil {
				return err
			}
		}
	}
	runs, err := x.client.Runs(ctx)
	if err != nil {
		return err
	}
	for _, run := range runs {
		if run.Service == service.Name && ofRun(run.Activated) {
			if err := x.PurgeRun(ctx, run.Stamp); err != nil {
				return err
			}
		}
	}
	return nil
}

// PurgeRun deletes what bears a stamp: a service's run with its files and reports, and any batch
// exported under it. It deletes nothing if the run is still to be exported, or a message refers to it.
func (x *Exchange) PurgeRun(ctx context.Context, run stamp.Stamp) error {
	outcome, err := x.client.Outcome(ctx, run)
	if err != nil {
		return err
	}
	if err := cmp.Or(x.noteRuns(ctx), x.counters.CatchUp(ctx)); err != nil {
		return err
	}
	if waiting, err := x.unexported.Get(ctx, string(run)); err != nil || waiting != nil {
		return cmp.Or(err, refuse("run %s cannot be purged until it has been exported", run))
	}
	exports, err := x.Exports(ctx, Selection{})
	if err != nil {
		return err
	}
	if i := slices.IndexFunc(exports, func(e Export) bool { return e.Stamp == run }); i >= 0 {
		if _, err := x.purge(ctx, exports[i:i+1]); err != nil || outcome == nil {
			return err
		}
	}
	return x.client.Purge(ctx, run)
}

// noteRuns finds the runs that have been published for an export since it last looked.
func (x *Exchange) noteRuns(ctx context.Context) error {
	const key = "ended"
	mark, err := x.marks.Get(ctx, key)
	if err != nil {
		return err
	}
	return x.client.EndedSince(ctx, *cmp.Or(mark, new(uint64)), func(revision uint64, outcome ops.Outcome) error {
		if outcome.Published() && outcome.Run.Export != "" {
			if err := x.unexported.Put(ctx, string(outcome.Run.Stamp), outcome); err != nil {
				return err
			}
		}
		return x.marks.Put(ctx, key, revision)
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
				m.log.Printf("run %s of %s: not exported: %v", run.Stamp, run.Service, fault)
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
	pass := outcome.Run.Passes[len(outcome.Run.Passes)-1]
	name, err := ParseName(outcome.Run.Export)
	if err != nil || strings.Contains(pass.Out, "://") {
		return fmt.Errorf("%w: that needs a valid name, and outputs in a folder", errLost)
	}
	if !filepath.IsAbs(pass.Out) {
		pass.Out = filepath.Join(pass.Dir, pass.Out)
	}
	storage := bucket.New()
	defer storage.Close()
	own, err := pipeline.ReadReport(ctx, storage, outcome.Reports[len(outcome.Reports)-1])
	if err != nil {
		return err
	}
	if found, err := pipeline.ReadReport(ctx, nil, pass.Out); err != nil || !found.Started.Equal(own.Started) {
		return fmt.Errorf("%w: %s no longer holds the outputs of %s; give the service an --out with {run} in it", errLost, pass.Out, outcome.Run.Stamp)
	}
	e, repeat, err := m.Export(ctx, Request{Export: name, Paths: []string{pass.Out}, Stamp: outcome.Run.Stamp})
	if err == nil && !repeat {
		m.log.Printf("run %s of %s: exported as %s, %s", e.Stamp, outcome.Run.Service, name, e.Number)
	}
	return err
}
