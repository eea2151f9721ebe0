package pipeline

import (
	"github.com/onepass/onepass/control"
	"github.com/onepass/onepass/exit"
	"github.com/onepass/onepass/pipeline/internal/extracts"
	"github.com/onepass/onepass/store"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/views"
)

// The declaration that ends each alias's comment is written by go test -run APITypes -update.

// The control report and its parts, which docs/control-report.md describes key by key.
type (
	// Report is the control report of one run. Its method Verdict sums it up in a few words, and Cautions lists what a reviewer
	// should look at. RecordsRead, Rejected and Elapsed give its totals, and Text, Page and JSON its three forms.
	//
	//	type Report struct {
	//		Version int
	//		Product string
	//		// Command is run, extract or format.
	//		Command   string
	//		ExitCode  int
	//		InBalance bool
	//		// Failure is set if the run published nothing.
	//		Failure *ReportFailure
	//		Started time.Time
	//		// Folder is the output folder of a run that is being published, from which the page's links start.
	//		Folder string
	//		// Share is I/N for one share of an extract.
	//		Share   string
	//		RunDate string
	//		// Fingerprint is a SHA-256 over the contents of the Definitions.
	//		Fingerprint string
	//		Definitions []ReportDefinition
	//		// Parameters can change results, and Options cannot.
	//		Parameters map[string]string
	//		Options    map[string]string
	//		Warnings   []string
	//		// Noted are those of the Cautions that the counts do not show. Caution adds one.
	//		Noted []string
	//		// WorkingFolder is where the relative paths of Sources and References start from.
	//		WorkingFolder string
	//		Sources       []ReportSource
	//		References    []ReportSource
	//		Views         []ReportView
	//		// LeftOut are the views of the pass that --view kept from running.
	//		LeftOut []ReportLeftOut
	//		// Datasets are the files that several views' writes may share.
	//		Datasets []ReportView
	//		Lookups  []ReportLookup
	//		// Exits has each user exit that ran.
	//		Exits []ReportExit
	//		// Handovers has each reading of a view's rows by a later stage.
	//		Handovers    []ReportHandover
	//		ExtractFiles []ReportExtract
	//		Outputs      []ReportOutput
	//		// Rejects are the first of the records that were set aside.
	//		Rejects []DataError
	//		// EarlierOutputs are the files that earlier runs published in the output folder, and that this run leaves there.
	//		EarlierOutputs []string
	//		// EarlierRejects are the files in the output folder's RejectsFolder that this run did not write.
	//		EarlierRejects []string
	//		Events         []ReportEvent
	//		Phases         []ReportPhase
	//	}
	Report = control.Report
	// ReportFailure is why a run stopped, with the record at fault if there was one.
	//
	//	type ReportFailure struct {
	//		Message string
	//		// Record is set if one record was at fault.
	//		Record *DataError
	//	}
	ReportFailure = control.Failure
	// ReportDefinition is a file that defined the pass, with its SHA-256.
	//
	//	type ReportDefinition struct {
	//		Path   string
	//		SHA256 string
	//	}
	ReportDefinition = control.Definition
	// ReportSource counts the records, bytes and rejects of one event or reference file.
	//
	//	type ReportSource struct {
	//		Name     string
	//		Path     string
	//		Records  int64
	//		Bytes    int64
	//		Rejected int64
	//		// Concatenated is set if the file goes on with the partition of the one before it.
	//		Concatenated bool
	//		// Titles are the lines above a header row. Skipped are ruled lines, repeated headers, and the lines that `skip` matches.
	//		Titles  int64
	//		Skipped int64
	//		// AbsentKeys lists, with commas, the keys that views read and no record of JSON lines had.
	//		AbsentKeys string
	//		// Checksum is the store.BlockSum of the whole file as stored. It is empty for DUMMY, in the
	//		// report of a failure, and where a limit or a share left much of a file unread.
	//		Checksum string
	//		// Stream marks what came from a pipe or a device, and so cannot be verified.
	//		Stream bool
	//		// OutputOf is set if an earlier run wrote the file.
	//		OutputOf ReportProducer
	//		// Again is set on a file that an earlier stage has read, in the report of a later stage alone.
	//		Again bool
	//	}
	ReportSource = control.Source
	// ReportView follows one view through the phases. The embedded field is called Extracted.
	//
	//	type ReportView struct {
	//		ReportExtracted
	//		// Kind is extract-only, detail or summary.
	//		Kind string
	//		// Stage counts from 1. It is 0 in a pass that has only one.
	//		Stage int
	//		// Reads names its sources, and Feeds the pipes and datasets that it writes.
	//		Reads []string
	//		Feeds []string
	//		// ExtractRecords is the rows that left the extract phase, after any summing.
	//		ExtractRecords int64
	//		HeaderRecords  int64
	//		ExtractFile    string
	//		// Checks counts the business checks that the view defines, whether or not they have been made.
	//		Checks int
	//		// Formatted is set once the format phase has read all the view's rows.
	//		Formatted          bool
	//		RowsRead           int64
	//		RowsFiltered       int64
	//		RowsWritten        int64
	//		OutputLimitReached bool
	//		Totals             []ReportTotal
	//		Asserts            []ReportAssert
	//		// Layouts describes those of the view's outputs whose rows can be read back.
	//		Layouts []ReportLayout
	//	}
	ReportView = control.View
	// ReportLeftOut is a view that --view kept from running, with the count of its business checks.
	//
	//	type ReportLeftOut struct {
	//		Name   string
	//		Checks int
	//	}
	ReportLeftOut = control.LeftOut
	// ReportExtracted is the part of a ReportView that counts its reads, writes and joins.
	//
	//	type ReportExtracted struct {
	//		ID   int
	//		Name string
	//		// Read is the records offered to the view, rejects aside.
	//		Read int64
	//		// Extracted is the writes that it made, before any summing.
	//		Extracted        int64
	//		LookupsPerformed int64
	//		LookupsReused    int64
	//		// Filed is those of its writes that went to datasets, with any copies.
	//		Filed int64
	//		// LimitReached says that an extract limit stopped the view early.
	//		LimitReached bool
	//	}
	ReportExtracted = control.Extracted
	// ReportTotal is the control total of a summed Column, as each phase added it up: AtExtract and AtFormat are decimal strings.
	//
	//	type ReportTotal struct {
	//		Column    string
	//		AtExtract string
	//		// AtFormat is empty until the view is formatted.
	//		AtFormat string
	//	}
	ReportTotal = control.Total
	// ReportHandover is one reading of a view's rows by a later stage or a Sink: the rows and totals that left the view, and those that the reader got.
	//
	//	type ReportHandover struct {
	//		View string
	//		// Stage is the reader's, or 0 for a Go program's sink. Lookup is set if the rows were read as its reference, and not as a source.
	//		Stage    int
	//		Lookup   string
	//		RowsLeft int64
	//		RowsGot  int64
	//		// Totals has each column of numbers that the reader takes.
	//		Totals []ReportHandoverTotal
	//	}
	ReportHandover = control.Handover
	// ReportAssert is the outcome of one of a view's asserts.
	//
	//	type ReportAssert struct {
	//		// Text is the condition as the user wrote it.
	//		Text string
	//		// Exceptions marks the check that a view has no rows, each of which counts as Failed.
	//		Exceptions bool
	//		// Holds says that no row failed and, for an assert, that there were rows.
	//		Holds bool
	//		// Rows is the rows that were tested, and Failed those for which the condition was false.
	//		Rows   int64
	//		Failed int64
	//		// Values shows both sides, for the first row that failed, or for the one row of a summary without keys.
	//		// For exceptions that were not published, it shows the first rows.
	//		Values string
	//		// Mismatches are the comparisons of numbers that were false on the first row that failed, which FailedOn names.
	//		Mismatches []ReportMismatch
	//		FailedOn   string
	//	}
	ReportAssert = control.Asserted
	// ReportMismatch shows how the two sides of a failed assert differ.
	//
	//	type ReportMismatch struct {
	//		// Left and Right name the sides, and are empty for a constant. Their values are plain decimals.
	//		Left       string
	//		LeftValue  string
	//		Right      string
	//		RightValue string
	//	}
	ReportMismatch = control.Mismatch
	// ReportLookup counts the searches of one lookup, and those that reuse saved.
	//
	//	type ReportLookup struct {
	//		Name     string
	//		Found    int64
	//		NotFound int64
	//		// Reused is the searches that join reuse saved.
	//		Reused int64
	//		// Duplicates is the reference records that were passed over for another with the same key.
	//		Duplicates int64
	//		// TestedOnly says that no view takes a value from the lookup. To find nothing is then an answer, and no failure.
	//		TestedOnly bool
	//		// Amounts are sums over the records that were not found, of the fields that the lookup's views add up.
	//		Amounts []ReportAmount
	//		// Missing holds the commonest keys not found, commonest first.
	//		Missing []ReportMissingKey
	//		// Undercounted says that Missing was made from parts of lists: its counts are
	//		// lower bounds, and a key that it lacks may be commoner than one that it has.
	//		Undercounted bool
	//	}
	ReportLookup = control.Lookup
	// ReportExit counts the calls and records of one user exit.
	//
	//	type ReportExit struct {
	//		Name string
	//		// Kind is read, lookup, write or format.
	//		Kind string
	//		// Opens counts the partitions or outputs that the exit was opened for.
	//		Opens int64
	//		// Calls is the keys or records that went in. Empty of them gave no record, and the others gave Records in all.
	//		// A read exit has no calls, and its Records are those that were read from its Bytes.
	//		Calls   int64
	//		Empty   int64
	//		Records int64
	//		Bytes   int64
	//	}
	ReportExit = control.Exit
	// ReportMissingKey is a key that a lookup did not find, and how often.
	//
	//	type ReportMissingKey struct {
	//		Key   string
	//		Count int64
	//		// Quoted is the key with its text in quotes, so that blanks show.
	//		Quoted string
	//		// FirstDate and LastDate are the earliest and the latest date that a dated lookup sought the key for.
	//		FirstDate string
	//		LastDate  string
	//	}
	ReportMissingKey = control.MissingKey
	// ReportExtract counts the records of an extract file, its headers and control record included.
	//
	//	type ReportExtract struct {
	//		Name    string
	//		Records int64
	//		// Path is set for a file that was written or read.
	//		Path string
	//	}
	ReportExtract = control.ExtractFile
	// ReportOutput is a published file, with the size and checksum that Verify checks.
	//
	//	type ReportOutput struct {
	//		// Path is relative to the output folder if the file lies within it, and "-" for standard output.
	//		Path string
	//		// Name is the file's name in the definitions, if it was sent to another Path. Set is the name of the split output that it is part of.
	//		Name string
	//		Set  string
	//		// Views wrote it. The extract phase's own files have none.
	//		Views    []string
	//		Records  int64
	//		Bytes    int64
	//		Checksum string
	//		// Stream marks what went to a pipe or a device, and so cannot be verified.
	//		Stream bool
	//	}
	ReportOutput = control.Output
	// ReportLayout says how to read one of a view's outputs back.
	//
	//	type ReportLayout struct {
	//		// Output is the output's name in the definitions, wherever its file went.
	//		Output string
	//		// Format is csv, jsonl, fixed or, for a Workbench export, records.
	//		Format string
	//		// Encoding is empty for UTF-8.
	//		Encoding  string
	//		Delimiter string
	//		// RecordFormat is FB or VB, and empty for lines. RecordLength is that of an FB record.
	//		RecordFormat string
	//		RecordLength int
	//		Trailer      bool
	//		// Across is set if the columns come from the data, so that one which a file lacks is empty there.
	//		Across bool
	//		// Columns are those that the file shows. There are none if its records are not in columns.
	//		Columns []ReportLayoutColumn
	//	}
	ReportLayout = control.Layout
	// ReportLayoutColumn is one column of a ReportLayout. Only a record's columns have the fields from Offset on.
	//
	//	type ReportLayoutColumn struct {
	//		Name string
	//		// Key is the column's place among the view's sort keys, from 1; 0 if it is none.
	//		Key    int
	//		Number bool
	//		Offset int
	//		Length int
	//		// Type is text, bytes, or a pass file's name for a stored integer, such as packed.
	//		Type     string
	//		Decimals int
	//		Signed   bool
	//		// Sign is where a zoned number has its sign, if that is not in the last digit.
	//		Sign         string
	//		LittleEndian bool
	//	}
	ReportLayoutColumn = control.LayoutColumn
	// ReportEvent counts one sort of thing that a run went on past.
	//
	//	type ReportEvent struct {
	//		Kind ReportEventKind
	//		// Subject is the field, column or output concerned.
	//		Subject string
	//		// What says what happened, without the data.
	//		What  string
	//		Count int64
	//		// First is where it first happened, such as "journal.dat record 7".
	//		First string
	//	}
	ReportEvent = control.Event
	// ReportEventKind sorts events by what allowed them. Its values are the kinds that docs/control-report.md lists, such as "divided_by_zero".
	//
	//	type ReportEventKind string
	ReportEventKind = control.EventKind
	// ReportProducer names the earlier run that wrote an input.
	//
	//	type ReportProducer struct {
	//		// Folder is its output folder, and the others are as in the report there.
	//		Folder      string
	//		Started     string
	//		Fingerprint string
	//	}
	ReportProducer = control.Producer
	// ReportAmount adds up a field over the records that a lookup did not find, with the signs kept apart.
	//
	//	type ReportAmount struct {
	//		// Source is the file, or the view, that the records are of.
	//		Source   string
	//		Field    string
	//		Positive string
	//		Negative string
	//	}
	ReportAmount = control.Amount
	// ReportHandoverTotal is the sum of a column on the two sides of a ReportHandover.
	//
	//	type ReportHandoverTotal struct {
	//		Column string
	//		Left   string
	//		Got    string
	//	}
	ReportHandoverTotal = control.HandoverTotal
	// ReportPhase is the time and memory that one step of a run took.
	//
	//	type ReportPhase struct {
	//		Name    string
	//		Seconds float64
	//		// Memory is the bytes that the process held for the run as the step ended.
	//		Memory int64
	//		// Spilled is the bytes that the sort wrote to temporary files during the step.
	//		Spilled int64
	//	}
	ReportPhase = control.Phase
)

type (
	// Diagnostics lists what is wrong with some definitions. It is an error, which errors.As finds within an Error.
	//
	//	type Diagnostics []Diagnostic
	Diagnostics = views.Diagnostics
	// Diagnostic is one error or warning about the definitions.
	//
	//	type Diagnostic struct {
	//		At      Position
	//		Message string
	//		// Hint suggests what to do, such as "did you mean amount?".
	//		Hint    string
	//		Warning bool
	//		// Needs is set if the definitions are sound here, but a run needs something that it was not given, such as "exit RISK".
	//		Needs string
	//	}
	Diagnostic = views.Diagnostic
	// Position is a place in a definition. Lines and columns count from 1; 0 is unknown.
	//
	//	type Position struct {
	//		File         string
	//		Line, Column int
	//	}
	Position = views.Position
	// DataError is a fault in one record. A pointer to one is an error, which errors.As finds within an Error.
	//
	//	type DataError struct {
	//		Path string
	//		// Record counts from 1 in its file.
	//		Record int64
	//		// Place is the sheet, row and column in a workbook.
	//		Place string
	//		Field string
	//		// Input is the number of the field's input, if it is a column of a table.
	//		Input int
	//		// Hex is the field's bytes.
	//		Hex string
	//		// Reason says what is wrong, and what to do about it.
	//		Reason string
	//		// Definition is the file and line of the logic that met the fault.
	//		Definition string
	//		// View is the view of that logic, if it has one.
	//		View string
	//		// NotFound is set if the fault is that a lookup found nothing.
	//		NotFound NotFound
	//		// Rejectable is set if the record stopped a run that allowed no rejects, but could have been one.
	//		Rejectable bool
	//	}
	DataError = control.DataError
	// NotFound says which lookup failed, in a DataError of that kind.
	//
	//	type NotFound struct {
	//		Lookup string
	//		// Key spells all that was sought, any date included.
	//		Key string
	//		// Reference names the file that was searched.
	//		Reference string
	//	}
	NotFound = control.NotFound
	// Changes lists what differs between two runs.
	//
	//	type Changes []Change
	Changes = control.Changes
	// Change is one such difference.
	//
	//	type Change struct {
	//		Subject string
	//		Item    string
	//		Before  string
	//		After   string
	//		// Difference is After less Before, for a count or a total.
	//		Difference string
	//		// File is the input whose checksum changed, as the later run names it.
	//		File string
	//	}
	Change = control.Change
	// Comparison is what differs between two files of one output: it counts the rows Added, Removed, Changed and Unchanged.
	//
	//	type Comparison struct {
	//		Output string
	//		// Identical is set if the files have the same bytes. Their rows are then not read.
	//		Identical bool
	//		// New marks an output that only the later run has, and Gone one that only the earlier has.
	//		New, Gone bool
	//		// Skipped says why the rows were not compared, if they were not.
	//		Skipped error
	//		// Columns are those that both files have, the Keys first. Every RowChange has a cell for each.
	//		Columns []string
	//		Keys    int
	//		// Numbers indexes the Columns that hold numbers.
	//		Numbers []int
	//		// OnlyBefore and OnlyAfter are the other columns.
	//		OnlyBefore, OnlyAfter []string
	//		// These count rows.
	//		Added, Removed, Changed, Unchanged int64
	//		// First are the first of the rows that differ.
	//		First []RowChange
	//	}
	Comparison = control.Comparison
	// RowChange is one such row, with its cells Before and After.
	//
	//	type RowChange struct {
	//		Before, After []string
	//	}
	RowChange = control.RowChange
	// Binding ties a Name, that of a DD or one in a pass file, to a Path; an empty Path is DUMMY.
	// RecordFormat, RecordLength and Charset are the recfm, lrecl and encoding of --dd.
	//
	//	type Binding struct {
	//		Name string
	//		// Path is empty for DUMMY, and "-" for standard input or output.
	//		Path string
	//		// RecordFormat is FB, VB, FBA, VBA or empty.
	//		RecordFormat string
	//		// RecordLength is 0 if not given. For VB it counts the RDW.
	//		RecordLength int
	//		// Charset is nil if not given.
	//		Charset *Charset
	//		// Framing has an input's other options as --dd takes them, such as "bdw=true,header_bytes=80".
	//		Framing string
	//		// Concatenate, if true, is NAME+=PATH: the input's files go on with the partition of the binding of
	//		// that name before it. If false, each file is a partition. It is nil if not given.
	//		Concatenate *bool
	//	}
	Binding = views.Binding
	// Share is one of several shares of a pass's input: its Part counts from 1 to its Parts. The zero value is all of it.
	//
	//	type Share struct {
	//		// Part counts from 1 to Parts.
	//		Part  int
	//		Parts int
	//	}
	Share = extracts.Share
	// Charset names the character set of a Binding.
	//
	//	type Charset string
	Charset = value.Charset
)

// The parts of an [Exit] that is written in Go. Package exit has the same types, and what a program of its own needs besides.
type (
	// ExitUse says what an exit is opened for.
	//
	//	type ExitUse struct {
	//		// Name is the exit's name (ONEPASS_EXIT).
	//		Name string
	//		// Kind is what the exit is to do (ONEPASS_KIND).
	//		Kind ExitKind
	//		// DD names the partition that is read or, for an exit on an output, the output (ONEPASS_DD).
	//		DD string
	//		// Thread numbers that partition within its file, from 1, as z/OS gives each partition a thread (ONEPASS_THREAD).
	//		// It is 0 for an exit on an output, for a pass file's read exit, and for a lookup exit without state.
	//		Thread int
	//		// Startup is the text, of up to 32 characters, that an export gives the exit (ONEPASS_STARTUP).
	//		Startup string
	//	}
	ExitUse = exit.Use
	// ExitKind says what an exit does.
	//
	//	type ExitKind string
	ExitKind = exit.Kind
	// ExitHandler is an open exit, which one thread uses at a time.
	//
	//	type ExitHandler interface {
	//		// Call answers each of the calls in order, and stops at the first error.
	//		// It may reuse an answer's slices once answer has returned.
	//		Call(calls []ExitCall, answer func(ExitAnswer) error) error
	//		// Close is called once, even if the run has failed. The context of Open is then cancelled.
	//		Close() error
	//	}
	ExitHandler = exit.Handler
	// ExitFunc is an ExitHandler that takes one call at a time. Its method Open suits the Exit field
	// of that name, if the function keeps no state: several threads then call it at once.
	//
	//	type ExitFunc func(ExitCall) (ExitAnswer, error)
	ExitFunc = exit.Func
	// ExitCall is one use of an exit. Its slices are valid until it has been answered.
	//
	//	type ExitCall struct {
	//		// View is the ID of the view that calls.
	//		View uint32
	//		// Record counts from 1: the event record in its partition or, for an exit on an output, the record in the output.
	//		Record uint64
	//		// Data is the key of a lookup, or the record to be written.
	//		Data []byte
	//		// Event is the event record, or empty where the call has none.
	//		Event []byte
	//	}
	ExitCall = exit.Call
	// ExitAnswer is the result of a call. Only AnswerOK and AnswerAgain come with records.
	//
	//	type ExitAnswer struct {
	//		Code    AnswerCode
	//		Records [][]byte
	//	}
	ExitAnswer = exit.Answer
	// AnswerCode is an exit's return code, numbered as on z/OS.
	//
	//	type AnswerCode uint32
	AnswerCode = exit.Code
)

// The kinds of exit.
const (
	ReadExit   = exit.Read
	LookupExit = exit.Lookup
	WriteExit  = exit.Write
	FormatExit = exit.Format
)

const (
	// AnswerOK says that a lookup found its one record, or that the answer's records are to be written.
	AnswerOK = exit.OK
	// AnswerNotFound says that a lookup has no record.
	AnswerNotFound = exit.NotFound
	// AnswerAgain from a write or format exit writes the answer's records, and has the exit called again for the same record.
	AnswerAgain = exit.Again
	// AnswerSkip from a lookup skips the event record, for later views too. From a write or format exit it writes nothing.
	AnswerSkip = exit.Skip
	// AnswerDisable stops the view that called a lookup or write exit.
	AnswerDisable = exit.Disable
	// AnswerAbort fails the run.
	AnswerAbort = exit.Abort
)

// Storage and its parts, for a program that keeps files somewhere else than on a file system.
type (
	// Storage finds and opens inputs, and supplies output folders and temporary files.
	//
	//	type Storage interface {
	//		Inputs
	//		// Size returns what Input.Size would, without opening a stream.
	//		Size(ctx context.Context, path string) (int64, error)
	//		// OpenFolder locks an output folder for one run, and recovers from any run that was killed
	//		// there. If another run holds the lock, the error is ErrBusy.
	//		OpenFolder(ctx context.Context, path string) (Folder, error)
	//		// Settle completes a publication that was cut short, so that the folder can be read.
	//		Settle(ctx context.Context, path string) error
	//		// Scratch returns room for temporary files in a folder, cleared of any that killed runs left.
	//		Scratch(path string) Scratch
	//	}
	Storage = store.Storage
	// Inputs is the part of a Storage that finds and opens files.
	//
	//	type Inputs interface {
	//		// Glob returns the paths that a pattern matches, in name order.
	//		Glob(ctx context.Context, pattern string) ([]string, error)
	//		// Open opens a path; "-" is standard input.
	//		Open(ctx context.Context, path string) (Input, error)
	//	}
	Inputs = store.Inputs
	// Input is an open file, which several threads read at once; or a stream, whose Size is -1.
	//
	//	type Input interface {
	//		io.ReaderAt
	//		io.ReadCloser
	//		// Size is the length when the file was opened, or -1 for a stream, which has only Read.
	//		Size() int64
	//	}
	Input = store.Input
	// Dated is an Input that knows when its file last changed, which helps Format to tell that shares read the same.
	//
	//	type Dated interface {
	//		Modified() time.Time
	//	}
	Dated = store.Dated
	// Folder is an output folder that one run has to itself. Nothing created in it shows before Publish.
	//
	//	type Folder interface {
	//		Stage
	//		// Expect declares the run's inputs, which no target may replace, and checks the targets that are known
	//		// beforehand. Any set that those targets name is replaced, even if the run writes no file in it.
	//		Expect(inputs []string, targets []Target) error
	//		// Files describes the finished files, in order of path.
	//		Files() []File
	//		// Publish makes every file visible. It removes the earlier control report first, and puts
	//		// the new report in place last.
	//		Publish(report []Document) error
	//		// Fail publishes the report of a failed run, and the finished files that are KeptOnFailure.
	//		// It must not be called after Publish has returned ErrCommitted.
	//		Fail(report []Document) error
	//		// Close discards whatever was not published, and unlocks the folder.
	//		Close()
	//	}
	Folder = store.Folder
	// Stage is the part of a Folder that creates files, from several threads at once.
	//
	//	type Stage interface {
	//		Create(Target) (Output, error)
	//	}
	Stage = store.Stage
	// Target names a file to be published: by a name within the Folder, or by a path that the user gave.
	//
	//	type Target struct {
	//		// Name is a relative path with slashes, which must stay within the output folder.
	//		Name string
	//		// Path, if set, is where the user sent the file instead; "-" is standard output.
	//		Path string
	//		// Set, if not empty, names a group of files that is replaced as a whole: publishing removes
	//		// the files that an earlier run wrote in the same set.
	//		Set string
	//		// Private files are readable by their owner alone.
	//		Private bool
	//		// KeptOnFailure marks a private file that is published even if the run fails, as its rejects are.
	//		KeptOnFailure bool
	//	}
	Target = store.Target
	// Output is a staged file, written from start to end.
	//
	//	type Output interface {
	//		io.Writer
	//		// Reserve gives p the next place in the file, as Write would, but may leave the copying to
	//		// the returned function. Any thread may call that function, once, while other threads
	//		// reserve and copy. p must not change until the function returns.
	//		Reserve(p []byte) (write func() error)
	//		// Finish ends the file, and gives its record count to the control report.
	//		Finish(records int64) error
	//	}
	Output = store.Output
	// File describes an Output that is finished.
	//
	//	type File struct {
	//		// Path has slashes, and is relative to the output folder if the file lies within it.
	//		Path string
	//		// Target is what the file was created as.
	//		Target         Target
	//		Records, Bytes int64
	//		Checksum       string
	//		// Stream marks what went straight to standard output, a pipe or a device.
	//		Stream bool
	//	}
	File = store.File
	// Document is one form of a control report, as a Folder is given it to publish.
	//
	//	type Document struct {
	//		// Extension follows ReportName or FailedReportName in the file's name.
	//		Extension string
	//		Content   []byte
	//	}
	Document = store.Document
	// Checksum hashes an Output as Verify will. The zero value is ready for use.
	//
	//	type Checksum struct {
	//	}
	Checksum = store.Checksum
	// Scratch creates temporary files, from several threads at once.
	//
	//	type Scratch interface {
	//		Temp() (Temp, error)
	//	}
	Scratch = store.Scratch
	// Temp is a temporary file that only its owner can read. Close removes it.
	//
	//	type Temp interface {
	//		io.ReaderAt
	//		io.WriterAt
	//		io.Closer
	//	}
	Temp = store.Temp
)

var (
	// ErrBusy says that another run has the output folder.
	ErrBusy = store.ErrBusy
	// ErrCommitted marks a failure after which the next command on the output folder publishes the run all the same.
	ErrCommitted = store.ErrCommitted
	// ErrTarget marks an output that cannot be written where it was asked for.
	ErrTarget = store.ErrTarget
)
