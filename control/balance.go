package control

import (
	"errors"
	"fmt"
	"strings"
)

// Balance checks that the format phase read what the extract phase wrote: the
// records, and the total of every summed column. It checks the same between the stages.
func (r *Report) Balance() error {
	faults := r.handoverFaults()
	for _, view := range r.streams() {
		if !view.Formatted {
			continue
		}
		if view.RowsRead != view.ExtractRecords {
			faults = append(faults, fmt.Sprintf("view %s: the extract phase wrote %s, and the format phase read %s",
				view.Name, Plural(view.ExtractRecords, "record"), Count(view.RowsRead)))
		}
		for _, total := range view.Totals {
			if total.AtExtract != total.AtFormat {
				faults = append(faults, fmt.Sprintf("view %s: %s totals %s at extract, and %s at format",
					view.Name, total.Column, total.AtExtract, total.AtFormat))
			}
		}
	}
	if faults == nil {
		return nil
	}
	return errors.New("out of balance: " + strings.Join(faults, "; "))
}

// Conclude sets the verdict of a run that ended with that error, or with none.
func (r *Report) Conclude(err error) {
	r.InBalance, r.Failure = err == nil, nil
	switch {
	case err != nil:
		record, _ := errors.AsType[*DataError](err)
		r.ExitCode, r.Failure = ExitFailed, &Failure{Message: err.Error(), Record: record}
	case r.Rejected() > 0 || r.eventCount(MainframeRule) > 0 || r.exceptions() > 0:
		r.ExitCode = ExitWarnings
	default:
		r.ExitCode = ExitDone
	}
}

// Verdict says in a few words how the run ended.
func (r *Report) Verdict() string {
	var allowed []string
	if n := r.exceptions(); n > 0 {
		allowed = append(allowed, Plural(n, "exception"))
	}
	if n := r.Rejected(); n > 0 {
		allowed = append(allowed, Plural(n, "rejected record"))
	}
	if n := r.eventCount(MainframeRule); n > 0 {
		allowed = append(allowed, Plural(n, "mainframe-rule event"))
	}
	switch {
	case !r.InBalance:
		return "Failed: nothing was published"
	case allowed != nil:
		return "In balance, with " + strings.Join(allowed, " and ")
	}
	return "In balance"
}

// messageLines is the message of a failure, if there was one.
func (r *Report) messageLines() []string {
	if r.Failure == nil {
		return nil
	}
	return allPrintable(strings.Split(r.Failure.Message, "\n"))
}

// grounds says what the verdict rests on.
func (r *Report) grounds() []string {
	if r.Failure != nil && len(r.Phases)+len(r.Views) == 0 { // The report is Outdate's.
		return []string{"Nothing ran. The outputs in this folder are those of an earlier run, and are outdated."}
	}
	if r.Failure != nil {
		return []string{
			"Any outputs in this folder are those of the last good run.",
			"The counts below are incomplete. Records are taken in batches, so a file's count may run past the failure, and a view's stop short of it.",
		}
	}
	var records, waiting, totals int64
	for _, view := range r.streams() {
		if !view.Formatted {
			waiting += view.ExtractRecords
			continue
		}
		records += view.ExtractRecords
		totals += int64(len(view.Totals))
	}
	lines := []string{r.Checked(), fmt.Sprintf("Read %s from %s, for %s.",
		Plural(r.RecordsRead(), "record"), Plural(len(r.Sources), "file"), Plural(len(r.Views), "view"))}
	if r.Command == "extract" {
		lines = append(lines, fmt.Sprintf("Left %s in %s, for the format phase to balance in its turn.",
			Plural(waiting, "record"), Plural(len(r.ExtractFiles), "extract file")))
	}
	if r.Command != "extract" || records > 0 {
		lines = append(lines, fmt.Sprintf("The extract phase wrote %s, and the format phase read as many.", Plural(records, "record")))
	}
	if totals > 0 {
		lines = append(lines, fmt.Sprintf("%s agreed between the phases, to the last digit.", Plural(totals, "control total")))
	}
	return append(lines, r.exitGrounds()...)
}
