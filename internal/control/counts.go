// Package control holds the counts of a run, and the control report made of them.
package control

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

// Source counts one partition of an event or reference file.
type Source struct {
	Name     string `json:"name"`
	Path     string `json:"path"`
	Records  int64  `json:"records"`
	Bytes    int64  `json:"bytes"`
	Rejected int64  `json:"rejected"`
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
	// Missing holds the commonest keys not found, commonest first.
	Missing []MissingKey `json:"commonest_not_found"`
}

// MissingKey is a key that a lookup did not find.
type MissingKey struct {
	Key   string `json:"key"`
	Count int64  `json:"count"`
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
)

// DataError is a fault in one record.
type DataError struct {
	Path string `json:"path"`
	// Record counts from 1 in its file.
	Record int64  `json:"record"`
	Field  string `json:"field,omitempty"`
	// Hex is the field's bytes.
	Hex string `json:"hex,omitempty"`
	// Reason says what is wrong, and what to do about it.
	Reason string `json:"reason"`
	// Definition is the file and line of the logic that met the fault.
	Definition string `json:"definition,omitempty"`
}
