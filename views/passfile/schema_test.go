package passfile

import (
	"bytes"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v4"

	"github.com/onepass/onepass/internal/tests/viewstest"
)

func validate(t *testing.T, content []byte) error {
	t.Helper()
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(Schema()))
	if err != nil {
		t.Fatal(err)
	}
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource("schema.json", document); err != nil {
		t.Fatal(err)
	}
	var root yaml.Node
	var pass any
	if err := yaml.Unmarshal(content, &root); err != nil {
		t.Fatal(err)
	}
	datesAsText(&root)
	if err := root.Decode(&pass); err != nil {
		t.Fatal(err)
	}
	return compiler.MustCompile("schema.json").Validate(pass)
}

// datesAsText reads YAML as editors do, in version 1.2, which has no timestamps.
func datesAsText(n *yaml.Node) {
	if n.Tag == "!!timestamp" {
		n.Tag = "!!str"
	}
	for _, child := range n.Content {
		datesAsText(child)
	}
}

func TestExamplesMeetTheSchema(t *testing.T) {
	for _, document := range slices.Concat(examples(t), viewstest.Documents(t, "../../../testdata/*/*.yaml")) {
		if err := validate(t, document.Content); err != nil {
			t.Errorf("%s: %v", document.Path, err)
		}
	}
}

func TestSchemaRefusesMistakes(t *testing.T) {
	for right, wrong := range map[string]string{"encoding:": "encodng:", "sort: asc": "sort: up", "length: 4": "length: 0", "file: accounts, ": ""} {
		if validate(t, []byte(strings.Replace(ledger, right, wrong, 1))) == nil {
			t.Errorf("the schema allows %q for %q", wrong, right)
		}
	}
}

func TestManualHasEveryKey(t *testing.T) {
	manual, err := os.ReadFile("../../docs/pass-files.md")
	lookups, lookupsErr := os.ReadFile("../../docs/lookups.md")
	if err != nil || lookupsErr != nil {
		t.Fatal(err, lookupsErr)
	}
	manual = append(manual, lookups...)
	var check func(spec reflect.Type)
	check = func(spec reflect.Type) {
		switch {
		case spec.Implements(namedType):
			check(spec.Elem().Field(1).Type)
		case spec.Kind() == reflect.Slice:
			check(spec.Elem())
		default:
			for _, k := range keysOf(spec) {
				if k.about == "" || !bytes.Contains(manual, []byte("`"+k.name+"`")) && !bytes.Contains(manual, []byte(k.name+": ")) {
					t.Errorf("%s of %s lacks a description, or is not in the manual", k.name, spec.Name())
				}
				check(k.field.Type)
			}
		}
	}
	check(reflect.TypeFor[passSpec]())
}
