package control

import (
	"fmt"
	"slices"
)

// Exit counts what a user exit did. A report never has the exit's command, which may hold a password.
type Exit struct {
	Name string `json:"name"`
	// Kind is read, lookup, write or format.
	Kind string `json:"kind"`
	// Opens counts the partitions or outputs that the exit was opened for.
	Opens int64 `json:"opens"`
	// Calls is the keys or records that went in. Empty of them gave no record, and the others gave Records in all.
	// A read exit has no calls, and its Records are those that were read from its Bytes.
	Calls   int64 `json:"calls"`
	Empty   int64 `json:"empty"`
	Records int64 `json:"records"`
	Bytes   int64 `json:"bytes,omitempty"`
}

func (e Exit) identity() [2]string { return [2]string{e.Name, e.Kind} }

func (e *Exit) add(other Exit) {
	e.Opens += other.Opens
	e.Calls += other.Calls
	e.Empty += other.Empty
	e.Records += other.Records
	e.Bytes += other.Bytes
}

// AddExits counts more of what exits have done.
func (r *Report) AddExits(exits []Exit) { r.Exits = merge(r.Exits, exits, Exit.identity, (*Exit).add) }

// exitSections returns the section on exits, if any ran.
func (r *Report) exitSections() []section {
	if len(r.Exits) == 0 {
		return nil
	}
	s := section{Tag: "EXIT", Title: "User exits"}
	s.Note = "Calls, less those that gave no record, plus the records beyond one a call, are the records out."
	s.Columns = slices.Concat(columns(words, "Exit", "Kind"), columns(figure, "Opened", "Calls", "Gave no record", "Extra records", "Records out"))
	for _, e := range r.Exits {
		calls, empty, extra := Count(e.Calls), Count(e.Empty), Count(e.Records-(e.Calls-e.Empty))
		if e.Kind == "read" {
			calls, empty, extra = "-", "-", "-"
		}
		s.add(e.Name, e.Kind, Count(e.Opens), calls, empty, extra, Count(e.Records)).about(e.Name)
	}
	return []section{s}
}

// exitGrounds says of each exit that wrote records how they balance, and what the control totals leave out.
func (r *Report) exitGrounds() (lines []string) {
	for _, e := range r.Exits {
		if e.Kind == "write" || e.Kind == "format" {
			lines = append(lines, fmt.Sprintf("Exit %s took %s and gave %s. No control total covers what it changed.",
				Printable(e.Name), Plural(e.Calls, "record"), Count(e.Records)))
		}
	}
	return lines
}
