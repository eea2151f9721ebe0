package pipeline

import (
	"context"
	"errors"
	"io"
	"testing"

	"github.com/onepass/onepass/internal/vector"
)

// fullDisk is a sink that can begin no unit.
type fullDisk struct{}

func (d fullDisk) Writer() vector.Writer   { return d }
func (fullDisk) Begin(vector.Unit) error   { return io.ErrShortWrite }
func (fullDisk) Write(*vector.Batch) error { return nil }
func (fullDisk) End() error                { return nil }

func TestAUnitThatCannotBeginCancelsTheJob(t *testing.T) {
	ctx, cancel := context.WithCancelCause(t.Context())
	defer cancel(nil)
	err := canceller{fullDisk{}, cancel}.Writer().Begin(0)
	if !errors.Is(err, io.ErrShortWrite) || !errors.Is(context.Cause(ctx), io.ErrShortWrite) {
		t.Errorf("got %v, and the context has %v", err, context.Cause(ctx))
	}
}
