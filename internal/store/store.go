// Package store is how the phases reach files: ranged reads, staged writes that
// stay invisible until they are published, and temporary files.
package store

import (
	"context"
	"io"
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
}

// Output is a staged file, written from start to end by one thread at a time.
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
