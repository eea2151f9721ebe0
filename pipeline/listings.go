package pipeline

import (
	"io"

	"github.com/onepass/onepass/store"
)

// listings is a Stage that passes on only what goes to "-", with an empty line between two such outputs.
// It leaves out an output that has headings and no records, unless all are so.
type listings struct {
	w       io.Writer
	started bool
	// headings are those of the first output that had no records.
	headings []byte
}

func (l *listings) Create(target store.Target) (store.Output, error) {
	if target.Path != store.StandardStream {
		return &listing{all: &listings{w: io.Discard}}, nil
	}
	return &listing{all: l}, nil
}

// finish shows one empty table if there has been no other.
func (l *listings) finish() (err error) {
	if !l.started && l.headings != nil {
		_, err = l.w.Write(l.headings)
	}
	return err
}

// listing holds its first write back, until it is known to have records.
type listing struct {
	all   *listings
	held  []byte
	shown bool
}

func (l *listing) Write(data []byte) (int, error) {
	if !l.shown && len(l.held) == 0 || len(data) == 0 {
		l.held = append(l.held, data...)
		return len(data), nil
	}
	if err := l.show(); err != nil {
		return 0, err
	}
	return l.all.w.Write(data)
}

func (l *listing) show() error {
	if l.shown {
		return nil
	}
	if l.all.started {
		l.held = append([]byte("\n"), l.held...)
	}
	l.shown, l.all.started = true, true
	_, err := l.all.w.Write(l.held)
	return err
}

func (l *listing) Reserve(data []byte) func() error {
	_, err := l.Write(data)
	return func() error { return err }
}

func (l *listing) Finish(records int64) error {
	if records > 0 {
		return l.show()
	}
	if l.all.headings == nil {
		l.all.headings = l.held
	}
	return nil
}
