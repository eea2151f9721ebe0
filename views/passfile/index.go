package passfile

import (
	"cmp"
	"strings"
	"unicode"

	"github.com/onepass/onepass/views"
)

// foldName returns the form in which names are compared: without case, and with _ for a hyphen or a blank.
func foldName(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '-' || r == ' ' {
			return '_'
		}
		return unicode.ToLower(r)
	}, strings.TrimSpace(name))
}

// index holds things of one kind by name, in the order written.
type index[T any] struct {
	reader *reader
	// kind is what messages call a thing, such as "view".
	kind   string
	all    []*T
	names  []string
	places []views.Position
	byName map[string]int
}

func newIndex[T any](r *reader, kind string) index[T] {
	return index[T]{reader: r, kind: kind, byName: map[string]int{}}
}

// get returns the thing of that name, or nil.
func (x *index[T]) get(name string) *T {
	if i, known := x.byName[foldName(name)]; known {
		return x.all[i]
	}
	return nil
}

// find is get, but reports a name that is unknown.
func (x *index[T]) find(name string, at views.Position) *T {
	found := x.get(name)
	if found == nil {
		x.reader.errorf(at, "unknown %s %s", x.kind, name).Hint = cmp.Or(x.suggest(name), choices(x.kind, x.names))
	}
	return found
}

func (x *index[T]) suggest(name string) string { return x.reader.suggest(name, x.names) }

// choices returns a hint that lists the names of one kind, or "" if they are too many to help.
func choices(kind string, names []string) string {
	const most = 12
	if len(names) == 0 || len(names) > most {
		return ""
	}
	return "the " + kind + "s are " + strings.Join(names, ", ")
}

// add reports false if the name is wrong or taken.
func (x *index[T]) add(name text, thing *T) bool {
	if !x.reader.checkName(x.kind, name) {
		return false
	}
	folded := foldName(name.value)
	if i, taken := x.byName[folded]; taken {
		x.reader.errorf(name.at, "there is already a %s named %s, at %s", x.kind, x.names[i], x.places[i])
		return false
	}
	x.byName[folded] = len(x.all)
	x.all = append(x.all, thing)
	x.names = append(x.names, name.value)
	x.places = append(x.places, name.at)
	return true
}

// within reports whether there are no more things than the limit. If there are, the first too many has the error.
func (x *index[T]) within(limit int, hint string) bool {
	if len(x.all) > limit {
		x.reader.errorf(x.places[limit], "a pass has at most %d %ss", limit, x.kind).Hint = hint
	}
	return len(x.all) <= limit
}

func (r *reader) checkName(kind string, name text) bool {
	switch {
	case !name.usable():
	case strings.TrimSpace(name.value) == "" || len(name.value) > maxNameLength || strings.ContainsFunc(name.value, unicode.IsControl):
		r.errorf(name.at, "the name of a %s has 1 to %d bytes, on one line", kind, maxNameLength)
	default:
		return true
	}
	return false
}

func declareAll[S, T any](x *index[T], specs named[S], build func(name text, spec *S) *T) {
	for i := range specs {
		x.add(specs[i].Name, build(specs[i].Name, &specs[i].Spec))
	}
}
