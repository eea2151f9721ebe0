package pipeline

import (
	"io"
	"io/fs"
	"path"
	"testing/fstest"
	"time"

	"github.com/onepass/onepass/exit/runner"
	"github.com/onepass/onepass/extract"
	"github.com/onepass/onepass/logictable"
	"github.com/onepass/onepass/pipeline/internal/definition"
	"github.com/onepass/onepass/pipeline/internal/parms"
	"github.com/onepass/onepass/store"
	"github.com/onepass/onepass/views"
)

// Pass names the definitions of a pass, and the choices that shape it.
type Pass struct {
	// Definitions are pass files, Workbench exports, or folders of them.
	Definitions []string
	// FS, if set, holds the Definitions, which default to its root folder. Their copybooks, and the inputs that
	// they name by relative paths, are read from it too, and messages spell such a path as <fs>/pass.yaml.
	// Bindings and outputs are never in it.
	FS fs.FS `json:"-"`
	// Bindings are as --dd, and ReferenceBindings as --ref-dd.
	Bindings, ReferenceBindings []Binding
	// Sources give files of the pass their rows, by the file's name.
	Sources map[string]Source `json:"-"`
	// Sinks take the rows of views, by the view's name or ID. The view writes its outputs all the same, unless it has `output: none`.
	// Extract serves only the sinks of the views whose outputs it writes, and leaves the others to Extracts.Sinks.
	Sinks map[string]Sink `json:"-"`
	// Exits are as --exit: programs or Go functions, each bound to a name in the definitions.
	Exits []Exit `json:",omitempty"`
	// ExitTimeout is how long an exit's program may be silent, as --exit-timeout; the default is 10 minutes.
	ExitTimeout time.Duration `json:",omitempty"`
	// Views, if any, are the IDs or names of the views to run, with those that feed them.
	Views []string
	// Params are values for the pass's params, as --set.
	Params map[string]string
	// Parms are GVBMR95 and GVBMR88 parameters, each KEYWORD=VALUE. A later one overrides an earlier.
	Parms []string
	// MainframeRules goes on wherever z/OS would go on with a wrong value, as --rules mainframe.
	MainframeRules bool
	// Protected are more files that no output may replace, such as those that Parms were read from.
	Protected []string `json:",omitempty"`
}

// Check finds every fault in the definitions and in the structs of Sources and Sinks, and reads no data.
// It returns the warnings; an error wraps [Diagnostics], which lists the errors among them.
func Check(pass Pass) (warnings Diagnostics, err error) {
	program, err := pass.compileUnbound()
	if err != nil {
		return nil, err
	}
	if _, err := supply(LocalStorage(), pass.Sources, program.Pass); err != nil {
		return nil, err
	}
	if _, err := matchSinks(pass.Sinks, program.Pass.Views, nil); err != nil {
		return nil, err
	}
	return views.Diagnostics(program.Pass.Warnings).Sorted(), refused(extract.CheckPartitions(program))
}

// Explain lists the logic table.
func Explain(pass Pass, w io.Writer) error {
	program, err := pass.compileUnbound()
	if err != nil {
		return err
	}
	return failed(program.List(w))
}

// compileUnbound compiles a pass that will not run, and whose inputs therefore need no paths.
func (p Pass) compileUnbound() (*logictable.Program, error) {
	given, err := parms.Parse(p.Parms, time.Now())
	if err != nil {
		return nil, refused(err)
	}
	given.Unbound, given.Inputs = true, p.mount().Over(LocalStorage())
	model, err := p.read(given.Settings)
	if err != nil {
		return nil, err
	}
	program, err := logictable.Compile(model)
	return program, refused(err)
}

// read makes the model of the pass, from the settings that its parameters gave.
func (p Pass) read(settings views.Settings) (*views.Pass, error) {
	settings.Bindings, settings.ReferenceBindings = p.Bindings, p.ReferenceBindings
	settings.Views = p.Views
	settings.Params = p.Params
	settings.Mainframe = p.MainframeRules
	settings.Files, settings.Supplied = p.mount(), sortedNames(p.Sources)
	var err error
	if settings.Exits, err = runner.NewSet(p.Exits, p.ExitTimeout); err != nil {
		return nil, refused(err)
	}
	model, err := definition.Read(p.definitionPaths(), settings)
	if err != nil {
		return nil, refused(err)
	}
	model.Exits = settings.Exits
	return model, refused(checkExitsBound(model.Exits, noUseForExit,
		"name a file, a lookup or an output of a pass file, or a module or an input DD of an export"))
}

// read makes the model of a job's pass, and lets the job read the inputs in the pass's FS.
func (j *job) read(pass Pass) (*views.Pass, error) {
	j.Storage = pass.mount().Over(j.Storage)
	j.parms.Inputs = j.Storage
	j.sources, j.sinks = pass.Sources, pass.Sinks
	return pass.read(j.parms.Settings)
}

func (p Pass) mount() store.Mount { return store.Mount{FS: p.FS} }

// definitionPaths returns the Definitions as paths of the pass's mount.
func (p Pass) definitionPaths() (paths []string) {
	switch {
	case p.FS == nil:
		return p.Definitions
	case len(p.Definitions) == 0:
		return []string{store.MountPoint}
	}
	for _, path := range p.Definitions {
		paths = append(paths, store.Within(store.MountPoint, path))
	}
	return paths
}

// InMemory returns an FS for a [Pass]. The map has each file's content by its path, such as "pass.yaml" or "copy/JOURNAL.cpy".
func InMemory(files map[string]string) fs.FS {
	memory := fstest.MapFS{}
	for name, content := range files {
		memory[path.Clean(name)] = &fstest.MapFile{Data: []byte(content)}
	}
	return memory
}
