package passfile

import (
	"github.com/onepass/onepass/records"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/views"
)

// contain settles whether the file is a table, and of what format. Without `format`, the extension of a
// path says. That of a binding counts only for a file that gives no sign of being one of records.
func (f *file) contain(bindings []views.Binding) {
	spec := f.spec
	var paths []string
	for _, path := range spec.Paths {
		paths = append(paths, path.value)
	}
	positional := len(spec.Copybook) > 0 || len(spec.Fields) > 0 && spec.Fields[0].Length.given()
	for _, b := range bindings {
		if len(spec.Paths) == 0 && !positional {
			paths = append(paths, b.Path)
		}
	}
	container, isTable := records.ContainerNamed(spec.Format.value)
	for _, path := range paths {
		if extension := views.Extension(path); !spec.Format.given() && !isTable && extension != "" {
			container, isTable = records.ContainerNamed(extension[1:])
		}
	}
	if isTable {
		f.framing.Kind, f.framing.Container, f.framing.Sheet = records.CSV, container, spec.Sheet.value
	}
	if container != records.Workbook {
		f.misplaced(spec.Sheet.place, "sheet", "format: xlsx")
	}
	if container == records.Delimited {
		return
	}
	f.misplaced(spec.Delimiter.place, "delimiter", "format: csv")
	f.framing.Delimiter = ',' // that of a sheet's rows, and of rejects
	if container != records.JSONLines {
		f.misplaced(spec.HeaderBytes.place, "header_bytes", "a file of records or text")
		f.misplaced(spec.TrailerBytes.place, "trailer_bytes", "a file of records or text")
	}
	if f.framing.Charset.ForReading() != value.UTF8 {
		f.misplaced(spec.Encoding.place, "encoding", "a file of records, lines or CSV; this format is always Unicode")
	}
	if container == records.Workbook {
		return
	}
	f.misplaced(spec.Header.place, "header", "format: csv or xlsx")
	for _, pattern := range spec.Skip {
		f.misplaced(pattern.place, "skip", "format: csv, xlsx or lines")
	}
	f.framing.Skip = new(records.Skip) // Such a file has no totals.
}
