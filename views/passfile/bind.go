package passfile

import (
	"reflect"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/onepass/onepass/views"
)

// binder fills specs from YAML. Where it can tell what a misspelling was meant
// to be, it reports it and goes on with that, so that later errors show too.
type binder struct {
	*reader
	doc *document
	// depth counts the lists and merges that are open, which aliases could nest without end.
	depth int
}

func (b *binder) at(n *yaml.Node) views.Position { return b.doc.at(n.Line, n.Column) }

// follow returns what a node stands for, or nil once aliases have made the pass too large.
func (b *binder) follow(n *yaml.Node) *yaml.Node {
	const nodeCost = 16 // so that repeats of empty values count too
	target := n
	if n.Kind == yaml.AliasNode {
		target = n.Alias
	}
	if b.expanded > maxExpandedBytes {
		return nil
	}
	b.expanded += nodeCost + len(target.Value)
	if b.expanded > maxExpandedBytes || b.depth > maxAliasDepth {
		b.errorf(b.at(n), "aliases repeat more than %d MB, or are nested more than %d deep", maxExpandedBytes>>20, maxAliasDepth)
		b.expanded = maxExpandedBytes + 1
		return nil
	}
	return target
}

func isNothing(n *yaml.Node) bool { return n.Kind == yaml.ScalarNode && n.Value == "" && n.Style == 0 }

// bind stores a node in the target, and reports whether it could.
func (b *binder) bind(n *yaml.Node, target reflect.Value, k key) bool {
	n = b.follow(n)
	if n == nil {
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
		t.value = foldName(n.Value)
		if !slices.Contains(k.words, t.value) {
			t.value = b.unknownWord(n, k)
			t.bad = t.value == ""
		}
	}
	return t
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
	target.Grow(max(len(n.Content), 1)) // so that [] is not nil, as a key that was left out is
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
		hint := "write each as name: ..."
		if n.Kind == yaml.SequenceNode {
			hint += ", without a dash"
		}
		b.errorf(b.at(n), "%s is a mapping by name", k.name).Hint = hint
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
	own, merges := b.split(n)
	var pairs []pair
	lines := map[string]int{}
	for i, p := range append(own, b.merged(merges)...) {
		name := foldName(p.key.Value)
		if first, seen := lines[name]; !seen {
			lines[name] = p.key.Line
			pairs = append(pairs, p)
		} else if i < len(own) {
			if first == views.NoLine {
				b.errorf(b.at(p.key), "%s is given twice", p.key.Value)
				continue
			}
			d := b.errorf(b.at(p.key), "%s is given twice, first on line %d", p.key.Value, first)
			if n.Style != yaml.FlowStyle {
				d.Hint = "keep one, or look above it for a wrong indent or a missing dash"
			}
		}
	}
	return pairs
}

// split returns the pairs that are written in a mapping, apart from the values of its << keys.
func (b *binder) split(n *yaml.Node) (own []pair, merges []*yaml.Node) {
	for i := 0; i < len(n.Content) && b.follow(n.Content[i]) != nil; i += 2 {
		if p := (pair{n.Content[i], n.Content[i+1]}); p.key.Value == "<<" {
			merges = append(merges, p.value)
		} else {
			own = append(own, p)
		}
	}
	return own, merges
}

// merged returns the pairs that mappings, or lists of them, give to <<. Those that override come first.
func (b *binder) merged(merges []*yaml.Node) (pairs []pair) {
	b.depth++
	defer func() { b.depth-- }()
	for _, merge := range merges {
		switch n := b.follow(merge); {
		case n == nil:
		case n.Kind == yaml.MappingNode:
			own, inner := b.split(n)
			pairs = append(append(pairs, own...), b.merged(inner)...)
		case n.Kind == yaml.SequenceNode:
			pairs = append(pairs, b.merged(n.Content)...)
		default:
			b.errorf(b.at(n), "<< merges only mappings")
		}
	}
	return pairs
}

// spec fills a spec. Its name, for messages, is that of the key whose value it is.
func (b *binder) spec(n *yaml.Node, target reflect.Value, name string) {
	keys, whole := keysOf(target.Type()), placeOf(target)
	whole.at = b.at(n)
	short := slices.IndexFunc(keys, func(k key) bool { return k.short })
	switch {
	case n.Kind == yaml.MappingNode:
		given := b.keys(n, target)
		b.requireKeys(target, given, name)
	case n.Kind == yaml.ScalarNode && short >= 0:
		k := keys[short]
		k.name = name
		whole.bad = !b.bind(n, target.FieldByIndex(k.field.Index), k)
	default:
		b.errorf(whole.at, "%s must be a mapping", name).Hint = mappingHint(name, keys)
		whole.bad = true
	}
}

// keys fills a spec from a mapping, and says for each of its keys whether it was given.
func (b *binder) keys(n *yaml.Node, target reflect.Value) (given []bool) {
	keys, whole := keysOf(target.Type()), placeOf(target)
	given = make([]bool, len(keys))
	var previous *place // of the value before, unless that is a list
	for _, p := range b.pairs(n) {
		word := foldName(p.key.Value)
		i := keyIndex(keys, word)
		switch {
		case i >= 0:
		case strings.HasPrefix(word, "x_"): // a place to keep anchors
			continue
		case n.Style == yaml.FlowStyle && isNothing(p.value) && previous != nil && !strings.Contains(word, ":"):
			if !previous.bad {
				b.errorf(b.at(p.key), "unknown key %s", p.key.Value).Hint = "between { }, a comma ends the value: put single quotes round a value that has one"
				previous.bad, whole.bad = true, true
			}
			continue
		default:
			i = b.unknownKey(p, keys)
			if i < 0 || given[i] {
				continue
			}
		}
		given[i] = true
		field := target.FieldByIndex(keys[i].field.Index)
		field.SetZero() // a misspelling of the key may have come first
		whole.bad = !b.bind(p.value, field, keys[i]) || whole.bad
		previous = nil
		if field.Kind() == reflect.Struct {
			previous = placeOf(field)
		}
	}
	return given
}

func (b *binder) requireKeys(target reflect.Value, given []bool, name string) {
	whole := placeOf(target)
	for i, k := range keysOf(target.Type()) {
		if !k.required {
			continue
		}
		if field := target.FieldByIndex(k.field.Index); !given[i] || field.Kind() == reflect.Slice && field.Len() == 0 {
			b.errorf(whole.at, "missing key %s in %s", k.name, name).Hint = strings.ToLower(k.about[:1]) + strings.TrimSuffix(k.about[1:], ".")
			whole.bad = true
		}
	}
}
