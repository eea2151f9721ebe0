package passfile

import (
	"math"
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
func (p place) given() bool     { return p.at.Line != 0 }

// mapping is the place of a spec. It is bad if a value is, or if a required key is missing.
type mapping = place

// text is a value exactly as it was typed, so that 0012 and 1.10 stay what they are.
type text struct {
	place
	value string
	doc   *document
	style yaml.Style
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

func keysOf(spec reflect.Type) []key {
	if keys, done := keyTables.Load(spec); done {
		return keys.([]key)
	}
	var keys []key
	for _, field := range reflect.VisibleFields(spec) {
		if !field.IsExported() {
			continue
		}
		k := key{name: strings.ToLower(wordStart.ReplaceAllString(field.Name, "${1}_$2")), about: field.Tag.Get("about"), field: field, most: math.MaxInt}
		k.required, k.short = strings.Contains(field.Tag.Get("is"), "required"), strings.Contains(field.Tag.Get("is"), "short")
		if words := field.Tag.Get("of"); words != "" {
			k.words = strings.Split(words, ",")
		}
		if least, most, found := strings.Cut(field.Tag.Get("range"), ","); found {
			k.least, _ = strconv.Atoi(least)
			k.most, _ = strconv.Atoi(most)
		}
		keys = append(keys, k)
	}
	keyTables.Store(spec, keys)
	return keys
}

// binder fills specs from YAML. Where it can tell what a misspelling was meant
// to be, it reports it and goes on with that, so that later errors show too.
type binder struct {
	*reader
	doc   *document
	depth int
}

func (b *binder) at(n *yaml.Node) views.Position { return b.doc.at(n.Line, n.Column) }

// follow returns what a node stands for, or nil once aliases have made the pass too large.
func (b *binder) follow(n *yaml.Node) *yaml.Node {
	const nodeCost = 16
	target := n
	if n.Kind == yaml.AliasNode {
		target = n.Alias
	}
	if b.expanded > maxExpandedBytes {
		return nil
	}
	if b.expanded += nodeCost + len(target.Value); b.expanded > maxExpandedBytes || b.depth > maxAliasDepth {
		b.errorf(b.at(n), "aliases repeat more than %d MB, or are nested more than %d deep", maxExpandedBytes>>20, maxAliasDepth)
		b.expanded = maxExpandedBytes + 1
		return nil
	}
	return target
}

func isNothing(n *yaml.Node) bool { return n.Kind == yaml.ScalarNode && n.Value == "" && n.Style == 0 }

// bind stores a node in the target, and reports whether it could.
func (b *binder) bind(n *yaml.Node, target reflect.Value, k key) bool {
	if n = b.follow(n); n == nil {
		return false
	}
	switch t := target.Addr().Interface().(type) {
	case *text:
		*t = b.text(n, k)
		return !t.bad
	case *number:
		*t = b.number(n, k)
		return !t.bad
	case *flag:
		*t = b.flag(n, k)
		return !t.bad
	}
	switch {
	case target.Type().Implements(namedType):
		return b.named(n, target, k)
	case target.Kind() == reflect.Slice:
		return b.list(n, target, k)
	}
	b.spec(n, target, k.name)
	return true
}

func (b *binder) text(n *yaml.Node, k key) text {
	t := text{place: place{at: b.at(n)}, value: n.Value, doc: b.doc, style: n.Style}
	switch {
	case n.Kind == yaml.MappingNode && n.Style == yaml.FlowStyle && len(n.Content) == 2 && isNothing(n.Content[1]):
		t.value, t.style = "{"+n.Content[0].Value+"}", 0 // a name in braces, which YAML takes for a mapping
	case n.Kind != yaml.ScalarNode:
		b.errorf(t.at, "%s takes one value, not a list or a mapping", k.name).Hint = "put single quotes round text that starts with { or ["
		t.bad = true
	case n.Style&yaml.TaggedStyle != 0 && n.Tag != "!!str":
		b.errorf(t.at, "YAML takes %s for a tag", n.Tag).Hint = "put the whole value in single quotes"
		t.bad = true
	case isNothing(n):
		b.errorf(t.at, "%s has no value", k.name)
		t.bad = true
	case k.words != nil:
		if t.value = foldName(n.Value); !slices.Contains(k.words, t.value) {
			t.value = meantWord(t.value, k.words)
			d := b.errorf(t.at, "%s cannot be %s", k.name, n.Value)
			if d.Hint, t.bad = views.DidYouMean(t.value, k.words), t.value == ""; t.bad {
				d.Hint = "it is one of " + strings.Join(k.words, ", ")
			}
			if word := foldName(n.Value); k.name == "aggregate" && (word == "avg" || word == "average" || word == "mean") {
				d.Hint = "give the view a sum and a count, and calculate one over the other"
			}
		}
	}
	return t
}

// meantWord returns the word that was spelled out, as in ascending, or misspelt; "" if there is none.
func meantWord(written string, words []string) string {
	if slices.Contains(words, synonyms[written]) {
		return synonyms[written]
	}
	if i := slices.IndexFunc(words, func(word string) bool { return strings.HasPrefix(written, word) }); i >= 0 {
		return words[i]
	}
	return views.Nearest(written, words)
}

func (b *binder) number(n *yaml.Node, k key) number {
	t := b.text(n, k)
	value, err := strconv.Atoi(t.value)
	if !t.bad && (err != nil || value < k.least || value > k.most) {
		b.errorf(t.at, "%s must be a whole number from %d to %d, not %s", k.name, k.least, k.most, t.value)
		t.bad = true
	}
	if t.bad {
		value = max(k.least, 0)
	}
	return number{t.place, value}
}

func (b *binder) flag(n *yaml.Node, k key) flag {
	t := b.text(n, k)
	switch strings.ToLower(t.value) {
	case "true", "yes", "on":
		return flag{t.place, true}
	case "false", "no", "off":
	default:
		if !t.bad {
			b.errorf(t.at, "%s must be true or false, not %s", k.name, t.value)
		}
		t.bad = true
	}
	return flag{t.place, false}
}

// list appends a list's items. A list within it, which is what an alias to a list gives, adds its own.
func (b *binder) list(n *yaml.Node, target reflect.Value, k key) bool {
	if n.Kind != yaml.SequenceNode {
		return b.bind(n, extend(target), k)
	}
	target.Grow(len(n.Content))
	b.depth++
	ok := true
	for _, item := range n.Content {
		ok = b.bind(item, target, k) && ok
	}
	b.depth--
	return ok
}

// extend adds an element to a slice, and returns it.
func extend(slice reflect.Value) reflect.Value {
	slice.Grow(1)
	slice.SetLen(slice.Len() + 1)
	return slice.Index(slice.Len() - 1)
}

func (b *binder) named(n *yaml.Node, target reflect.Value, k key) bool {
	if n.Kind != yaml.MappingNode && !isNothing(n) {
		b.errorf(b.at(n), "%s is a mapping by name", k.name).Hint = "write each as name: ..., without a dash"
		return false
	}
	ok := true
	target.Grow(len(n.Content) / 2)
	for _, p := range b.pairs(n) {
		entry := extend(target)
		ok = b.bind(p.key, entry.Field(0), key{name: "a name"}) && ok
		ok = b.bind(p.value, entry.Field(1), key{name: p.key.Value}) && ok
	}
	return ok
}

type pair struct{ key, value *yaml.Node }

// pairs returns a mapping's keys and values, each key once, and then those that it merges in with <<.
func (b *binder) pairs(n *yaml.Node) []pair {
	var pairs []pair
	seen := map[string]*yaml.Node{}
	var add func(n *yaml.Node, merged bool)
	add = func(n *yaml.Node, merged bool) {
		var merges []*yaml.Node
		if n.Kind == yaml.SequenceNode {
			merges = n.Content
		}
		for i := 0; n.Kind == yaml.MappingNode && i < len(n.Content) && b.follow(n.Content[i]) != nil; i += 2 {
			p := pair{n.Content[i], n.Content[i+1]}
			switch name := foldName(p.key.Value); {
			case name == "<<":
				merges = append(merges, p.value)
			case seen[name] == nil:
				seen[name], pairs = p.key, append(pairs, p)
			case !merged:
				b.errorf(b.at(p.key), "%s is given twice, first on line %d", p.key.Value, seen[name].Line)
			}
		}
		b.depth++
		for _, merge := range merges {
			if merge = b.follow(merge); merge != nil && merge.Kind == yaml.ScalarNode {
				b.errorf(b.at(merge), "<< merges only mappings")
			} else if merge != nil {
				add(merge, true)
			}
		}
		b.depth--
	}
	add(n, false)
	return pairs
}

func (b *binder) spec(n *yaml.Node, target reflect.Value, name string) {
	keys, spec := keysOf(target.Type()), placeOf(target)
	spec.at = b.at(n)
	if n.Kind != yaml.MappingNode {
		if i := slices.IndexFunc(keys, func(k key) bool { return k.short }); i >= 0 && n.Kind == yaml.ScalarNode {
			short := keys[i]
			short.name = name
			spec.bad = !b.bind(n, target.FieldByIndex(short.field.Index), short)
			return
		}
		b.errorf(spec.at, "%s must be a mapping", name).Hint = "its keys are " + strings.Join(keyNames(keys), ", ")
		spec.bad = true
		return
	}
	given := make([]bool, len(keys))
	var previous reflect.Value
	for _, p := range b.pairs(n) {
		word := foldName(p.key.Value)
		i := slices.IndexFunc(keys, func(k key) bool { return k.name == word })
		switch {
		case i >= 0:
		case strings.HasPrefix(word, "x_"): // a place to keep anchors
			continue
		case n.Style == yaml.FlowStyle && isNothing(p.value) && previous.IsValid() && !strings.Contains(word, ":"):
			if cut := placeOf(previous); !cut.bad {
				b.errorf(b.at(p.key), "unknown key %s", p.key.Value).Hint = "between { }, a comma ends the value: put single quotes round a value that has one"
				cut.bad, spec.bad = true, true
			}
			continue
		default:
			if i = b.unknownKey(p.key, keys); i < 0 || given[i] {
				continue
			}
		}
		field := target.FieldByIndex(keys[i].field.Index)
		field.SetZero()
		given[i] = true
		spec.bad = !b.bind(p.value, field, keys[i]) || spec.bad
		if previous = field; field.Kind() != reflect.Struct {
			previous = reflect.Value{}
		}
	}
	for i, k := range keys {
		if field := target.FieldByIndex(k.field.Index); k.required && (!given[i] || field.Kind() == reflect.Slice && field.Len() == 0) {
			b.errorf(spec.at, "missing key %s in %s", k.name, name).Hint = strings.ToLower(k.about[:1]) + strings.TrimSuffix(k.about[1:], ".")
			spec.bad = true
		}
	}
}

func placeOf(v reflect.Value) *place {
	return v.Addr().Interface().(interface{ placed() *place }).placed()
}

// synonyms are the words that people bring from SQL and other tools, with the keys and words that they mean.
var synonyms = map[string]string{
	"filter": "where", "from": "source", "input": "source", "select": "columns", "order": "sort", "order_by": "sort",
	"group_by": "sort", "key": "sort", "scale": "decimals", "size": "length", "width": "length", "lrecl": "record_length",
	"charset": "encoding", "separator": "delimiter", "expression": "value", "field": "value", "on": "match", "agg": "aggregate",
	"comp_3": "packed", "comp3": "packed", "comp": "binary", "display": "zoned", "string": "text", "char": "text", "varchar": "text",
	"integer": "number", "int": "number", "decimal": "number", "numeric": "number", "excel": "xlsx", "json": "jsonl", "txt": "report",
	"fb": "fixed", "vb": "variable", "total": "sum",
}

// unknownKey reports a key, and returns the index of the one that was meant, or -1.
func (b *binder) unknownKey(n *yaml.Node, keys []key) int {
	names, word := keyNames(keys), foldName(n.Value)
	d := b.errorf(b.at(n), "unknown key %s", n.Value)
	switch meant := views.Nearest(word, names); {
	case strings.Contains(word, ":"):
		d.Hint = "put a space after the colon"
	case slices.Contains(names, synonyms[word]):
		d.Hint = "did you mean " + synonyms[word] + "?"
		return slices.Index(names, synonyms[word])
	case meant != "":
		d.Hint = "did you mean " + meant + "?"
		return slices.Index(names, meant)
	default:
		d.Hint = "the keys here are " + strings.Join(names, ", ")
	}
	return -1
}

func keyNames(keys []key) []string {
	names := make([]string, len(keys))
	for i, k := range keys {
		names[i] = k.name
	}
	return names
}
