package pipeline

import (
	"io"
	"time"

	"github.com/onepass/onepass/logictable"
	"github.com/onepass/onepass/pipeline/internal/definition"
	"github.com/onepass/onepass/pipeline/internal/parms"
	"github.com/onepass/onepass/views"
)

// Pass names the definitions of a pass, and the choices that shape it.
type Pass struct {
	// Definitions are pass files, Workbench exports, or folders of them.
	Definitions []string
	// Bindings are as --dd, and ReferenceBindings as --ref-dd.
	Bindings, ReferenceBindings []Binding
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

// Check finds every fault in the definitions, and reads no data. It returns the
// warnings; an error wraps views.Diagnostics, which lists the errors among them.
func Check(pass Pass) (warnings views.Diagnostics, err error) {
	program, err := pass.compileUnbound()
	if err != nil {
		return nil, err
	}
	return views.Diagnostics(program.Pass.Warnings).Sorted(), nil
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
	given.Unbound = true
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
	model, err := definition.Read(p.Definitions, settings)
	return model, refused(err)
}
