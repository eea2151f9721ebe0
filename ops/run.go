package ops

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/onepass/onepass/internal/store"
	"github.com/onepass/onepass/ops/bucket"
	"github.com/onepass/onepass/ops/site"
	"github.com/onepass/onepass/ops/stamp"
	"github.com/onepass/onepass/pipeline"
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

// Pass is a pass with all that an agent needs to run it.
type Pass struct {
	pipeline.Pass
	// Dir is the folder that relative paths start from.
	Dir string
	// Out is a folder or a URL, in which {run} stands for the run's stamp. The default is among the run's files.
	Out string
	// ExtractOnly stops after the extract phase, as gvbmr95 extract does.
	ExtractOnly bool `json:",omitempty"`
	// Threads and Memory are each agent's; the default is an even share of its machine.
	Threads    int    `json:",omitempty"`
	Memory     int64  `json:",omitempty"`
	Temp       string `json:",omitempty"`
	MaxRejects int64  `json:",omitempty"`
}

// NewPass returns a pass whose paths start from the current folder, with the options that can be passed on to agents.
func NewPass(pass pipeline.Pass, options pipeline.Options) (Pass, error) {
	if options.MaxRejects < 0 {
		return Pass{}, refuse("--max-rejects cannot be negative")
	}
	dir, err := os.Getwd()
	return Pass{
		Pass: pass, Dir: dir, Out: options.Out,
		Threads: options.Threads, Memory: options.Memory, Temp: options.Temp, MaxRejects: options.MaxRejects,
	}, Refused(errors.Join(err, bucket.Check(options.Out)))
}

// Run is one run of a list of passes, as it was queued.
type Run struct {
	Stamp stamp.Stamp
	// Service is empty for a run that was asked for directly.
	Service string `json:",omitempty"`
	User    string
	Class   Class
	// Export names the export that takes the run's files, if one does.
	Export string `json:",omitempty"`
	// Passes have their run date, their Out and any activated file filled in.
	Passes []Pass
	// Activated is the file from the activation queue.
	Activated string `json:",omitempty"`
	// Agents is how many agents a direct run wants on each server.
	Agents int `json:",omitempty"`
	// Files is the folder or URL of the run's manifest, reports and work files.
	Files string
}

// Outcome is how a run ended.
type Outcome struct {
	Run      Run
	Ended    time.Time
	ExitCode int
	// Message says why the run failed.
	Message string `json:",omitempty"`
	// Reports are the paths of the run's own copies of its control reports, for as many passes as wrote one.
	Reports []string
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

// prepare gives a run its stamp, and settles whatever its tasks must agree on.
func (c *Client) prepare(ctx context.Context, run Run) (*Run, error) {
	files, err := c.settings.Get(ctx, filesSetting)
	if err != nil {
		return nil, err
	}
	if files == nil {
		return nil, errors.New("no manager has run on this server yet: start one with gvbsvc manager")
	}
	if run.Stamp, err = c.Stamps.Next(ctx); err != nil {
		return nil, err
	}
	run.Files = store.Join(cmp.Or(run.Files, *files), string(run.Stamp))
	passes := make([]Pass, len(run.Passes))
	for i, pass := range run.Passes {
		today := time.Now().Format("20060102")
		pass.Parms = append([]string{"RUN_DATE=" + today, "BATCH_DATE=" + today}, pass.Parms...)
		pass.Out = cmp.Or(strings.ReplaceAll(pass.Out, "{run}", string(run.Stamp)), store.Join(run.Files, "out-"+strconv.Itoa(i+1)))
		passes[i] = pass
	}
	run.Passes = passes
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

// Purge forgets a run that has ended, and deletes its Files. Outputs that went elsewhere stay.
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
	if err := storage.RemoveAll(ctx, outcome.Run.Files); err != nil {
		return err
	}
	if err := c.queued.Delete(ctx, string(run)); err != nil {
		return err
	}
	return c.ended.Delete(ctx, string(run))
}
