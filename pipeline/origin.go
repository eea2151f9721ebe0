package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/onepass/onepass/internal/store"
	"github.com/onepass/onepass/views"
)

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

const (
	// pieceBytes is the least that is read at one place of a file, and mostPieces the most places.
	pieceBytes, mostPieces = 64 << 10, 64
	// sharedSample is how much of the event files every share reads, to show that they all saw the same.
	sharedSample = 256 << 20
	// allBytes asks for the checksum of a whole file.
	allBytes = math.MaxInt64
)

// identify checksums about so many bytes of the files, each in proportion to its size, and at least both its ends.
func (s *scan) identify(files []*views.File, sample int64) ([]identity, error) {
	var identities []identity
	var total int64
	for _, file := range files {
		for _, partition := range file.Partitions {
			framing, size := partition.Framing, s.sizes[partition.Path]
			layout := fmt.Sprintf("%d %d %s", framing.Kind, framing.Length, framing.Charset)
			identities, total = append(identities, identity{Name: partition.Name, Path: partition.Path, Layout: layout, Size: size}), total+max(size, 0)
		}
	}
	var group errgroup.Group
	group.SetLimit(s.Threads)
	for i, id := range identities {
		if id.Size <= 0 {
			continue
		}
		own := id.Size
		if sample < total {
			own = int64(float64(id.Size) / float64(total) * float64(sample))
		}
		group.Go(func() (err error) {
			identities[i].Checksum, err = checksum(s.ctx, s.Storage, id.Path, own)
			return err
		})
	}
	return identities, group.Wait()
}

// checksum reads about so many bytes of a file, in pieces spread evenly from its start to its end.
func checksum(ctx context.Context, storage Storage, path string, sample int64) (string, error) {
	input, err := storage.Open(ctx, path)
	if err != nil {
		return "", err
	}
	var content io.Reader = input
	if sample = max(sample, 2*pieceBytes); sample < input.Size() {
		pieces := make([]io.Reader, min(sample/pieceBytes, mostPieces))
		count := int64(len(pieces))
		length := sample / count
		for i := range count {
			pieces[i] = io.NewSectionReader(input, (input.Size()-length)*i/(count-1), length)
		}
		content = io.MultiReader(pieces...)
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
