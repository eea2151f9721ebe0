package inputs

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/onepass/onepass/control"
	"github.com/onepass/onepass/records"
	"github.com/onepass/onepass/store"
)

const (
	// wholeInShares is how many bytes of event files every share will hash in full,
	// so that shares can read copies whose times differ.
	wholeInShares = 256 << 20
	// mostForASample is the most that a run reads, for checksums alone, of files that a limit cut short.
	mostForASample = 1 << 30
	// finishingRead is the most blocks that Finish reads at once, and finishingTask the most that it gives one thread.
	finishingRead, finishingTask = 16, 1024
)

// byteRange is the bytes of a file from one offset to before another.
type byteRange struct{ from, to int64 }

// ShareOut tells a run that it reads only one of several shares of the event files. It is called before
// any is opened. Each share then hashes its own part of each file, cut as package records cuts plain records.
func (f *Found) ShareOut(part, parts int) {
	f.shared = parts > 1
	if f.shared && f.EventBytes() > wholeInShares {
		f.divide(part, parts)
	}
}

func (f *Found) divide(part, parts int) {
	for _, file := range Events(f.program) {
		var total, start int64
		for _, partition := range file.Partitions {
			total += f.sizes[partition.Path]
		}
		from, to := total/int64(parts)*int64(part-1), total/int64(parts)*int64(part)
		if part == parts {
			to = math.MaxInt64
		}
		for _, partition := range file.Partitions {
			size := f.sizes[partition.Path]
			if _, done := f.owned[partition.Path]; !done {
				f.owned[partition.Path] = byteRange{min(max(from-start, 0), size), min(max(to-start, 0), size)}
			}
			start += size
		}
	}
	for _, partition := range f.References {
		delete(f.owned, partition.Path)
	}
}

// hashing returns an input that adds what is read from it to its path's checksum.
func (f *Found) hashing(path string, input store.Input) store.Input {
	var modified time.Time
	if dated, ok := input.(store.Dated); ok {
		modified = dated.Modified()
	}
	sum := f.sumOf(path, input.Size(), modified)
	if sum.size != input.Size() || !sum.modified.Equal(modified) {
		sum.changed.Store(true)
		return input
	}
	if sum.size < 0 {
		return &hashingStream{Input: input, fileSum: sum}
	}
	return &hashingFile{Input: input, fileSum: sum, parts: map[int64]*partBlock{}}
}

// sumOf returns a path's checksum so far, and starts it for a file of that size and time if there is none.
func (f *Found) sumOf(path string, size int64, modified time.Time) *fileSum {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.sums[path] == nil {
		sum := newFileSum(size, modified)
		// Without a time, only the checksum of the whole file can show that the shares read the same.
		if own, divided := f.owned[path]; divided && !modified.IsZero() && size == f.sizes[path] {
			sum.first, sum.end = store.SumBlocksIn(own.from), store.SumBlocksIn(own.to)
		}
		f.sums[path] = sum
	}
	return f.sums[path]
}

// Evidence is what a run knows of a file that it has read.
type Evidence struct {
	// Size is -1 for a stream. Modified is zero for a stream, or if the storage keeps no times.
	Size     int64
	Modified time.Time
	// Checksum is that of the whole file. It is empty if the run left some of the file unread.
	Checksum string
	// Part, in place of Checksum, is the store.BlockSum of this share's PartBlocks blocks.
	Part       string
	PartBlocks int64
}

// Evidence describes a path, once Finish has been called. It is zero for DUMMY.
func (f *Found) Evidence(path string) Evidence {
	s := f.sums[path]
	if s == nil {
		return Evidence{Size: f.sizes[path]}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	e := Evidence{Size: s.size, Modified: s.modified}
	switch {
	case s.size < 0:
		e.Checksum = s.streamed
	case s.unhashed() > 0:
	case s.end-s.first == store.SumBlocksIn(s.size):
		e.Checksum = s.sum.String()
	default:
		e.Part, e.PartBlocks = s.sum.String(), s.end-s.first
	}
	return e
}

// Finish is called once the run has read all that it will, and has put its counts in the report.
// It gives the report the evidence of each input, and refuses a file that has changed or that was reached twice.
func (f *Found) Finish(ctx context.Context, report *control.Report, threads int) error {
	if err := f.hashTheRest(ctx, report.Sampled(), threads); err != nil {
		return err
	}
	for _, sources := range [][]control.Source{report.Sources, report.References} {
		for i, source := range sources {
			if sum := f.sums[source.Path]; sum != nil && sum.changed.Load() {
				return fmt.Errorf("%s changed during the run: run again once nothing is writing to it", source.Path)
			}
			evidence := f.Evidence(source.Path)
			sources[i].Checksum, sources[i].Stream, sources[i].OutputOf = evidence.Checksum, evidence.Size < 0, f.producers[source.Path]
		}
	}
	report.NoteWorkingFolder()
	return f.refuseCopies(ctx, report, threads)
}

// hashTheRest reads the blocks that no reader wanted, such as those of a long header, or of another share.
func (f *Found) hashTheRest(ctx context.Context, sampled bool, threads int) error {
	paths := pathsOf(slices.Concat(f.Events, f.References))
	var unread int64
	for _, path := range paths {
		if f.sums[path] == nil && f.sizes[path] >= 0 {
			// Opening it gives its size and time.
			input, err := f.Open(ctx, path)
			if err != nil {
				return err
			}
			_ = input.Close() // Nothing was read.
		}
		if sum := f.sums[path]; sum != nil {
			unread += sum.unhashed() * store.SumBlock
		}
	}
	if sampled && !f.shared && unread > mostForASample {
		return nil
	}
	sums := maps.Clone(f.sums)
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(threads)
	for path, sum := range sums {
		for first := sum.nextWanted(0); first < sum.end; first = sum.nextWanted(first + finishingTask) {
			group.Go(func() error { return f.hashBlocks(ctx, path, sum, first, min(first+finishingTask, sum.end)) })
		}
	}
	return group.Wait()
}

func (f *Found) hashBlocks(ctx context.Context, path string, sum *fileSum, first, end int64) error {
	input, err := f.Open(ctx, path)
	if err != nil {
		return err
	}
	buffer := make([]byte, min(finishingRead, end-first)*store.SumBlock)
	for first = sum.nextWanted(first); first < end && err == nil && !sum.changed.Load(); first = sum.nextWanted(first) {
		next := first + 1
		for next < min(first+finishingRead, end) && sum.wants(next) {
			next++
		}
		blocks := buffer[:min(next*store.SumBlock, sum.size)-first*store.SumBlock]
		if n, readErr := input.ReadAt(blocks, first*store.SumBlock); n < len(blocks) {
			err = fmt.Errorf("%s: %w", path, readErr)
		}
		first, err = next, cmp.Or(err, context.Cause(ctx))
	}
	return cmp.Or(err, input.Close())
}

// pathsOf lists the paths of some partitions, each once, in order of name and without DUMMY.
func pathsOf(partitions []records.Partition) (paths []string) {
	for _, partition := range partitions {
		if partition.Path != "" {
			paths = append(paths, partition.Path)
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}
