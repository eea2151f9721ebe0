package control

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
)

func (r *Report) sections() []section {
	sections := []section{
		sourceSection("ISRC", "Input source files", r.Sources),
		sourceSection("IRWF", "Reference files", r.References),
		r.checksumSection(),
		r.viewSection(), r.writeSection(), r.lookupSection(), r.totalSection(), r.assertSection(), r.rejectSection(),
		r.eventSection(), r.outputSection(), r.parameterSection(), r.definitionSection(), r.optionSection(), r.phaseSection(),
	}
	sections = slices.Insert(sections, slices.IndexFunc(sections, func(s section) bool { return s.Tag == "ASRT" }), r.stageSections()...)
	sections = slices.Insert(sections, slices.IndexFunc(sections, func(s section) bool { return s.Tag == "CTOT" }), r.exitSections()...)
	for i, s := range sections {
		if r.Failure != nil && slices.Contains([]string{"OWRT", "CTOT", "HAND", "ASRT"}, s.Tag) {
			sections[i].keepFaults()
		}
	}
	if len(r.Warnings) > 0 {
		warnings := section{Tag: "WARN", Title: "Warnings about the definitions", Columns: columns(words, "Warning")}
		for _, warning := range r.Warnings {
			warnings.add(warning)
		}
		sections = append(sections, warnings)
	}
	return sections
}

func sourceSection(tag, title string, sources []Source) section {
	s := section{Tag: tag, Title: title, None: "None were read."}
	s.Columns = slices.Concat(columns(words, "Name"), columns(code, "Path"), columns(figure, "Records", "Bytes", "Rejected"))
	var all Source
	for _, source := range sources {
		s.add(source.Name, cmp.Or(source.Path, "DUMMY"), Count(source.Records), Count(source.Bytes), Count(source.Rejected)).about(cmp.Or(source.Path, "DUMMY"))
		all.add(source)
	}
	s.addTotal("Total", "", Count(all.Records), Count(all.Bytes), Count(all.Rejected))
	s.Note = linesPassedOver(sources)
	return s
}

// linesPassedOver says which files had lines that are no records.
func linesPassedOver(sources []Source) string {
	var sentences []string
	for _, source := range sources {
		var counts []string
		if source.Titles > 0 {
			counts = append(counts, Plural(source.Titles, "title")+" above the header")
		}
		if source.Skipped > 0 {
			counts = append(counts, Plural(source.Skipped, "skipped line"))
		}
		if counts != nil {
			sentences = append(sentences, source.Path+" also has "+strings.Join(counts, " and ")+".")
		}
	}
	return strings.Join(sentences, " ")
}

func (r *Report) viewSection() section {
	s := section{Tag: "VIEW", Title: "Views", None: "None ran."}
	s.Note = "A join counts as performed by the first view that needs it for a record, and as reused by each later one."
	s.Columns = slices.Concat(columns(figure, "ID"), columns(words, "View", "Kind"),
		columns(figure, "Read", "Extracted", "Lookups performed", "Lookups reused", "Rows written"))
	for _, view := range r.Views {
		kind := view.Kind
		if view.LimitReached || view.OutputLimitReached {
			kind += ", stopped at its limit"
		}
		written := view.onceFormatted(view.RowsWritten)
		if r.Failure != nil {
			written = "none"
		}
		s.add(strconv.Itoa(view.ID), view.Name, kind, Count(view.Read), Count(view.Extracted.Extracted),
			Count(view.LookupsPerformed), Count(view.LookupsReused), written).about(view.Name)
	}
	for _, view := range r.LeftOut {
		s.add("-", view.Name, "left out by --view", "-", "-", "-", "-", "-").about(view.Name)
	}
	return s
}

func (v *View) onceFormatted(count int64) string {
	if !v.Formatted {
		return "-"
	}
	return Count(count)
}

func (r *Report) writeSection() section {
	s := section{Tag: "OWRT", Title: "Records between the phases", None: "None were written."}
	s.Note = "A summary view may write fewer records than it extracted, having summed some already."
	s.Columns = slices.Concat(columns(words, "View", "Extract file"),
		columns(figure, "Written at extract", "With headers", "Read at format", "Filtered out"), columns(words, "Result"))
	for _, view := range r.streams() {
		agree := view.RowsRead == view.ExtractRecords
		if agree && view.ExtractRecords == 0 && view.Filed > 0 && view.HeaderRecords == 0 {
			continue // Its records are on the lines of its datasets.
		}
		s.addChecked(agree || !view.Formatted, view.Name, cmp.Or(view.ExtractFile, "-"), Count(view.ExtractRecords),
			Count(view.ExtractRecords+view.HeaderRecords), view.onceFormatted(view.RowsRead), view.onceFormatted(view.RowsFiltered), view.result(agree))
	}
	return s
}

func (v *View) result(agree bool) string {
	switch {
	case !v.Formatted:
		return "not formatted"
	case agree:
		return "agree"
	}
	return "DIFFER"
}

func (r *Report) totalSection() section {
	s := section{Tag: "CTOT", Title: "Control totals", None: "No summed column was added up."}
	s.Note = "The extract phase adds up each record's value, and the format phase the view's rows, before any are filtered out."
	s.Columns = slices.Concat(columns(words, "View", "Column"), columns(figure, "At extract", "At format"), columns(words, "Result"))
	for _, view := range r.Views {
		for _, total := range view.Totals {
			agree := total.AtExtract == total.AtFormat
			s.addChecked(agree || !view.Formatted, view.Name, total.Column, grouped(total.AtExtract), cmp.Or(grouped(total.AtFormat), "-"), view.result(agree))
		}
	}
	return s
}

func (r *Report) assertSection() section {
	s := section{Tag: "ASRT", Title: "Business checks", None: "None were made."}
	s.Columns = slices.Concat(columns(words, "View"), columns(code, "Check"), columns(figure, "Rows", "Failed"), columns(words, "Result"), columns(code, "Values"))
	for _, view := range r.Views {
		for _, assert := range view.Asserts {
			result, mark := "holds", unmarked
			if !assert.Holds && assert.Text == WarningCheck {
				result, mark = "WARNS", cautionLine
			} else if !assert.Holds {
				result, mark = "FAILS", faultLine
			}
			added := s.addMarked(mark, view.Name, assert.Text, Count(assert.Rows), Count(assert.Failed), result, assert.Values)
			if !assert.Holds {
				added.about(view.Name).linking(0, fileLink(r.firstFileOf(view.Name)))
			}
		}
	}
	// Those that do not hold come first.
	slices.SortStableFunc(s.Rows, func(a, b row) int { return cmp.Compare(b.Mark, a.Mark) })
	return s
}

// firstFileOf returns the path of a file that a view wrote, if there is one.
func (r *Report) firstFileOf(view string) string {
	for _, output := range r.Outputs {
		if !output.Stream && slices.Contains(output.Views, view) {
			return output.Path
		}
	}
	return ""
}

func (r *Report) eventSection() section {
	s := section{Tag: "EVNT", Title: "Mainframe-rule and other events", None: "There were none."}
	s.Note = "The run went on past these, as its rules and definitions allow."
	s.Columns = slices.Concat(columns(words, "Kind", "Where", "What"), columns(figure, "Count"), columns(code, "First at"))
	for _, event := range r.Events {
		s.add(strings.ReplaceAll(string(event.Kind), "_", " "), event.Subject, event.What, Count(event.Count), event.First).about(string(event.Kind))
	}
	return s
}

func (r *Report) outputSection() section {
	s := section{Tag: "OFIL", Title: "Output files", None: "None were published."}
	s.Columns = slices.Concat(columns(code, "File"), columns(words, "Written by"), columns(figure, "Records", "Bytes"), columns(code, "Checksum"))
	for _, file := range r.ExtractFiles {
		if r.Failure != nil {
			break
		}
		if r.Command != "extract" { // Otherwise it is among the outputs.
			remark := "(counted, but not written)"
			if r.Command == "format" {
				remark = "(read by this run)"
			}
			s.add(cmp.Or(file.Path, file.Name), "extract phase", Count(file.Records), "-", remark)
		}
		s.Note = "An extract file's records include its headers and its control record."
	}
	for _, output := range r.Outputs {
		added := s.add(output.Place(), cmp.Or(strings.Join(output.Views, ", "), "extract phase"), Count(output.Records), Count(output.Bytes), output.Checksum)
		if !output.Stream {
			added.linking(0, fileLink(output.Path))
		}
	}
	for _, path := range r.EarlierOutputs {
		s.add(path, "an earlier run", "-", "-", "").about("earlier outputs")
	}
	for _, path := range r.EarlierRejects {
		s.add(path, "an earlier run", "-", "-", "").about("earlier rejects")
	}
	return s
}

func (s *section) addSettings(settings map[string]string) {
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		s.add(name, settings[name]).about(name)
	}
}

var settingColumns = []column{{"Name", words}, {"Value", code}}

func (r *Report) parameterSection() section {
	s := section{Tag: "PARM", Title: "Parameters", None: "None were read.", Columns: settingColumns}
	if r.RunDate != "" {
		s.add("run date", r.RunDate)
	}
	if r.Share != "" {
		s.add("share", r.Share)
	}
	s.addSettings(r.Parameters)
	return s
}

func (r *Report) definitionSection() section {
	s := section{Tag: "IRUN", Title: "Definitions", None: "None were read.", Columns: columns(code, "File", "SHA-256")}
	for _, definition := range r.Definitions {
		s.add(definition.Path, definition.SHA256)
	}
	if len(s.Rows) > 0 {
		s.addMarked(totalLine, "Fingerprint", r.Fingerprint)
	}
	return s
}

func (r *Report) optionSection() section {
	s := section{Tag: "OPTS", Title: "Options in effect", Columns: settingColumns}
	s.add("product", r.Product)
	s.addSettings(r.Options)
	return s
}

func (r *Report) phaseSection() section {
	s := section{Tag: "EXEC", Title: "Time and memory", None: "No phase began."}
	s.Columns = slices.Concat(columns(words, "Phase"), columns(figure, "Seconds", "Memory", "Spilled"))
	all := Phase{Name: "Total"}
	for _, phase := range r.Phases {
		s.add(phase.cells()...)
		all.add(phase)
	}
	s.addTotal(all.cells()...)
	return s
}

func (p Phase) cells() []string {
	spilled := "-"
	if p.Spilled > 0 {
		spilled = Size(p.Spilled)
	}
	return []string{p.Name, fmt.Sprintf("%.3f", p.Seconds), Size(p.Memory), spilled}
}

// heading identifies the run in one line.
func (r *Report) heading() string {
	return fmt.Sprintf("%s, %s, started %s, exit code %d", r.Product, strings.TrimSpace(r.Command+" "+r.Share),
		r.Started.Format(time.DateTime+" -07:00"), r.ExitCode)
}
