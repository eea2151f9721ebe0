package pipeline

import (
	"fmt"
	"iter"
	"slices"

	"github.com/onepass/onepass/control"
	"github.com/onepass/onepass/logictable"
	"github.com/onepass/onepass/records"
	"github.com/onepass/onepass/views"
)

// route works out for each stream where its rows come from, what else it feeds, and which extract file would hold them.
func (s *scan) route() {
	streams := map[*views.View]*stream{}
	for _, stream := range s.streams {
		streams[stream.view] = stream
	}
	for _, st := range s.stages {
		for _, set := range st.Sets {
			reached := map[*views.View]bool{}
			for row := range writeRows(set) {
				reached[row.Write.To] = true
				noteFeed(streams[row.View].entry, row)
			}
			for _, stream := range st.streams {
				for i := 0; reached[stream.view] && i < len(set.File.Partitions); i++ {
					if !records.Continues(set.File.Partitions, i) {
						stream.partitions = append(stream.partitions, len(st.partitions)+i)
					}
				}
			}
			st.partitions = append(st.partitions, set.File.Partitions...)
		}
		for _, stream := range st.streams {
			if name := st.extractFile(stream.view); name != "" {
				if stream.partitions == nil && len(st.partitions) > 0 {
					stream.partitions = []int{0} // Even a view that can write nothing has a header.
				}
				stream.entry.ExtractFile = name
				stream.entry.HeaderRecords = int64(len(stream.partitions))
			}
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

// extractFile names the file that takes a view's rows from Extract to Format, if one does. Each stage has files of its own.
func (st *stage) extractFile(view *views.View) string {
	number := max(view.ExtractFile, 1)
	if view.Kind == views.ExtractOnly {
		if st.scan.share.Whole() && !view.SharesWorkbook(st.scan.program.Pass.Views) {
			return ""
		}
		number = 0
	}
	if st.Number > 1 {
		return fmt.Sprintf("%s-%d", views.ExtractFileName(number), st.Number)
	}
	return views.ExtractFileName(number)
}

// writeRows yields the rows that write for a set's records, through any pipes.
func writeRows(set *logictable.Set) iter.Seq[*logictable.Row] {
	return func(yield func(*logictable.Row) bool) {
		for set := range set.WithPipes() {
			for _, row := range set.Rows {
				if row.Write != nil && !yield(row) {
					return
				}
			}
		}
	}
}
