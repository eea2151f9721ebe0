package importer

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/onepass/onepass/views"
	"github.com/onepass/onepass/views/passfile"
	"github.com/onepass/onepass/views/starter"
)

// draft is the pass file being written. It knows which definition each line belongs to.
type draft struct {
	lines []string
	// refusals has, for each line, the function that leaves its definition out.
	refusals []func(reason string)
}

func (p *draft) add(refuse func(string), prefix string, lines ...string) {
	for _, line := range indented(prefix, lines) {
		p.lines = append(p.lines, line)
		p.refusals = append(p.refusals, refuse)
	}
}

// definition adds one under a top-level key, as a comment if it is left out.
func (p *draft) definition(lines []string, leftOut bool, refuse func(string)) {
	if leftOut {
		p.add(nil, "  # ", lines...)
	} else {
		p.add(refuse, "  ", lines...)
	}
}

// write returns the pass file. It has the reader of pass files check each draft, leaves out the
// definitions with errors, and tries again. So the importer does not repeat the reader's rules.
func (m *importer) write() ([]byte, error) {
	for {
		p := m.draft()
		text := []byte(strings.Join(p.lines, "\n") + "\n")
		now := time.Now()
		_, err := passfile.Read([]views.Document{{Path: filepath.Join(m.Folder, "pass.yaml"), Content: text}},
			views.Settings{Unbound: true, Now: now, RunDate: now, FiscalDate: now})
		if err == nil {
			return text, nil
		}
		if faults, _ := errors.AsType[views.Diagnostics](err); !p.leaveOut(faults) {
			return nil, m.explain()
		}
	}
}

// leaveOut refuses the definitions that have errors, and reports whether there were any.
func (p *draft) leaveOut(faults views.Diagnostics) (some bool) {
	for _, fault := range faults {
		if line := fault.At.Line - 1; !fault.Warning && line >= 0 && line < len(p.refusals) && p.refusals[line] != nil {
			p.refusals[line](fault.Message)
			some = true
		}
	}
	return some
}

// explain says why nothing could be carried over.
func (m *importer) explain() error {
	faults := views.Diagnostics{{At: views.Position{File: m.Documents[0].Path}, Message: "the export has no view, nor any layout of one, that a pass file can hold"}}
	for _, exported := range m.export.Views {
		for _, note := range m.views[exported].Notes {
			faults = append(faults, views.Diagnostic{At: exported.At, Message: fmt.Sprintf("view %d: %s", exported.ID, note.Text)})
		}
	}
	return faults
}

// draft spells the pass file as it stands.
func (m *importer) draft() *draft {
	var origins []string
	for _, document := range m.Documents {
		origins = append(origins, filepath.Base(document.Path))
	}
	p := new(draft)
	p.add(nil, "", "# yaml-language-server: $schema="+starter.SchemaName, comment("Imported from "+strings.Join(origins, ", ")+"."),
		"# Each view writes a CSV or a report of its own, in UTF-8, in place of z/OS's records.",
		"# DIFFERS marks what can give other values than the export, and LEFT OUT what is still to be written.",
		"", "collation: ebcdic", "", "files:")
	for _, f := range m.files {
		p.definition(m.fileLines(f), f.refusal != "", f.refuse)
	}
	if len(m.lookups) > 0 {
		p.add(nil, "", "", "lookups:")
	}
	for _, l := range m.lookups {
		p.definition([]string{l.name + ": " + l.definition}, l.refused, func(string) { l.refused = true })
	}
	m.addViews(p)
	return p
}

func (m *importer) addViews(p *draft) {
	p.add(nil, "", "", "views:")
	live := false
	for i, exported := range m.export.Views {
		v := m.views[exported]
		if i > 0 {
			p.add(nil, "", "")
		}
		v.inherit()
		p.add(nil, "  ", v.heading()...)
		p.definition(v.lines(), v.Fate() == LeftOut, func(reason string) { v.note(LeftOut, "a pass file refuses it: %s", reason) })
		live = live || v.Fate() != LeftOut
	}
	if i := slices.IndexFunc(m.files, func(f *file) bool { return f.refusal == "" }); !live && i >= 0 {
		f := m.files[i]
		p.add(f.refuse, "  ", "", "# No view could be carried over. This one shows that the layout is right.",
			f.name+"_records: {source: "+f.name+", columns: all}")
	}
}

// heading is the comment above a view.
func (v *view) heading() []string {
	lines := []string{comment(fmt.Sprintf("View %d, %s.", v.exported.ID, v.exported.Name))}
	for _, note := range v.Notes {
		lines = append(lines, comment(strings.ToUpper(note.Fate.String())+": "+note.Text+"."))
	}
	return lines
}
