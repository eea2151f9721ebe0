package pipeline

import (
	"fmt"
	"strconv"
	"strings"
)

// maxParts is far above the machines of any one pass.
const maxParts = 100_000

// Share is one of several shares of a pass's input. The zero value is all of it.
type Share struct {
	// Part counts from 1 to Parts.
	Part, Parts int
}

// ParseShare reads I/N, as --part takes it.
func ParseShare(text string) (Share, error) {
	first, second, _ := strings.Cut(text, "/")
	part, _ := strconv.Atoi(first)
	parts, _ := strconv.Atoi(second)
	share := Share{part, parts}
	return share, refused(share.check())
}

func (s Share) check() error {
	if s.Part < 1 || s.Part > s.Parts || s.Parts > maxParts {
		return fmt.Errorf("a share is I/N, with I from 1 to N and N at most %d", maxParts)
	}
	return nil
}

func (s Share) String() string { return fmt.Sprintf("%d/%d", s.Part, s.Parts) }

func (s Share) whole() bool { return s == Share{} }
