package control

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// SinkStage is the Stage of a Handover to a Go program.
const SinkStage = 0

// Handover is one reading of a view's rows by a later stage or a Go program: what left the view, and what the reader got.
type Handover struct {
	View string `json:"view"`
	// Stage is the reader's, or 0 for a Go program's sink. Lookup is set if the rows were read as its reference, and not as a source.
	Stage    int    `json:"stage"`
	Lookup   string `json:"lookup,omitempty"`
	RowsLeft int64  `json:"rows_left"`
	RowsGot  int64  `json:"rows_got"`
	// Totals has each column of numbers that the reader takes.
	Totals []HandoverTotal `json:"totals,omitempty"`
}

// HandoverTotal is the sum of a column on the two sides of a Handover.
type HandoverTotal struct {
	Column string `json:"column"`
	Left   string `json:"left"`
	Got    string `json:"got"`
}

// Equal reports whether two handovers say the same.
func (h Handover) Equal(other Handover) bool { return reflect.DeepEqual(h, other) }

func (h Handover) reader() string {
	if h.Stage == SinkStage {
		return "the Go program"
	}
	if h.Lookup != "" {
		return fmt.Sprintf("lookup %s in stage %d", h.Lookup, h.Stage)
	}
	return fmt.Sprintf("stage %d", h.Stage)
}

// isPartial reports whether a handover is of one share of the rows, which says nothing until the others join it.
func (r *Report) isPartial(h Handover) bool { return r.Share != "" && h.Lookup == "" }

// handoverFaults describes each handover whose two sides differ.
func (r *Report) handoverFaults() (faults []string) {
	for _, h := range r.Handovers {
		if r.isPartial(h) {
			continue
		}
		if h.RowsLeft != h.RowsGot {
			faults = append(faults, fmt.Sprintf("view %s: %s left it, and %s got %s", h.View, Plural(h.RowsLeft, "row"), h.reader(), Count(h.RowsGot)))
		}
		for _, total := range h.Totals {
			if total.Left != total.Got {
				faults = append(faults, fmt.Sprintf("view %s: %s totals %s, and %s got %s", h.View, total.Column, total.Left, h.reader(), total.Got))
			}
		}
	}
	return faults
}

// addHandovers takes in those of another share, or of another stage. Each share reads all of a reference, but only its part of a source.
func (r *Report) addHandovers(more []Handover) {
	type key struct {
		view, lookup string
		stage        int
	}
	keyOf := func(h Handover) key { return key{h.View, h.Lookup, h.Stage} }
	earlier := r.Handovers
	for _, h := range more {
		switch i := slices.IndexFunc(earlier, func(other Handover) bool { return keyOf(other) == keyOf(h) }); {
		case i < 0:
			r.Handovers = append(r.Handovers, h)
		case h.Lookup == "":
			sum := &r.Handovers[i]
			sum.RowsGot += h.RowsGot
			for t := range min(len(sum.Totals), len(h.Totals)) {
				sum.Totals[t].Got = addDecimals(sum.Totals[t].Got, h.Totals[t].Got)
			}
		}
	}
}

// AddStage takes in what the extract phase of a stage has counted, but for its views.
func (r *Report) AddStage(scan Scan) {
	r.Sources = append(r.Sources, scan.Sources...)
	for _, reference := range scan.References {
		if !slices.Contains(r.References, reference) {
			r.References = append(r.References, reference)
		}
	}
	r.Lookups = merge(r.Lookups, scan.Lookups, func(l Lookup) string { return l.Name }, (*Lookup).add)
	for i, lookup := range r.Lookups {
		r.Lookups[i].Missing = Commonest(lookup.Missing, MissingKeysListed)
	}
	r.Rejects = scan.Rejects
	r.AddEvents(scan.Events)
}

// SettleRereads lists each file once, however many stages read it. It fails if a later reading found the file changed.
func (r *Report) SettleRereads() error {
	defer func() { r.Sources = slices.DeleteFunc(r.Sources, func(s Source) bool { return s.Again }) }()
	type content struct {
		name, checksum string
		records, bytes int64
	}
	read := map[content]bool{}
	for _, source := range r.Sources {
		if found := (content{source.Name, source.Checksum, source.Records, source.Bytes}); !source.Again {
			read[found] = true
		} else if !read[found] {
			return fmt.Errorf("%s changed between two stages that read it: run the pass again once nothing is writing the file", source.Path)
		}
	}
	return nil
}

// stageSections show the stages of a pass that has several, and what passed between them.
func (r *Report) stageSections() []section {
	if len(r.Handovers) == 0 {
		return nil
	}
	stages := section{Tag: "STAG", Title: "Stages", Columns: slices.Concat(columns(figure, "Stage"), columns(words, "View", "Reads"))}
	for _, view := range slices.SortedStableFunc(slices.Values(r.Views), func(a, b View) int { return a.Stage - b.Stage }) {
		stages.add(strconv.Itoa(view.Stage), view.Name, strings.Join(view.Reads, ", "))
	}
	s := section{Tag: "HAND", Title: "Rows between the stages"}
	s.Note = "A view's rows are counted and added up as they leave it, and again by each stage or lookup that reads them."
	s.Columns = slices.Concat(columns(words, "View", "Read by", "Column"), columns(figure, "Left the view", "Reader got"), columns(words, "Result"))
	for _, h := range r.Handovers {
		add := func(column, left, got string) {
			result := "agree"
			if r.isPartial(h) {
				result = "one share"
			} else if left != got {
				result = "DIFFER"
			}
			s.addChecked(result != "DIFFER", h.View, h.reader(), column, left, got, result)
		}
		add("(rows)", Count(h.RowsLeft), Count(h.RowsGot))
		for _, total := range h.Totals {
			add(total.Column, grouped(total.Left), grouped(total.Got))
		}
	}
	if !slices.ContainsFunc(r.Views, func(v View) bool { return v.Stage > 0 }) {
		s.Title, s.Note = "Rows given to the Go program", "A view's rows are counted and added up as they leave it, and again as they are delivered."
		return []section{s}
	}
	return []section{stages, s}
}
