package passfile

import (
	"cmp"
	"path"
	"regexp"
	"strings"

	"github.com/onepass/onepass/views"
)

var extensions = map[views.OutputFormat]string{
	views.CSV: ".csv", views.Report: ".txt", views.Fixed: ".dat", views.JSONL: ".jsonl",
	views.Parquet: ".parquet", views.XLSX: ".xlsx", views.HTML: ".html",
}

// formatOfPath returns the format that a file's extension suggests, or "".
func formatOfPath(name string) views.OutputFormat {
	for format, extension := range extensions {
		if views.Extension(name) == extension {
			return format
		}
	}
	return ""
}

var (
	deviceName = regexp.MustCompile(`(?i)^(con|prn|aux|nul|com\d|lpt\d)(\.|$)`)
	// ownName matches what a run itself keeps in the output folder.
	ownName = regexp.MustCompile(`(?i)^(control-report(\.failed)?\.(txt|json|html)|extr\d{3}(\.manifest\.json)?|rejects)(/|$)`)
)

// unportable says why a clean path is not a plain file within the output folder on every system, or returns "".
func unportable(name string) string {
	const longest = 200 // well within the 255 bytes of a name, which a split_by value adds to
	for part := range strings.SplitSeq(name, "/") {
		switch {
		case part == "" || part == ".." || strings.ContainsAny(part, `:\`):
			return "leads out of the output folder"
		case strings.HasPrefix(part, "."):
			return "has a name that starts with a dot"
		case strings.ContainsAny(part, `<>"|?*`) || strings.ContainsFunc(part, func(r rune) bool { return r < ' ' }) ||
			strings.TrimRight(part, ". ") != part || deviceName.MatchString(part) || len(part) > longest:
			return "has a name that not every system allows"
		}
	}
	return ""
}

// checkOutputPaths refuses outputs that would be one file, even where letter case does not count. Only a workbook can be shared.
func (r *reader) checkOutputPaths() {
	files, folders := map[string]*view{}, map[string]*view{}
	workbooks := map[string]bool{}
	for _, v := range r.views.all {
		for i, o := range v.Outputs {
			if o.Discard || o.Format == views.XLSX && workbooks[o.Name] {
				continue
			}
			workbooks[o.Name] = o.Format == views.XLSX
			name, at := strings.ToLower(o.Name), cmp.Or(v.spec.Output[i].Path.at, v.spec.Output[i].at)
			other := cmp.Or(files[name], folders[name])
			for folder := path.Dir(name); folder != "."; folder = path.Dir(folder) {
				other = cmp.Or(other, files[folder])
				folders[folder] = v
			}
			files[name] = v
			if ownName.MatchString(name) {
				r.errorf(at, "the run itself writes %s", o.Name).Hint = "give the output another path"
			} else if other != nil {
				r.errorf(at, "%s collides with an output of view %s", o.Name, other.Name).Hint = "give one of them another path"
			}
		}
	}
}
