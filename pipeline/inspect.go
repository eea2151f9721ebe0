package pipeline

import (
	"context"
	"io"

	"github.com/onepass/onepass/internal/store"
	"github.com/onepass/onepass/views"
)

// inspect compiles a pass that was made to show data, and loads its references.
// It has no output folder: an output bound to "-" goes to w, and any other nowhere.
func (j *job) inspect(ctx context.Context, model *views.Pass, w io.Writer, work func(*scan) error) error {
	s, err := j.compile(model)
	if err != nil {
		return err
	}
	j.ctx, j.cancel = context.WithCancelCause(ctx)
	defer j.cancel(nil)
	j.stage = printer{w}
	if err = s.findInputs(); err == nil {
		err = s.loadReferences(Share{})
	}
	if err == nil {
		err = work(s)
	}
	return failed(j.cause(ctx, err))
}

// printer is a Stage and an Output that keeps nothing.
type printer struct{ io.Writer }

func (p printer) Create(target store.Target) (store.Output, error) {
	if target.Path != "-" {
		p.Writer = io.Discard
	}
	return p, nil
}

func (p printer) Reserve(data []byte) func() error {
	_, err := p.Write(data)
	return func() error { return err }
}

func (printer) Finish(int64) error { return nil }
