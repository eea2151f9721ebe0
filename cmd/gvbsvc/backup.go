package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/onepass/onepass/cmd/internal/cli"
	"github.com/onepass/onepass/ops"
	files "github.com/onepass/onepass/store"
)

func backupCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "backup FILE",
		Short: "Write the store to one file, even while its manager runs",
		Long:  "The file holds the store's credentials, and only its owner can read it.",
		Args:  cli.Arguments(1, 1, "the file to write"),
	}
	return connected(command, func(ctx context.Context, client *ops.Client, args []string) error {
		path, err := filepath.Abs(args[0])
		if err != nil {
			return err
		}
		if client.Folder != "" && ops.Within(path, string(client.Folder)) {
			return ops.Refused(fmt.Errorf("%s is within the store, and would be lost with it", args[0]))
		}
		draft, err := os.CreateTemp(filepath.Dir(path), files.DraftPrefix)
		if err != nil {
			return ops.Refused(err)
		}
		defer os.Remove(draft.Name())
		if err := errors.Join(client.Backup(ctx, draft), draft.Sync(), draft.Close()); err != nil {
			return err
		}
		return errors.Join(os.Rename(draft.Name(), path), files.OS.SyncDir(filepath.Dir(path)))
	})
}

func restoreCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "restore FILE",
		Short: "Make a store of a backup, in a new or empty folder",
		Args:  cli.Arguments(1, 1, "the backup"),
		RunE: func(command *cobra.Command, args []string) error {
			if access.Server != "" {
				return errors.New("a backup is restored to a store folder: give --store, and no --server")
			}
			return cli.Failed(ops.Restore(command.Context(), args[0], access.Store))
		},
	}
}
