package control

import (
	"context"
	"time"

	"github.com/onepass/onepass/store"
)

// Outdate marks the outputs of this good run as outdated, by putting the report of a failure beside them in their folder.
// The run's page, verify, export and any pass that reads the outputs heed that as they do a later run's failure.
func (r *Report) Outdate(ctx context.Context, storage store.Storage, path string, cause error, exitCode int) error {
	failure := &Report{Version: Version, Product: r.Product, Command: r.Command, Started: time.Now()}
	for _, definition := range r.Definitions {
		failure.Definitions = append(failure.Definitions, Definition{Path: definition.Path})
	}
	failure.Conclude(cause)
	failure.ExitCode = exitCode
	documents, err := failure.Documents()
	if err != nil {
		return err
	}
	folder, err := storage.OpenFolder(ctx, path)
	if err != nil {
		return err
	}
	defer folder.Close()
	// Another run may have published there before the folder was taken.
	if now, err := readJSON(ctx, storage, store.Join(path, store.ReportName+".json")); err != nil || !now.Started.Equal(r.Started) {
		return err
	}
	return folder.Fail(documents)
}
