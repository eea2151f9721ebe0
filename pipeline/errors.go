package pipeline

import (
	"errors"

	"github.com/onepass/onepass/control"
	"github.com/onepass/onepass/store"
)

// The exit codes, which follow batch convention.
const (
	// ExitDone is for a run that is in balance.
	ExitDone = control.ExitDone
	// ExitWarnings is for one in balance, with rejects, mainframe-rule events or exceptions that were allowed.
	ExitWarnings = control.ExitWarnings
	// ExitRefused is for bad options or definitions: nothing ran.
	ExitRefused = control.ExitRefused
	// ExitFailed is for a failure of data or I/O: nothing was published.
	ExitFailed = control.ExitFailed
)

// Error is a failure with its exit code. It may wrap Diagnostics, a *DataError or ErrBusy.
type Error struct {
	// Code is ExitRefused or ExitFailed.
	Code int
	Err  error
}

func (e *Error) Error() string { return e.Err.Error() }
func (e *Error) Unwrap() error { return e.Err }

// ExitCode returns the code that an error of this package carries, and ExitDone for nil.
func ExitCode(err error) int {
	if err == nil {
		return ExitDone
	}
	if coded, ok := errors.AsType[*Error](err); ok {
		return coded.Code
	}
	return ExitFailed
}

// refused marks an error in the options or the definitions.
func refused(err error) error { return withCode(ExitRefused, err) }

// failed marks any other error, save that an output that cannot go where it was sent is a refusal.
func failed(err error) error {
	if errors.Is(err, store.ErrTarget) {
		return refused(err)
	}
	return withCode(ExitFailed, err)
}

// withCode gives an error that code, unless it is nil or has one.
func withCode(code int, err error) error {
	if _, coded := errors.AsType[*Error](err); coded || err == nil {
		return err
	}
	return &Error{code, err}
}
