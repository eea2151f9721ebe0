package host

import (
	"context"
	"encoding/binary"

	"github.com/onepass/onepass/exit"
	"github.com/onepass/onepass/exit/runner"
	"github.com/onepass/onepass/format/output"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/views"
)

// formatExit passes a view's finished records through its format exit, a batch at a time. Such a view is formatted in turn.
type formatExit struct {
	session *runner.Session
	view    views.ViewID
	// called counts the records so far. The latest are waiting in calls, whose bytes are in data.
	called uint64
	calls  []exit.Call
	data   []byte
}

// openExit returns nil for a view without a format exit, or whose exit is not needed because its output is DUMMY.
func openExit(ctx context.Context, view *views.View, spec output.Spec) (*formatExit, error) {
	if spec.Exit == "" || spec.Discard && !spec.Exits.Has(spec.Exit) {
		return nil, nil
	}
	session, err := spec.Exits.Open(ctx, exit.Use{Name: spec.Exit, Kind: exit.Format, DD: spec.Name, Startup: view.Host.ExitStartup})
	return &formatExit{session: session, view: view.ID}, err
}

// add queues the call for a record. In a report, the call's event is the number of the page, and that of the line on the page.
func (x *formatExit) add(record []byte, page, line int) (full bool) {
	start := len(x.data)
	x.data = append(x.data, record...) // If this moves the buffer, earlier calls keep the old one.
	end := len(x.data)
	if page > 0 {
		x.data = binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(x.data, uint32(page)), uint32(line))
	}
	x.called++
	x.calls = append(x.calls, exit.Call{View: uint32(x.view), Record: x.called, Data: x.data[start:end:end], Event: x.data[end:len(x.data):len(x.data)]})
	return len(x.calls) >= vector.Size
}

// send makes the calls that are waiting, and gives write each record that comes back.
func (x *formatExit) send(write func(record []byte) error) error {
	defer func() { x.calls, x.data = x.calls[:0], x.data[:0] }()
	return x.session.Call(x.calls, func(_ int, answer exit.Answer) error {
		for _, record := range answer.Records {
			if err := write(record); err != nil {
				return err
			}
		}
		return nil
	})
}
