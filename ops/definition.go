package ops

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/onepass/onepass/internal/store"
	"github.com/onepass/onepass/pipeline"
)

// Definition is the part of a service that its owner writes.
type Definition struct {
	Name        string
	Description string
	// User is who the runs are recorded under.
	User   string
	Passes []Pass
	// Servers are those whose agents may serve it; none means all.
	Servers   []string `json:",omitempty"`
	Class     Class
	Profile   Profile
	Frequency *Frequency `json:",omitempty"`
	// Input, if set, gives the service an activation queue, whose files are bound in turn to that input of the first pass.
	Input string `json:",omitempty"`
	// Export names the export that takes each run's files.
	Export string `json:",omitempty"`
}

var namePattern = regexp.MustCompile(`[A-Za-z0-9][A-Za-z0-9_-]{0,63}`)

// CheckName refuses a name of a service or a server that could not be part of a subject or a file's name.
func CheckName(name string) error {
	if name == "" || namePattern.FindString(name) != name {
		return fmt.Errorf("%.80q cannot be a name: use up to 64 letters, digits, - and _, starting with a letter or digit", name)
	}
	return nil
}

// HostName is the name of a server that is given none: as much of its host's as can be one.
func HostName() string {
	host, _ := os.Hostname()
	return cmp.Or(namePattern.FindString(host), "local")
}

func (d *Definition) check(control Control) error {
	faults := []error{CheckName(d.Name), d.Class.Check()}
	for _, server := range d.Servers {
		faults = append(faults, CheckName(server))
	}
	for _, shift := range d.Profile {
		if shift.Server != "" && !d.mayUse(shift.Server) {
			faults = append(faults, fmt.Errorf("the profile names %s, which is not one of the service's servers", shift.Server))
		}
	}
	if d.Export != "" {
		faults = append(faults, CheckName(d.Export))
	}
	switch {
	case control != Start && control != Auto && control != Stop:
		faults = append(faults, fmt.Errorf("there is no control %s: give START, AUTO or STOP", control))
	case d.Profile.Most() == 0:
		faults = append(faults, errors.New("the profile never gives the service an agent"))
	case d.Frequency != nil && control != Stop:
		faults = append(faults, fmt.Errorf("a service with a frequency starts itself, so its control cannot be %s", control))
	case d.Frequency != nil && d.Input != "":
		faults = append(faults, errors.New("a service with an activation queue keeps waiting for files, so it cannot have a frequency"))
	}
	return errors.Join(faults...)
}

func (d *Definition) mayUse(server string) bool {
	return len(d.Servers) == 0 || slices.Contains(d.Servers, server)
}

// passesOn returns the passes, with the first one's input bound to a file. A binding that it already has lends its record format.
func (d *Definition) passesOn(path string) []Pass {
	passes := slices.Clone(d.Passes)
	if d.Input == "" {
		return passes
	}
	isInput := func(b pipeline.Binding) bool { return strings.EqualFold(b.Name, d.Input) }
	bindings, binding := slices.Clone(passes[0].Bindings), pipeline.Binding{Name: d.Input}
	if i := slices.IndexFunc(bindings, isInput); i >= 0 {
		binding = bindings[i]
	}
	binding.Path = path
	passes[0].Bindings = append(slices.DeleteFunc(bindings, isInput), binding)
	return passes
}

// vet finds the faults of one pass, reading no data.
func (d *Definition) vet(i int) error {
	const someFile = "activated-file"
	outline, err := pipeline.Survey(d.passesOn(someFile)[i].Pass)
	switch {
	case err != nil:
		return err
	case UsesStreams(outline):
		return refuse("a service has no standard input or output: bind files with --dd")
	case i == 0 && d.Input != "" && !slices.Contains(outline.Inputs, someFile):
		return refuse("the pass reads no input called %s", d.Input)
	case d.Export != "" && store.IsURL(d.Passes[i].Out):
		return refuse("an export takes its files from a folder, so --out cannot be a URL")
	}
	return nil
}
