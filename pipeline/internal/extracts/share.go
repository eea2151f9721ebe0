package extracts

import (
	"fmt"
)

// maxParts is far above the machines of any one pass.
const maxParts = 100_000

// Share is one of several shares of a pass's input. The zero value is all of it.
type Share struct {
	// Part counts from 1 to Parts.
	Part  int `json:"part"`
	Parts int `json:"parts"`
}

// Check refuses any share but one of several, and so the zero value too.
func (s Share) Check() error {
	if s.Part < 1 || s.Part > s.Parts || s.Parts > maxParts {
		return fmt.Errorf("a share is I/N, with I from 1 to N and N at most %d", maxParts)
	}
	return nil
}

func (s Share) String() string { return fmt.Sprintf("%d/%d", s.Part, s.Parts) }

// Whole reports whether the input is not shared out. Share 1/1 is a share all the same.
func (s Share) Whole() bool { return s == Share{} }
