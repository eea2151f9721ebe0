package extracts

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/onepass/onepass/control"
	"github.com/onepass/onepass/extractfile"
	"github.com/onepass/onepass/pipeline/internal/inputs"
	"github.com/onepass/onepass/pipeline/internal/parms"
)

// Origin describes the run that wrote an extract file. The tags name its keys in a manifest.
type Origin struct {
	// ID is the same for the files of one run, and no other's.
	ID    string `json:"id"`
	Share Share  `json:"share"`
	// Files names all the extract files of the run.
	Files      []string        `json:"files"`
	RunDate    time.Time       `json:"run_date"`
	Inputs     []identity      `json:"inputs"`
	References []identity      `json:"references"`
	Report     *control.Report `json:"report"`
	Staging

	// version1 marks the origin of a version 1 manifest, whose checksums are of another kind, and may be of samples.
	version1 bool
}

// stamp is what a manifest holds of the run.
type stamp struct {
	// File is the name that the file was written under.
	File string `json:"file"`
	Origin
}

// readStamp returns the stamp of a manifest of any version.
func readStamp(m *extractfile.Manifest) (s stamp, err error) {
	if m.Version == 1 {
		return readVersion1(m.Run)
	}
	decoder := json.NewDecoder(bytes.NewReader(m.Run))
	decoder.DisallowUnknownFields()
	err = decoder.Decode(&s)
	return s, err
}

// Stamp returns what the manifest of one of the Files must hold.
func (o *Origin) Stamp(file string) ([]byte, error) { return json.Marshal(stamp{file, *o}) }

// Identify notes what tells the run's inputs from others, once they have been read.
func (o *Origin) Identify(found *inputs.Found) {
	o.Inputs, o.References = identify(found, found.Events), identify(found, found.References)
	if o.Stage > 0 {
		o.Sources = identify(found, found.Sources())
	}
}

// otherPass says how another extract is not one of the same pass, or returns nil.
func (o *Origin) otherPass(other *Origin) error {
	a, b := o.Report, other.Report
	if a.Fingerprint != b.Fingerprint {
		return errors.New("their definitions differ")
	}
	for _, name := range slices.Concat(slices.Sorted(maps.Keys(a.Parameters)), slices.Sorted(maps.Keys(b.Parameters))) {
		if a.Parameters[name] != b.Parameters[name] && name != parms.BatchDate {
			return fmt.Errorf("their parameters differ: %s is %q in one and %q in the other", name, a.Parameters[name], b.Parameters[name])
		}
	}
	return nil
}

// otherOccasion says how an extract of the same pass was made on another date or other references.
func (o *Origin) otherOccasion(other *Origin) error {
	if err := o.otherRunDate(other); err != nil {
		return err
	}
	if o.version1 != other.version1 {
		return errors.New("an earlier release wrote one of them, and its checksums cannot be compared with the other's: run that extract again")
	}
	return difference("reference data", o.References, other.References)
}

// otherSharing says how an extract of the same pass is not cut from the same inputs in the same way.
func (o *Origin) otherSharing(other *Origin) error {
	switch {
	case o.Share.Parts != other.Share.Parts:
		return fmt.Errorf("they are shares of %d and of %d", max(o.Share.Parts, 1), max(other.Share.Parts, 1))
	case o.Share.Whole():
		return nil
	}
	return cmp.Or(o.otherBatchDate(other), difference("inputs", o.Inputs, other.Inputs))
}

func (o *Origin) otherRunDate(other *Origin) error {
	if a, b := o.Report.RunDate, other.Report.RunDate; a != b {
		return fmt.Errorf("their run dates differ, %s and %s (--parm RUN_DATE=CCYYMMDD gives them all one)", a, b)
	}
	return nil
}

func (o *Origin) otherBatchDate(other *Origin) error {
	if a, b := o.Report.Parameters[parms.BatchDate], other.Report.Parameters[parms.BatchDate]; a != b {
		return fmt.Errorf("their batch dates differ, %s and %s (--parm %s=CCYYMMDD gives them all one)", a, b, parms.BatchDate)
	}
	return nil
}

// commonInput returns an input that another extract seems to have read too.
func (o *Origin) commonInput(other *Origin) (path string, found bool) {
	paths, contents := map[string]bool{}, map[string]bool{}
	for _, id := range o.Inputs {
		paths[id.Path] = id.Size != 0
		contents[id.Checksum] = id.Size > 0 && id.Checksum != ""
	}
	for _, id := range other.Inputs {
		if paths[id.Path] || contents[id.Checksum] {
			return id.Path, true
		}
	}
	return "", false
}
