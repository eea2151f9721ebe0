package control

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

func (r *Report) rejectSection() section {
	s := section{Tag: "RJCT", Title: "Rejected records", None: "None were rejected."}
	s.Note = "A rejected record reaches no view."
	if all := r.Rejected(); all > int64(len(r.Rejects)) {
		s.Note += fmt.Sprintf(" These are the first %s of %s; the rejects files have them all, with their reasons.", Count(len(r.Rejects)), Count(all))
	}
	s.Columns = slices.Concat(columns(code, "File"), columns(figure, "Record"), columns(words, "Field"), columns(code, "Hex"), columns(words, "Reason"))
	for _, reject := range r.Rejects {
		s.add(reject.Path, Count(reject.Record), reject.Field, reject.Hex, reject.Reason)
	}
	return s
}

// particulars matches what tells one record's reason from another's of the same sort: quoted data, and numbers.
var particulars = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|X'[0-9A-F]*'|\d+`)

// rejectGroups is the page's form of the rejectSection: a row for each reason, the commonest first, over the folded list.
func (r *Report) rejectGroups(each section) section {
	if len(r.Rejects) == 0 {
		return each
	}
	type cause struct{ path, field, reason string }
	var groups [][]DataError
	places := map[cause]int{}
	for _, reject := range r.Rejects {
		c := cause{reject.Path, reject.Field, particulars.ReplaceAllString(reject.Reason, "")}
		if _, known := places[c]; !known {
			places[c], groups = len(groups), append(groups, nil)
		}
		groups[places[c]] = append(groups[places[c]], reject)
	}
	slices.SortStableFunc(groups, func(a, b []DataError) int { return cmp.Compare(len(b), len(a)) })

	s := section{Tag: each.Tag, Title: each.Title, Note: each.Note, Folded: &each}
	s.Columns = slices.Concat(columns(figure, "Records"), columns(code, "File"), columns(words, "Field", "Reason, for the first", "Record numbers"))
	for _, group := range groups {
		const mostNumbered = 3
		var numbers []string
		for _, reject := range group[:min(len(group), mostNumbered)] {
			numbers = append(numbers, fmt.Sprint(reject.Record))
		}
		if len(group) > mostNumbered {
			numbers = append(numbers, "…")
		}
		s.add(Count(len(group)), group[0].Path, group[0].Field, group[0].Reason, strings.Join(numbers, ", ")).about("")
	}
	for _, path := range r.rejectsFiles() {
		s.Files = append(s.Files, link{Printable(path), fileLink(path)})
	}
	each.Title = "Each of the " + Plural(len(r.Rejects), "record")
	return s
}

// rejectsFiles lists the files of this run's rejects, and of their reasons.
func (r *Report) rejectsFiles() (paths []string) {
	for _, output := range r.Outputs {
		if strings.HasPrefix(output.Path, RejectsFolder+"/") {
			paths = append(paths, output.Path)
		}
	}
	return paths
}
