package link

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/onepass/onepass/ops"
	"github.com/onepass/onepass/ops/site"
)

// Side is one of the two ends of a link.
type Side string

// The sides.
const (
	// Subscription is the end at the source.
	Subscription Side = "subscription"
	// Link is the end at the target.
	Link Side = "link"
)

// End is a subscription or a link.
type End struct {
	Name
	Class  ops.Class `json:"class"`
	Active bool      `json:"active"`
	// Announced is set once the other end has been asked to send again what this one may have refused.
	Announced bool `json:"announced"`

	// Into is the folder that a link imports to.
	Into string `json:"into,omitempty"`
	// Service, if any, is started on the files of each batch whose names match Files.
	Service string `json:"service,omitempty"`
	Files   string `json:"files,omitempty"`
	// Format, if any, is the folder for the outputs of the extracts of all the links that name it.
	Format string `json:"format,omitempty"`
	// AnyDate lets the link's extracts be formatted with others of another run date.
	AnyDate bool `json:"any_date,omitempty"`
}

func (e End) settled() bool { return e.Announced || !e.Active }

func (x *Exchange) ends(side Side) site.Table[End] {
	if side == Link {
		return x.links
	}
	return x.subscriptions
}

// Ends lists the subscriptions or the links, by site and export.
func (x *Exchange) Ends(ctx context.Context, side Side) ([]End, error) {
	ends, err := x.ends(side).All(ctx)
	slices.SortFunc(ends, func(a, b End) int { return a.compare(b.Name) })
	return ends, err
}

// Define adds a subscription or a link, or replaces the one of that name.
func (x *Exchange) Define(ctx context.Context, side Side, end End) error {
	config, err := x.SiteConfig()
	if err != nil {
		return err
	}
	if err := config.knows(end.Site); err != nil {
		return err
	}
	if err := end.Class.Check(); err != nil {
		return ops.Refused(err)
	}
	if side == Link {
		if end.Into == "" && end.Service == "" && end.Format == "" {
			return refuse("say what to do with the batches: give --into, --service or --format")
		}
		if end.AnyDate && end.Format == "" {
			return refuse("--any-date goes with --format")
		}
		if err := x.checkService(ctx, end); err != nil {
			return err
		}
		end.Into = cmp.Or(end.Into, x.path("imports"))
		for _, folder := range []*string{&end.Into, &end.Format} {
			if err := prepareFolder(folder); err != nil {
				return ops.Refused(err)
			}
		}
	}
	return x.ends(side).Put(ctx, end.key(), end)
}

// prepareFolder makes a folder, and gives it the one name that it has from anywhere.
func prepareFolder(path *string) (err error) {
	if *path == "" {
		return nil
	}
	if err = os.MkdirAll(*path, sharedFolder); err != nil {
		return err
	}
	if *path, err = filepath.Abs(*path); err == nil {
		*path, err = filepath.EvalSymlinks(*path)
	}
	return err
}

// SetActive makes an end active or inactive.
func (x *Exchange) SetActive(ctx context.Context, side Side, name Name, active bool) error {
	found, err := x.ends(side).Amend(ctx, name.key(), func(end *End) bool {
		end.Active, end.Announced = active, false
		return true
	})
	if err == nil && !found {
		return refuse("there is no %s %s", side, name)
	}
	return err
}

// Delete removes an end that has no message or batch. What it has imported is remembered.
func (x *Exchange) Delete(ctx context.Context, side Side, name Name) error {
	if end, err := x.ends(side).Get(ctx, name.key()); err != nil || end == nil {
		return cmp.Or(err, refuse("there is no %s %s", side, name))
	}
	its := Selection{Links: Range[Name]{name, name}}
	messages, err := x.Messages(ctx, its, side)
	if err != nil {
		return err
	}
	if len(messages) > 0 {
		return refuse("%s still has messages: wait for them, or use 'gvbsvc message delete %[1]s'", name)
	}
	if side == Link {
		if batches, err := x.Batches(ctx, its); err != nil || len(batches) > 0 {
			return cmp.Or(err, refuse("%s still has batches: wait for them, or use 'gvbsvc batch delete %[1]s'", name))
		}
	}
	return x.ends(side).Delete(ctx, name.key())
}

// Forget removes a peer that has no subscription or link, and with it its credential.
func (x *Exchange) Forget(ctx context.Context, peer string) error {
	for _, side := range []Side{Subscription, Link} {
		ends, err := x.Ends(ctx, side)
		if err != nil {
			return err
		}
		if i := slices.IndexFunc(ends, func(end End) bool { return end.Site == peer }); i >= 0 {
			return refuse("delete the %s %s first", side, ends[i].Name)
		}
	}
	return x.changeSiteConfig(ctx, func(config *SiteConfig) error {
		err := config.knows(peer)
		delete(config.Peers, peer)
		return err
	})
}

// openEnd returns an end that takes messages, or else says why it does not.
func (x *Exchange) openEnd(ctx context.Context, side Side, name Name) (end *End, refusal string, err error) {
	end, err = x.ends(side).Get(ctx, name.key())
	switch {
	case err != nil:
		return nil, "", err
	case end == nil:
		return nil, fmt.Sprintf("there is no %s %s", side, name), nil
	case !end.Active:
		return nil, fmt.Sprintf("the %s %s is inactive", side, name), nil
	}
	return end, "", nil
}
