package output

import (
	"github.com/onepass/onepass/control"
	"github.com/onepass/onepass/records"
	"github.com/onepass/onepass/views"
)

// Layout describes the output for the control report, all but its columns.
func (s *Spec) Layout() control.Layout {
	l := control.Layout{Output: s.Name, Format: string(s.Format), Encoding: string(s.Charset), Trailer: len(s.Trailer) > 0}
	switch {
	case s.Format == views.CSV && s.Delimiter != 0:
		l.Delimiter = string(s.Delimiter)
	case s.Format != views.Fixed && s.Format != views.Records:
	case s.Framing == records.Fixed:
		l.RecordFormat, l.RecordLength = "FB", s.RecordLength
	case s.Framing == records.Variable:
		l.RecordFormat = "VB"
	}
	return l
}
