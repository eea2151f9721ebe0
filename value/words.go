package value

import "strings"

// Words is a list of short texts in one string, so that a Format stays comparable. Each ends with a line feed.
type Words string

// COBOL's words for a field that is filled with one byte.
const (
	Spaces     = "SPACES"
	LowValues  = "LOW-VALUES"
	HighValues = "HIGH-VALUES"
)

// With returns the list with one more word.
func (w Words) With(word string) Words { return w + Words(word) + "\n" }

// List returns the words.
func (w Words) List() []string {
	words := strings.Split(string(w), "\n")
	return words[:len(words)-1]
}
