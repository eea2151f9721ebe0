// Package ddfile reads and drafts the file that holds a job's bindings, as --dd-file takes it.
//
// Each line is a binding as --dd takes it, or "ref" and a binding as --ref-dd takes it. Empty lines,
// and those that start with # or *, are comments. A relative path starts from the file's folder. The
// file names only data: nothing in it can make a run start a program.
package ddfile

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/onepass/onepass/store"
	"github.com/onepass/onepass/views"
)

// line matches a binding, with its "ref" if it has one. A name has no blanks, so that other text is not taken for a binding.
var line = regexp.MustCompile(`^((?i:ref)\s+)?([^\s=/-][^\s=]*?\s*\+?)=\s*(.*)$`)

// Parse returns a file's bindings, and apart from them those for the reference load.
func Parse(file views.Document) (bindings, references []views.Binding, err error) {
	for i, text := range file.Lines() {
		if text = strings.TrimSpace(text); text == "" || text[0] == '#' || text[0] == '*' {
			continue
		}
		parts := line.FindStringSubmatch(text)
		if parts == nil {
			return nil, nil, fmt.Errorf("%s:%d: write a binding as NAME=PATH, NAME+=PATH or ref NAME=PATH, and a comment after #", file.Path, i+1)
		}
		if strings.Contains(text, " #") {
			return nil, nil, fmt.Errorf("%s:%d: a comment needs a line of its own, since a path may have blanks and #", file.Path, i+1)
		}
		b, err := views.ParseBinding(parts[2] + "=" + parts[3])
		if err != nil {
			return nil, nil, fmt.Errorf("%s:%d: %w", file.Path, i+1, err)
		}
		if isRelative(b.Path) {
			// Join would take "link/.." for the folder that the link is in.
			folder, _ := filepath.Split(file.Path)
			b.Path = folder + filepath.FromSlash(b.Path)
		}
		if parts[1] == "" {
			bindings = append(bindings, b)
		} else {
			references = append(references, b)
		}
	}
	return bindings, references, nil
}

// isRelative reports whether a binding's path names a file, and depends on the folder that it starts from.
func isRelative(path string) bool {
	return path != "" && path != views.ExitPath && path != store.StandardStream && !store.IsURL(path) && !filepath.IsAbs(path)
}
