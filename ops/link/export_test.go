package link

import (
	"context"
	"errors"
	"log/slog"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/onepass/onepass/internal/tests/opstest"
	"github.com/onepass/onepass/ops"
	"github.com/onepass/onepass/ops/site"
	"github.com/onepass/onepass/pipeline"
	"github.com/onepass/onepass/store"
)

const copyPass = `files:
  sales: {paths: sales.csv, format: csv, fields: [{name: day, type: text}]}
views:
  all: {source: sales, columns: all}
`

// exporter is a site with a subscription to sales, and a pass whose outputs it can export.
type exporter struct {
	*manager
	t        *testing.T
	dir, out string
}

func newExporter(t *testing.T) exporter {
	client, err := ops.Connect(t.Context(), site.Access{Store: t.TempDir()})
	opstest.Must(t, err)
	t.Cleanup(client.Close)
	x, err := Open(t.Context(), client)
	opstest.Must(t, err)
	end := End{Name: Name{Site: "centre", Export: "sales"}}
	opstest.Must(t, x.subscriptions.Put(t.Context(), end.key(), end))
	return exporter{&manager{Exchange: x, log: slog.New(slog.DiscardHandler)}, t, t.TempDir(), t.TempDir()}
}

// run runs the pass as a service would.
func (e exporter) run(rows string) ops.Outcome {
	opstest.Write(e.t, filepath.Join(e.dir, "sales.csv"), rows)
	pass := pipeline.Pass{Definitions: []string{opstest.Write(e.t, filepath.Join(e.dir, "pass.yaml"), copyPass)}}
	report, err := pipeline.Run(e.t.Context(), pass, pipeline.Options{Out: e.out})
	opstest.Must(e.t, err)
	content, err := report.JSON()
	opstest.Must(e.t, err)
	kept := opstest.Write(e.t, filepath.Join(e.t.TempDir(), store.ReportName+".json"), string(content))
	return ops.Outcome{Run: ops.Run{Export: "sales", Passes: []ops.Pass{{Out: e.out}}}, Reports: []string{kept}}
}

// overtaking is a context under which a later run publishes: at the first request
// to the server, which asks for its Deadline, or else once the copy has begun.
type overtaking struct {
	context.Context
	inMidCopy bool
	staged    batchFolder
	publish   func()
}

func (e exporter) overtaken(inMidCopy bool) context.Context {
	return overtaking{e.t.Context(), inMidCopy, batchFolder(e.path("exports", "sales", "new")), sync.OnceFunc(func() { e.run("day\nTuesday\n") })}
}

func (o overtaking) Deadline() (time.Time, bool) {
	if !o.inMidCopy {
		o.publish()
	}
	return o.Context.Deadline()
}

func (o overtaking) Err() error {
	if exists(o.staged.file(0)) {
		o.publish()
	}
	return o.Context.Err()
}

func TestALaterRunNeverGetsIntoABatch(t *testing.T) {
	e := newExporter(t)
	for _, inMidCopy := range []bool{false, true} {
		outcome := e.run("day\nMonday\n")
		if err := e.exportRun(e.overtaken(inMidCopy), outcome); !errors.Is(err, errLost) {
			t.Errorf("a service's export, overtaken in mid-copy %v: %v", inMidCopy, err)
		}
	}
	e.run("day\nMonday\n")
	if _, _, err := e.Export(e.overtaken(true), Request{Export: "sales", Paths: []string{e.out}}); err == nil {
		t.Error("an export by hand took one run's output and another's report")
	}
	if batches, err := e.Exports(t.Context(), Selection{}); err != nil || len(batches) > 0 {
		t.Errorf("the batches are %+v, %v", batches, err)
	}
}

func TestALaterFailureDoesNotHoldUpAServicesExport(t *testing.T) {
	e := newExporter(t)
	outcome := e.run("day\nMonday\n")
	opstest.Write(t, filepath.Join(e.out, store.FailedReportName+".json"), "{}")
	opstest.Must(t, e.exportRun(t.Context(), outcome))
	if batches, err := e.Exports(t.Context(), Selection{}); err != nil || len(batches) != 1 {
		t.Errorf("the batches are %+v, %v", batches, err)
	}
}
