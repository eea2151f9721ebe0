// Package store is how the phases reach files: ranged reads, staged writes that
// stay invisible until they are published, and temporary files.
//
// Storage is all that a run needs, and Local supplies it on a file system. Any
// other keeps to the same rules of publishing by way of a Roster. While a run has
// a local output folder open, the folder also holds:
//
//	.onepass.lock       locked for as long as the run lives
//	.onepass/N          the staged files, for their owner's eyes only
//	.onepass/elsewhere  the staging folders made beside targets in other folders
//	.onepass/journal    the renames to make; once it exists, the run is committed
//
// Whoever opens the folder next completes a journal and clears the rest. All
// that outlives a run is .onepass-sets, and only if some files form a set.
package store

import (
	"context"
	"errors"
	"io"
	"time"
)

// Storage is where a run reads and publishes.
type Storage interface {
	Inputs
	// Size returns what Input.Size would, without opening a stream.
	Size(ctx context.Context, path string) (int64, error)
	// OpenFolder takes an output folder for one run, and first settles whatever
	// a killed run left there. If another run has it, the error is ErrBusy.
	OpenFolder(ctx context.Context, path string) (Folder, error)
	// Settle completes a publication that was cut short, so that the folder can be read.
	Settle(ctx context.Context, path string) error
	// Scratch returns room for temporary files in a folder, cleared of any that killed runs left.
	Scratch(path string) Scratch
}

// Folder is an output folder that one run has to itself.
type Folder interface {
	Stage
	// Expect names the files that the run reads, which no target may replace,
	// and checks the targets that are known beforehand. The sets that those
	// belong to are replaced even if the run gives them no files.
	Expect(inputs []string, targets []Target) error
	// Files describes the finished files, in order of path.
	Files() []File
	// Publish makes every file visible. The documents of an earlier report go
	// first, and these come last.
	Publish(report []Document) error
	// Fail publishes the report of a failed run, and of its files only the finished
	// ones that are KeptOnFailure. It does not follow ErrCommitted.
	Fail(report []Document) error
	// Close discards whatever was not published, and lets the folder go.
	Close()
}

// File describes a finished file.
type File struct {
	// Path has slashes, and is relative to the output folder if the file lies within it.
	Path string
	// Target is what the file was created as.
	Target         Target
	Records, Bytes int64
	Checksum       string
	// Stream marks what went straight to standard output, a pipe or a device.
	Stream bool
}

// Document is one form of a control report.
type Document struct {
	// Extension follows ReportName or FailedReportName in the file's name.
	Extension string
	Content   []byte
}

// The names that a run keeps for itself in its output folder. No target may take them.
const (
	// ReportName and FailedReportName are those of the control report, without an extension.
	ReportName       = "control-report"
	FailedReportName = ReportName + ".failed"
	// LockName is there while a run has the folder.
	LockName = workName + ".lock"
	// SetsName lists the members of each set, as a JSON object of arrays.
	SetsName = workName + "-sets"
)

// StandardStream is the path of standard input, and of standard output.
const StandardStream = "-"

var (
	// ErrBusy says that another run has the output folder.
	ErrBusy = errors.New("another run is using this output folder")
	// ErrCommitted marks a failure of Publish after which the new files will appear all the same.
	ErrCommitted = errors.New("publishing was cut short, and the next command on the output folder will complete it")
	// ErrTarget marks an output that cannot be written where it was asked for.
	ErrTarget = errors.New("cannot write")
)

// Inputs finds and opens the files that a pass reads.
type Inputs interface {
	// Glob returns the paths that a pattern matches, in name order.
	Glob(ctx context.Context, pattern string) ([]string, error)
	// Open opens a path; "-" is standard input.
	Open(ctx context.Context, path string) (Input, error)
}

// Input is an open file. ReadAt is safe from several threads at once.
type Input interface {
	io.ReaderAt
	io.ReadCloser
	// Size is the length when the file was opened, or -1 for a stream, which has only Read.
	Size() int64
}

// Dated is an Input that knows when its file was last changed.
type Dated interface {
	Modified() time.Time
}

// Stage creates the files that a run will publish. It is safe from several threads at once.
type Stage interface {
	Create(Target) (Output, error)
}

// Target names a file to be published.
type Target struct {
	// Name is a relative path with slashes, which must stay within the output folder.
	Name string
	// Path, if set, is where the user sent the file instead; "-" is standard output.
	Path string
	// Set names the files that replace those of the same set in an earlier run.
	Set string
	// Private files are readable by their owner alone.
	Private bool
	// KeptOnFailure marks a private file that is published even if the run fails, as its rejects are.
	KeptOnFailure bool
}

// Output is a staged file, written from start to end by one thread at a time. It has no buffer.
type Output interface {
	io.Writer
	// Reserve gives p the next place in the file, as Write would, but may leave
	// the copying to the returned function. That is called once, by any thread,
	// while others reserve and copy; p stays unchanged until it returns.
	Reserve(p []byte) (write func() error)
	// Finish ends the file, and gives its record count to the control report.
	Finish(records int64) error
}

// Scratch creates temporary files. It is safe from several threads at once.
type Scratch interface {
	Temp() (Temp, error)
}

// Temp is a temporary file that only its owner can read. Close removes it.
type Temp interface {
	io.ReaderAt
	io.WriterAt
	io.Closer
}
