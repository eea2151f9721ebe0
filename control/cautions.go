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
func (r *Report) Cautions() (sentences []string) {
	for _, c := range r.cautions() {
		sentences = append(sentences, c.text)
	}
	return sentences
}

// caution is a sentence, and the rows of the report that it is about.
type caution struct {
	text string
	at   []place
}

type cautions []caution

// add adds a sentence about the rows of one section that have those subjects.
func (c *cautions) add(text, tag string, subjects ...string) {
	added := caution{text: text}
	for _, subject := range subjects {
		added.at = append(added.at, place{tag, subject})
	}
	*c = append(*c, added)
}

func (r *Report) cautions() cautions {
	var noted cautions
	for _, sentence := range r.Noted {
		noted.add(sentence, "")
	}
	if r.Failure != nil {
		return slices.Concat(r.failureCautions(), noted, r.sampleCautions())
	}
	return slices.Concat(r.exceptionCautions(), r.rejectCautions(), r.sampleCautions(), r.viewCautions(), noted,
		r.sourceCautions(), r.lookupCautions(), r.eventCautions(), r.folderCautions())
}

func (r *Report) failureCautions() (c cautions) {
	// An assert against a trailer fails for want of the rejects, and nothing in its message says so.
	if n := r.Rejected(); n > 0 && r.Failure.Record == nil {
		c.add("The views' counts and totals lack "+Plural(n, "rejected record")+", which the report lists.", "RJCT", "")
	}
	if paths := r.rejectsFiles(); paths != nil {
		c.add("The records rejected before the failure are in the output folder: "+someOf(paths)+
			". As nothing else was published, correct them in the input itself, and run the whole pass again.", "RJCT", "")
	}
	if r.Failure.Record != nil && r.Failure.Record.Rejectable {
		c.add("To set such records aside and go on, allow some with --max-rejects; their amounts are then missing from every total.", "")
	}
	return c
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

func (r *Report) exceptionCautions() (c cautions) {
	for _, view := range r.Views {
		if n := view.exceptions(); n > 0 {
			c.add("View "+view.Name+" should have no rows, and has "+Count(n)+".", "ASRT", view.Name)
		}
	}
	return c
}

func (r *Report) rejectCautions() (c cautions) {
	if n := r.Rejected(); n > 0 {
		c.add("Every count and total lacks "+Plural(n, "rejected record")+".", "RJCT", "")
	}
	return c
}

const sourceLimit = "SOURCE_RECORD_LIMIT"

// SourceLimit returns the most records that were to be read of each partition, or 0 if there was no limit.
func (r *Report) SourceLimit() int64 {
	limit, _ := strconv.ParseInt(r.Parameters[sourceLimit], 10, 64)
	return limit
}

// reachedLimit says of each source whether its partition had reached that limit by the end of that file.
func (r *Report) reachedLimit() (reached []bool) {
	limit := r.SourceLimit()
	var records int64
	for _, source := range r.Sources {
		if !source.Concatenated {
			records = 0
		}
		records += source.Records
		reached = append(reached, limit > 0 && records >= limit)
	}
	return reached
}

// sampleCautions tell of the limits that left records unread.
func (r *Report) sampleCautions() (c cautions) {
	if slices.Contains(r.reachedLimit(), true) {
		c.add("This is a sample: "+sourceLimit+" stopped the reading of a file after "+Plural(r.SourceLimit(), "record")+".", "PARM", sourceLimit)
	}
	var stopped []string
	for _, view := range r.Views {
		if view.LimitReached {
			stopped = append(stopped, view.Name)
		}
	}
	if stopped != nil {
		c.add("An extract limit stopped "+Plural(len(stopped), "view")+" before the end of the input: "+someOf(stopped)+".", "VIEW", stopped...)
	}
	return c
}

// viewCautions tell of the views that the run does not vouch for.
func (r *Report) viewCautions() (c cautions) {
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
		c.add("Did not make "+Plural(checks, "business check")+", as --view left out "+someOf(checking)+".", "VIEW", checking...)
	}
	if plain != nil {
		c.add("Does not vouch for "+Plural(len(plain), "view")+" that --view left out: "+someOf(plain)+".", "VIEW", plain...)
	}
	// A mistaken filter gives empty outputs, which balance.
	wantsRows := slices.IndexFunc(r.Views, func(v View) bool {
		return v.Read > 0 && !slices.ContainsFunc(v.Asserts, func(a Asserted) bool { return a.Exceptions })
	})
	if wantsRows >= 0 && !slices.ContainsFunc(r.Views, func(v View) bool { return v.Extracted.Extracted > 0 }) {
		c.add("No view selected any record. If one should have, check the filters and the file's encoding: gvbmr95 dump shows how it is read.",
			"VIEW", r.Views[wantsRows].Name)
	}
	return c
}

// sourceCautions name the files that had no records.
func (r *Report) sourceCautions() (c cautions) {
	add := func(tag string, sources []Source, unread []bool) {
		var names []string
		empty := map[string][]string{}
		for i, source := range sources {
			if source.AbsentKeys != "" {
				c.add("No record of "+source.Path+" has these keys, so their fields were empty throughout: "+source.AbsentKeys+".", tag, source.Path)
			}
			if source.Records > 0 || unread != nil && unread[i] {
				continue
			}
			if empty[source.Name] == nil {
				names = append(names, source.Name)
			}
			empty[source.Name] = append(empty[source.Name], cmp.Or(source.Path, "DUMMY"))
		}
		for _, name := range names {
			c.add(name+" has no records in "+someOf(empty[name])+".", tag, empty[name]...)
		}
	}
	if r.Share == "" { // A share of a small file may well be empty.
		add("ISRC", r.Sources, r.reachedLimit())
	}
	add("IRWF", r.References, nil)
	return c
}

func (r *Report) lookupCautions() (c cautions) {
	for _, lookup := range r.Lookups {
		if lookup.NotFound > 0 && !lookup.TestedOnly {
			text := fmt.Sprintf("Lookup %s found nothing for %s of %s, which the definitions let pass.",
				lookup.Name, Plural(lookup.NotFound, "record"), Count(lookup.Found+lookup.NotFound))
			if amounts := lookup.describeAmounts(); amounts != nil {
				text += " Those records total: " + strings.Join(amounts, "; ") + "."
			}
			c.add(text, "LKUP", lookup.Name)
		}
		if lookup.Duplicates > 0 {
			c.add(fmt.Sprintf("Lookup %s passed over %s, as `duplicates` allows.", lookup.Name, Plural(lookup.Duplicates, "duplicate reference record")), "LKUP", lookup.Name)
		}
	}
	return c
}

// eventWordings has a caution for each kind of event, which takes their count, and what they are counted in.
var eventWordings = []struct {
	kind         EventKind
	format, unit string
}{
	{MainframeRule, "Went on past %s, as z/OS would, where a value may be wrong", "mainframe-rule event"},
	{InvalidAsEmpty, "Took %s as empty, which `invalid: empty` allows", "unreadable value"},
	{SkippedByExit, "Kept %s from later views, as a lookup exit asked", "record"},
	{DividedByZero, "Left %s empty after a division by zero", "value"},
	{FormulaGuarded, "Put a ' before %s that a spreadsheet would run as a formula", "value"},
	{NumberAsText, "Wrote %s of more than 15 digits as text, which a spreadsheet's SUM passes over", "number"},
	{FurtherSheet, "Rows past Excel's limit go on in %s", "further sheet"},
}

// eventCautions tell of the events that lose or alter a value.
func (r *Report) eventCautions() (c cautions) {
	subjects := map[EventKind][]string{}
	for _, event := range r.Events {
		subjects[event.Kind] = append(subjects[event.Kind], event.Subject)
		if event.Kind == Unclaimed {
			c.add(fmt.Sprintf("No `when` of %s claims %s, whose fields under `when` are therefore empty; the first is %s.",
				event.Subject, Plural(event.Count, "record"), event.First), "EVNT", string(Unclaimed))
		}
	}
	for _, wording := range eventWordings {
		if names := slices.Compact(slices.Sorted(slices.Values(subjects[wording.kind]))); names != nil {
			c.add(fmt.Sprintf(wording.format, Plural(r.eventCount(wording.kind), wording.unit))+": "+someOf(names)+".", "EVNT", string(wording.kind))
		}
	}
	return c
}

// folderCautions warn of the files in the output folder that could be taken for this run's.
func (r *Report) folderCautions() (c cautions) {
	if len(r.EarlierOutputs) > 0 {
		c.add("Not from this run, but left in the output folder by an earlier one: "+someOf(r.EarlierOutputs)+".", "OFIL", "earlier outputs")
	}
	if len(r.EarlierRejects) > 0 {
		c.add("Not from this run, and kept in case you are correcting them: "+someOf(r.EarlierRejects)+".", "OFIL", "earlier rejects")
	}
	return c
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
