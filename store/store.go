// Package store is how the phases reach files. It offers ranged reads, temporary files, and
// outputs that stay invisible until the run publishes them all.
//
// Storage is the interface that a run uses, and Local implements it on a file system. Other
// implementations, such as S3, embed a Catalog to follow the same rules about outputs.
//
// A run uses a local output folder in these steps:
//
//  1. OpenFolder locks the folder, and recovers from any run that was killed there.
//  2. Expect refuses targets that collide or that would replace an input.
//  3. Create stages each output in a private folder on the same disk as its final path.
//  4. Publish syncs the staged files and writes a journal of the renames to make. This is the commit point.
//  5. Publish replays the journal. It removes the old control report first and renames the new report last, so
//     a report never stands beside another run's outputs.
//  6. Close removes whatever is still staged, and unlocks the folder.
//
// Meanwhile the output folder also holds:
//
//	.onepass.lock       locked for as long as the run lives
//	.onepass/N          the staged files, which only their owner can read
//	.onepass/elsewhere  a list of the staging folders made in other folders
//	.onepass/journal    the renames to make; once it exists, the run is committed
//
// If a run is killed, the next run to open the folder replays any journal and removes the rest. The only file
// of this package's that outlives a run is .onepass-sets, and only if some outputs form a set (see Target).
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
	// OpenFolder locks an output folder for one run, and recovers from any run that was killed
	// there. If another run holds the lock, the error is ErrBusy.
	OpenFolder(ctx context.Context, path string) (Folder, error)
	// Settle completes a publication that was cut short, so that the folder can be read.
	Settle(ctx context.Context, path string) error
	// Scratch returns room for temporary files in a folder, cleared of any that killed runs left.
	Scratch(path string) Scratch
}

// Folder is an output folder that one run has to itself.
type Folder interface {
	Stage
	// Expect declares the run's inputs, which no target may replace, and checks the targets that are known
	// beforehand. Any set that those targets name is replaced, even if the run writes no file in it.
	Expect(inputs []string, targets []Target) error
	// Files describes the finished files, in order of path.
	Files() []File
	// Publish makes every file visible. It removes the earlier control report first, and puts
	// the new report in place last.
	Publish(report []Document) error
	// Fail publishes the report of a failed run, and the finished files that are KeptOnFailure.
	// It must not be called after Publish has returned ErrCommitted.
	Fail(report []Document) error
	// Close discards whatever was not published, and unlocks the folder.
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
	// Set, if not empty, names a group of files that is replaced as a whole: publishing removes
	// the files that an earlier run wrote in the same set.
	Set string
	// Private files are readable by their owner alone.
	Private bool
	// KeptOnFailure marks a private file that is published even if the run fails, as its rejects are.
	KeptOnFailure bool
}

// Output is a staged file, written from start to end by one thread at a time. It has no buffer.
type Output interface {
	io.Writer
	// Reserve gives p the next place in the file, as Write would, but may leave the copying to
	// the returned function. Any thread may call that function, once, while other threads
	// reserve and copy. p must not change until the function returns.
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

// Discarder is a Temp that can free bytes which will not be read again.
type Discarder interface {
	Discard(offset, size int64)
}
