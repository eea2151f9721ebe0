package bucket

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/onepass/onepass/store"
)

const (
	// lockLease is how long the lock of a run that was killed keeps others out.
	lockLease = 30 * time.Second
	// lockRenewal is how often a live run writes its mark again.
	lockRenewal = 3 * time.Second
	// lockTrust is how long a run goes on without a renewal. The rest of the lease is for its last request to land.
	lockTrust = 20 * time.Second
)

var errLapsed = fmt.Errorf("%w: the lock on the output folder was not renewed in time, so another run may have it", ErrUnavailable)

// lock keeps a folder in S3 to one run.
//
// Each run writes a mark of its own, and then lists the marks. A listing shows every
// write before it, so two runs cannot miss each other, though both may give way. That
// needs no conditional write, which not every server has, and no clock but the server's.
type lock struct {
	// name is random, and ends the key of the mark.
	name string
	mark object
	// renewed is when the last renewal that succeeded was begun.
	renewed atomic.Pointer[time.Time]
	// held ends when the lock is released or lapses. All that is written to the folder is written under it.
	held     context.Context
	end      context.CancelCauseFunc
	lapse    *time.Timer
	renewals sync.WaitGroup
}

// lockFolder returns store.ErrBusy if another run has the folder, whose key is empty or ends in a slash.
func lockFolder(ctx context.Context, folder object) (*lock, error) {
	prefix := folder.key + store.LockName
	l := &lock{name: rand.Text()}
	l.mark = folder.at(prefix + "-" + l.name)
	l.renewed.Store(new(time.Now()))
	l.held, l.end = context.WithCancelCause(ctx)
	l.lapse = time.AfterFunc(lockTrust, func() { l.end(errLapsed) })
	err := l.renew()
	if err == nil {
		err = l.checkRivals(prefix)
	}
	if err != nil {
		defer l.release()
		return nil, l.explain(err)
	}
	l.renewals.Go(l.keep)
	return l, nil
}

// check returns an error once the lock is not to be trusted. It does not wait for the timer,
// which is late in a process that has just woken, and stands still while the machine sleeps.
func (l *lock) check() error {
	if renewed := *l.renewed.Load(); max(time.Since(renewed), time.Since(renewed.Round(0))) > lockTrust {
		l.end(errLapsed)
	}
	return context.Cause(l.held)
}

// explain says why a request under the lock was cancelled, which the client's own error does not.
func (l *lock) explain(err error) error { return cmp.Or(l.check(), err) }

// checkRivals also removes the marks of runs that were killed.
func (l *lock) checkRivals(prefix string) error {
	marks, err := l.mark.list(l.held, prefix)
	if err != nil {
		return err
	}
	own := slices.IndexFunc(marks, func(m attributes) bool { return m.key == l.mark.key })
	if own < 0 {
		return l.mark.explain(errors.New("the server does not list what it has just stored, so it cannot lock a folder"))
	}
	now := marks[own].modified
	for _, rival := range slices.Delete(marks, own, own+1) {
		if now.Sub(rival.modified) <= lockLease {
			return store.ErrBusy
		}
		if err := l.mark.at(rival.key).remove(l.held, ""); err != nil {
			return err
		}
	}
	return nil
}

func (l *lock) keep() {
	for {
		select {
		case <-l.held.Done():
			return
		case <-time.After(lockRenewal):
			_ = l.renew() // The lock lapses if this keeps failing.
		}
	}
}

func (l *lock) renew() error {
	began := time.Now()
	err := l.mark.upload(l.held, section([]byte(began.UTC().Format(time.RFC3339Nano))), "")
	if err = cmp.Or(l.check(), err); err == nil {
		l.renewed.Store(&began)
		l.lapse.Reset(lockTrust - time.Since(began))
	}
	return err
}

func (l *lock) release() {
	l.end(nil)
	l.renewals.Wait()
	l.lapse.Stop()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(l.held), lockRenewal)
	defer cancel()
	_ = l.mark.remove(ctx, "") // One that stays is passed over once its lease is up.
}
