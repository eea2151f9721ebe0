package passfile

import (
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"go.yaml.in/yaml/v4"

	"github.com/onepass/onepass/views"
)

// place is where a key's value stands. It is zero if the key was left out.
type place struct {
	at views.Position
	// bad is set once an error has been reported here, so that it causes no more.
	bad bool
}

func (p *place) placed() *place { return p }

func (p place) given() bool { return p.at.Line != 0 }

// usable reports whether there is a value here, with no error so far.
func (p place) usable() bool { return p.given() && !p.bad }

// mapping is the place of a spec. It is bad if a value is, or if a required key is missing.
type mapping = place

// text is a value exactly as it was typed, so that 0012 and 1.10 stay what they are.
type text struct {
	place
	value string
	doc   *document
	style yaml.Style
}

// impliedText is a value that the user did not type, but that stands for what is at a position.
func impliedText(at views.Position, value string) text {
	return text{place: place{at: at}, value: value}
}

// null reports whether the text is YAML's word for no value.
func (t text) null() bool { return t.style == 0 && (t.value == "null" || t.value == "~") }

type number struct {
	place
	value int
}

type flag struct {
	place
	value bool
}

func (f flag) or(fallback bool) bool { return f.value || fallback && !f.given() }

// named is a mapping whose keys the user chooses, in the order written.
type named[T any] []struct {
	Name text
	Spec T
}

func (named[T]) isNamed() {}

var namedType = reflect.TypeFor[interface{ isNamed() }]()

func placeOf(v reflect.Value) *place {
	return v.Addr().Interface().(interface{ placed() *place }).placed()
}

// key describes one key of a spec, as its field's tags do.
type key struct {
	name, about     string
	field           reflect.StructField
	words           []string
	least, most     int
	required, short bool
}

var (
	keyTables sync.Map
	wordStart = regexp.MustCompile(`([a-z])([A-Z])`)
)

// keysOf returns the keys of a spec, in the order of its fields.
func keysOf(spec reflect.Type) []key {
	if keys, done := keyTables.Load(spec); done {
		return keys.([]key)
	}
	var keys []key
	for _, field := range reflect.VisibleFields(spec) {
		if field.IsExported() {
			keys = append(keys, newKey(field))
		}
	}
	keyTables.Store(spec, keys)
	return keys
}

func newKey(field reflect.StructField) key {
	k := key{
		name:     strings.ToLower(wordStart.ReplaceAllString(field.Name, "${1}_$2")),
		about:    field.Tag.Get("about"),
		field:    field,
		required: strings.Contains(field.Tag.Get("is"), "required"),
		short:    strings.Contains(field.Tag.Get("is"), "short"),
	}
	if words := field.Tag.Get("of"); words != "" {
		k.words = strings.Split(words, ",")
	}
	if least, most, found := strings.Cut(field.Tag.Get("range"), ","); found {
		k.least, _ = strconv.Atoi(least)
		k.most, _ = strconv.Atoi(most)
	}
	return k
}

func keyNames(keys []key) []string {
	names := make([]string, len(keys))
	for i, k := range keys {
		names[i] = k.name
	}
	return names
}

func keyIndex(keys []key, name string) int {
	return slices.IndexFunc(keys, func(k key) bool { return k.name == name })
}
