package control

import (
	"cmp"
	"slices"
)

// checksumSection lists the checksum of each input, and the run that wrote it if any did.
func (r *Report) checksumSection() section {
	s := section{Tag: "ISUM", Title: "Checksums of the inputs", None: "None were taken."}
	s.Columns = columns(code, "Path", "Checksum")
	sources := slices.Concat(r.Sources, r.References)
	produced := slices.ContainsFunc(sources, func(source Source) bool { return source.OutputOf != Producer{} })
	if produced {
		s.Columns = append(s.Columns, columns(words, "Written by")...)
	}
	for _, source := range sources {
		by := source.OutputOf
		if source.Checksum == "" && by == (Producer{}) {
			continue
		}
		row := []string{source.Path, cmp.Or(source.Checksum, "(not read in full)")}
		switch {
		case by != Producer{}:
			row = append(row, "the run of "+by.Started+" in "+by.Folder+", fingerprint "+abridge(by.Fingerprint))
		case produced:
			row = append(row, "")
		}
		if added := s.add(row...); by != (Producer{}) {
			added.linking(2, r.reportLink(by.Folder))
		}
	}
	return s
}
