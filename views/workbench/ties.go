package workbench

import (
	"fmt"

	"github.com/onepass/onepass/views"
	"github.com/onepass/onepass/views/logictext"
	"github.com/onepass/onepass/views/workbench/export"
)

// z/OS's sort compares as many bytes of every record in a work file as the longest
// key there has. So in a view with a shorter key, the bytes that follow break ties.

// longestKeys returns the length of the longest sort key in each work file. It counts
// all the export's views, so that --view does not change the order of any view's records.
func longestKeys(x *export.Export) map[int]int {
	longest := map[int]int{}
	for _, view := range x.Views {
		for _, workFile := range workFilesOf(view) {
			longest[workFile] = max(longest[workFile], keyLength(view))
		}
	}
	return longest
}

// workFilesOf returns the work files that a view writes for its format phase. The view's WRITEs name them, whatever its settings say.
func workFilesOf(view *export.View) (workFiles []int) {
	for _, w := range view.Writes {
		if view.Formatted() && w.File == nil && view.Source(w.Write) == logictext.SourceView {
			workFiles = append(workFiles, view.WorkFileOf(w.Write))
		}
	}
	return workFiles
}

// addTies adds the bytes that break ties as one more sort key. It does so only under mainframe rules.
func (v *viewReader) addTies() {
	length := v.tieLength()
	if length > 0 && v.repeatsDefect(v.exported.At, fmt.Sprintf(
		"another view of its work file has a longer sort key, so z/OS orders equal keys by the next %d bytes and not as they were read", length)) {
		v.ties = v.addTitleColumn("ties", length)
		v.view.Keys = append(v.view.Keys, views.SortKey{Column: v.ties})
	}
}

// tieLength is how many bytes of the DT and CT areas z/OS sorts on. It is 0 or less if they cannot change the output.
func (v *viewReader) tieLength() int {
	workFiles := workFilesOf(v.exported)
	if workFiles == nil {
		return 0
	}
	excess := v.longestKeys[workFiles[0]] - keyLength(v.exported)
	data, calculated := 0, 0
	for i, c := range v.exported.Columns {
		switch c.Area {
		case views.DT:
			data += v.stored[i].Length
		case views.CT:
			calculated += entryNumberLength + v.stored[i].Length
		default:
			excess -= titleKeyLength(v.exported.Sources[0].Columns[i].TitleLookup)
		}
	}
	if v.exported.Kind == views.Summary && data == 0 {
		return 0
	}
	return min(excess, data+calculated)
}

func keyLength(view *export.View) (length int) {
	for _, key := range view.Keys {
		length += key.Host.Format.Length
	}
	return length
}

// titleKeyLength is the room that z/OS's extract record gives to the key of a title.
func titleKeyLength(lookup *export.Lookup) int {
	if lookup == nil || lookup.Faults != nil {
		return 0
	}
	const recordID, date, unused = 4, 4, 4
	length := recordID + unused
	for _, part := range lookup.Steps[len(lookup.Steps)-1].Key {
		length += part.Format.Length
	}
	if lookup.Target().Dated() {
		length += date
	}
	return length
}
