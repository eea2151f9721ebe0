package ops

import (
	"context"
	"errors"
	"slices"
	"syscall"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/onepass/onepass/ops/bucket"
	"github.com/onepass/onepass/pipeline"
)

const (
	// DefaultRetries is how often a service's task is tried again after a transient error. The pauses come to about four minutes.
	DefaultRetries = 5
	// maxCrashes is how many agents may die at one task before the task fails.
	maxCrashes = 10
)

// transientErrors are failures of a disk, a network or a machine, which may be gone at the next try.
var transientErrors = []error{
	syscall.EIO, syscall.ENOSPC, syscall.EDQUOT, syscall.ESTALE, syscall.ETIMEDOUT, syscall.ECONNRESET, syscall.ENOTCONN,
	syscall.EHOSTDOWN, syscall.EHOSTUNREACH, syscall.ENETUNREACH, syscall.EMFILE, syscall.ENFILE, syscall.ENOMEM,
	bucket.ErrUnavailable, pipeline.ErrCommitted,
}

// IsTransient reports whether an error may be gone at the next try. Bad data and bad definitions are never transient.
func IsTransient(err error) bool {
	_, badData := errors.AsType[*pipeline.DataError](err)
	return !badData && slices.ContainsFunc(transientErrors, func(fault error) bool { return errors.Is(err, fault) })
}

// retryPause is the pause after a task's nth fault.
func retryPause(faults int) (pause time.Duration) {
	pauses := backoff.ExponentialBackOff{InitialInterval: 2 * time.Second, Multiplier: 3, RandomizationFactor: 0.2, MaxInterval: 5 * time.Minute}
	for range faults {
		pause = pauses.NextBackOff()
	}
	return pause
}

// tries counts how the attempts at a task went. Nothing is recorded when the first attempt
// begins, so most tasks cost no write.
type tries struct {
	// Unfinished counts the later attempts that began, and were not handed back: the one under way, and those whose agents died.
	Unfinished int `json:"Unfinished"`
	// Faults counts the attempts that met a transient error.
	Faults int `json:"Faults"`
}

// addTries adds to a task's tries, even while the agent is being stopped.
func (a *attempt) addTries(ctx context.Context, more tries) (total tries, err error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), lease/2)
	defer cancel()
	_, err = a.client.tries.Change(ctx, a.task.key(), func(old *tries) (*tries, error) {
		if total = more; old != nil {
			total = tries{old.Unfinished + more.Unfinished, old.Faults + more.Faults}
		}
		return &total, nil
	})
	return total, err
}

// postponed is an error that hands a task back, to be tried again after a pause.
type postponed struct {
	error
	pause time.Duration
}
