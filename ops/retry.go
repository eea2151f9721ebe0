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
	// DefaultRetries is how often a service's task is tried again after a passing fault. The pauses come to about four minutes.
	DefaultRetries = 5
	// maxDeaths ends a task that kills every agent that takes it.
	maxDeaths = 10
)

// passingFaults are those of a disk, a network or a machine, which may be gone at the next try.
var passingFaults = []error{
	syscall.EIO, syscall.ENOSPC, syscall.EDQUOT, syscall.ESTALE, syscall.ETIMEDOUT, syscall.ECONNRESET, syscall.ENOTCONN,
	syscall.EHOSTDOWN, syscall.EHOSTUNREACH, syscall.ENETUNREACH, syscall.EMFILE, syscall.ENFILE, syscall.ENOMEM,
	bucket.ErrUnavailable, pipeline.ErrCommitted,
}

// Passing reports whether a fault may be gone at the next try. It never holds for bad data or bad definitions, which would only fail again.
func Passing(err error) bool {
	_, badData := errors.AsType[*pipeline.DataError](err)
	return !badData && slices.ContainsFunc(passingFaults, func(fault error) bool { return errors.Is(err, fault) })
}

// retryPause is the pause after a task's nth fault.
func retryPause(faults int) (pause time.Duration) {
	pauses := backoff.ExponentialBackOff{InitialInterval: 2 * time.Second, Multiplier: 3, RandomizationFactor: 0.2, MaxInterval: 5 * time.Minute}
	for range faults {
		pause = pauses.NextBackOff()
	}
	return pause
}

// tries counts what came of the attempts at a task. The first is not recorded, so that most tasks cost no write.
type tries struct {
	// Unfinished counts the later attempts that began, and were not handed back: the one under way, and those whose agents died.
	Unfinished int `json:"Unfinished"`
	// Faults counts the attempts that met a passing fault.
	Faults int `json:"Faults"`
}

// count adds to a task's tries, even while the agent is being stopped.
func (a *attempt) count(ctx context.Context, more tries) (total tries, err error) {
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

// postponed hands a task back, to be tried again after a pause.
type postponed struct {
	error
	pause time.Duration
}
