package control

import "fmt"

// DataError is a fault in one record.
type DataError struct {
	Path string `json:"path"`
	// Record counts from 1 in its file.
	Record int64 `json:"record"`
	// Place is the sheet, row and column in a workbook.
	Place string `json:"place,omitempty"`
	Field string `json:"field,omitempty"`
	// Input is the number of the field's input, if it is a column of a table.
	Input int `json:"-"`
	// Hex is the field's bytes.
	Hex string `json:"hex,omitempty"`
	// Reason says what is wrong, and what to do about it.
	Reason string `json:"reason"`
	// Definition is the file and line of the logic that met the fault.
	Definition string `json:"definition,omitempty"`
	// View is the view of that logic, if it has one.
	View string `json:"view,omitempty"`
	// NotFound is set if the fault is that a lookup found nothing.
	NotFound NotFound `json:"not_found,omitzero"`
	// Rejectable is set if the record stopped a run that allowed no rejects, but could have been one.
	Rejectable bool `json:"-"`
}

// NotFound is a search that had to find a record, and did not.
type NotFound struct {
	Lookup string `json:"lookup"`
	// Key spells all that was sought, any date included.
	Key string `json:"key"`
	// Reference names the file that was searched.
	Reference string `json:"reference"`
}

func (e *DataError) Error() string {
	message := fmt.Sprintf("%s: record %d: ", e.Path, e.Record)
	if e.Place != "" {
		message += e.Place + ": "
	}
	if e.Field != "" {
		message += "field " + e.Field
		if e.Hex != "" {
			message += " (hex " + e.Hex + ")"
		}
		message += ": "
	}
	message += e.Reason
	if e.Definition != "" {
		message += " [" + e.Definition + "]"
	}
	return message
}
