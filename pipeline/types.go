package pipeline

import (
	"github.com/onepass/onepass/control"
	"github.com/onepass/onepass/pipeline/internal/extracts"
	"github.com/onepass/onepass/store"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/views"
)

// The control report and its parts, which docs/control-report.md describes key by key.
type (
	// Report is the control report of one run. Among its fields are ExitCode, Sources, Views, Lookups,
	// Outputs and Rejects. Verdict sums it up, and its Text, Page and JSON methods give the three forms.
	Report = control.Report
	// ReportFailure is why a run stopped, with the record at fault if there was one.
	ReportFailure = control.Failure
	// ReportDefinition is a file that defined the pass, with its SHA-256.
	ReportDefinition = control.Definition
	// ReportSource counts the records, bytes and rejects of one event or reference file.
	ReportSource = control.Source
	// ReportView follows one view through the phases. Among its fields are Name, Read, RowsWritten, Totals and Asserts.
	ReportView = control.View
	// ReportLeftOut is a view that --view kept from running, with the count of its business checks.
	ReportLeftOut = control.LeftOut
	// ReportExtracted is the part of a ReportView that counts its reads, writes and joins.
	ReportExtracted = control.Extracted
	// ReportTotal is the control total of a summed Column, as each phase added it up: AtExtract and AtFormat are decimal strings.
	ReportTotal = control.Total
	// ReportHandover is one reading of a view's rows by a later stage: the rows and totals that left the view, and those that the reader got.
	ReportHandover = control.Handover
	// ReportAssert is the outcome of one of a view's asserts.
	ReportAssert = control.Asserted
	// ReportLookup counts the searches of one lookup, and those that reuse saved.
	ReportLookup = control.Lookup
	// ReportMissingKey is a key that a lookup did not find, and how often.
	ReportMissingKey = control.MissingKey
	// ReportExtract counts the records of an extract file, its headers and control record included.
	ReportExtract = control.ExtractFile
	// ReportOutput is a published file, with the size and checksum that Verify checks.
	ReportOutput = control.Output
	// ReportLayout says how to read one of a view's outputs back, and ReportLayoutColumn one of its columns.
	ReportLayout       = control.Layout
	ReportLayoutColumn = control.LayoutColumn
	// ReportEvent counts one sort of thing that a run went on past.
	ReportEvent = control.Event
	// ReportPhase is the time and memory that one step of a run took.
	ReportPhase = control.Phase
)

type (
	// DataError is a fault in one record, with its Path, Record, Field, Hex and Reason.
	DataError = control.DataError
	// Changes lists what differs between two runs.
	Changes = control.Changes
	// Change is one such difference.
	Change = control.Change
	// Comparison is what differs between two files of one output: it counts the rows Added, Removed, Changed and Unchanged.
	Comparison = control.Comparison
	// RowChange is one such row, with its cells Before and After.
	RowChange = control.RowChange
	// Binding ties a Name, that of a DD or one in a pass file, to a Path; an empty Path is DUMMY.
	// RecordFormat, RecordLength and Charset are the recfm, lrecl and encoding of --dd.
	Binding = views.Binding
	// Share is one of several shares of a pass's input: its Part counts from 1 to its Parts. The zero value is all of it.
	Share = extracts.Share
	// Charset names the character set of a Binding.
	Charset = value.Charset
)

// Storage and its parts, for a program that keeps files somewhere else than on a file system.
type (
	// Storage finds and opens inputs, and supplies output folders and temporary files.
	Storage = store.Storage
	// Input is an open file, which several threads read at once; or a stream, whose Size is -1.
	Input = store.Input
	// Dated is an Input that knows when its file last changed, which helps Format to tell that shares read the same.
	Dated = store.Dated
	// Folder is an output folder that one run has to itself. Nothing created in it shows before Publish.
	Folder = store.Folder
	// Target names a file to be published: by a name within the Folder, or by a path that the user gave.
	Target = store.Target
	// Output is a staged file, written from start to end.
	Output = store.Output
	// File describes an Output that is finished.
	File = store.File
	// Document is one form of a control report, as a Folder is given it to publish.
	Document = store.Document
	// Checksum hashes an Output as Verify will. The zero value is ready for use.
	Checksum = store.Checksum
	// Scratch creates temporary files, from several threads at once.
	Scratch = store.Scratch
	// Temp is a temporary file that only its owner can read. Close removes it.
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
