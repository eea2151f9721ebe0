package main

import (
	"cmp"
	"context"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/onepass/onepass/cmd/internal/cli"
	"github.com/onepass/onepass/ops"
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
	address := command.Flags().String("address", "", "the `HOST:PORT` at which that site reaches this one (default that of --accept-sites)")
	trust := command.Flags().String("trust", "", "a PEM `FILE` of the authority behind this site's certificate, if that site's system does not know it")
	out := command.Flags().String("out", "", "the `FILE` to write (default SITE.invitation)")
	return exchanging(command, func(ctx context.Context, x *link.Exchange, args []string) error {
		guest, err := link.ParseName(args[0])
		if err != nil {
			return err
		}
		file := cmp.Or(*out, guest+".invitation")
		if err := x.Invite(ctx, guest, *address, *trust, file); err != nil {
			return err
		}
		command.PrintErrf("Wrote %s, which is a secret. Take it to %s, and give it to 'gvbsvc site join' there.\n", file, guest)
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
		file, err := os.Open(args[0])
		if err != nil {
			return ops.Refused(err)
		}
		content, err := io.ReadAll(io.LimitReader(file, 1<<20))
		if err := cmp.Or(err, file.Close()); err != nil {
			return ops.Refused(err)
		}
		invitation, err := x.Join(ctx, content)
		if err == nil {
			command.PrintErrf("This site is %s. Its manager connects to %s at %s.\n", invitation.Guest, invitation.Host, invitation.Address)
		}
		return err
	})
}

func listSitesCommand() *cobra.Command {
	type row struct {
		Name    string `json:"name"`
		Role    string `json:"role"`
		Address string `json:"address,omitempty"`
		State   string `json:"state,omitempty"`
	}
	command := &cobra.Command{Use: "list", Short: "List this site and those that it is joined to", Args: cobra.NoArgs}
	show := listing(command, []any{"SITE", "ROLE", "ADDRESS", "STATE"}, func(r row) []any { return []any{r.Name, r.Role, r.Address, r.State} })
	return exchanging(command, func(ctx context.Context, x *link.Exchange, _ []string) error {
		station, err := x.Station()
		if err != nil || station.Name == "" {
			return cmp.Or(err, show(nil))
		}
		rows := []row{{Name: station.Name, Role: "this site", Address: station.Listen}}
		for _, name := range station.PeerNames() {
			r := row{name, "guest", station.Peers[name].Address, "not connected"}
			if r.Address != "" {
				r.Role = "host"
			}
			if up, err := x.Connected(ctx, name); err != nil {
				return err
			} else if up {
				r.State = "connected"
			}
			rows = append(rows, r)
		}
		return show(rows)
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
