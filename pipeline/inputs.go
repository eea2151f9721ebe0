package pipeline

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"slices"

	"github.com/onepass/onepass/internal/records"
	"github.com/onepass/onepass/internal/store"
	"github.com/onepass/onepass/logictable"
	"github.com/onepass/onepass/views"
)

// eventFiles and referenceFiles list the files on disk that the program reads, in the order that it does.
func (s *scan) eventFiles() (files []*views.File) {
	for _, set := range s.program.Sets {
		files = append(files, set.File)
	}
	return files
}

func (s *scan) referenceFiles() (files []*views.File) {
	for _, table := range s.program.Tables {
		if !slices.Contains(files, table.Set.File) {
			files = append(files, table.Set.File)
		}
	}
	return files
}

// findInputs turns globs into partitions, and finds a missing file before any is read.
func (s *scan) findInputs() error {
	s.sizes = map[string]int64{}
	found := map[*views.File]bool{}
	for _, file := range slices.Concat(s.eventFiles(), s.referenceFiles()) {
		if found[file] {
			continue
		}
		found[file] = true
		var partitions []records.Partition
		// A file that several patterns match is read once. One that is named twice is a concatenation.
		globbed := slices.ContainsFunc(file.Partitions, func(p records.Partition) bool { return store.IsPattern(p.Path) })
		taken := map[[2]string]bool{}
		for _, partition := range file.Partitions {
			paths, err := s.find(partition.Path)
			if err != nil {
				return fmt.Errorf("input %s: %w", partition.Name, err)
			}
			if file.Merge != nil && len(paths) > 1 {
				return refused(fmt.Errorf("input %s: a common-key merge takes one file for each DD, and %s matches %d", partition.Name, partition.Path, len(paths)))
			}
			for _, partition.Path = range paths {
				if key := [2]string{partition.Name, partition.Path}; !globbed || !taken[key] {
					partitions, taken[key] = append(partitions, partition), true
				}
			}
		}
		file.Partitions = partitions
	}
	return nil
}

func (s *scan) find(pattern string) (paths []string, err error) {
	if pattern == "" {
		return []string{""}, nil
	}
	if !store.IsPattern(pattern) {
		paths = []string{pattern}
	} else if paths, err = s.Storage.Glob(s.ctx, pattern); err != nil {
		return nil, err
	}
	if len(paths) == 0 {
		return nil, fmt.Errorf("no file matches %s; %s", pattern, pathAdvice)
	}
	for _, path := range paths {
		if s.sizes[path], err = s.Storage.Size(s.ctx, path); errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("there is no file %s; %s", path, pathAdvice)
		} else if err != nil {
			return nil, err
		}
	}
	return paths, nil
}

const pathAdvice = "paths in a pass file are relative to it, and --dd NAME=PATH binds another (DUMMY for an empty one)"

// steadyInputs refuses a file that has shrunk between the start of the run and its own turn.
type steadyInputs struct {
	store.Inputs
	sizes map[string]int64
}

func (s steadyInputs) Open(ctx context.Context, path string) (store.Input, error) {
	input, err := s.Inputs.Open(ctx, path)
	if err == nil && input.Size() < s.sizes[path] {
		return nil, errors.Join(store.Shrank(path, s.sizes[path], input.Size()), input.Close())
	}
	return input, err
}

// bytesToRead is about how much a share reads, or -1 if there is a stream.
func (s *scan) bytesToRead(share Share) (total int64) {
	for _, file := range s.eventFiles() {
		for _, partition := range file.Partitions {
			if s.sizes[partition.Path] < 0 {
				return -1
			}
			total += s.sizes[partition.Path]
		}
	}
	return total / int64(max(share.Parts, 1))
}

// route works out for each stream where its rows come from, and which extract file would hold them.
func (s *scan) route(share Share) {
	streams := map[*views.View]*stream{}
	for _, stream := range s.streams {
		streams[stream.view] = stream
	}
	first := 0
	for _, set := range s.program.Sets {
		reached := map[*views.View]bool{}
		for row := range writeRows(set) {
			reached[row.Write.To] = true
			feeder, fed := streams[row.View].entry, ""
			if pipe := row.Write.Pipe; pipe != nil {
				fed = pipe.File.Name
			} else if row.Write.To != row.View {
				fed = row.Write.To.Name
			}
			if fed != "" && !slices.Contains(feeder.Feeds, fed) {
				feeder.Feeds = append(feeder.Feeds, fed)
			}
		}
		for _, stream := range s.streams {
			for i := 0; reached[stream.view] && i < len(set.File.Partitions); i++ {
				stream.partitions = append(stream.partitions, first+i)
			}
		}
		first += len(set.File.Partitions)
	}
	for _, stream := range s.streams {
		if name := extractFile(stream.view, share); name != "" {
			if stream.partitions == nil && first > 0 {
				stream.partitions = []int{0} // Even a view that can write nothing has a header.
			}
			stream.entry.ExtractFile, stream.entry.HeaderRecords = name, int64(len(stream.partitions))
		}
	}
}

// extractFile names the file that takes a view's rows from Extract to Format, if one does.
func extractFile(view *views.View, share Share) string {
	switch {
	case view.Kind != views.ExtractOnly:
		return fmt.Sprintf("EXTR%03d", max(view.ExtractFile, 1))
	case share.whole():
		return ""
	}
	return "EXTR000"
}

// writeRows yields the rows that write for a set's records, through any pipes.
func writeRows(set *logictable.Set) iter.Seq[*logictable.Row] {
	return func(yield func(*logictable.Row) bool) {
		sets := []*logictable.Set{set}
		for i := 0; i < len(sets); i++ {
			for _, row := range sets[i].Rows {
				if row.Write == nil {
					continue
				}
				if pipe := row.Write.Pipe; pipe != nil && !slices.Contains(sets, pipe) {
					sets = append(sets, pipe)
				}
				if !yield(row) {
					return
				}
			}
		}
	}
}
