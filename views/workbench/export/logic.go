package export

import (
	"slices"
	"strings"

	"github.com/onepass/onepass/views"
	"github.com/onepass/onepass/views/logictext"
)

// Logic is a piece of logic text, and where its first character stands.
type Logic struct {
	Text string
	At   views.Position
}

// Parse parses the text, with positions in the export.
func (l Logic) Parse(context logictext.Context) ([]logictext.Statement, *views.Diagnostic) {
	return logictext.Parse(logictext.Source{Text: l.Text, Locate: logictext.StartingAt(l.At, l.Text)}, context)
}

// Mentions reports whether the text has a word, given in capitals, anywhere: even in a string or a comment.
func (l Logic) Mentions(word string) bool { return strings.Contains(strings.ToUpper(l.Text), word) }

// Named returns the first entity that has a name, or else a hint about those that are there.
func Named[E interface{ entity() *Entity }](entities []E, name string) (found E, hint string) {
	if i := slices.IndexFunc(entities, func(e E) bool { return e.entity().Is(name) }); i >= 0 {
		return entities[i], ""
	}
	var names []string
	for _, e := range entities {
		names = append(names, e.entity().Name)
	}
	return found, views.DidYouMean(name, names)
}

func (e *Entity) entity() *Entity { return e }

// Lookup finds a lookup by name. Of several, it prefers one that starts from the record.
func (x *Export) Lookup(name string, from *Record) (_ *Lookup, hint string) {
	if i := slices.IndexFunc(x.Lookups, func(l *Lookup) bool { return l.Source == from && l.Is(name) }); i >= 0 {
		return x.Lookups[i], ""
	}
	return Named(x.Lookups, name)
}
