package views

import (
	"strings"

	"github.com/agnivade/levenshtein"
)

// Nearest returns the candidate nearest to a misspelt name, or "" if none is near.
func Nearest(name string, candidates []string) string {
	best, nearest := "", len(name)/3+2 // near is within one edit, and one more for every three bytes
	for _, candidate := range candidates {
		if max(len(name)-len(candidate), len(candidate)-len(name)) >= nearest {
			continue // the lengths alone put it too far
		}
		if distance := levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(candidate)); distance < nearest {
			best, nearest = candidate, distance
		}
	}
	return best
}

// DidYouMean returns a hint that names the Nearest candidate, or "" if there is none.
func DidYouMean(name string, candidates []string) string {
	if best := Nearest(name, candidates); best != "" {
		return "did you mean " + best + "?"
	}
	return ""
}
