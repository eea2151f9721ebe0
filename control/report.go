package control

import (
	"path/filepath"
	"slices"
	"time"

	"github.com/onepass/onepass/store"
)

// Version is that of the report's JSON. It changes when a key is dropped or takes another meaning.
const Version = 1

// RejectsFolder is where, within the output folder, a run sets records aside.
const RejectsFolder = "rejects"

// ReasonsSuffix turns the name of a rejects file into that of the file with its reasons.
const ReasonsSuffix = ".reasons.txt"

// The exit codes, which follow batch convention.
const (
	ExitDone     = 0
	ExitWarnings = 4
	ExitRefused  = 8
	ExitFailed   = 12
)

// Report is the control report of one run.
type Report struct {
	Version int    `json:"version"`
	Product string `json:"product"`
	// Command is run, extract or format.
	Command   string `json:"command"`
	ExitCode  int    `json:"exit_code"`
	InBalance bool   `json:"in_balance"`
	// Failure is set if the run published nothing.
	Failure *Failure  `json:"failure,omitempty"`
	Started time.Time `json:"started"`
	// Folder is the output folder of a run that is being published, from which the page's links start.
	Folder string `json:"-"`
	// Share is I/N for one share of an extract.
	Share string `json:"share,omitempty"`

	RunDate string `json:"run_date"`
	// Fingerprint is a SHA-256 over the contents of the Definitions.
	Fingerprint string       `json:"fingerprint"`
	Definitions []Definition `json:"definitions"`
	// Parameters can change results, and Options cannot.
	Parameters map[string]string `json:"parameters"`
	Options    map[string]string `json:"options"`
	Warnings   []string          `json:"warnings"`
	// Noted are those of the Cautions that the counts do not show. Caution adds one.
	Noted []string `json:"noted,omitempty"`

	// WorkingFolder is where the relative paths of Sources and References start from.
	WorkingFolder string   `json:"working_folder,omitempty"`
	Sources       []Source `json:"sources"`
	References    []Source `json:"references"`
	Views         []View   `json:"views"`
	// LeftOut are the views of the pass that --view kept from running.
	LeftOut []LeftOut `json:"views_left_out,omitempty"`
	// Datasets are the files that several views' writes may share.
	Datasets []View   `json:"datasets"`
	Lookups  []Lookup `json:"lookups"`
	// Exits has each user exit that ran.
	Exits []Exit `json:"exits,omitempty"`
	// Handovers has each reading of a view's rows by a later stage.
	Handovers    []Handover    `json:"handovers,omitempty"`
	ExtractFiles []ExtractFile `json:"extract_files"`
	Outputs      []Output      `json:"outputs"`
	// Rejects are the first of the records that were set aside.
	Rejects []DataError `json:"rejects"`
	// EarlierOutputs are the files that earlier runs published in the output folder, and that this run leaves there.
	EarlierOutputs []string `json:"earlier_outputs,omitempty"`
	// EarlierRejects are the files in the output folder's RejectsFolder that this run did not write.
	EarlierRejects []string `json:"earlier_rejects,omitempty"`
	Events         []Event  `json:"events"`
	Phases         []Phase  `json:"phases"`
}

// Failure is why a run stopped.
type Failure struct {
	Message string `json:"message"`
	// Record is set if one record was at fault.
	Record *DataError `json:"record,omitempty"`
}

// Err returns the failure as an error again, which wraps the Record if there is one.
func (f *Failure) Err() error { return recordedError{f} }

type recordedError struct{ *Failure }

func (e recordedError) Error() string { return e.Message }

func (e recordedError) Unwrap() error {
	if e.Record == nil {
		return nil
	}
	return e.Record
}

// Definition is one of the files that defined the pass.
type Definition struct {
	Path   string `json:"path"`
	SHA256 string `json:"sha256"`
}

// View follows one view through the phases.
type View struct {
	Extracted
	// Kind is extract-only, detail or summary.
	Kind string `json:"kind"`
	// Stage counts from 1. It is 0 in a pass that has only one.
	Stage int `json:"stage,omitempty"`
	// Reads names its sources, and Feeds the pipes and datasets that it writes.
	Reads []string `json:"reads,omitempty"`
	Feeds []string `json:"feeds,omitempty"`
	// ExtractRecords is the rows that left the extract phase, after any summing.
	ExtractRecords int64  `json:"extract_records"`
	HeaderRecords  int64  `json:"header_records"`
	ExtractFile    string `json:"extract_file,omitempty"`
	// Checks counts the business checks that the view defines, whether or not they have been made.
	Checks int `json:"checks,omitempty"`
	// Formatted is set once the format phase has read all the view's rows.
	Formatted          bool       `json:"formatted"`
	RowsRead           int64      `json:"rows_read"`
	RowsFiltered       int64      `json:"rows_filtered"`
	RowsWritten        int64      `json:"rows_written"`
	OutputLimitReached bool       `json:"output_limit_reached,omitempty"`
	Totals             []Total    `json:"totals,omitempty"`
	Asserts            []Asserted `json:"asserts,omitempty"`
	// Layouts describes those of the view's outputs whose rows can be read back.
	Layouts []Layout `json:"layouts,omitempty"`
}

// LeftOut is a view that did not run.
type LeftOut struct {
	Name   string `json:"name"`
	Checks int    `json:"checks,omitempty"`
}

// ViewIdentity tells a view from the others in a report.
type ViewIdentity struct {
	ID   int
	Name string
}

// Identity returns the view's ID and name.
func (v View) Identity() ViewIdentity { return ViewIdentity{v.ID, v.Name} }

// Total is the control total of a summed column, as each phase added it up for itself.
type Total struct {
	Column    string `json:"column"`
	AtExtract string `json:"at_extract"`
	// AtFormat is empty until the view is formatted.
	AtFormat string `json:"at_format,omitempty"`
}

// ExtractFile counts an extract file, its header and control records included.
// A run that needs no such file counts what it would have held.
type ExtractFile struct {
	Name    string `json:"name"`
	Records int64  `json:"records"`
	// Path is set for a file that was written or read.
	Path string `json:"path,omitempty"`
}

// Output is a published file.
type Output struct {
	// Path is relative to the output folder if the file lies within it, and "-" for standard output.
	Path string `json:"path"`
	// Name is the file's name in the definitions, if it was sent to another Path. Set is the name of the split output that it is part of.
	Name string `json:"name,omitempty"`
	Set  string `json:"set,omitempty"`
	// Views wrote it. The extract phase's own files have none.
	Views    []string `json:"views,omitempty"`
	Records  int64    `json:"records"`
	Bytes    int64    `json:"bytes"`
	Checksum string   `json:"checksum"`
	// Stream marks what went to a pipe or a device, and so cannot be verified.
	Stream bool `json:"stream,omitempty"`
}

// Place names the output for a reader.
func (o Output) Place() string {
	if o.Path == store.StandardStream {
		return "standard output"
	}
	return o.Path
}

// PathFrom returns the path of the output of a run whose output folder was that one.
func (o Output) PathFrom(folder string) string {
	if o.Stream || filepath.IsAbs(o.Path) || store.IsURL(o.Path) {
		return o.Path
	}
	return store.Join(folder, o.Path)
}

// Phase is what one step of the run cost.
type Phase struct {
	Name    string  `json:"name"`
	Seconds float64 `json:"seconds"`
	// Memory is the bytes that the process held for the run as the step ended.
	Memory int64 `json:"memory_bytes"`
	// Spilled is the bytes that the sort wrote to temporary files during the step.
	Spilled int64 `json:"spilled_bytes,omitempty"`
}

// Rejected counts the records that were set aside.
func (r *Report) Rejected() (n int64) {
	for _, source := range slices.Concat(r.Sources, r.References) {
		n += source.Rejected
	}
	return n
}

// RecordsRead counts the event records.
func (r *Report) RecordsRead() (n int64) {
	for _, source := range r.Sources {
		n += source.Records
	}
	return n
}

// Elapsed is the time of all the phases.
func (r *Report) Elapsed() time.Duration {
	var seconds float64
	for _, phase := range r.Phases {
		seconds += phase.Seconds
	}
	return time.Duration(seconds * float64(time.Second))
}

func (r *Report) eventCount(kind EventKind) (n int64) {
	for _, event := range r.Events {
		if event.Kind == kind {
			n += event.Count
		}
	}
	return n
}

// streams returns the views, and then the datasets.
func (r *Report) streams() []View { return slices.Concat(r.Views, r.Datasets) }
