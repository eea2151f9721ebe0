// Package exit is the contract of a user exit: the user's own code, which a run calls.
// An exit is a program in any language, or a Go function.
//
// A read exit writes a whole file. The other kinds answer calls:
//
//  1. The run opens the exit, once for each partition, and gets a [Handler]. Any state belongs in the Handler.
//  2. The run gives the Handler batches of calls. Each [Call] gets an [Answer]: a code, and none, one or several records.
//  3. The run closes the Handler.
//
// For a program, opening starts a process with the [Use] in its environment, and the batches
// go over its standard input and output. All numbers are unsigned and big-endian:
//
//	batch   calls (4 bytes), size of the calls in bytes (4), the calls
//	call    view (4), record number (8), size of data (4), size of event (4), data, event
//	answer  code (4), records (4), and for each record its size (4) and its bytes
//
// The program writes an answer for each call, in order, and a further one after each [Again].
// It flushes its output at the end of each batch. A batch of no calls closes the exit:
// the program then ends with status 0.
// [Serve] is that loop for a program written in Go. Package runner is the run's side.
package exit

import (
	"context"
	"io"
)

// Exit binds a name to a program or to Go functions. A panic in one of those fails the run, as an error does.
type Exit struct {
	// Name is a file, a lookup or an output of a pass file, or an exit's module name in an export. Case does not matter.
	Name string
	// Command is a program and its arguments, quoted as for a shell. No shell runs.
	Command string
	// Dir is the folder that the program runs in; the default is the current one.
	Dir string
	// Open stands in for a Command, for a lookup, write or format exit. Several threads may call it at once.
	Open func(context.Context, Use) (Handler, error) `json:"-"`
	// Read stands in for a Command, for a read exit. It writes the file in the file's declared format.
	Read func(context.Context, Use, io.Writer) error `json:"-"`
}

// String gives the name alone, since a command may hold a password.
func (e Exit) String() string { return e.Name }

// Kind says what an exit does.
type Kind string

// The kinds of exit.
const (
	Read   Kind = "read"
	Lookup Kind = "lookup"
	Write  Kind = "write"
	Format Kind = "format"
)

// Use says what an exit is opened for. A program finds each field in the environment variable named beside it.
type Use struct {
	// Name is the exit's name (ONEPASS_EXIT).
	Name string
	// Kind is what the exit is to do (ONEPASS_KIND).
	Kind Kind
	// DD names the partition that is read or, for an exit on an output, the output (ONEPASS_DD).
	DD string
	// Thread numbers that partition within its file, from 1, as z/OS gives each partition a thread (ONEPASS_THREAD).
	// It is 0 for an exit on an output, for a pass file's read exit, and for a lookup exit without state.
	Thread int
	// Startup is the text, of up to 32 characters, that an export gives the exit (ONEPASS_STARTUP).
	Startup string
}

// Call is one use of an exit. Its slices are valid until the call has been answered, and their bytes must not be changed.
type Call struct {
	// View is the ID of the view that calls.
	View uint32
	// Record counts from 1: the event record in its partition or, for an exit on an output, the record in the output.
	Record uint64
	// Data is the key of a lookup, or the record to be written.
	Data []byte
	// Event is the event record, or empty where the call has none.
	Event []byte
}

// Code is a return code, numbered as on z/OS.
type Code uint32

const (
	// OK says that a lookup found its one record, or that the answer's records are to be written.
	OK Code = 0
	// NotFound says that a lookup has no record.
	NotFound Code = 4
	// Again from a write or format exit writes the answer's records, and says that the same call has another answer.
	Again Code = 4
	// Skip from a lookup skips the event record, for later views too. From a write or format exit it writes nothing.
	Skip Code = 8
	// Disable stops the view that called a lookup or write exit.
	Disable Code = 12
	// Abort fails the run.
	Abort Code = 16
)

// Answer is the result of a call. Only the codes OK and Again come with records.
type Answer struct {
	Code    Code
	Records [][]byte
}

// Final reports whether this is the last answer to its call. Records are what tell Again from NotFound.
func (a Answer) Final() bool { return a.Code != Again || len(a.Records) == 0 }

// MaxAnswer is the most bytes that the records for one call may take, counting 4 more for each record.
const MaxAnswer = 16 << 20

// Handler is an open exit. One thread uses it at a time.
type Handler interface {
	// Call answers each of the calls in order, and stops at the first error.
	// It may reuse an answer's slices once answer has returned.
	Call(calls []Call, answer func(Answer) error) error
	// Close is called once, even if the run has failed. The context of Open is then cancelled.
	Close() error
}

// Func is a Handler that takes one call at a time, and has nothing to close.
type Func func(Call) (Answer, error)

// Call calls f for each of the calls, until f gives that call's final answer.
func (f Func) Call(calls []Call, answer func(Answer) error) error {
	for _, call := range calls {
		for final := false; !final; {
			result, err := f(call)
			if err != nil {
				return err
			}
			if err := answer(result); err != nil {
				return err
			}
			final = result.Final()
		}
	}
	return nil
}

// Close does nothing.
func (Func) Close() error { return nil }

// Open makes f the Open of an Exit. Every partition then shares f, from several threads at once.
func (f Func) Open(context.Context, Use) (Handler, error) { return f, nil }
