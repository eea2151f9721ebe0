package copybook

import (
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/onepass/onepass/store"
	"github.com/onepass/onepass/views"
)

// maxCopies is the most COPY statements of a copybook, with those of the files that it copies.
const maxCopies = 1000

// memberExtensions are what a member's name gains on its way from the host, the likeliest first.
var memberExtensions = []string{"", ".cpy", ".copy", ".cbl", ".cob", ".txt"}

// Load reads a copybook, or enough of it for Read to tell that it is past the limit. An error omits the path.
func Load(files store.Mount, path string) (views.Document, error) {
	document, err := views.ReadDocument(files, path, maxBytes)
	if cause, isPath := errors.AsType[*fs.PathError](err); isPath {
		err = cause.Err
	}
	return document, err
}

// expander puts the text that each COPY statement names in its place.
type expander struct {
	*parser
	expanded []token
	// open are the paths of the copybooks that are being expanded, outermost first.
	open         []string
	size, copies int
}

// expand appends a copybook's tokens. It reports false after an error.
func (e *expander) expand(document views.Document, rules []rule) bool {
	tokens, size := tokenise(document, e.options.Charset, rules, maxBytes-e.size)
	e.size += size
	if e.size > maxBytes {
		e.errorf(views.Position{File: document.Path}, "a copybook has at most %d MB, with what it copies and replaces", maxBytes>>20)
		return false
	}
	if len(e.open) == 0 && isProgram(tokens) {
		var found bool
		if tokens, found = e.inputRecords(tokens, views.Position{File: document.Path}); !found {
			return false
		}
	}
	e.open = append(e.open, filepath.Clean(document.Path))
	source := &stream{tokens: tokens, end: e.end}
	for startsEntry := true; len(source.tokens) > 0; {
		t := source.take()
		switch {
		case t.first && slices.Contains([]string{"EJECT", "SKIP1", "SKIP2", "SKIP3"}, t.key):
			source.endLine()
		case t.key == "TITLE" && (t.first || startsEntry) && source.peek().key == "":
			source.take()
			source.endLine()
		case isConditional(t.key):
			e.errorf(t.at, "%s is not supported: the layout depends on how the program was compiled", t.text).Hint =
				"delete the directives, and the entries that they leave out"
			return false
		case t.key == "EXEC" && startsEntry:
			if !e.exec(source, t.at, rules) {
				return false
			}
		case t.key != "COPY" || !startsEntry:
			e.expanded = append(e.expanded, t)
			startsEntry = t.key == "."
		case !e.copy(source, t.at, rules):
			return false
		}
	}
	e.open = e.open[:len(e.open)-1]
	return true
}

// copy expands the statement that follows the word COPY. Its own replacements come before those around it.
func (e *expander) copy(source *stream, at views.Position, outer []rule) bool {
	name, rules, ok := source.copyStatement()
	if !ok {
		e.errorf(at, "this COPY statement is not understood").Hint = "write COPY NAME. or COPY NAME REPLACING ==OLD== BY ==NEW==."
		return false
	}
	return e.include("COPY", name, at, append(rules, outer...))
}

// exec expands EXEC SQL INCLUDE, and passes over any other statement up to its END-EXEC, which needs no period.
func (e *expander) exec(source *stream, at views.Position, rules []rule) bool {
	end := phraseAt(source.tokens, "END-EXEC")
	if end < 0 {
		e.errorf(at, "this EXEC has no END-EXEC")
		return false
	}
	statement := source.tokens[:end]
	source.tokens = source.tokens[end+1:]
	source.endLine()
	// SQLCA and SQLDA are Db2's own areas, and no part of a record.
	if phraseAt(statement, "SQL", "INCLUDE") != 0 || len(statement) < 3 || statement[2].key == "SQLCA" || statement[2].key == "SQLDA" {
		return true
	}
	return e.include("EXEC SQL INCLUDE", statement[2].text, at, rules)
}

// include expands the member that a statement names.
func (e *expander) include(verb, name string, at views.Position, rules []rule) bool {
	switch path := findMember(e.options.Files, filepath.Dir(at.File), name); {
	case path == "":
		e.errorf(at, "%s %s: there is no such file beside the copybook", verb, name).Hint = "put it there, with that name or as " + name + ".cpy"
	case slices.Contains(e.open, path):
		e.errorf(at, "%s %s: the copybook copies itself", verb, name)
	case e.copies == maxCopies:
		e.errorf(at, "a copybook has at most %d COPY statements, with those that it copies", maxCopies)
	default:
		document, err := Load(e.options.Files, path)
		if err != nil {
			e.errorf(at, "cannot read the copybook %s: %v", path, err)
			return false
		}
		e.copies++
		if e.options.Copied != nil {
			e.options.Copied(document)
		}
		return e.expand(document, rules)
	}
	return false
}

// findMember returns the file in a folder that has the name, in any case and perhaps with an extension; "" if none has.
func findMember(files store.Mount, folder, name string) string {
	entries, _ := files.ReadDir(folder) // one that cannot be listed has no members to offer
	for _, extension := range memberExtensions {
		for _, entry := range entries {
			if !entry.IsDir() && strings.EqualFold(entry.Name(), name+extension) {
				return filepath.Join(folder, entry.Name())
			}
		}
	}
	return ""
}

// endLine takes the period, if there is one, with which a statement that needs none ends its line.
func (s *stream) endLine() {
	if s.atPeriod() && !s.peek().first {
		s.take()
	}
}

// copyStatement parses from after COPY to after the period.
func (s *stream) copyStatement() (name string, rules []rule, ok bool) {
	member := s.next()
	if s.accept("OF", "IN") {
		s.next() // the library
	}
	s.skip("SUPPRESS", "PRINTING")
	for more := s.accept("REPLACING"); more; more = !s.atPeriod() {
		r := rule{leading: s.accept("LEADING"), trailing: s.accept("TRAILING")}
		r.from = s.operand()
		if !s.accept("BY") {
			return "", nil, false
		}
		r.to = s.operand()
		rules = append(rules, r)
	}
	if !s.atPeriod() || member.key == "." {
		return "", nil, false
	}
	s.take()
	return member.text, rules, true
}

// operand parses a word, a literal, or the pseudo-text between two ==.
func (s *stream) operand() string {
	words := []string{s.next().spelling()}
	rest, open := strings.CutPrefix(words[0], "==")
	for open && !strings.HasSuffix(rest, "==") && len(s.tokens) > 0 {
		rest = s.take().spelling()
		words = append(words, rest)
	}
	return pseudoText(strings.ReplaceAll(strings.Join(words, " "), " . ", ". "))
}
