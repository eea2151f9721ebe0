package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/onepass/onepass/internal/control"
	"github.com/onepass/onepass/ops"
	"github.com/onepass/onepass/ops/site"
	"github.com/onepass/onepass/ops/stamp"
)

const (
	// stampsAtOnce share one write to the disk.
	stampsAtOnce         = 100
	maxJobs, maxToVerify = 256, 10_000_000
)

func stampCommand() *cobra.Command {
	command := &cobra.Command{Use: "stamp", Short: "Print unique, ascending stamps", Args: cobra.NoArgs}
	flags := command.Flags()
	count := flags.IntP("count", "n", 1, "draw `N` stamps; with --verify, N in each process (default then 10000)")
	verify := flags.Bool("verify", false, "draw from several processes at once, and check for duplicates and gaps")
	jobs := flags.Int("jobs", 5, "with --verify, use `N` processes")
	command.RunE = func(command *cobra.Command, _ []string) error {
		if *verify && !flags.Changed("count") {
			*count = 10_000
		}
		switch {
		case *count < 1 || *jobs < 1:
			return errors.New("-n and --jobs count from 1")
		case !*verify:
			return coded(drawStamps(command, *count))
		case *jobs > maxJobs || *count > maxToVerify / *jobs:
			return fmt.Errorf("--verify is limited to %d processes, and %s stamps in all", maxJobs, control.Count(maxToVerify))
		}
		return coded(verifyStamps(command, *jobs, *count))
	}
	return command
}

func drawStamps(command *cobra.Command, count int) error {
	ctx := command.Context()
	source, done, err := stampSource(ctx)
	if err != nil {
		return ops.Refused(err)
	}
	defer done()
	for ; count > 0; count -= stampsAtOnce {
		stamps, err := source.Draw(ctx, min(count, stampsAtOnce))
		if err != nil {
			return err
		}
		var lines []byte
		for _, s := range stamps {
			lines = append(append(lines, s...), '\n')
		}
		if _, err := command.OutOrStdout().Write(lines); err != nil {
			return err
		}
	}
	return nil
}

// stampSource knows that a store that has never had a server needs only its lock file.
func stampSource(ctx context.Context) (source *stamp.Source, done func(), err error) {
	if access.Server == "" {
		if folder, err := site.OpenFolder(ctx, access.Store); err != nil || !folder.Served() {
			return stamp.Local(folder), func() {}, err
		}
	}
	s, err := site.Connect(ctx, access)
	if err != nil {
		return nil, nil, err
	}
	source, err = stamp.Open(ctx, s)
	return source, s.Close, err
}

func verifyStamps(command *cobra.Command, jobs, count int) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	drawn := make([][]stamp.Stamp, jobs)
	group, ctx := errgroup.WithContext(command.Context())
	for i := range drawn {
		group.Go(func() error {
			job := exec.CommandContext(ctx, self, "stamp", "-n", strconv.Itoa(count),
				"--store", access.Store, "--server", access.Server, "--credential", access.Credential, "--tls-ca", access.CA)
			job.Stderr = os.Stderr
			lines, err := job.Output()
			for line := range strings.FieldsSeq(string(lines)) {
				drawn[i] = append(drawn[i], stamp.Stamp(line))
			}
			if err == nil && (len(drawn[i]) != count || !slices.IsSorted(drawn[i])) {
				err = fmt.Errorf("process %d did not draw %d stamps in ascending order", i+1, count)
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	all := slices.Concat(drawn...)
	slices.Sort(all)
	if err := stamp.Verify(all); err != nil {
		return err
	}
	_, err = fmt.Fprintf(command.OutOrStdout(), "%s, %s in each process: all ascending, with no duplicates and no gaps.\n", control.Plural(len(all), "stamp"), control.Count(count))
	return err
}
