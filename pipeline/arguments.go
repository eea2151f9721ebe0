package pipeline

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/onepass/onepass/pipeline/internal/parms"
)

// passArguments returns the arguments that name a report's pass files and parameters, on a command
// line that is given in the folder of the first. So they do not depend on where the run took place.
func passArguments(report *Report) (arguments []string) {
	for i, definition := range report.Definitions {
		if extension := strings.ToLower(filepath.Ext(definition.Path)); i > 0 && extension != ".yaml" && extension != ".yml" {
			continue // a copybook
		}
		path, err := filepath.Rel(filepath.Dir(report.Definitions[0].Path), definition.Path)
		if err != nil {
			path = definition.Path
		}
		if strings.HasPrefix(path, "-") {
			path = "./" + path
		}
		arguments = append(arguments, filepath.ToSlash(path))
	}
	arguments = append(arguments, "--parm", "RUN_DATE="+report.RunDate)
	for _, name := range slices.Sorted(maps.Keys(report.Parameters)) {
		setting := name + "=" + report.Parameters[name]
		switch {
		case strings.HasPrefix(name, "--") || strings.Contains(name, " "): // The report notes other choices under such names.
		case parms.IsKeyword(name):
			arguments = append(arguments, "--parm", setting)
		default:
			arguments = append(arguments, "--set", setting)
		}
	}
	return arguments
}
