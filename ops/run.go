package ops

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/onepass/onepass/ops/bucket"
	"github.com/onepass/onepass/ops/site"
	"github.com/onepass/onepass/ops/stamp"
	"github.com/onepass/onepass/pipeline"
	"github.com/onepass/onepass/store"
)

// Class ranks work, from 1, which goes first, to 3.
type Class int

// DefaultClass is the class of whatever is given none.
const DefaultClass Class = 2

// Check refuses a class that does not exist.
func (c Class) Check() error {
	if c < 1 || c > 3 {
		return fmt.Errorf("there is no class %d: give 1, 2 or 3", c)
	}
	return nil
}

// dateLayout is that of a run date.
const dateLayout = "20060102"

// Run is one run of a list of passes, as it was queued.
type Run struct {
	Stamp stamp.Stamp `json:"Stamp"`
	// Service is empty for a run that was asked for directly.
	Service string `json:"Service,omitempty"`
	User    string `json:"User"`
	Class   Class  `json:"Class"`
	// Export names the export that takes the run's files, if one does.
	Export string `json:"Export,omitempty"`
	// Passes have their run date, their placeholders and any activated file filled in.
	Passes []Pass `json:"Passes"`
	// Activated is the file from the activation queue.
	Activated  string      `json:"Activated,omitempty"`
	Activation *Activation `json:"Activation,omitempty"`
	// Receipt is the file to write once the activated file has been published.
	Receipt string `json:"Receipt,omitempty"`
	// Due is when the run fell due, and Date is its first pass's RUN_DATE. Version 1 recorded neither.
	Due  time.Time `json:"Due,omitzero"`
	Date string    `json:"Date,omitempty"`
	// Occasion identifies what caused the run: a due time of a frequency, or an activated file.
	// If a store restored from an earlier backup repeats the run, the repeat has a new Stamp but
	// the same Occasion. Other runs have no Occasion.
	Occasion string `json:"Occasion,omitempty"`
	// Missed counts the earlier times of the service's frequency that had no run.
	Missed int `json:"Missed,omitempty"`
	// Retries is how often a task is tried again after a transient error.
	Retries int `json:"Retries,omitempty"`
	// Refusal, if set, is why the run must fail before it does anything.
	Refusal string `json:"Refusal,omitempty"`
	// Agents is how many agents a direct run wants on each server.
	Agents int `json:"Agents,omitempty"`
	// Throwaway says that the run cannot outlive its command, so its work files need no syncs.
	Throwaway bool `json:"Throwaway,omitempty"`
	// Files is the folder or URL of the run's manifest, reports and work files.
	Files string `json:"Files"`
}

// Outcome is how a run ended.
type Outcome struct {
	Run      Run       `json:"Run"`
	Ended    time.Time `json:"Ended"`
	ExitCode int       `json:"ExitCode"`
	// Message says why the run failed.
	Message string `json:"Message,omitempty"`
	// Reports are the paths of the run's own copies of its control reports, for as many passes as wrote one.
	Reports []string `json:"Reports"`
	// Superseded says that another run replaced this run. That does not count as a failure of the service.
	Superseded bool `json:"Superseded,omitempty"`
}

// Status is published, failed or superseded.
func (o *Outcome) Status() string {
	switch {
	case o.Published():
		return "published"
	case o.Superseded:
		return "superseded"
	}
	return "failed"
}

// Summary is the first line of the Message.
func (o *Outcome) Summary() string {
	line, _, _ := strings.Cut(o.Message, "\n")
	return fmt.Sprintf("%.1000s", line)
}

// Duration is from the run's beginning to its end.
func (o *Outcome) Duration() time.Duration {
	return max(o.Ended.Sub(o.Run.Stamp.Time()), 0).Round(time.Millisecond)
}

// Published reports whether every pass published its outputs.
func (o *Outcome) Published() bool { return o.ExitCode <= pipeline.ExitWarnings }

// Err returns nil for a published run.
func (o *Outcome) Err() error {
	if o.Published() {
		return nil
	}
	return &pipeline.Error{Code: o.ExitCode, Err: errors.New(o.Message)}
}

// Report reads the run's copy of one of its Reports.
func (o *Outcome) Report(ctx context.Context, i int) (*pipeline.Report, error) {
	storage := bucket.New()
	defer storage.Close()
	return pipeline.ReadReport(ctx, storage, o.Reports[i])
}

// filesFolder returns where the site keeps the files of runs. Its first manager says so a moment after it can be reached.
func (c *Client) filesFolder(ctx context.Context) (string, error) {
	for deadline := time.Now().Add(lease); time.Now().Before(deadline); {
		if files, err := c.settings.GetOr(ctx, filesSetting, ""); files != "" || err != nil {
			return files, err
		}
		if err := site.Sleep(ctx, poll); err != nil {
			return "", err
		}
	}
	return "", errors.New("no manager has run on this server yet: start one with gvbsvc manager")
}

// prepare gives a run its stamp, and fixes the dates and paths that all its tasks must agree on.
func (c *Client) prepare(ctx context.Context, run Run) (*Run, error) {
	files, err := c.filesFolder(ctx)
	if err != nil {
		return nil, err
	}
	if run.Stamp, err = c.Stamps.Next(ctx); err != nil {
		return nil, err
	}
	run.Files = store.Join(cmp.Or(run.Files, files), string(run.Stamp))
	run.Due = cmp.Or(run.Due, time.Now())
	passes := make([]Pass, len(run.Passes))
	for i, pass := range run.Passes {
		pass.Parms = append([]string{"RUN_DATE=" + run.Due.Local().Format(dateLayout), "BATCH_DATE=" + run.Stamp.Time().Local().Format(dateLayout)}, pass.Parms...)
		pass = pass.forRun(string(run.Stamp), pass.runDate())
		pass.Out = cmp.Or(pass.Out, store.Join(run.Files, "out-"+strconv.Itoa(i+1)))
		passes[i] = pass
	}
	run.Passes, run.Date = passes, passes[0].runDate()
	return &run, nil
}

// Runs returns the runs in the order of their stamps.
func (c *Client) Runs(ctx context.Context) ([]Run, error) { return c.queued.All(ctx) }

// Outcome returns nil for a run that has not ended.
func (c *Client) Outcome(ctx context.Context, run stamp.Stamp) (*Outcome, error) {
	return c.ended.Get(ctx, string(run))
}

// FollowQueued visits the runs that have been queued since a mark, as site.Table.Follow does.
func (c *Client) FollowQueued(ctx context.Context, mark site.Mark, visit func(Run) error) error {
	return c.queued.Follow(ctx, mark, visit)
}

// FollowEnded is FollowQueued for the runs that have ended.
func (c *Client) FollowEnded(ctx context.Context, mark site.Mark, visit func(Outcome) error) error {
	return c.ended.Follow(ctx, mark, visit)
}

// Purge forgets a run that has ended, and deletes its Files. Outputs that went elsewhere
// stay. If this store is a copy, Files that belong to the original store stay too.
func (c *Client) Purge(ctx context.Context, run stamp.Stamp) error {
	outcome, err := c.Outcome(ctx, run)
	if err != nil {
		return err
	}
	if outcome == nil {
		return refuse("no run %s has ended", run)
	}
	storage := bucket.New()
	defer storage.Close()
	if c.owns(outcome.Run.Files, run.Time()) {
		if err := storage.RemoveAll(ctx, outcome.Run.Files); err != nil {
			return err
		}
		if file := outcome.Run.Activation; file != nil && outcome.Published() {
			discardCopies(ctx, *file)
		}
	}
	if err := errors.Join(c.alerted.Delete(ctx, string(run)), c.queued.Delete(ctx, string(run))); err != nil {
		return err
	}
	return c.ended.Delete(ctx, string(run))
}

// owns reports whether this store may delete a path that was made at the given time. If the
// store has been copied since then, a path outside its folder belongs to the original.
func (c *Client) owns(path string, made time.Time) bool {
	return c.Folder != "" && Within(path, string(c.Folder)) || !c.state.CopiedSince(made)
}
