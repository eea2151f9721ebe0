package cli

import (
	"cmp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/onepass/onepass/pipeline"
)

// bindingFlags holds what --dd, --ref-dd and --dd-file have been given.
type bindingFlags struct {
	given, filed                     []pipeline.Binding
	givenReferences, filedReferences []pipeline.Binding
	// files are the paths of --dd-file, which no output may replace.
	files []string
}

// addBindingFlags adds --dd, with that usage, and --dd-file.
func addBindingFlags(command *cobra.Command, usage string) *bindingFlags {
	f := new(bindingFlags)
	f.addFlag(command, &f.given, "dd", usage)
	command.Flags().Func("dd-file", "read such bindings from a `FILE`, one a line, with paths that start from its folder;\n--dd replaces those of its name; repeatable", func(path string) error {
		bindings, references, err := pipeline.ReadBindings(path)
		err = cmp.Or(err, checkOverriding(f.filed, bindings), checkOverriding(f.filedReferences, references))
		f.filed, f.filedReferences = overriding(f.filed, bindings), overriding(f.filedReferences, references)
		f.files = append(f.files, path)
		return cmp.Or(err, f.check())
	})
	return f
}

func (f *bindingFlags) addFlag(command *cobra.Command, bindings *[]pipeline.Binding, name, usage string) {
	command.Flags().Func(name, usage, func(text string) error {
		binding, err := pipeline.ParseBinding(text)
		*bindings = append(*bindings, binding)
		return cmp.Or(err, f.check())
	})
}

// check holds the flags so far against the files so far, which may come in any order.
func (f *bindingFlags) check() error {
	return cmp.Or(checkOverriding(f.filed, f.given), checkOverriding(f.filedReferences, f.givenReferences))
}

// checkOverriding refuses a later binding that seems to add to the earlier ones of its name.
func checkOverriding(earlier, later []pipeline.Binding) error {
	for i, b := range later {
		if slices.ContainsFunc(earlier, namedAs(b)) && slices.IndexFunc(later, namedAs(b)) == i {
			if err := b.CheckReplacing("--dd-file"); err != nil {
				return err
			}
		}
	}
	return nil
}

func (f *bindingFlags) bindings() []pipeline.Binding { return overriding(f.filed, f.given) }

func (f *bindingFlags) references() []pipeline.Binding {
	return overriding(f.filedReferences, f.givenReferences)
}

// overriding returns the later bindings, after those of the earlier whose names they do not have.
// One that replaces another keeps its record format and encoding, unless it states its own.
func overriding(earlier, later []pipeline.Binding) []pipeline.Binding {
	all := slices.DeleteFunc(slices.Clone(earlier), func(b pipeline.Binding) bool { return slices.ContainsFunc(later, namedAs(b)) })
	for _, b := range later {
		continues := b.Concatenate != nil && *b.Concatenate && slices.ContainsFunc(all, namedAs(b))
		if i := slices.IndexFunc(earlier, namedAs(b)); i >= 0 && !continues {
			b = b.Like(earlier[i])
		}
		all = append(all, b)
	}
	return all
}

func namedAs(b pipeline.Binding) func(pipeline.Binding) bool {
	return func(other pipeline.Binding) bool { return strings.EqualFold(other.Name, b.Name) }
}
