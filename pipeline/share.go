package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/onepass/onepass/internal/store"
	"github.com/onepass/onepass/views"
)

// maxParts is far above the machines of any one pass.
const maxParts = 100_000

// Share is one of several shares of a pass's input. The zero value is all of it.
type Share struct {
	// Part counts from 1 to Parts.
	Part, Parts int
}

// ParseShare reads I/N, as --part takes it.
func ParseShare(text string) (Share, error) {
	first, second, _ := strings.Cut(text, "/")
	part, _ := strconv.Atoi(first)
	parts, _ := strconv.Atoi(second)
	share := Share{part, parts}
	return share, refused(share.check())
}

func (s Share) check() error {
	if s.Part < 1 || s.Part > s.Parts || s.Parts > maxParts {
		return fmt.Errorf("a share is I/N, with I from 1 to N and N at most %d", maxParts)
	}
	return nil
}

func (s Share) String() string { return fmt.Sprintf("%d/%d", s.Part, s.Parts) }

func (s Share) whole() bool { return s == Share{} }

// stamp is the part of an extract file's manifest that this package writes.
type stamp struct {
	// File is the name that the file was written under.
	File string
	origin
}

// origin describes the run that wrote an extract file.
type origin struct {
	// ID is the same for the files of one run, and no other's.
	ID    string
	Share Share
	// Files names all the extract files of the run.
	Files              []string
	RunDate            time.Time
	Inputs, References []identity
	Report             *Report
}

// identity tells a file from others, whichever machine it was read on.
type identity struct {
	Name, Path string
	// Layout is what a binding can change in the way that it is read.
	Layout string
	// Size is -1 for a stream, which has no Checksum.
	Size     int64
	Checksum string
}

// sampleBytes is how much of each end of an event file identifies it. No share reads all of one.
const sampleBytes = 64 << 10

// identify checksums the files, whole or by their ends.
func (s *scan) identify(files []*views.File, whole bool) ([]identity, error) {
	var identities []identity
	for _, file := range files {
		for _, partition := range file.Partitions {
			framing := partition.Framing
			id := identity{Name: partition.Name, Path: partition.Path, Size: s.sizes[partition.Path]}
			id.Layout = fmt.Sprintf("%d %d %s", framing.Kind, framing.Length, framing.Charset)
			if id.Size > 0 {
				var err error
				if id.Checksum, err = checksum(s.ctx, s.Storage, id.Path, whole); err != nil {
					return nil, err
				}
			}
			identities = append(identities, id)
		}
	}
	return identities, nil
}

func checksum(ctx context.Context, storage Storage, path string, whole bool) (string, error) {
	input, err := storage.Open(ctx, path)
	if err != nil {
		return "", err
	}
	var content io.Reader = input
	if size := input.Size(); !whole && size > 2*sampleBytes {
		content = io.MultiReader(io.NewSectionReader(input, 0, sampleBytes), io.NewSectionReader(input, size-sampleBytes, sampleBytes))
	}
	sum, err := store.Sum(ctx, content)
	return sum, cmp.Or(err, input.Close())
}

func (id identity) sameContent(other identity) bool {
	return id.Size == other.Size && id.Checksum == other.Checksum
}

// otherPass says how another extract is not one of the same pass, or returns nil.
func (o *origin) otherPass(other *origin) error {
	a, b := o.Report, other.Report
	if a.Fingerprint != b.Fingerprint {
		return errors.New("their definitions differ")
	}
	for _, name := range slices.Concat(slices.Sorted(maps.Keys(a.Parameters)), slices.Sorted(maps.Keys(b.Parameters))) {
		if a.Parameters[name] != b.Parameters[name] {
			return fmt.Errorf("their parameters differ: %s is %q in one and %q in the other", name, a.Parameters[name], b.Parameters[name])
		}
	}
	return nil
}

// otherOccasion says how an extract of the same pass was made on another date or other references.
func (o *origin) otherOccasion(other *origin) error {
	if a, b := o.Report.RunDate, other.Report.RunDate; a != b {
		return fmt.Errorf("their run dates differ, %s and %s (--parm RUN_DATE=CCYYMMDD gives them all one)", a, b)
	}
	return difference("reference data", o.References, other.References)
}

func difference(what string, a, b []identity) error {
	if len(a) != len(b) {
		return fmt.Errorf("their %s differ: %d files in one and %d in the other", what, len(a), len(b))
	}
	for i := range a {
		if a[i].Name != b[i].Name || a[i].Layout != b[i].Layout || !a[i].sameContent(b[i]) {
			return fmt.Errorf("their %s differ, in %s (%s)", what, a[i].Name, filepath.Base(a[i].Path))
		}
	}
	return nil
}

// commonInput returns an input that another extract seems to have read too.
func (o *origin) commonInput(other *origin) (path string, found bool) {
	paths, contents := map[string]bool{}, map[string]bool{}
	for _, id := range o.Inputs {
		paths[id.Path], contents[id.Checksum] = id.Size != 0, id.Size > 0
	}
	for _, id := range other.Inputs {
		if paths[id.Path] || contents[id.Checksum] {
			return id.Path, true
		}
	}
	return "", false
}
