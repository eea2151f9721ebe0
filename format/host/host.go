// Package host formats views as GenevaERS's format phase does: fixed and
// delimited files, and the printed report, in the host's code page.
//
// It is an output of the control-break engine, which brings it the records of a
// views.HostView in order and says where their keys break. What it adds is
// z/OS's own: accumulators of 34 floating digits, the subtotal types, the two
// routes into a cell, and the pages.
//
// A layout is worked out once for a view, and is shared. Each thread has a machine,
// whose accumulator loads records and gathers groups, and whose filer or reporter
// makes lines of them. A machine keeps nothing of a batch but a copy of its last record.
//
// Where z/OS goes on with a wrong value, strict rules stop or give the right
// one, and mainframe rules give z/OS's and count an event.
package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/onepass/onepass/format/dataset"
	"github.com/onepass/onepass/format/output"
	"github.com/onepass/onepass/views"
)

// Files are the outputs of a run's Host views, which several may share. A view is
// opened once the earlier views with which it has a [Share] in common have been closed.
type Files struct {
	clock Clock

	mu    sync.Mutex
	files []*sharedFile
	// stopped lists the extract files whose run z/OS has ended at an output limit.
	stopped []int
}

type sharedFile struct {
	name string
	*dataset.Dataset
	// length is the record length that the first view settled.
	length int
}

// NewFiles returns a run's outputs before any is open.
func NewFiles(clock Clock) *Files { return &Files{clock: clock} }

// Open starts a view's part of its file. The spec is that of the view's one output.
func (f *Files) Open(ctx context.Context, view *views.View, spec output.Spec) (*View, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	l, err := newLayout(view, f.clock)
	if err != nil {
		return nil, fmt.Errorf("view %d (%s): %w", view.ID, view.Name, err)
	}
	i := slices.IndexFunc(f.files, func(file *sharedFile) bool { return file.name == spec.Name })
	if i < 0 {
		created, err := dataset.Create(ctx, spec)
		if err != nil {
			return nil, err
		}
		i = len(f.files)
		f.files = append(f.files, &sharedFile{name: spec.Name, Dataset: created})
	}
	file := f.files[i]
	if file.length, err = l.recordLength(spec.Framing, cmp.Or(file.length, spec.RecordLength)); err != nil {
		return nil, fmt.Errorf("%s: %w", l.name(), err)
	}
	spec.RecordLength = file.length
	spec.Columns, spec.Keys = []output.Column{{Type: recordType(view.Host)}}, nil
	v := newView(f, l, spec, file.Append(spec))
	v.exit, err = openExit(ctx, view, spec)
	return v, err
}

// stop drops the views of an extract file that are yet to be opened.
func (f *Files) stop(extractFile int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.stopped = append(f.stopped, extractFile)
}

// Close finishes the files.
func (f *Files) Close() (err error) {
	for _, file := range f.files {
		err = errors.Join(err, file.Close())
	}
	f.files = nil
	return err
}
