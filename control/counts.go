package control

import (
	"cmp"
	"slices"
)

// Scan is what the extract phase counted.
type Scan struct {
	Sources    []Source
	References []Source
	Views      []Extracted
	Lookups    []Lookup
	Events     []Event
	// Rejects are the causes of the first rejects.
	Rejects []DataError
}

// Source counts one file of events or references: a partition, or part of one.
type Source struct {
	Name     string `json:"name"`
	Path     string `json:"path"`
	Records  int64  `json:"records"`
	Bytes    int64  `json:"bytes"`
	Rejected int64  `json:"rejected"`
	// Concatenated is set if the file goes on with the partition of the one before it.
	Concatenated bool `json:"concatenated,omitempty"`
	// Titles are the lines above a header row. Skipped are ruled lines, repeated headers, and the lines that `skip` matches.
	Titles  int64 `json:"titles,omitempty"`
	Skipped int64 `json:"skipped,omitempty"`
	// AbsentKeys lists, with commas, the keys that views read and no record of JSON lines had.
	AbsentKeys string `json:"absent_keys,omitempty"`
	// Checksum is the store.BlockSum of the whole file as stored. It is empty for DUMMY, in the
	// report of a failure, and where a limit or a share left much of a file unread.
	Checksum string `json:"checksum,omitempty"`
	// Stream marks what came from a pipe or a device, and so cannot be verified.
	Stream bool `json:"stream,omitempty"`
	// OutputOf is set if an earlier run wrote the file.
	OutputOf Producer `json:"output_of,omitzero"`
	// Again is set on a file that an earlier stage has read, in the report of a later stage alone.
	Again bool `json:"again,omitempty"`
}

// Producer names the run that wrote an input.
type Producer struct {
	// Folder is its output folder, and the others are as in the report there.
	Folder      string `json:"folder"`
	Started     string `json:"started"`
	Fingerprint string `json:"fingerprint"`
}

// Extracted counts the work of one view in the extract phase.
type Extracted struct {
	ID   int    `json:"id"`
	Name string `json:"name"`
	// Read is the records offered to the view, rejects aside.
	Read int64 `json:"read"`
	// Extracted is the writes that it made, before any summing.
	Extracted        int64 `json:"extracted"`
	LookupsPerformed int64 `json:"lookups_performed"`
	LookupsReused    int64 `json:"lookups_reused"`
	// Filed is those of its writes that went to datasets, with any copies.
	Filed int64 `json:"written_to_datasets,omitempty"`
	// LimitReached says that an extract limit stopped the view early.
	LimitReached bool `json:"limit_reached,omitempty"`
}

// Lookup counts the searches of one lookup.
type Lookup struct {
	Name     string `json:"name"`
	Found    int64  `json:"found"`
	NotFound int64  `json:"not_found"`
	// Reused is the searches that join reuse saved.
	Reused int64 `json:"reused"`
	// Duplicates is the reference records that were passed over for another with the same key.
	Duplicates int64 `json:"duplicates,omitempty"`
	// TestedOnly says that no view takes a value from the lookup. To find nothing is then an answer, and no failure.
	TestedOnly bool `json:"tested_only,omitempty"`
	// Amounts are sums over the records that were not found, of the fields that the lookup's views add up.
	Amounts []Amount `json:"amounts_not_found,omitempty"`
	// Missing holds the commonest keys not found, commonest first.
	Missing []MissingKey `json:"commonest_not_found"`
	// Undercounted says that Missing was made from parts of lists: its counts are
	// lower bounds, and a key that it lacks may be commoner than one that it has.
	Undercounted bool `json:"commonest_undercounted,omitempty"`
}

// MissingKey is a key that a lookup did not find.
type MissingKey struct {
	Key   string `json:"key"`
	Count int64  `json:"count"`
	// Quoted is the key with its text in quotes, so that blanks show.
	Quoted string `json:"quoted,omitempty"`
	// FirstDate and LastDate are the earliest and the latest date that a dated lookup sought the key for.
	FirstDate string `json:"first_date,omitempty"`
	LastDate  string `json:"last_date,omitempty"`
}

// Amount adds up a field over some records. The signs are kept apart, since debits and credits would net to nothing.
type Amount struct {
	// Source is the file, or the view, that the records are of.
	Source   string `json:"source,omitempty"`
	Field    string `json:"field"`
	Positive string `json:"positive"`
	Negative string `json:"negative"`
}

// MissingKeysListed is how many of a lookup's missing keys a report lists.
const MissingKeysListed = 10

// Commonest sorts keys by falling count and then by spelling, and returns a copy of the first n.
func Commonest(keys []MissingKey, n int) []MissingKey {
	slices.SortFunc(keys, func(a, b MissingKey) int { return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(a.Key, b.Key)) })
	return slices.Clone(keys[:min(len(keys), n)])
}

// Event counts one sort of thing that a run went on past.
type Event struct {
	Kind EventKind `json:"kind"`
	// Subject is the field, column or output concerned.
	Subject string `json:"subject"`
	// What says what happened, without the data.
	What  string `json:"what"`
	Count int64  `json:"count"`
	// First is where it first happened, such as "journal.dat record 7".
	First string `json:"first,omitempty"`
}

// EventKind sorts events by what allowed them.
type EventKind string

// The kinds of event. Only MainframeRule changes the exit code.
const (
	MainframeRule  EventKind = "mainframe_rule"
	InvalidAsEmpty EventKind = "invalid_as_empty"
	DividedByZero  EventKind = "divided_by_zero"
	FormulaGuarded EventKind = "formula_guarded"
	// NumberAsText and FurtherSheet are what a workbook does with too many digits, and too many rows.
	NumberAsText EventKind = "number_as_text"
	FurtherSheet EventKind = "further_sheet"
	// Unclaimed is a record that meets none of its file's when conditions.
	Unclaimed EventKind = "unclaimed"
	// SkippedByExit is a record that an export's lookup exit has kept from the later views.
	SkippedByExit EventKind = "skipped_by_exit"
)

// Formatted counts the work of one view in the format phase.
type Formatted struct {
	// RowsRead is the rows that the sort, or the extract phase, handed over.
	RowsRead int64
	// RowsWritten is the rows that each output got, total lines aside.
	RowsWritten int64
	// RowsFiltered is the rows that "having" or a format filter left out.
	RowsFiltered int64
	// Totals has the control total of each summed column, over the view's rows before any is left out.
	Totals []string
	// LimitReached says that the view's limit left rows out.
	LimitReached bool
	Asserts      []Asserted
	Events       []Event
	Layouts      []Layout
}

// Asserted is the outcome of one of a view's business checks: an assert, or that it has no exceptions.
type Asserted struct {
	// Text is the condition as the user wrote it.
	Text string `json:"text"`
	// Exceptions marks the check that a view has no rows, each of which counts as Failed.
	Exceptions bool `json:"exceptions,omitempty"`
	// Holds says that no row failed and, for an assert, that there were rows.
	Holds bool `json:"holds"`
	// Rows is the rows that were tested, and Failed those for which the condition was false.
	Rows   int64 `json:"rows"`
	Failed int64 `json:"failed"`
	// Values shows both sides, for the first row that failed, or for the one row of a summary without keys.
	// For exceptions that were not published, it shows the first rows.
	Values string `json:"values,omitempty"`
	// Mismatches are the comparisons of numbers that were false on the first row that failed, which FailedOn names.
	Mismatches []Mismatch `json:"mismatches,omitempty"`
	FailedOn   string     `json:"failed_on,omitempty"`
}

// WarningCheck is the Text of the one check that can fail without failing the run.
const WarningCheck = "exceptions: warn"
