package extractfile

import (
	"bytes"
	"encoding/json"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/onepass/onepass/views"
)

// notStored are the fields that the format phase does without.
var notStored = map[string]bool{
	"View.Sources":    true,
	"View.At":         true,
	"Output.Path":     true,
	"Expr.At":         true,
	"Expr.Advice":     true,
	"Expr.Level":      true,
	"Expr.Input":      true,
	"Expr.View":       true,
	"Expr.JoinID":     true,
	"Expr.TableValue": true,
	"Expr.Join":       true,
	"Expr.Routine":    true,
	"Expr.Exit":       true,
	"Format.NoPoint":  true,
	"Format.Negative": true,
	"Format.Key":      true,
	"Format.Empty":    true,

	"Format.LowValuesPad":     true,
	"Format.CountsCharacters": true,
}

func TestEveryPartOfAViewHasAStoredName(t *testing.T) {
	seen := map[reflect.Type]bool{reflect.TypeFor[time.Time](): true, reflect.TypeFor[views.ViewID](): true}
	var visit func(reflect.Type)
	visit = func(part reflect.Type) {
		if seen[part] {
			return
		}
		seen[part] = true
		switch kind := part.Kind(); {
		case kind == reflect.Pointer || kind == reflect.Slice || kind == reflect.Array:
			visit(part.Elem())
		case kind == reflect.Struct:
			for _, field := range storedFields(t, part) {
				visit(field)
			}
		case kind == reflect.String || kind == reflect.Bool:
		case kind > reflect.Uint64:
			t.Errorf("a manifest cannot hold a %v", part)
		case part.PkgPath() != "":
			checkConstants(t, part)
		}
	}
	visit(reflect.TypeFor[views.View]())
	visit(reflect.TypeFor[Cell]())
}

// storedFields returns the types of a struct's stored fields, and reports the fields that were forgotten.
func storedFields(t *testing.T, part reflect.Type) (stored []reflect.Type) {
	instance := reflect.New(part)
	names := map[any]int{}
	for _, pointer := range keysOf(instance.Interface()) {
		names[pointer]++
	}
	for field, content := range instance.Elem().Fields() {
		name := part.Name() + "." + field.Name
		switch {
		case notStored[name]:
		case !field.IsExported() || names[content.Addr().Interface()] != 1:
			t.Errorf("%s needs one key in keysOf (schema.go), or a line in notStored if the format phase does without it", name)
		default:
			stored = append(stored, field.Type)
		}
	}
	return stored
}

// checkConstants finds an enumeration's constants in its source, and looks for each in the schema.
func checkConstants(t *testing.T, enum reflect.Type) {
	schema, err := os.ReadFile("schema.go")
	if err != nil {
		t.Fatal(err)
	}
	_, folder, _ := strings.Cut(enum.PkgPath(), "/onepass/")
	paths, _ := filepath.Glob(filepath.Join("..", folder, "*.go"))
	found := 0
	for _, path := range paths {
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
		if err != nil {
			t.Fatal(err)
		}
		for _, declaration := range file.Decls {
			for _, constant := range constantsOf(declaration, enum.Name()) {
				found++
				if name := file.Name.Name + "." + constant; !bytes.Contains(schema, []byte("\t"+name+":")) {
					t.Errorf("%s needs a line in constantNames (schema.go)", name)
				}
			}
		}
	}
	if e := enumerations[enum]; e == nil || found == 0 || len(e.byName) < found {
		t.Errorf("each of the %d constants of %v needs a name of its own in constantNames (schema.go)", found, enum)
	}
}

// constantsOf lists a block of constants, if its first is of the type.
func constantsOf(declaration ast.Decl, typeName string) (names []string) {
	block, ok := declaration.(*ast.GenDecl)
	if !ok || block.Tok != token.CONST || len(block.Specs) == 0 {
		return nil
	}
	if first, ok := block.Specs[0].(*ast.ValueSpec).Type.(*ast.Ident); !ok || first.Name != typeName {
		return nil
	}
	for _, spec := range block.Specs {
		for _, name := range spec.(*ast.ValueSpec).Names {
			names = append(names, name.Name)
		}
	}
	return names
}

func TestANameThatTheSchemaLacksIsRefused(t *testing.T) {
	for _, change := range [][2]string{
		{`"having":`, `"qualify":`},
		{`"op":"compare"`, `"op":"resembles"`},
		{`"kind":"number"`, `"kind":2`},
		{`"rank":`, `"sharding":1,"rank":`},
	} {
		files := smallFile(t, Plain)
		var e envelope
		if err := json.Unmarshal(files[name+ManifestSuffix], &e); err != nil {
			t.Fatal(err)
		}
		e.Manifest = bytes.Replace(e.Manifest, []byte(change[0]), []byte(change[1]), 1)
		e.Checksum = xxh3.Hash(e.Manifest)
		text, err := json.Marshal(e)
		if err != nil {
			t.Fatal(err)
		}
		if _, err := parseManifest(text); err == nil || !strings.Contains(err.Error(), "know") {
			t.Errorf("%s: %v", change[1], err)
		}
	}
}

// The first release gave one Index several meanings.
func TestVersion1IndexesKeepTheirMeanings(t *testing.T) {
	for old, want := range map[string]string{
		`{"Op":2,"Index":3}`:             `{"column":3,"op":"column"}`,
		`{"Op":8,"Length":9}`:            `{"digits":9,"op":"round"}`,
		`{"Op":13,"Index":255}`:          `{"filler":255,"op":"is_filled"}`,
		`{"Op":20,"Index":1,"Length":2}`: `{"length":2,"offset":1,"op":"substring"}`,
		`{"Op":25}`:                      `{"op":"regrain"}`,
		`{"Op":25,"Index":1}`:            `{"op":"last_day"}`,
		`{"Op":27,"Index":2}`:            `{"op":"span","unit":"year"}`,
	} {
		var tree any
		decoder := json.NewDecoder(strings.NewReader(old))
		decoder.UseNumber()
		if err := decoder.Decode(&tree); err != nil {
			t.Fatal(err)
		}
		if got, _ := json.Marshal(upgradeTree(tree)); string(got) != want {
			t.Errorf("%s became %s, want %s", old, got, want)
		}
	}
}

func TestEveryVersion1ConstantIsStillKnown(t *testing.T) {
	for key, list := range version1Names {
		known := false
		for _, e := range enumerations {
			lacks := false
			for name := range strings.FieldsSeq(list) {
				lacks = lacks || e.byName[name] == nil
			}
			known = known || !lacks
		}
		if !known {
			t.Errorf("no enumeration has all the names of %s", key)
		}
	}
}
