package runner

import (
	"errors"
	"os"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// split divides a command into words as a POSIX shell would, and refuses what only a running shell
// could do. Its errors never quote the command, which may hold a password.
func split(command string) ([]string, error) {
	var words []*syntax.Word
	for word, err := range syntax.NewParser(syntax.Variant(syntax.LangPOSIX)).WordsSeq(strings.NewReader(command)) {
		if err != nil {
			return nil, errors.New("its command has an open quote, or one of | & ; < > ( ) outside quotes; no shell runs, so put a pipeline in a script")
		}
		if expands(word.Parts) {
			return nil, errors.New("its command has a $ or a ` that a shell would expand; no shell runs, so put it in single quotes, or use a script")
		}
		words = append(words, word)
	}
	fields, err := expand.Fields(&expand.Config{Env: expand.ListEnviron(os.Environ()...)}, words...) // for ~ alone
	if err != nil || len(fields) == 0 {
		return nil, errors.New("its command names no program")
	}
	if name, _, assigns := strings.Cut(fields[0], "="); assigns && syntax.ValidName(name) {
		return nil, errors.New("its command starts by setting a variable; no shell runs, so put env before it")
	}
	return fields, nil
}

// expands reports whether the parts of a word have anything but quoted and plain text.
func expands(parts []syntax.WordPart) bool {
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit, *syntax.SglQuoted:
		case *syntax.DblQuoted:
			if expands(part.Parts) {
				return true
			}
		default:
			return true
		}
	}
	return false
}
