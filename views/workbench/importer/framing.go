package importer

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/onepass/onepass/codec/zos"
	"github.com/onepass/onepass/records"
	"github.com/onepass/onepass/views"
	"github.com/onepass/onepass/views/passfile"
	"github.com/onepass/onepass/views/starter"
)

// framing says where a file is and how its records are cut, as far as the bindings tell.
func (m *importer) framing(f *file) (lines []string) {
	var paths, unbound []string
	var stated views.Binding
	concatenated := false
	for _, physical := range f.physicals {
		bindings := slices.DeleteFunc(slices.Clone(m.Bindings), func(b views.Binding) bool { return !strings.EqualFold(b.Name, physical.InputDD) })
		if len(bindings) == 0 {
			paths = append(paths, starter.Quote(physical.InputDD))
			unbound = append(unbound, physical.InputDD)
		}
		for i, b := range bindings {
			if b.Path == "" { // DUMMY
				continue
			}
			paths, stated = append(paths, starter.Path(m.Folder, b.Path)), b.Like(stated)
			// On z/OS, the files of one DD are always a concatenation.
			concatenated = concatenated || *cmp.Or(b.Concatenate, new(i > 0))
		}
	}
	if unbound != nil {
		lines = append(lines, comment("The export does not say where "+strings.Join(unbound, ", ")+" is, nor its format and record_length."))
	}
	e := entry{{"paths", list(paths)}}
	if concatenated && len(f.physicals) == 1 {
		e.set("concatenate", "true")
	} else if concatenated {
		lines = append(lines, comment("DIFFERS: each path is a partition. To concatenate some, bind them with --dd "+f.name+"+=PATH."))
	}
	framing, faults := passfile.BoundFraming(stated)
	for _, fault := range faults {
		f.refuse(fault.String())
	}
	e.set("format", map[records.Kind]string{records.Fixed: "fixed", records.Variable: "variable", records.Lines: "lines"}[framing.Kind])
	e.set("encoding", cmp.Or(stated.Charset, new(zos.Charset)).Name())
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
