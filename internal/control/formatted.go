package control

// Formatted counts the work of one view in the format phase.
type Formatted struct {
	// RowsRead is the rows that the sort, or the extract phase, handed over.
	RowsRead int64 `json:"rows_read"`
	// RowsWritten is the rows that each output got, total lines aside.
	RowsWritten int64 `json:"rows_written"`
	// RowsFiltered is the rows that "having" or a format filter left out.
	RowsFiltered int64 `json:"rows_filtered,omitempty"`
	// LimitReached says that the view's limit left rows out.
	LimitReached bool       `json:"limit_reached,omitempty"`
	Asserts      []Asserted `json:"asserts,omitempty"`
	Events       []Event    `json:"events,omitempty"`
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
	// Values shows both sides, for the first row that failed or else for the first row.
	Values string `json:"values,omitempty"`
}
