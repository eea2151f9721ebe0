package ops

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/onepass/onepass/ops/site"
)

// Restore creates a store from a backup. A backup has no work files, so a service's
// unfinished run does its unpublished passes again, and a direct run is given up.
func Restore(ctx context.Context, backup, folder string) error {
	if err := site.Restore(ctx, backup, folder); err != nil {
		return Refused(err)
	}
	c, err := Connect(ctx, site.Access{Store: folder})
	if err != nil {
		return err
	}
	defer c.Close()
	runs, err := c.direct.All(ctx)
	if err != nil {
		return err
	}
	for _, run := range runs {
		if err := c.Cancel(ctx, &run, "its store was restored from a backup"); err != nil {
			return err
		}
	}
	return c.redoUnpublished(ctx)
}

// redoUnpublished has every unfinished run start its unpublished passes again. No agent may be at work.
func (c *Client) redoUnpublished(ctx context.Context) error {
	runs, err := c.direct.All(ctx)
	services, servicesErr := c.Services(ctx)
	if err = cmp.Or(err, servicesErr); err != nil {
		return err
	}
	for _, s := range services {
		if s.Current != nil {
			runs = append(runs, *s.Current)
		}
	}
	for _, run := range runs {
		table := c.commits.Within(string(run.Stamp))
		commits, err := table.All(ctx)
		if err != nil {
			return err
		}
		err = table.DeleteWhere(ctx, func(_ uint64, done commit) bool {
			digits, _, _ := strings.Cut(done.Task, "-")
			pass, _ := strconv.Atoi(digits)
			return !slices.ContainsFunc(commits, func(other commit) bool { return other.Task == publishTask(pass) })
		})
		if err != nil {
			return err
		}
	}
	return site.Retry(ctx, func(ctx context.Context) error { return c.tasks.Purge(ctx) })
}
