package store

import (
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// IsURL tells a URL from a local path.
func IsURL(place string) bool { return strings.Contains(place, "://") }

// Join returns the place of something within a folder or under a URL, whose two slashes it keeps.
func Join(place string, names ...string) string {
	if IsURL(place) {
		return strings.TrimSuffix(place, "/") + "/" + path.Join(names...)
	}
	return filepath.Join(place, filepath.Join(names...))
}

// Place is where a target will be published.
type Place struct {
	// Path is a URL, a stream, or an absolute path that is free of links but for its last name.
	Path string
	// Brief is Path as File.Path spells it.
	Brief string
	// Input is the name by which the pass reads the file that is there now, if it does.
	Input string

	stream bool
	// anchor is the nearest local folder on the way to Path that exists already.
	anchor string
	// access is that of the local file being replaced, if there is one.
	access access
}

func (p Place) String() string {
	if p.Path == StandardStream {
		return "standard output"
	}
	return p.Path
}

// Refuse returns an ErrTarget.
func Refuse(what any, why string) error { return fmt.Errorf("%w %v: %s", ErrTarget, what, why) }

func (p Place) spareInput() error {
	if p.Input != "" {
		return Refuse(p, "the pass reads it, as "+p.Input+"; choose another --out, or another name")
	}
	return nil
}

// MaxNameLength is the most bytes that common file systems allow in one name.
const MaxNameLength = 255

// checkName refuses a name that, as it is spelt, is no file within the output folder.
func checkName(name string) error {
	switch parts := strings.Split(name, "/"); {
	case !filepath.IsLocal(name) || filepath.Clean(name) == ".":
		return Refuse(fmt.Sprintf("%q", name), "the name leads out of the output folder; use --dd to send a file elsewhere")
	case strings.ContainsRune(name, 0):
		return Refuse(fmt.Sprintf("%q", name), "a file's name cannot hold a zero byte")
	case slices.ContainsFunc(parts, func(part string) bool { return len(part) > MaxNameLength }):
		return Refuse(name, fmt.Sprintf("a file's name is limited to %d bytes", MaxNameLength))
	}
	return nil
}

// isReserved reports whether a name in the output folder is one that the run itself may use, in any case.
func isReserved(name string) bool {
	name = strings.ToLower(name)
	stem := strings.TrimSuffix(name, filepath.Ext(name))
	return strings.HasPrefix(name, workName) || stem == ReportName || stem == FailedReportName
}
