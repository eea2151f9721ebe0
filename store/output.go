package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"golang.org/x/sync/errgroup"
)

// WriteReserved implements an Output's Write by calling its Reserve.
func WriteReserved(out Output, p []byte) (int, error) {
	if err := out.Reserve(p)(); err != nil {
		return 0, err
	}
	return len(p), nil
}

// output is a local staged file, or a stream.
type output struct {
	*Entry
	ctx   context.Context
	syncs *errgroup.Group
	// staged is the file's path until it is published.
	staged string
	// handle is nil for standard output, and stream is nil for a staged file.
	handle Handle
	stream io.Writer
}

func (o *output) Write(p []byte) (int, error) { return WriteReserved(o, p) }

func (o *output) Reserve(p []byte) func() error {
	offset := o.Add(p)
	if o.stream != nil {
		_, err := interruptible(o.ctx, func() (int, error) { return o.stream.Write(p) })
		return func() error { return o.explain(err) }
	}
	return func() error {
		_, err := o.handle.WriteAt(p, offset)
		return o.explain(err)
	}
}

// Finish syncs in the background; Publish waits for that.
func (o *output) Finish(records int64) error {
	switch err := o.Entry.Finish(records); {
	case err != nil || o.handle == nil:
		return err
	case o.stream != nil:
		return o.explain(o.handle.Close())
	}
	o.syncs.Go(func() error { return o.explain(cmp.Or(o.handle.Sync(), o.handle.Close())) })
	return nil
}

// explain rewrites an error to name the destination, which the user knows, instead of the staged file.
func (o *output) explain(err error) error {
	if err == nil {
		return nil
	}
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		err = cause.Err
	}
	return fmt.Errorf("writing %s: %w", o.Destination, err)
}
