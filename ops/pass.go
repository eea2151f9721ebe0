package ops

import (
	"cmp"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/onepass/onepass/ops/bucket"
	"github.com/onepass/onepass/pipeline"
	"github.com/onepass/onepass/store"
)

// In a pass's paths and params, these stand for the run's stamp, and for its run date as CCYYMMDD.
const runPlaceholder, datePlaceholder = "{run}", "{date}"

// Pass is a pass with all that an agent needs to run it. Its stored form is storedPass.
type Pass struct {
	pipeline.Pass
	// Dir is the folder that relative paths start from.
	Dir string
	// Out is a folder or a URL. The default is among the run's files.
	Out string
	// ExtractOnly stops after the extract phase, as gvbmr95 extract does.
	ExtractOnly bool
	// Threads and Memory are each agent's; the default is an even share of its machine.
	Threads    int
	Memory     int64
	Temp       string
	MaxRejects int64
}

// NewPass returns a pass whose paths start from the current folder, with the options that can be passed on to agents.
func NewPass(pass pipeline.Pass, options pipeline.Options) (Pass, error) {
	if options.MaxRejects < 0 {
		return Pass{}, refuse("--max-rejects cannot be negative")
	}
	dir, err := os.Getwd()
	return Pass{
		Pass: pass, Dir: dir, Out: options.Out,
		Threads: options.Threads, Memory: options.Memory, Temp: options.Temp, MaxRejects: options.MaxRejects,
	}, Refused(errors.Join(err, bucket.Check(options.Out)))
}

// withPaths returns a copy of the pass in which a function has replaced every path.
func (p Pass) withPaths(replace func(string) string) Pass {
	p.Out, p.Temp = replace(p.Out), replace(p.Temp)
	for _, paths := range []*[]string{&p.Definitions, &p.Protected} {
		*paths = slices.Clone(*paths)
		for i, path := range *paths {
			(*paths)[i] = replace(path)
		}
	}
	for _, list := range []*[]pipeline.Binding{&p.Bindings, &p.ReferenceBindings} {
		*list = slices.Clone(*list)
		for i, binding := range *list {
			(*list)[i].Path = replace(binding.Path)
		}
	}
	return p
}

// withExits returns a copy of the pass in which a function has changed every exit.
func (p Pass) withExits(change func(*pipeline.Exit)) Pass {
	p.Exits = slices.Clone(p.Exits)
	for i := range p.Exits {
		change(&p.Exits[i])
	}
	return p
}

// Absolute returns the pass with paths and exits that hold in any working folder.
func (p Pass) Absolute() Pass {
	p = p.withExits(func(e *pipeline.Exit) { e.Dir = cmp.Or(e.Dir, p.Dir) })
	return p.withPaths(func(path string) string {
		if path == "" || path == store.StandardStream || store.IsURL(path) || filepath.IsAbs(path) {
			return path
		}
		// filepath.Join would clean "link/.." away, which is wrong for a symbolic link.
		return strings.TrimSuffix(p.Dir, string(filepath.Separator)) + string(filepath.Separator) + strings.TrimPrefix(path, "./")
	})
}

// forRun fills in the placeholders. Params count as paths, since a pass file may make paths of them.
func (p Pass) forRun(stamp, date string) Pass {
	fill := strings.NewReplacer(runPlaceholder, stamp, datePlaceholder, date).Replace
	p = p.withPaths(fill)
	p.Params = maps.Clone(p.Params)
	for name, value := range p.Params {
		p.Params[name] = fill(value)
	}
	return p
}

// runDate returns the pass's last RUN_DATE parm as CCYYMMDD, or "" if it has none.
func (p Pass) runDate() (date string) {
	for _, parm := range p.Parms {
		if name, value, _ := strings.Cut(parm, "="); strings.EqualFold(strings.TrimSpace(name), "RUN_DATE") {
			date = strings.ReplaceAll(strings.TrimSpace(value), "-", "")
		}
	}
	return date
}

// Within reports whether a path or pattern leads into a folder. Both are absolute, or URLs.
func Within(path, folder string) bool {
	if store.IsURL(folder) {
		return strings.HasPrefix(path, store.Join(folder))
	}
	relative, err := filepath.Rel(realPath(folder), realPath(path))
	return err == nil && filepath.IsLocal(relative)
}

// realPath follows the symbolic links in as much of a local path as exists.
func realPath(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if path = filepath.Clean(path); filepath.Dir(path) == path {
		return path
	}
	return filepath.Join(realPath(filepath.Dir(path)), filepath.Base(path))
}
