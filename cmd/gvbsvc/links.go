package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/onepass/onepass/cmd/internal/cli"
	"github.com/onepass/onepass/ops"
	"github.com/onepass/onepass/ops/link"
)

// endCommand is the command subscription, or the command link.
func endCommand(side link.Side) *cobra.Command {
	command := &cobra.Command{
		Use:     string(side),
		Short:   "Say which sites this one sends an export to",
		Example: "  gvbsvc subscription add centre/sales",
	}
	if side == link.Link {
		command.Short = "Say which exports this site takes from others, and what it does with them"
		command.Example = `  gvbsvc link add leeds/sales --into inbox
  gvbsvc link add leeds/sales york/sales --format reports
  gvbsvc link add leeds/journal --service post --files '*.csv'`
	}
	setActive := func(active bool) endAction {
		return func(ctx context.Context, x *link.Exchange, name link.Name) error {
			return x.SetActive(ctx, side, name, active)
		}
	}
	return group(command, addEndCommand(side), listEndsCommand(side),
		onEnds("activate", "Let a "+string(side)+" work again, and have what it refused sent again", setActive(true)),
		onEnds("deactivate", "Make a "+string(side)+" refuse", setActive(false)),
		onEnds("delete", "Delete a "+string(side), func(ctx context.Context, x *link.Exchange, name link.Name) error {
			return x.Delete(ctx, side, name)
		}))
}

type endAction func(context.Context, *link.Exchange, link.Name) error

// onEnds makes a command that acts on each end that it is given.
func onEnds(verb, short string, act endAction) *cobra.Command {
	command := &cobra.Command{Use: verb + " SITE/EXPORT...", Short: short, Args: cli.Arguments(1, 0, "the other site and the export, as SITE/EXPORT")}
	return exchanging(command, func(ctx context.Context, x *link.Exchange, args []string) error {
		names, err := parseAll(args, link.Parse)
		if err != nil {
			return err
		}
		for _, name := range names {
			if err := act(ctx, x, name); err != nil {
				return err
			}
		}
		return nil
	})
}

func addEndCommand(side link.Side) *cobra.Command {
	var end link.End
	var inactive bool
	command := onEnds("add", "Define a "+string(side)+", or change one", func(ctx context.Context, x *link.Exchange, name link.Name) error {
		end.Name, end.Active = name, !inactive
		return x.Define(ctx, side, end)
	})
	flags := command.Flags()
	flags.IntVar((*int)(&end.Class), "class", int(ops.DefaultClass), "1, which goes first, 2 or 3")
	flags.BoolVar(&inactive, "inactive", false, "refuse until activated")
	if side == link.Link {
		flags.StringVar(&end.Into, "into", "", "copy each batch to `DIR`/SITE/EXPORT/run-NNNNNN (default in the store)")
		flags.StringVar(&end.Format, "format", "", "format each run's extracts into `DIR`/run-NNNNNN, with those of every link that names DIR")
		flags.BoolVar(&end.AnyDate, "any-date", false, "format this site's extracts with the others' even if its run date differs")
		flags.StringVar(&end.Service, "service", "", "put each batch's files in the activation queue of the service of this `NAME`")
		flags.StringVar(&end.Files, "files", "", "give the service only the files that match this `PATTERN` (default all but the control report and rejects)")
	}
	return command
}

func listEndsCommand(side link.Side) *cobra.Command {
	command := &cobra.Command{Use: "list", Short: "List the " + string(side) + "s", Args: cobra.NoArgs}
	headings := []any{"NAME", "CLASS", "ACTIVE", "INTO", "FORMAT", "SERVICE"}
	if side == link.Subscription {
		headings = headings[:3]
	}
	show := listing(command, headings, func(e link.End) []any {
		return []any{e.Name, e.Class, yesOrNo(e.Active), e.Into, e.Format, e.Service}[:len(headings)]
	})
	return exchanging(command, func(ctx context.Context, x *link.Exchange, _ []string) error {
		return show(x.Ends(ctx, side))
	})
}
