package output

import (
	"context"
	"fmt"

	"github.com/onepass/onepass/exit"
	"github.com/onepass/onepass/exit/runner"
	"github.com/onepass/onepass/store"
)

// Framing tells a write exit's records apart in a format's bytes.
type Framing interface {
	// Cut returns the first of some whole records, without its line end or length word, and the rest.
	Cut(records []byte) (first, rest []byte)
	// Append appends a record that an exit gave, or says why the file cannot hold it.
	Append(dst, record []byte) ([]byte, error)
}

// NewRecordStream is NewStream for a format that has one record for each row. If the output has
// a write exit, the rows' records go through the exit in order, and the file gets the exit's records.
func (s *Spec) NewRecordStream(ctx context.Context, file store.Output, render Render, framing Framing) (*Stream, error) {
	if s.Exit == "" {
		return s.NewStream(ctx, file, render), nil
	}
	use := exit.Use{Name: s.Exit, Kind: exit.Write, DD: s.Name}
	session, err := s.Exits.Open(ctx, use)
	if err != nil {
		return nil, err
	}
	through := &writeExit{session: session, use: use, view: uint32(s.ViewID), framing: framing, file: file}
	stream := s.NewStream(ctx, through, render)
	stream.exit = through
	return stream, nil
}

// writeExit is an ordered.Target that passes records through an exit to a file.
type writeExit struct {
	session *runner.Session
	use     exit.Use
	view    uint32
	framing Framing
	file    store.Output

	// calls and answers are buffers. The answers are framed, and not yet written.
	calls   []exit.Call
	answers []byte
	// in and out count the records that the exit was given, and those that it gave.
	in, out int64
	err     error
}

const (
	callsAtOnce    = 4096
	answersToWrite = 256 << 10
)

// Reserve does all the work at once, since an exit takes its records in order.
func (w *writeExit) Reserve(records []byte) func() error {
	for len(records) > 0 && w.err == nil {
		w.calls = w.calls[:0]
		for len(records) > 0 && len(w.calls) < callsAtOnce {
			w.in++
			call := exit.Call{View: w.view, Record: uint64(w.in)}
			call.Data, records = w.framing.Cut(records)
			w.calls = append(w.calls, call)
		}
		w.err = w.session.Call(w.calls, w.take)
	}
	err := w.err
	return func() error { return err }
}

func (w *writeExit) take(call int, answer exit.Answer) (err error) {
	if answer.Code == exit.Disable {
		return w.fault(call, fmt.Errorf("it gave code %d, which would leave the output incomplete", answer.Code))
	}
	for _, record := range answer.Records {
		if w.answers, err = w.framing.Append(w.answers, record); err != nil {
			return w.fault(call, err)
		}
		w.out++
	}
	if len(w.answers) < answersToWrite {
		return nil
	}
	return w.flush()
}

func (w *writeExit) fault(call int, err error) error {
	return &runner.Error{Use: w.use, Err: fmt.Errorf("at record %d, %w", w.calls[call].Record, err)}
}

func (w *writeExit) flush() error {
	_, err := w.file.Write(w.answers)
	w.answers = w.answers[:0]
	return err
}

// finish closes the exit, which must have had a call for each of so many rows, and finishes the file.
func (w *writeExit) finish(rows int64) error {
	if err := w.session.Close(); err != nil {
		return err
	}
	if w.in != rows {
		return fmt.Errorf("out of balance: %s has %d rows, and its exit got %d", w.use.DD, rows, w.in)
	}
	if err := w.flush(); err != nil {
		return err
	}
	return w.file.Finish(w.out)
}
