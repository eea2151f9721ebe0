package link

import (
	"context"
	"fmt"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/onepass/onepass/control"
	"github.com/onepass/onepass/ops"
	"github.com/onepass/onepass/store"
)

// service returns one that has an activation queue.
func (x *Exchange) service(ctx context.Context, name string) (*ops.Service, error) {
	service, err := x.client.Service(ctx, name)
	if err == nil && (service == nil || service.Input == "") {
		return nil, refuse("there is no service %s with an activation queue: define one with --input", name)
	}
	return service, err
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

// activates reports whether a link gives its service the file of that name.
func (e End) activates(name string) bool {
	if e.Files == "" {
		return !strings.HasPrefix(name, store.ReportName+".") && !strings.HasPrefix(name, control.RejectsFolder+"/")
	}
	matched, _ := path.Match(e.Files, name) // The pattern was checked when the link was defined.
	return matched
}

// activate queues a batch's files for its link's service. Their keys keep a repeat from queueing them again.
func (x *Exchange) activate(ctx context.Context, b Batch, link End) error {
	kept := x.receivedFolder(b.Name, b.Number)
	if link.Service == "" || !exists(filepath.Join(string(kept), entriesFile)) {
		return nil // The entries go only once this has been done.
	}
	entries, err := kept.entries()
	if err != nil {
		return err
	}
	var files []ops.Activation
	for i, entry := range entries {
		if link.activates(entry.Name) {
			files = append(files, ops.Activation{Path: filepath.Join(b.Folder, entry.Name), Key: fmt.Sprintf("%s/%s/%d", b.Name, b.Stamp, i), At: time.Now()})
		}
	}
	_, err = x.client.Activate(ctx, link.Service, files...)
	return err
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
	var waiting []string
	for _, file := range service.Queue {
		if ofRun(file.Path) {
			waiting = append(waiting, file.Path)
		}
	}
	if len(waiting) > 0 {
		// Only the first can be under way, and the rest must not get their turn while this waits for it.
		if err := x.client.Deactivate(ctx, service.Name, waiting[1:]...); err != nil {
			return err
		}
		if err := x.client.Deactivate(ctx, service.Name, waiting[0]); err != nil {
			return err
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
