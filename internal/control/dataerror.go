package control

import "fmt"

func (e *DataError) Error() string {
	message := fmt.Sprintf("%s: record %d: ", e.Path, e.Record)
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
