package author

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/onepass/onepass/pipeline"
	"github.com/onepass/onepass/records"
	"github.com/onepass/onepass/store"
	"github.com/onepass/onepass/views/starter"
)

// mostTotals bounds the patterns that init adds to `skip`, each of which takes another trial.
const mostTotals = 10

// prove runs the starter on its sample, in a temporary folder. It returns the request with which that
// succeeds, which skips any totals that the trials have met.
func prove(ctx context.Context, request starter.Request) (_ starter.Request, err error) {
	folder, err := os.MkdirTemp("", "onepass-init-")
	if err != nil {
		return request, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(folder)) }()
	for found := 0; ; found++ {
		trial := request
		trial.Folder = folder
		draft, err := starter.Write(ctx, store.NewLocal(), trial)
		if err != nil {
			return request, err
		}
		err = try(ctx, draft, filepath.Join(folder, strconv.Itoa(found)))
		total, isTotal := errors.AsType[*records.TotalError](err)
		switch {
		case err == nil:
			return request, nil
		case isTotal && total.SafePattern != "" && found < mostTotals:
			request.Skip = append(request.Skip, starter.Skip{Pattern: total.SafePattern, Why: fmt.Sprintf("%.60q looks like %s", total.Row, total.What)})
		case strings.Contains(err.Error(), "`skip"):
			return request, fmt.Errorf("%w\ninit takes `skip` as --skip PATTERN, and --skip '[]' says that no other row is a total", untried(err))
		default:
			return request, untried(err)
		}
	}
}

// try runs a draft whose paths start from the folder above out.
func try(ctx context.Context, draft starter.Draft, out string) error {
	pass := pipeline.Pass{Definitions: []string{out + ".yaml"}}
	if draft.Sampled > 0 {
		pass.Parms = []string{"SOURCE_RECORD_LIMIT=" + strconv.Itoa(draft.Sampled)}
	}
	if err := os.WriteFile(pass.Definitions[0], draft.Text, 0o600); err != nil {
		return err
	}
	_, err := pipeline.Run(ctx, pass, pipeline.Options{Out: out})
	return err
}

// untried explains the failure of a trial, without the place in a pass file that is no longer there.
func untried(err error) error {
	message := err.Error()
	if data, ok := errors.AsType[*pipeline.DataError](err); ok {
		placeless := *data
		placeless.Definition = ""
		message = placeless.Error()
	}
	return fmt.Errorf("no pass file was written, since it would not read the data: %s", message)
}
