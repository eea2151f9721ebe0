package passfile

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/onepass/onepass/views"
)

// This file guesses what a wrong key or word was meant to be.

// synonyms are the words that people bring from SQL and other tools, with the keys and words that they mean.
var synonyms = map[string]string{
	"filter": "where", "from": "source", "input": "source", "select": "columns", "order": "sort", "order_by": "sort",
	"group_by": "sort", "key": "sort", "scale": "decimals", "size": "length", "width": "length", "lrecl": "record_length",
	"charset": "encoding", "separator": "delimiter", "expression": "value", "field": "value", "on": "match", "agg": "aggregate",
	"comp_3": "packed", "comp3": "packed", "comp": "binary", "display": "zoned", "string": "text", "char": "text", "varchar": "text",
	"integer": "number", "int": "number", "decimal": "number", "numeric": "number", "excel": "xlsx", "json": "jsonl", "txt": "report",
	"fb": "fixed", "vb": "variable", "total": "sum",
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

// unknownWord reports a value that is none of a key's words, and returns the one that was meant, or "".
func (b *binder) unknownWord(n *yaml.Node, k key) string {
	word := foldName(n.Value)
	meant := meantWord(word, k.words)
	d := b.errorf(b.at(n), "%s cannot be %s", k.name, n.Value)
	switch {
	case k.name == "aggregate" && (word == "avg" || word == "average" || word == "mean"):
		d.Hint = "give the view a sum and a count, and calculate one over the other"
	case k.name == "output" && strings.Contains(word, ","):
		d.Hint = listHint(n.Value)
	case meant != "":
		d.Hint = "did you mean " + meant + "?"
	default:
		d.Hint = "it is one of " + strings.Join(k.words, ", ")
	}
	return meant
}

// joinHints puts a hint, if there is one, before another.
func joinHints(first, second string) string {
	if first == "" {
		return second
	}
	return first + "; " + second
}

func listHint(items string) string { return "a list goes in brackets: [" + items + "]" }

// unknownKey reports a key, and returns the index of the one that was meant, or -1.
func (b *binder) unknownKey(p pair, keys []key) int {
	names, word := keyNames(keys), foldName(p.key.Value)
	meant := synonyms[word]
	if !slices.Contains(names, meant) {
		meant = views.Nearest(word, names)
	}
	d := b.errorf(b.at(p.key), "unknown key %s", p.key.Value)
	switch {
	case strings.Contains(word, ":"):
		d.Hint = "put a space after the colon"
		return -1
	case meant != "":
		d.Hint = "did you mean " + meant + "?"
	default:
		d.Hint = joinHints(cmp.Or(strayKey(word), strayMapping(p.value)), "the keys here are "+strings.Join(names, ", "))
	}
	return slices.Index(names, meant)
}

// mappingHint is for a name whose value should have been a mapping with those keys.
func mappingHint(name string, keys []key) string {
	return cmp.Or(strayKey(foldName(name)), "its keys are "+strings.Join(keyNames(keys), ", "))
}

// homes are the mappings that a wrong indent most often takes a key out of.
var homes = []struct {
	noun, under string
	spec        reflect.Type
}{
	{"the pass", "", reflect.TypeFor[passSpec]()},
	{"a file", "files", reflect.TypeFor[fileSpec]()},
	{"a lookup", "lookups", reflect.TypeFor[lookupSpec]()},
	{"a view", "views", reflect.TypeFor[viewSpec]()},
	{"a field", "fields", reflect.TypeFor[fieldSpec]()},
	{"a column", "columns", reflect.TypeFor[columnSpec]()},
	{"an output", "output", reflect.TypeFor[outputSpec]()},
}

// strayKey returns a hint that says where a key belongs, or "" if that is nowhere.
func strayKey(word string) string {
	var nouns []string
	for _, home := range homes {
		if keyIndex(keysOf(home.spec), word) >= 0 {
			nouns = append(nouns, home.noun)
		}
	}
	if nouns == nil {
		return ""
	}
	return "it is a key of " + strings.Join(nouns, " or ") + ", so check its place and its indentation"
}

// strayMapping returns a hint that says where a mapping belongs, by its keys; "" if they do not tell.
func strayMapping(n *yaml.Node) string {
	if n.Kind != yaml.MappingNode || len(n.Content) == 0 {
		return ""
	}
	for _, home := range homes[1:] {
		keys, suits := keysOf(home.spec), true
		for i := 0; i < len(n.Content) && suits; i += 2 {
			suits = keyIndex(keys, foldName(n.Content[i].Value)) >= 0
		}
		if suits {
			return "it has the keys of " + home.noun + ", so indent it one step under " + home.under
		}
	}
	return ""
}
