package control

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Caution adds a sentence to the report's Cautions, for something that its counts do not show.
// The sentence stays with the report through extract files and drafts. A repeat is ignored.
func (r *Report) Caution(sentence string) {
	if !slices.Contains(r.Noted, sentence) {
		r.Noted = append(r.Noted, sentence)
	}
}

// Cautions are sentences on what the verdict, or the message of a failure, leaves out and a reader
// must not miss. All but the Noted ones are worked out from the counts, so they are right however
// many shares and drafts went into the report, and also for a report that an earlier release wrote.
func (r *Report) Cautions() []string {
	if r.Failure != nil {
		return slices.Concat(r.failureCautions(), r.Noted, r.sampleCautions())
	}
	return slices.Concat(r.exceptionCautions(), r.sampleCautions(), r.viewCautions(), r.Noted, r.sourceCautions(),
		r.lookupCautions(), r.eventCautions(), r.folderCautions())
}

func (r *Report) failureCautions() (lines []string) {
	// An assert against a trailer fails for want of the rejects, and nothing in its message says so.
	if n := r.Rejected(); n > 0 && r.Failure.Record == nil {
		lines = append(lines, "The views' counts and totals lack "+Plural(n, "rejected record")+", which the report lists.")
	}
	if len(r.Outputs) > 0 {
		var paths []string
		for _, output := range r.Outputs {
			paths = append(paths, output.Path)
		}
		lines = append(lines, "The records rejected before the failure are in the output folder: "+someOf(paths)+
			". As nothing else was published, correct them in the input itself, and run the whole pass again.")
	}
	if r.Failure.Record != nil && r.Failure.Record.Rejectable {
		lines = append(lines, "To set such records aside and go on, allow some with --max-rejects; their amounts are then missing from every total.")
	}
	return lines
}

// Sampled reports whether a limit left records unread.
func (r *Report) Sampled() bool { return r.sampleCautions() != nil }

// exceptions counts the rows of the view that should not be there.
func (v *View) exceptions() (n int64) {
	for _, check := range v.Asserts {
		if check.Exceptions {
			n += check.Failed
		}
	}
	return n
}

func (r *Report) exceptions() (n int64) {
	for _, view := range r.Views {
		n += view.exceptions()
	}
	return n
}

func (r *Report) exceptionCautions() (lines []string) {
	for _, view := range r.Views {
		if n := view.exceptions(); n > 0 {
			lines = append(lines, "View "+view.Name+" should have no rows, and has "+Count(n)+".")
		}
	}
	return lines
}

// sampleCautions tell of the limits that left records unread.
func (r *Report) sampleCautions() (lines []string) {
	limit, _ := strconv.ParseInt(r.Parameters["SOURCE_RECORD_LIMIT"], 10, 64) // Without one, it is 0.
	if limit > 0 && slices.ContainsFunc(r.Sources, func(s Source) bool { return s.Records >= limit }) {
		lines = append(lines, "This is a sample: SOURCE_RECORD_LIMIT stopped the reading of a file after "+Plural(limit, "record")+".")
	}
	var stopped []string
	for _, view := range r.Views {
		if view.LimitReached {
			stopped = append(stopped, view.Name)
		}
	}
	if stopped != nil {
		lines = append(lines, "An extract limit stopped "+Plural(len(stopped), "view")+" before the end of the input: "+someOf(stopped)+".")
	}
	return lines
}

// viewCautions tell of the views that the run does not vouch for.
func (r *Report) viewCautions() (lines []string) {
	leftOut := slices.Clone(r.LeftOut)
	for _, view := range r.Views {
		if !view.Formatted && r.Command != "extract" {
			leftOut = append(leftOut, LeftOut{view.Name, view.Checks})
		}
	}
	var plain, checking []string
	var checks int
	for _, view := range leftOut {
		if checks += view.Checks; view.Checks > 0 {
			checking = append(checking, view.Name)
		} else {
			plain = append(plain, view.Name)
		}
	}
	if checking != nil {
		lines = append(lines, "Did not make "+Plural(checks, "business check")+", as --view left out "+someOf(checking)+".")
	}
	if plain != nil {
		lines = append(lines, "Does not vouch for "+Plural(len(plain), "view")+" that --view left out: "+someOf(plain)+".")
	}
	// A mistaken filter gives empty outputs, which balance.
	if slices.ContainsFunc(r.Views, func(v View) bool {
		return v.Read > 0 && !slices.ContainsFunc(v.Asserts, func(a Asserted) bool { return a.Exceptions })
	}) &&
		!slices.ContainsFunc(r.Views, func(v View) bool { return v.Extracted.Extracted > 0 }) {
		lines = append(lines, "No view selected any record. If one should have, check the filters and the file's encoding: gvbmr95 dump shows how it is read.")
	}
	return lines
}

// sourceCautions name the files that had no records.
func (r *Report) sourceCautions() (lines []string) {
	sources := r.References
	if r.Share == "" { // A share of a small file may well be empty.
		sources = slices.Concat(r.Sources, r.References)
	}
	var names []string
	empty := map[string][]string{}
	for _, source := range sources {
		if source.AbsentKeys != "" {
			lines = append(lines, "No record of "+source.Path+" has these keys, so their fields were empty throughout: "+source.AbsentKeys+".")
		}
		if source.Records > 0 {
			continue
		}
		if empty[source.Name] == nil {
			names = append(names, source.Name)
		}
		empty[source.Name] = append(empty[source.Name], cmp.Or(source.Path, "DUMMY"))
	}
	for _, name := range names {
		lines = append(lines, name+" has no records in "+someOf(empty[name])+".")
	}
	return lines
}

func (r *Report) lookupCautions() (lines []string) {
	for _, lookup := range r.Lookups {
		if lookup.NotFound > 0 {
			lines = append(lines, fmt.Sprintf("Lookup %s found nothing for %s, which the definitions let pass; the report lists the commonest keys.",
				lookup.Name, Plural(lookup.NotFound, "record")))
		}
		if lookup.Duplicates > 0 {
			lines = append(lines, fmt.Sprintf("Lookup %s passed over %s, as `duplicates` allows.", lookup.Name, Plural(lookup.Duplicates, "duplicate reference record")))
		}
	}
	return lines
}

// eventCautions tell of the events that lose or alter a value, but leave the exit code at 0.
func (r *Report) eventCautions() (lines []string) {
	for _, event := range r.Events {
		if event.Kind == Unclaimed {
			lines = append(lines, fmt.Sprintf("No `when` of %s claims %s, whose fields under `when` are therefore empty; the first is %s.",
				event.Subject, Plural(event.Count, "record"), event.First))
		}
	}
	if n := r.eventCount(InvalidAsEmpty); n > 0 {
		lines = append(lines, "Took "+Plural(n, "unreadable value")+" as empty, which `invalid: empty` allows: "+r.subjects(InvalidAsEmpty)+".")
	}
	if n := r.eventCount(DividedByZero); n > 0 {
		lines = append(lines, "Left "+Plural(n, "value")+" empty after a division by zero: "+r.subjects(DividedByZero)+".")
	}
	if n := r.eventCount(FormulaGuarded); n > 0 {
		lines = append(lines, "Put a ' before "+Plural(n, "value")+" that a spreadsheet would run as a formula: "+r.subjects(FormulaGuarded)+".")
	}
	if n := r.eventCount(NumberAsText); n > 0 {
		lines = append(lines, "Wrote "+Plural(n, "number")+" of more than 15 digits as text, which a spreadsheet's SUM passes over: "+r.subjects(NumberAsText)+".")
	}
	if n := r.eventCount(FurtherSheet); n > 0 {
		lines = append(lines, "Rows past Excel's limit go on in "+Plural(n, "further sheet")+": "+r.subjects(FurtherSheet)+".")
	}
	return lines
}

// subjects names the fields or columns that had events of one kind.
func (r *Report) subjects(kind EventKind) string {
	var names []string
	for _, event := range r.Events {
		if event.Kind == kind {
			names = append(names, event.Subject)
		}
	}
	slices.Sort(names)
	return someOf(slices.Compact(names))
}

// folderCautions warn of the files in the output folder that could be taken for this run's.
func (r *Report) folderCautions() (lines []string) {
	if len(r.EarlierOutputs) > 0 {
		lines = append(lines, "Not from this run, but left in the output folder by an earlier one: "+someOf(r.EarlierOutputs)+".")
	}
	if len(r.EarlierRejects) > 0 {
		lines = append(lines, "Not from this run, and kept in case you are correcting them: "+someOf(r.EarlierRejects)+".")
	}
	return lines
}

// someOf lists the first few of some names, and counts the rest.
func someOf(names []string) string {
	const most = 8
	if more := len(names) - most; more > 1 {
		return strings.Join(names[:most], ", ") + " and " + Count(more) + " more"
	}
	return strings.Join(names, ", ")
}

// ChecksHeld counts the business checks that were made, and held.
func (r *Report) ChecksHeld() (n int) {
	for _, view := range r.Views {
		for _, assert := range view.Asserts {
			if assert.Holds {
				n++
			}
		}
	}
	return n
}

// Checked says, of a run that is in balance, how many business checks held.
// "In balance" alone could be read as debits equal to credits.
func (r *Report) Checked() string {
	held, warned, waiting := r.ChecksHeld(), 0, 0
	for _, view := range r.Views {
		if !view.Formatted && r.Command == "extract" {
			waiting += view.Checks
		}
		if view.exceptions() > 0 {
			warned++
		}
	}
	counts := []string{Count(held) + " held"}
	if warned > 0 {
		counts = append(counts, Count(warned)+" found exceptions")
	}
	if waiting > 0 {
		counts = append(counts, Count(waiting)+" left for format to make")
	}
	switch {
	case len(counts) > 1:
		return "Business checks: " + strings.Join(counts, ", and ") + "."
	case held > 0:
		return Plural(held, "business check") + " held."
	}
	return "No business checks were made: in balance means only that nothing was lost between the phases."
}
