package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/onepass/onepass/cmd/internal/cli"
	"github.com/onepass/onepass/ops"
	"github.com/onepass/onepass/ops/link"
	"github.com/onepass/onepass/pipeline"
)

func rangeFlag[T comparable](command *cobra.Command, name, usage string, r *link.Range[T], parse func(string) (T, error)) {
	command.Flags().Func(name, usage, func(text string) (err error) {
		*r, err = link.ParseRange(text, parse)
		return err
	})
}

// selecting makes a command that acts on the batches or messages that its argument and flags pick.
func selecting(verb, short string, act func(context.Context, *link.Exchange, link.Selection) error) *cobra.Command {
	command := &cobra.Command{
		Use:   verb + " [SITE/EXPORT]",
		Short: short,
		Long:  short + ".\n\nThe link, and the value of each flag that selects, may be a range: FIRST..LAST, FIRST.. or ..LAST.",
		Args:  cli.Arguments(0, 1, "at most one link, or one range of links"),
	}
	var s link.Selection
	rangeFlag(command, "site", "only those of this other `SITE`", &s.Sites, link.ParseName)
	rangeFlag(command, "export", "only those of this `EXPORT`", &s.Exports, link.ParseName)
	rangeFlag(command, "run", "only those of this `RUN`", &s.Runs, link.ParseNumber)
	rangeFlag(command, "try", "only those of this `TRY`", &s.Tries, link.ParseNumber)
	return exchanging(command, func(ctx context.Context, x *link.Exchange, args []string) (err error) {
		if len(args) > 0 {
			if s.Links, err = link.ParseRange(args[0], link.Parse); err != nil {
				return err
			}
		} else if verb == "delete" {
			return ops.Refused(errors.New("name the link as SITE/EXPORT, or write .. for all links"))
		}
		return act(ctx, x, s)
	})
}

// tally says how many things a command found or changed. None is exit code 4.
func tally(command *cobra.Command, n int, err error, what string) error {
	if err == nil {
		_, err = fmt.Fprintf(command.OutOrStdout(), "%s: %d\n", what, n)
	}
	if err == nil && n == 0 {
		return cli.Status(pipeline.ExitWarnings)
	}
	return err
}

func batchCommand() *cobra.Command {
	command := &cobra.Command{Use: "batch", Short: "Look at and tidy the batches that have come from other sites"}
	var imported bool
	var show func([]link.Batch) error
	list := selecting("list", "List the batches to import", func(ctx context.Context, x *link.Exchange, s link.Selection) error {
		batches, err := x.Batches(ctx, s, imported)
		if err != nil {
			return err
		}
		return show(batches)
	})
	show = listing(list, []any{"LINK", "RUN", "TRY", "STAMP", "FILES", "RECORDS", "BYTES", "STATE", "NOTE"}, func(b link.Batch) []any {
		return []any{b.Name, b.Run, b.Try, b.Stamp, b.Files, b.Records, b.Bytes, b.State, b.Note}
	})
	test := selecting("test", "Exit with 0 if there is such a batch, and 4 if not", func(ctx context.Context, x *link.Exchange, s link.Selection) error {
		batches, err := x.Batches(ctx, s, imported)
		return tally(command, len(batches), err, "batches")
	})
	for _, c := range []*cobra.Command{list, test} {
		c.Flags().BoolVar(&imported, "imported", false, "look instead at those that have been imported")
	}
	return group(command, list, test,
		selecting("delete", "Delete batches before their import", func(ctx context.Context, x *link.Exchange, s link.Selection) error {
			n, err := x.DeleteBatches(ctx, s)
			return tally(command, n, err, "batches deleted")
		}))
}

func messageCommand() *cobra.Command {
	command := &cobra.Command{Use: "message", Short: "Look at and tidy the export-done and import-done messages"}
	sides := []link.Side{link.Subscription, link.Link}
	command.PersistentFlags().Func("kind", "only messages of this `KIND`: export-done or import-done", func(text string) error {
		side, found := map[string]link.Side{"export-done": link.Subscription, "import-done": link.Link}[text]
		if sides = []link.Side{side}; !found {
			return errors.New("choose export-done or import-done")
		}
		return nil
	})
	find := func(ctx context.Context, x *link.Exchange, s link.Selection) (all []link.Listed, err error) {
		for _, side := range sides {
			messages, err := x.Messages(ctx, side, s)
			if err != nil {
				return nil, err
			}
			all = append(all, messages...)
		}
		return all, nil
	}
	var show func([]link.Listed) error
	list := selecting("list", "List the messages", func(ctx context.Context, x *link.Exchange, s link.Selection) error {
		messages, err := find(ctx, x, s)
		if err != nil {
			return err
		}
		return show(messages)
	})
	show = listing(list, []any{"KIND", "LINK", "RUN", "TRY", "STAMP", "ACCEPTED", "STATE", "REASON"}, func(m link.Listed) []any {
		return []any{m.Kind, m.Name, m.Run, m.Try, m.Stamp, yesOrNo(m.Accepted), m.State, m.Reason}
	})
	return group(command, list,
		selecting("test", "Exit with 0 if there is such a message, and 4 if not", func(ctx context.Context, x *link.Exchange, s link.Selection) error {
			messages, err := find(ctx, x, s)
			return tally(command, len(messages), err, "messages")
		}),
		selecting("delete", "Delete messages, so that they are never sent", func(ctx context.Context, x *link.Exchange, s link.Selection) error {
			total := 0
			for _, side := range sides {
				n, err := x.DeleteMessages(ctx, side, s)
				if total += n; err != nil {
					return err
				}
			}
			return tally(command, total, nil, "messages deleted")
		}))
}

func resendCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "resend",
		Short: "Send messages again",
		Example: `  gvbsvc resend exports centre/sales --run 10..12
  gvbsvc resend imports --site leeds..york`,
	}
	resend := func(side link.Side) func(context.Context, *link.Exchange, link.Selection) error {
		return func(ctx context.Context, x *link.Exchange, s link.Selection) error {
			n, err := x.Resend(ctx, side, s)
			return tally(command, n, err, "messages to be sent again")
		}
	}
	return group(command,
		selecting("exports", "Send export-done messages again, with their batches", resend(link.Subscription)),
		selecting("imports", "Send import-done messages again", resend(link.Link)))
}
