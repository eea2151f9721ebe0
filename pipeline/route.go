package pipeline

import (
	"iter"
	"slices"

	"github.com/onepass/onepass/internal/control"
	"github.com/onepass/onepass/logictable"
	"github.com/onepass/onepass/views"
)

// route works out for each stream where its rows come from, what else it feeds, and which extract file would hold them.
func (s *scan) route(share Share) {
	streams := map[*views.View]*stream{}
	for _, stream := range s.streams {
		streams[stream.view] = stream
	}
	first := 0 // the index, among all the event partitions, of the set's first
	for _, set := range s.program.Sets {
		reached := map[*views.View]bool{}
		for row := range writeRows(set) {
			reached[row.Write.To] = true
			noteFeed(streams[row.View].entry, row)
		}
		for _, stream := range s.streams {
			if !reached[stream.view] {
				continue
			}
			for i := range set.File.Partitions {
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
			stream.entry.ExtractFile = name
			stream.entry.HeaderRecords = int64(len(stream.partitions))
		}
	}
}

// noteFeed adds to a view's entry the pipe or dataset that one of its rows writes, if any.
func noteFeed(entry *control.View, row *logictable.Row) {
	var fed string
	switch write := row.Write; {
	case write.Pipe != nil:
		fed = write.Pipe.File.Name
	case write.To != row.View:
		fed = write.To.Name
	}
	if fed != "" && !slices.Contains(entry.Feeds, fed) {
		entry.Feeds = append(entry.Feeds, fed)
	}
}

// extractFile names the file that takes a view's rows from Extract to Format, if one does.
func extractFile(view *views.View, share Share) string {
	switch {
	case view.Kind != views.ExtractOnly:
		return views.ExtractFileName(max(view.ExtractFile, 1))
	case share.Whole():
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
