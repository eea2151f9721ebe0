package inputs

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/onepass/onepass/control"
	"github.com/onepass/onepass/records"
	"github.com/onepass/onepass/store"
	"github.com/onepass/onepass/views"
)

// refuseCopies fails if two partitions of a file have the same bytes once decompressed, and hold any records.
func (f *Found) refuseCopies(ctx context.Context, report *control.Report, threads int) error {
	hasRecords := map[string]bool{}
	for _, source := range slices.Concat(report.Sources, report.References) {
		hasRecords[source.Path] = hasRecords[source.Path] || source.Records > 0
	}
	checked := map[*views.File]bool{}
	for _, file := range slices.Concat(Events(f.program), References(f.program)) {
		if !file.RefuseCopies || checked[file] {
			continue
		}
		checked[file] = true
		groups, err := f.sameBytes(ctx, file.Partitions, threads)
		if err != nil {
			return err
		}
		for _, same := range groups {
			if slices.ContainsFunc(same, func(path string) bool { return hasRecords[path] }) {
				return fmt.Errorf("file %s: %s and %s hold the same records, which would count twice: leave one out; "+
					"or, if both really count, give the file `copies: allow`", file.Name, same[0], same[1])
			}
		}
	}
	return nil
}

// sameBytes returns the groups of paths whose contents are the same.
func (f *Found) sameBytes(ctx context.Context, partitions []records.Partition, threads int) ([][]string, error) {
	var files, summed []string
	compressed := false
	for _, partition := range partitions {
		evidence := f.Evidence(partition.Path)
		if evidence.Checksum != "" {
			summed = append(summed, partition.Path)
		}
		if evidence.Size > 0 {
			files = append(files, partition.Path)
		}
		_, extension := store.CutCompression(partition.Path)
		compressed = compressed || extension != ""
	}
	same := groupBy(summed, func(i int) string { return f.Evidence(summed[i]).Checksum })
	if len(summed) == len(partitions) && !compressed {
		return same, nil
	}
	// The checksums do not settle it. Files that differ nearly always do so in their sizes or first bytes.
	suspects := groupBy(files, func(i int) int64 {
		if compressed {
			return 0
		}
		return f.Evidence(files[i]).Size
	})
	for _, length := range []int64{64 << 10, 16 << 20, math.MaxInt64} {
		paths := slices.Concat(suspects...)
		sums := make([]string, len(paths))
		var group errgroup.Group
		group.SetLimit(threads)
		for i, path := range paths {
			group.Go(func() (err error) { sums[i], err = f.sumContent(ctx, path, length); return err })
		}
		if err := group.Wait(); err != nil {
			return nil, err
		}
		suspects = groupBy(paths, func(i int) string { return sums[i] })
	}
	return append(same, suspects...), nil
}

// sumContent returns a checksum of a file's first bytes, once decompressed.
func (f *Found) sumContent(ctx context.Context, path string, length int64) (string, error) {
	input, err := f.storage.Open(ctx, path)
	if err != nil {
		return "", err
	}
	var sum string
	content, err := records.Decompress(input, path)
	if err == nil {
		sum, err = store.SumBlocks(ctx, io.LimitReader(content, length))
		err = cmp.Or(err, content.Close())
	}
	if err = cmp.Or(err, input.Close()); err != nil {
		return "", fmt.Errorf("%s: %w", path, err)
	}
	return sum, nil
}

// groupBy returns the groups of two or more paths that have one key, in their order. The key is asked for by index.
func groupBy[K comparable](paths []string, key func(int) K) (groups [][]string) {
	places := map[K]int{}
	for i, path := range paths {
		k := key(i)
		place, known := places[k]
		if !known {
			place, places[k] = len(groups), len(groups)
			groups = append(groups, nil)
		}
		groups[place] = append(groups[place], path)
	}
	return slices.DeleteFunc(groups, func(group []string) bool { return len(group) < 2 })
}
