package pipeline

import (
	"strconv"
	"strings"

	"github.com/onepass/onepass/pipeline/internal/ddfile"
	"github.com/onepass/onepass/views"

	"github.com/onepass/onepass/pipeline/internal/definition"
	"github.com/onepass/onepass/pipeline/internal/parms"
)

// ParseBinding reads NAME=PATH, or NAME+=PATH, and any options after it, as --dd takes them.
func ParseBinding(text string) (Binding, error) {
	binding, err := views.ParseBinding(text)
	return binding, refused(err)
}

// ReadBindings returns the bindings in a file, as --dd-file takes it: those for Pass.Bindings, and those
// for Pass.ReferenceBindings. A relative path in the file starts from the file's folder.
func ReadBindings(path string) (bindings, references []Binding, err error) {
	file, err := definition.ReadFile(path)
	if err == nil {
		bindings, references, err = ddfile.Parse(file)
	}
	return bindings, references, refused(err)
}

// ParseShare reads I/N, as --part takes it.
func ParseShare(text string) (Share, error) {
	first, second, _ := strings.Cut(text, "/")
	part, _ := strconv.Atoi(first) // What is no number is 0, which Check refuses.
	parts, _ := strconv.Atoi(second)
	share := Share{Part: part, Parts: parts}
	return share, refused(share.Check())
}

// ReadParms returns the parameters in a file such as EXTRPARM or MR88PARM: one
// KEYWORD=VALUE a line, then any remark, with * to start a line of comment.
// The file may be in EBCDIC, and may have sequence numbers.
func ReadParms(path string) ([]string, error) {
	file, err := definition.ReadFile(path)
	if err != nil {
		return nil, refused(err)
	}
	lines, err := parms.Lines(file)
	return lines, refused(err)
}
