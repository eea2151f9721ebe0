package passfile

import (
	"encoding/json"
	"reflect"
	"strconv"
	"strings"

	"github.com/onepass/onepass/views/function"
)

type object = map[string]any

// Schema returns the JSON Schema of pass files, for editors to complete and check
// them. It has the keys and words in lower case, though Read takes any.
func Schema() []byte {
	definitions := object{}
	schema := specSchema(reflect.TypeFor[passSpec](), definitions)
	schema["$schema"] = "http://json-schema.org/draft-07/schema#"
	schema["title"] = "Onepass pass file"
	schema["definitions"] = definitions
	encoded, _ := json.MarshalIndent(schema, "", "  ") // maps, lists, text and numbers always encode
	return append(encoded, '\n')
}

func schemaOf(t reflect.Type, k key, definitions object) object {
	switch {
	case t == reflect.TypeFor[flag]():
		return object{"type": "boolean"}
	case t == reflect.TypeFor[number]():
		return object{"type": "integer", "minimum": k.least, "maximum": k.most}
	case t == reflect.TypeFor[text]() && k.words != nil:
		var words []any
		for _, word := range k.words {
			if truth, err := strconv.ParseBool(word); err == nil {
				words = append(words, truth)
			} else {
				words = append(words, word)
			}
		}
		return object{"enum": words}
	case t == reflect.TypeFor[text]() && k.name == "default":
		return object{"type": []string{"string", "number", "boolean", "null"}}
	case t == reflect.TypeFor[text]():
		return object{"type": []string{"string", "number"}}
	case t.Implements(namedType):
		return object{"type": []string{"object", "null"}, "additionalProperties": schemaOf(t.Elem().Field(1).Type, key{}, definitions)}
	case t.Kind() == reflect.Slice:
		one := schemaOf(t.Elem(), k, definitions)
		oneOrList := func(item object) object { return object{"anyOf": []any{one, object{"type": "array", "items": item}}} }
		return oneOrList(oneOrList(one)) // an alias puts a list within a list
	}
	name := strings.TrimSuffix(t.Name(), "Spec")
	definitions[name] = specSchema(t, definitions)
	return object{"allOf": []any{object{"$ref": "#/definitions/" + name}}} // draft 7 ignores a description beside $ref
}

func specSchema(t reflect.Type, definitions object) object {
	properties, required := object{}, []string{}
	var short object
	for _, k := range keysOf(t) {
		property := schemaOf(k.field.Type, k, definitions)
		property["description"] = k.about
		if k.name == "value" || k.name == "calculate" {
			property["description"] = k.about + functionHints()
		}
		properties[k.name] = property
		if k.required {
			required = append(required, k.name)
		}
		if k.short {
			short = property
		}
	}
	schema := object{
		"type": "object", "properties": properties, "required": required,
		"patternProperties": object{"^x[-_]": object{}}, "additionalProperties": false,
	}
	if short != nil {
		return object{"anyOf": []any{schema, short}}
	}
	return schema
}

// functionHints lists the functions, for an editor to show beside an expression.
func functionHints() string {
	hints := "\n\nBesides CASE WHEN ... THEN ... ELSE ... END, the functions are:"
	for _, f := range function.Callable() {
		hints += "\n" + f.Usage() + ": " + f.Gives
	}
	return hints
}
