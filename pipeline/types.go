package pipeline

import (
	"github.com/onepass/onepass/internal/control"
	"github.com/onepass/onepass/internal/store"
	"github.com/onepass/onepass/internal/value"
	"github.com/onepass/onepass/views"
)

// The control report and its parts, which docs/control-report.md describes key by key.
type (
	Report           = control.Report
	ReportFailure    = control.Failure
	ReportDefinition = control.Definition
	ReportSource     = control.Source
	ReportView       = control.View
	ReportExtracted  = control.Extracted
	ReportTotal      = control.Total
	ReportAssert     = control.Asserted
	ReportLookup     = control.Lookup
	ReportMissingKey = control.MissingKey
	ReportExtract    = control.ExtractFile
	ReportOutput     = control.Output
	ReportEvent      = control.Event
	ReportPhase      = control.Phase
)

type (
	// DataError is a fault in one record.
	DataError = control.DataError
	// Changes lists what differs between two runs.
	Changes = control.Changes
	// Change is one such difference.
	Change = control.Change
	// Binding ties a DD name, or a name in a pass file, to a path.
	Binding = views.Binding
	// Charset names the character set of a Binding.
	Charset = value.Charset
)

// Storage and its parts, for a program that keeps files somewhere else than on a file system.
type (
	Storage  = store.Storage
	Input    = store.Input
	Folder   = store.Folder
	Target   = store.Target
	Output   = store.Output
	File     = store.File
	Document = store.Document
	Checksum = store.Checksum
	Scratch  = store.Scratch
	Temp     = store.Temp
)

var (
	// ErrBusy says that another run has the output folder.
	ErrBusy = store.ErrBusy
	// ErrCommitted marks a failure after which the next command on the output folder publishes the run all the same.
	ErrCommitted = store.ErrCommitted
	// ErrTarget marks an output that cannot be written where it was asked for.
	ErrTarget = store.ErrTarget
)
