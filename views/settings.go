package views

import (
	"time"

	"github.com/onepass/onepass/exit/runner"
	"github.com/onepass/onepass/store"
)

// SuppliedFolder starts the path of a file whose rows a Go program gives.
const SuppliedFolder = "<rows>/"

// Settings are the choices of a command line that shape the model.
type Settings struct {
	// Bindings are the --dd flags in order, and ReferenceBindings the --ref-dd flags.
	Bindings, ReferenceBindings []Binding
	// Supplied names the files whose rows a Go program gives. The path of each is its name within SuppliedFolder.
	Supplied []string
	// Views, if any, are the IDs or names of the views to run, with those that feed them.
	Views []string
	// Params are the values of --set, by name.
	Params map[string]string
	// RunDate is RUN_DATE, or else Now.
	RunDate time.Time
	// Now is when the run started.
	Now time.Time
	// BatchDate, if set, stands in for Now in BATCHDATE. It is a function so that the run learns whether its results depend on it.
	BatchDate func() time.Time
	// FiscalDate is FISCAL_DATE_DEFAULT, or else RunDate. FiscalDates override it, by control record.
	FiscalDate  time.Time
	FiscalDates map[int]time.Time
	// SourceRecordLimit is SOURCE_RECORD_LIMIT.
	SourceRecordLimit int64
	// RewriteSigns, IgnoreOverflow and DummyOutputs are OPTIMIZE_PACKED_OUTPUT=N,
	// ABEND_ON_CALCULATION_OVERFLOW=N and TREAT_MISSING_VIEW_OUTPUTS_AS_DUMMY=Y.
	RewriteSigns, IgnoreOverflow, DummyOutputs bool
	// LargeNumbers is NUMBER_MODE=LARGE.
	LargeNumbers bool
	// Mainframe is --rules mainframe.
	Mainframe bool
	// Measure is compute.Measure, which this package's readers cannot import. It is needed only to read data.
	Measure func(length *Expr) func(data []byte) (int, error)
	// Files holds the definitions.
	Files store.Mount
	// Inputs opens the Parquet files from which fields take their names and types; nil is the local file system.
	Inputs store.Inputs
	// Exits are those of --exit. A reader must Offer each name that one could be bound to, whether or not this run needs it.
	Exits *runner.Set
	// Unbound lets inputs go without a binding, for commands that read no data.
	Unbound bool
}
