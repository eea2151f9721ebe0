package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/onepass/onepass/cmd/internal/cli"
	"github.com/onepass/onepass/ops"
	"github.com/onepass/onepass/ops/link"
)

// rangeFlag is parsedFlag for a value or a range of them.
func rangeFlag[T comparable](command *cobra.Command, name, usage string, r *link.Range[T], parse func(string) (T, error)) {
	parsedFlag(command, name, usage, r, func(text string) (link.Range[T], error) { return link.ParseRange(text, parse) })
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

// search finds the batches or messages of a selection.
type search[T any] func(context.Context, *link.Exchange, link.Selection) ([]T, error)

func listCommand[T any](short string, find search[T], headings []any, cells func(T) []any) *cobra.Command {
	var show func([]T, error) error
	command := selecting("list", short, func(ctx context.Context, x *link.Exchange, s link.Selection) error { return show(find(ctx, x, s)) })
	show = listing(command, headings, cells)
	return command
}

func testCommand[T any](one, many string, find search[T]) *cobra.Command {
	return tallying("test", "Exit with 0 if there is such a "+one+", and 4 if not", many,
		func(ctx context.Context, x *link.Exchange, s link.Selection) (int, error) {
			found, err := find(ctx, x, s)
			return len(found), err
		})
}

// tallying is selecting for a command that says how many things it found or changed.
func tallying(verb, short, what string, act func(context.Context, *link.Exchange, link.Selection) (int, error)) *cobra.Command {
	var command *cobra.Command
	command = selecting(verb, short, func(ctx context.Context, x *link.Exchange, s link.Selection) error {
		return tally(command, what)(act(ctx, x, s))
	})
	return command
}

func batchCommand() *cobra.Command {
	var imported bool
	find := func(ctx context.Context, x *link.Exchange, s link.Selection) ([]link.Batch, error) {
		if imported {
			return x.Imports(ctx, s)
		}
		return x.Batches(ctx, s)
	}
	list := listCommand("List the batches to import", find, []any{"LINK", "RUN", "TRY", "STAMP", "FILES", "RECORDS", "BYTES", "STATE", "NOTE"},
		func(b link.Batch) []any {
			return []any{b.Name, b.Run, b.Try, b.Stamp, b.Files, b.Records, b.Bytes, b.State, b.Note}
		})
	test := testCommand("batch", "batches", find)
	for _, c := range []*cobra.Command{list, test} {
		c.Flags().BoolVar(&imported, "imported", false, "look instead at those that have been imported")
	}
	return group(&cobra.Command{Use: "batch", Short: "Look at and tidy the batches that have come from other sites"}, list, test,
		tallying("delete", "Delete batches before their import", "batches deleted",
			func(ctx context.Context, x *link.Exchange, s link.Selection) (int, error) {
				return x.DeleteBatches(ctx, s)
			}))
}

func messageCommand() *cobra.Command {
	command := &cobra.Command{Use: "message", Short: "Look at and tidy the export-done and import-done messages"}
	sides := []link.Side{link.Subscription, link.Link}
	command.PersistentFlags().Func("kind", "only messages of this `KIND`: export-done or import-done", func(text string) error {
		side, found := map[string]link.Side{"export-done": link.Subscription, "import-done": link.Link}[text]
		if !found {
			return errors.New("choose export-done or import-done")
		}
		sides = []link.Side{side}
		return nil
	})
	find := func(ctx context.Context, x *link.Exchange, s link.Selection) ([]link.Listed, error) {
		return x.Messages(ctx, s, sides...)
	}
	return group(command,
		listCommand("List the messages", find, []any{"KIND", "LINK", "RUN", "TRY", "STAMP", "ACCEPTED", "STATE", "REASON"},
			func(m link.Listed) []any {
				return []any{m.Kind, m.Name, m.Run, m.Try, m.Stamp, yesOrNo(m.Accepted), m.State, m.Reason}
			}),
		testCommand("message", "messages", find),
		tallying("delete", "Delete messages, so that they are never sent", "messages deleted",
			func(ctx context.Context, x *link.Exchange, s link.Selection) (int, error) {
				return x.DeleteMessages(ctx, s, sides...)
			}))
}

func resendCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "resend",
		Short: "Send messages again",
		Example: `  gvbsvc resend exports centre/sales --run 10..12
  gvbsvc resend imports --site leeds..york`,
	}
	resend := func(verb, short string, side link.Side) *cobra.Command {
		return tallying(verb, short, "messages to be sent again",
			func(ctx context.Context, x *link.Exchange, s link.Selection) (int, error) {
				return x.Resend(ctx, s, side)
			})
	}
	return group(command,
		resend("exports", "Send export-done messages again, with their batches", link.Subscription),
		resend("imports", "Send import-done messages again", link.Link))
}
