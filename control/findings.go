package control

import (
	"cmp"
	"math/big"
	"slices"
	"strings"
)

// finding is one cause of a failure, set out for someone who does not know the pass: where, what, and what to do.
type finding struct {
	Title string
	Facts []fact
	// at is the row of the report that shows it, if one does.
	at place
}

type fact struct {
	Name   string
	Values []string
}

// add adds a fact, unless nothing is known of it.
func (f *finding) add(name string, values ...string) {
	if values = slices.DeleteFunc(values, func(v string) bool { return v == "" }); len(values) > 0 {
		f.Facts = append(f.Facts, fact{name, allPrintable(values)})
	}
}

// findings explain a failure that came of a record or of business checks. Any other has only its message.
func (r *Report) findings() (all []finding) {
	if r.Failure == nil {
		return nil
	}
	if r.Failure.Record != nil {
		all = append(all, recordFinding(r.Failure.Record))
	}
	for _, view := range r.Views {
		for _, check := range view.Asserts {
			if !check.Holds && check.Text != WarningCheck {
				all = append(all, r.checkFinding(&view, check))
			}
		}
	}
	return all
}

func recordFinding(e *DataError) finding {
	f := finding{Title: "A record stopped the run"}
	f.add("File", e.Path+", record "+Count(e.Record), e.Place)
	miss := e.NotFound
	if miss.Lookup == "" {
		f.add("Field", e.Field)
		f.add("Bytes, in hex", e.Hex)
		f.add("Problem", e.Reason)
		f.add("Needed by", e.Definition)
		return f
	}
	f.Title, f.at = Printable("Lookup "+miss.Lookup+" found nothing"), place{"LKUP", miss.Lookup}
	f.add("Looked for", miss.Key)
	f.add("Looked in", miss.Reference)
	f.add("Needed by", e.Definition)
	f.add("What to do", "Add that record to "+miss.Reference+", or correct the key. Then run the pass again.")
	return f
}

func (r *Report) checkFinding(view *View, check Asserted) finding {
	f := finding{Title: Printable("A check failed in view " + view.Name), at: place{"ASRT", view.Name}}
	f.add("File", r.filesBehind(view)...)
	advice := "If the file is incomplete or out of date, ask for it again; if not, correct it. Then run the pass again."
	switch {
	case check.Exceptions:
		f.Title = Printable("View " + view.Name + " has " + Plural(check.Failed, "exception"))
		f.add("Found", strings.Split(check.Values, "; ")...)
		f.add("What to do", "Correct the records behind these rows, which gvbmr95 drill lists. Then run the pass again.")
		return f
	case check.Rows == 0:
		f.add("Found", "no rows to check")
	case check.Mismatches == nil:
		f.add("Found", check.Values)
	default:
		var lines []string
		for _, mismatch := range check.Mismatches {
			lines = append(lines, mismatch.String())
		}
		f.add("Found", lines...)
		f.add("On", check.FailedOn)
	}
	if check.Rows > 1 {
		f.add("Rows that fail", Count(check.Failed)+" of "+Count(check.Rows))
	}
	f.add("Check", check.Text)
	if r.Rejected() > 0 {
		advice = "Correct the rejected records in the input, as the totals lack them. Then run the pass again."
	}
	f.add("What to do", advice)
	return f
}

// filesBehind describes the event files that a view reads, itself or through other views.
func (r *Report) filesBehind(view *View) (files []string) {
	const mostNamed = 4
	names := slices.Clone(view.Reads)
	for i := 0; i < len(names); i++ {
		if at := slices.IndexFunc(r.Views, func(v View) bool { return v.Name == names[i] }); at >= 0 {
			names = append(names, slices.DeleteFunc(slices.Clone(r.Views[at].Reads), func(name string) bool { return slices.Contains(names, name) })...)
		}
	}
	for _, source := range r.Sources {
		if slices.Contains(names, source.Name) {
			files = append(files, cmp.Or(source.Path, "DUMMY")+", "+Plural(source.Records, "record"))
		}
	}
	if more := len(files) - mostNamed; more > 1 {
		files = append(files[:mostNamed], "and "+Count(more)+" more")
	}
	return files
}

// Mismatch is a comparison of two numbers that made an assert fail.
type Mismatch struct {
	// Left and Right name the sides, and are empty for a constant. Their values are plain decimals.
	Left       string `json:"left"`
	LeftValue  string `json:"left_value"`
	Right      string `json:"right"`
	RightValue string `json:"right_value"`
}

// String gives both sides, and how far apart they are: "lines is 16, which is 2 less than stated_lines (18)".
func (m Mismatch) String() string {
	if m.Left == "" {
		m = Mismatch{m.Right, m.RightValue, m.Left, m.LeftValue}
	}
	other := grouped(m.RightValue)
	if m.Right != "" {
		other = m.Right + " (" + other + ")"
	}
	difference := combineDecimals(m.LeftValue, m.RightValue, (*big.Rat).Sub)
	text := m.Left + " is " + grouped(m.LeftValue) + ", which is "
	switch size, less := strings.CutPrefix(difference, "-"); {
	case isZero(size):
		return text + "equal to " + other
	case m.Right == "" && isZero(m.RightValue):
		return m.Left + " is " + grouped(m.LeftValue) + ", against " + other
	case less:
		return text + grouped(size) + " less than " + other
	default:
		return text + grouped(size) + " more than " + other
	}
}

// failedViews names the views that a failure is laid to.
func (r *Report) failedViews() (names []string) {
	if r.Failure == nil {
		return nil
	}
	if r.Failure.Record != nil {
		names = append(names, r.Failure.Record.View)
	}
	for _, f := range r.findings() {
		if f.at.tag == "ASRT" {
			names = append(names, f.at.key)
		}
	}
	return names
}
