package site

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"syscall"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

const (
	// patience outlasts an election, and the start of a cluster.
	patience = time.Minute
	// tryTimeout ends a request that a dying leader took with it.
	tryTimeout = 3 * time.Second
)

// Retry makes a short call until it meets no failover, for up to a minute. A try
// that timed out may have taken effect, so the call must be safe to repeat.
func Retry(ctx context.Context, call func(context.Context) error) error {
	_, err := Get(ctx, func(ctx context.Context) (struct{}, error) { return struct{}{}, call(ctx) })
	return err
}

// Get is Retry for a call that has a result.
func Get[T any](ctx context.Context, call func(context.Context) (T, error)) (result T, err error) {
	pauses := &backoff.ExponentialBackOff{InitialInterval: 10 * time.Millisecond, Multiplier: 2, MaxInterval: 250 * time.Millisecond}
	_, gaveUp := backoff.Retry(ctx, func() (struct{}, error) {
		try, cancel := context.WithTimeout(ctx, tryTimeout)
		defer cancel()
		if result, err = call(try); Passing(err) {
			return struct{}{}, err
		}
		return struct{}{}, nil
	}, backoff.WithBackOff(pauses), backoff.WithMaxElapsedTime(patience))
	switch {
	case gaveUp == nil:
		return result, err
	case ctx.Err() != nil:
		return result, gaveUp
	}
	return result, fmt.Errorf("the server has not answered for a minute: %w", err)
}

// Sleep waits, unless the context ends first.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(d):
		return nil
	}
}

var passingErrors = []error{
	context.DeadlineExceeded, os.ErrDeadlineExceeded, errStoreHeld, nats.ErrTimeout, nats.ErrNoResponders, nats.ErrNoServers,
	nats.ErrConnectionReconnecting, nats.ErrDisconnected, jetstream.ErrNoStreamResponse, jetstream.ErrJetStreamNotEnabled,
}

var passingCodes = []jetstream.ErrorCode{
	10004, // the cluster is incomplete
	10005, // it has too few servers yet
	10008, // it has no leader
	10009, // this server has stopped leading
	10118, // the stream is offline
	10119, // the consumer is offline
	10158, // the same message is still on its way to the replicas
	10164, // so is another for the same key
}

// Passing reports whether an error is one that a failover or a restart gives for a few seconds.
func Passing(err error) bool {
	if answer, ok := errors.AsType[*jetstream.APIError](err); ok && slices.Contains(passingCodes, answer.ErrorCode) {
		return true
	}
	return dropped(err) || slices.ContainsFunc(passingErrors, func(passing error) bool { return errors.Is(err, passing) })
}

// dropped reports whether the server closed the connection.
func dropped(err error) bool {
	return errors.Is(err, io.EOF) || errors.Is(err, io.ErrClosedPipe) || errors.Is(err, syscall.ECONNRESET) || errors.Is(err, syscall.EPIPE)
}
