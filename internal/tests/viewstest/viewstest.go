// Package viewstest tests readers of definitions, with each error written beside its cause.
package viewstest

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/onepass/onepass/internal/tests/golden"
	"github.com/onepass/onepass/views"
)

var mark = regexp.MustCompile(`(?m)^ *\^ .*\n`)

// Documents returns the files under testdata that match a pattern, without their marks.
func Documents(t testing.TB, pattern string) []views.Document {
	t.Helper()
	paths, _ := filepath.Glob(filepath.Join("testdata", pattern))
	if len(paths) == 0 {
		t.Fatalf("no file matches %s", pattern)
	}
	documents := make([]views.Document, len(paths))
	for i, path := range paths {
		content, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		documents[i] = views.Document{Path: path, Content: mark.ReplaceAll(content, nil)}
	}
	return documents
}

// CheckMarks reads each of the Documents. Beneath every line that has a
// diagnostic, the file must have a mark: a ^ in its column, and its text.
func CheckMarks(t *testing.T, pattern string, read func(views.Document) views.Diagnostics) {
	for _, document := range Documents(t, pattern) {
		t.Run(filepath.Base(document.Path), func(t *testing.T) {
			marks := map[int]string{}
			for _, d := range read(document).Sorted() {
				at := d.At
				d.At = views.Position{}
				text := strings.ReplaceAll(d.String(), filepath.Dir(document.Path)+string(filepath.Separator), "")
				marks[at.Line] += strings.Repeat(" ", max(at.Column-1, 0)) + "^ " + text + "\n"
			}
			marked, number := marks[0], 0
			for line := range strings.Lines(string(document.Content)) {
				number++
				marked += line + marks[number]
			}
			name, _ := filepath.Rel("testdata", document.Path)
			golden.Check(t, name, []byte(marked))
		})
	}
}
