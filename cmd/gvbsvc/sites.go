package main

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"github.com/onepass/onepass/cmd/internal/cli"
	"github.com/onepass/onepass/ops/link"
)

func siteCommand() *cobra.Command {
	return group(&cobra.Command{
		Use:   "site",
		Short: "Join this site to others",
		Long: `One site accepts connections and invites the other, which joins it. Batches can then cross
either way, on the links that the two define.`,
		Example: `  centre$ gvbsvc manager --site centre --accept-sites 127.0.0.1:7422 &
  centre$ gvbsvc site invite leeds
  leeds$  gvbsvc site join leeds.invitation`,
	}, inviteCommand(), joinCommand(), listSitesCommand(), deleteSiteCommand())
}

func inviteCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "invite SITE",
		Short: "Write the invitation with which a site joins this one",
		Args:  cli.Arguments(1, 1, "the site to invite"),
	}
	var invite link.Invite
	flags := command.Flags()
	flags.StringVar(&invite.Address, "address", "", "the `HOST:PORT` at which that site reaches this one (default that of --accept-sites)")
	flags.StringVar(&invite.Trust, "trust", "", "a PEM `FILE` of the authority behind this site's certificate, if that site's system does not know it")
	flags.BoolVar(&invite.Renew, "renew", false, "give the site a new credential, and revoke the one that it has")
	flags.StringVar(&invite.File, "out", "", "the `FILE` to write (default SITE.invitation)")
	return exchanging(command, func(ctx context.Context, x *link.Exchange, args []string) error {
		guest, err := link.ParseName(args[0])
		if err != nil {
			return err
		}
		invite.File = cmp.Or(invite.File, guest+".invitation")
		if err := x.Invite(ctx, guest, invite); err != nil {
			return err
		}
		command.PrintErrf("Wrote %s, which is a secret. Take it to %s, and give it to 'gvbsvc site join' there.\n", invite.File, guest)
		return nil
	})
}

func joinCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "join INVITATION",
		Short: "Take up an invitation, and the name that it gives this site",
		Args:  cli.Arguments(1, 1, "the invitation's file"),
	}
	return exchanging(command, func(ctx context.Context, x *link.Exchange, args []string) error {
		invitation, err := x.Join(ctx, args[0])
		if err == nil {
			command.PrintErrf("This site is %s. Its manager connects to %s at %s.\n", invitation.Guest, invitation.Host, invitation.Address)
		}
		return err
	})
}

func listSitesCommand() *cobra.Command {
	command := &cobra.Command{Use: "list", Short: "List this site and those that it is joined to", Args: cobra.NoArgs}
	show := listing(command, []any{"SITE", "ROLE", "ADDRESS", "STATE"}, func(s link.Site) []any { return []any{s.Name, s.Role, s.Address, s.State} })
	return exchanging(command, func(ctx context.Context, x *link.Exchange, _ []string) error {
		return show(x.Sites(ctx))
	})
}

func deleteSiteCommand() *cobra.Command {
	command := &cobra.Command{Use: "delete SITE", Short: "Disconnect a site, and revoke its invitation", Args: cli.Arguments(1, 1, "the site")}
	return exchanging(command, func(ctx context.Context, x *link.Exchange, args []string) error {
		name, err := link.ParseName(args[0])
		if err != nil {
			return err
		}
		return x.Forget(ctx, name)
	})
}
