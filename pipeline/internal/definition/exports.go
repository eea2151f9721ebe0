package definition

import (
	"fmt"

	"github.com/onepass/onepass/format/host"
	"github.com/onepass/onepass/views"
	"github.com/onepass/onepass/views/workbench"
)

// readExports reads Workbench exports, and adds what the format phase has to say of their views.
func readExports(documents []views.Document, settings views.Settings) (*views.Pass, error) {
	if len(settings.Supplied) > 0 {
		return nil, fmt.Errorf("source %s: typed rows are for pass files; give an export its records through a read exit", settings.Supplied[0])
	}
	pass, err := workbench.Read(documents, settings)
	if err != nil {
		return nil, err
	}
	diagnostics := views.Diagnostics(pass.Warnings)
	for _, view := range pass.Views {
		if view.Host == nil {
			continue
		}
		where := fmt.Sprintf("view %d (%s): ", view.ID, view.Name)
		if err := host.Check(view); err != nil {
			diagnostics = append(diagnostics, views.Diagnostic{At: view.At, Message: where + err.Error()})
		}
		for _, difference := range host.Differences(view) {
			diagnostics = append(diagnostics, views.Diagnostic{At: view.At, Message: where + difference, Hint: workbench.DifferenceHint, Warning: true})
		}
	}
	pass.Warnings = diagnostics.Sorted()
	if diagnostics.Failed() {
		return nil, diagnostics.Sorted()
	}
	return pass, nil
}
