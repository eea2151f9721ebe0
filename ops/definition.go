package ops

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/onepass/onepass/pipeline"
	"github.com/onepass/onepass/store"
)

// Definition is the part of a service that its owner writes.
type Definition struct {
	Name        string `json:"Name"`
	Description string `json:"Description"`
	// User is who the runs are recorded under.
	User   string `json:"User"`
	Passes []Pass `json:"Passes"`
	// Servers are those whose agents may serve it; none means all.
	Servers   []string   `json:"Servers,omitempty"`
	Class     Class      `json:"Class"`
	Profile   Profile    `json:"Profile"`
	Frequency *Frequency `json:"Frequency,omitempty"`
	// Input, if set, gives the service an activation queue, whose files are bound in turn to that input of the first pass.
	Input string `json:"Input,omitempty"`
	// Export names the export that takes each run's files.
	Export string `json:"Export,omitempty"`
	// Watch, if set, is an absolute pattern. A file that matches is activated once it has stayed the same for Settle.
	Watch  string        `json:"Watch,omitempty"`
	Settle time.Duration `json:"Settle,omitempty"`
	// Overwrite lets the run of each activated file replace the outputs of the one before.
	Overwrite bool `json:"Overwrite,omitempty"`
	// Timeout, if set, gives up a run that takes longer.
	Timeout time.Duration `json:"Timeout,omitempty"`
	// Retries is nil for DefaultRetries.
	Retries *int `json:"Retries,omitempty"`
	// OnFailure is a command for the shell, which a manager runs after each run that fails.
	OnFailure string `json:"OnFailure,omitempty"`
}

// RetryLimit is how often a task is tried again after a transient error.
func (d *Definition) RetryLimit() int { return *cmp.Or(d.Retries, new(DefaultRetries)) }

var namePattern = regexp.MustCompile(`[A-Za-z0-9][A-Za-z0-9_-]{0,63}`)

// CheckName refuses a name of a service or a server that could not be part of a subject or a file's name.
func CheckName(name string) error {
	if name == "" || namePattern.FindString(name) != name {
		return fmt.Errorf("%.80q cannot be a name: use up to 64 letters, digits, - and _, starting with a letter or digit", name)
	}
	return nil
}

// HostName returns the default name of a server: the first stretch of the host's name that is a valid name.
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
	if _, err := filepath.Match(d.Watch, ""); err != nil {
		faults = append(faults, fmt.Errorf("--watch %s: %w", d.Watch, err))
	}
	switch {
	case d.Timeout < 0 || d.Settle < 0 || d.RetryLimit() < 0:
		faults = append(faults, errors.New("--timeout, --settle and --retries cannot be negative"))
	case d.Watch != "" && d.Input == "":
		faults = append(faults, errors.New("--watch needs --input, to say which input the files are bound to"))
	case control != Start && control != Auto && control != Stop:
		faults = append(faults, fmt.Errorf("there is no control %s: give START, AUTO or STOP", control))
	case d.Profile.PeakAgents() == 0:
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

// passesOn returns the passes, with the first pass's input bound to file. If that input has
// a binding already, its record format is kept.
func (d *Definition) passesOn(file Activation) []Pass {
	passes := slices.Clone(d.Passes)
	if d.Input == "" {
		return passes
	}
	isInput := func(b pipeline.Binding) bool { return strings.EqualFold(b.Name, d.Input) }
	bindings, binding := slices.Clone(passes[0].Bindings), pipeline.Binding{Name: d.Input}
	if i := slices.IndexFunc(bindings, isInput); i >= 0 {
		binding = bindings[i]
	}
	binding.Path = cmp.Or(file.Copy, file.Path)
	passes[0].Protected = append(slices.Clone(passes[0].Protected), file.Path)
	passes[0].Bindings = append(slices.DeleteFunc(bindings, isInput), binding)
	return passes
}

// checkPass checks the definition's pass i, without reading data.
func (d *Definition) checkPass(i int) error {
	const someFile, someRun = "activated-file", "2000-01-01-00.00.00.000001"
	survey := func(pass Pass) (*pipeline.Outline, error) {
		return pipeline.Survey(pass.forRun(someRun, time.Now().Format(dateLayout)).Pass)
	}
	outline, err := survey(d.passesOn(Activation{Path: someFile})[i])
	// A Parquet input may take its fields from its data. The file that the pass names then stands for those to come.
	needsData := err != nil && strings.Contains(err.Error(), someFile)
	if needsData {
		outline, err = survey(d.Passes[i])
	}
	switch {
	case err != nil:
		return err
	case UsesStreams(outline):
		return refuse("a service has no standard input or output: bind files with --dd")
	case i == 0 && d.Input != "" && !needsData && !slices.Contains(outline.Inputs, someFile):
		return refuse("the pass reads no input called %s", d.Input)
	case d.Export != "" && store.IsURL(d.Passes[i].Out):
		return refuse("an export takes its files from a folder, so --out cannot be a URL")
	}
	for _, target := range outline.Targets {
		if d.Input != "" && !d.Overwrite && target.Path != "" && !strings.Contains(target.Path, someRun) {
			return d.errOverwrites(target.Path)
		}
	}
	return d.checkOuts()
}

// checkOuts refuses an activation queue whose runs would replace each other's results.
func (d *Definition) checkOuts() error {
	for _, pass := range d.Passes {
		if d.Input != "" && !d.Overwrite && pass.Out != "" && !strings.Contains(pass.Out, runPlaceholder) {
			return d.errOverwrites(pass.Out)
		}
	}
	return nil
}

func (d *Definition) errOverwrites(path string) error {
	return refuse("each file of the queue would replace the last one's results in %s: define %s with {run} in that path, "+
		"or with --overwrite if only the latest results are wanted (--replace keeps the files that are waiting)", path, d.Name)
}
