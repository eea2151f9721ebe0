package extract

import (
	"bufio"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/onepass/onepass/control"
	"github.com/onepass/onepass/logictable"
	"github.com/onepass/onepass/store"
)

// listedRejects is how many rejects the control report lists. The files have them all.
const listedRejects = 1000

// reject is a record that cannot be read.
type reject struct {
	cause *control.DataError
	// headers go before it in the file.
	headers []header
	// raw is the record with its framing.
	raw      []byte
	position logictable.Position
	// called is set if an exit that keeps state has seen the record.
	called bool
}

// Rejected has, by the name of their file, the positions of the records that were set aside, in
// ascending order. A stage that reads the file again leaves them out, so that they reach no view at all.
type Rejected map[string][]logictable.Position

// rejects writes, for each partition, a file of its rejected records that can be
// corrected and read as the partition was, and beside it a file of the reasons.
type rejects struct {
	most, count int64
	stage       store.Stage
	first       []control.DataError
	positions   Rejected
	// late are the rejects that make the run start again (rereads.go). They are not written.
	late []reject

	names            map[string]bool
	current          int // the rejectsFile of the outcomes that records and reasons are for
	postamble        []byte
	records, reasons *rejectsFile
}

type rejectsFile struct {
	*bufio.Writer
	output store.Output
	lines  int64
}

func (r *rejects) add(source *control.Source, o *unitResult) error {
	for _, rejected := range o.rejects {
		r.count++
		if r.count > r.most {
			rejected.cause.Reason += fmt.Sprintf("; that is more than the %d that --max-rejects allows", r.most)
			return rejected.cause
		}
		if o.set.First != nil || rejected.called {
			r.late = append(r.late, reject{cause: rejected.cause, position: rejected.position})
			continue
		}
		if r.records == nil || r.current != o.rejectsFile {
			if err := r.start(source.Path, o); err != nil {
				return err
			}
		}
		source.Rejected++
		name := rejectsName(o.set)
		r.positions[name] = append(r.positions[name], rejected.position)
		if len(r.first) < listedRejects {
			r.first = append(r.first, *rejected.cause)
		}
		for _, h := range rejected.headers {
			partition, record := h.position.Split()
			r.write(h.raw, fmt.Sprintf("%s: record %d: not rejected; it is, or may be, a header of what follows", o.set.File.Partitions[partition].Path, record))
		}
		r.write(rejected.raw, rejected.cause.Error())
	}
	return nil
}

// write adds a record to the one file, and its line to the other.
func (r *rejects) write(raw []byte, reason string) {
	r.records.lines++
	r.reasons.lines++
	_, _ = r.records.Write(raw) // Flush reports any error
	_, _ = fmt.Fprintln(r.reasons, reason)
}

func (r *rejects) start(path string, o *unitResult) (err error) {
	if err := r.finish(); err != nil {
		return err
	}
	name := r.nameFor(path + o.extension)
	if r.records, err = r.create(name); err != nil {
		return err
	}
	if r.reasons, err = r.create(name + control.ReasonsSuffix); err != nil {
		return err
	}
	r.current, r.postamble = o.rejectsFile, o.postamble
	_, err = r.records.Write(o.preamble)
	return err
}

// nameFor names a file after its partition, without saying that it is compressed.
func (r *rejects) nameFor(path string) string {
	base, _ := store.CutCompression(filepath.Base(path))
	if path == "-" {
		base = "standard-input"
	}
	if within, isExit := strings.CutPrefix(base, "<exit "); isExit { // A shell, and Windows, cannot take that for a name.
		base = strings.NewReplacer(" ", "-", ">", "", "'", "").Replace(within)
	}
	if r.names == nil {
		r.names = map[string]bool{}
	}
	name := base
	for n := 2; r.names[strings.ToLower(name)]; n++ {
		name = fmt.Sprintf("%d-%s", n, base)
	}
	r.names[strings.ToLower(name)] = true
	return name
}

func (r *rejects) create(name string) (*rejectsFile, error) {
	output, err := r.stage.Create(store.Target{Name: control.RejectsFolder + "/" + name, Private: true, KeptOnFailure: true})
	if err != nil {
		return nil, err
	}
	return &rejectsFile{Writer: bufio.NewWriter(output), output: output}, nil
}

// finish ends the files of the current partition.
func (r *rejects) finish() (err error) {
	if r.records != nil {
		_, _ = r.records.Write(r.postamble) // Flush reports any error
	}
	for _, f := range []*rejectsFile{r.records, r.reasons} {
		if f != nil {
			err = errors.Join(err, f.Flush(), f.output.Finish(f.lines))
		}
	}
	r.records, r.reasons = nil, nil
	return err
}
