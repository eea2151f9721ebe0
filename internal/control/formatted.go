package control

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
}

// Asserted is the outcome of one of a view's asserts.
type Asserted struct {
	// Text is the condition as the user wrote it.
	Text string `json:"text"`
	// Holds says that there were rows, and that none failed.
	Holds bool `json:"holds"`
	// Rows is the rows that were tested, and Failed those for which the condition was false.
	Rows   int64 `json:"rows"`
	Failed int64 `json:"failed"`
	// Values shows both sides, for the first row that failed, or for the one row of a summary without keys.
	Values string `json:"values,omitempty"`
}
