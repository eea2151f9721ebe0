package importer

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/onepass/onepass/codec/zos"
	"github.com/onepass/onepass/records"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/views"
	"github.com/onepass/onepass/views/passfile"
	"github.com/onepass/onepass/views/starter"
	"github.com/onepass/onepass/views/workbench/export"
)

// framing says where a file is and how its records are cut, as far as the bindings tell.
func (m *importer) framing(f *file) (lines []string) {
	var paths, unbound []string
	var stated views.Binding
	for _, physical := range f.physicals {
		bindings := m.bindingsOf(f, physical)
		if len(bindings) == 0 {
			paths = append(paths, starter.Quote(physical.InputDD))
			unbound = append(unbound, physical.InputDD)
		}
		for _, b := range bindings {
			if b.Path == "" { // DUMMY
				continue
			}
			path := starter.Path(m.Folder, b.Path)
			if b.Path == views.ExitPath {
				path = starter.Quote(physical.InputDD)
			}
			if b = b.Like(stated); stated.Name != "" && !b.FramedLike(stated.Like(b)) {
				f.refuse(stated.Path + " and " + b.Path + " have different record formats, and a file of a pass file has only one")
			}
			paths, stated = append(paths, path), b
		}
	}
	if unbound != nil {
		lines = append(lines, comment("The export does not say where "+strings.Join(unbound, ", ")+" is, nor its format and record_length."))
	}
	e := entry{{"paths", list(paths)}}
	if concatenated := m.concatenates(f); concatenated && len(f.physicals) == 1 {
		e.set("concatenate", "true")
	} else if concatenated {
		lines = append(lines, comment("DIFFERS: each path is a partition. To concatenate some, bind them with --dd "+f.name+"+=PATH."))
	}
	framing, faults := passfile.BoundFraming(stated)
	for _, fault := range faults {
		f.refuse(fault.String())
	}
	e.set("format", map[records.Kind]string{records.Fixed: "fixed", records.Variable: "variable", records.Lines: "lines"}[framing.Kind])
	e.set("encoding", cmp.Or(stated.Charset, new(m.page())).Name())
	if framing.RDW != (records.LengthWord{}) {
		e.set("rdw", framing.RDW.Setting())
	}
	if framing.BDW != nil {
		e.set("bdw", framing.BDW.Setting())
	} else if framing.Unblocked {
		e.set("bdw", "false")
	}
	for i, bytes := range []int64{int64(framing.Length), framing.HeaderBytes, framing.TrailerBytes} {
		if bytes > 0 {
			e.set([]string{"record_length", "header_bytes", "trailer_bytes"}[i], fmt.Sprint(bytes))
		}
	}
	var skipped []string
	options, _ := stated.FramingOptions() // BoundFraming has reported any error.
	for _, option := range options {
		if option.Key == "skip" {
			skipped = append(skipped, starter.Quote(option.Value))
		}
	}
	if skipped != nil {
		e.set("skip", list(skipped))
	}
	return append(lines, e.block()...)
}

// bindingsOf returns the bindings of one of a file's DDs.
func (m *importer) bindingsOf(f *file, physical *export.PhysicalFile) []views.Binding {
	if references := views.BindingsOf(m.ReferenceBindings, physical.InputDD); f.boundApart && len(references) > 0 {
		return references
	}
	return views.BindingsOf(m.Bindings, physical.InputDD)
}

// concatenates reports whether any of a file's DDs is a concatenation. On z/OS, the files of one DD always are.
func (m *importer) concatenates(f *file) bool {
	for _, physical := range f.physicals {
		for i, b := range m.bindingsOf(f, physical) {
			if b.Path != "" && *cmp.Or(b.Concatenate, new(i > 0)) {
				return true
			}
		}
	}
	return false
}

// page is the code page of the inputs that state none. As in a run of the export, it is the EBCDIC page that another states.
func (m *importer) page() value.Charset {
	for _, f := range m.files {
		for _, physical := range f.physicals {
			for _, b := range m.bindingsOf(f, physical) {
				if b.Charset != nil && b.Charset.EBCDIC() {
					return *b.Charset
				}
			}
		}
	}
	return zos.Charset
}
