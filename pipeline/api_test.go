package pipeline_test

import (
	"fmt"
	"go/ast"
	"go/format"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/onepass/onepass/internal/tests/golden"
)

// The API is packages pipeline and author. Many of its types are aliases of those of packages beneath, which a
// program should not import, and whose fields go doc does not show. This test sees that each such type has an alias,
// and that the alias's comment ends with its declaration. After changing such a type, run it with -update.

const module = "github.com/onepass/onepass/"

// sourceFile is a parsed file, with its package's folder within the module.
type sourceFile struct {
	*ast.File
	folder, path string
}

// typeName is a type of the module.
type typeName struct{ folder, name string }

type api struct {
	*testing.T
	positions *token.FileSet
	packages  map[string][]sourceFile
	// aliases has the name that the API gives each type of a package beneath.
	aliases map[typeName]string
}

func (a *api) files(folder string) []sourceFile {
	if a.packages[folder] == nil {
		paths, _ := filepath.Glob(filepath.Join("..", folder, "*.go")) // The pattern is sound.
		for _, path := range slices.DeleteFunc(paths, func(path string) bool { return strings.HasSuffix(path, "_test.go") }) {
			file, err := parser.ParseFile(a.positions, path, nil, parser.ParseComments|parser.SkipObjectResolution)
			if err != nil {
				a.Fatal(err)
			}
			a.packages[folder] = append(a.packages[folder], sourceFile{file, folder, path})
		}
	}
	return a.packages[folder]
}

// typeSpecs lists a file's exported types, each with its comment as its Doc.
func (f sourceFile) typeSpecs() (specs []*ast.TypeSpec) {
	for _, decl := range f.Decls {
		if decl, is := decl.(*ast.GenDecl); is && decl.Tok == token.TYPE {
			for _, spec := range decl.Specs {
				if spec := spec.(*ast.TypeSpec); spec.Name.IsExported() {
					if !decl.Lparen.IsValid() {
						spec.Doc = decl.Doc
					}
					specs = append(specs, spec)
				}
			}
		}
	}
	return specs
}

// resolve returns the module's exported type that an expression names, if it names one.
func (f sourceFile) resolve(e ast.Node) (typeName, bool) {
	switch e := e.(type) {
	case *ast.Ident:
		return typeName{f.folder, e.Name}, e.IsExported() && len(e.Name) > 1 // T is a type parameter.
	case *ast.SelectorExpr:
		for _, spec := range f.Imports {
			imported, _ := strconv.Unquote(spec.Path.Value) // The parser has checked it.
			if folder, ours := strings.CutPrefix(imported, module); ours && path.Base(folder) == types.ExprString(e.X) {
				return typeName{folder, e.Sel.Name}, true
			}
		}
	}
	return typeName{}, false
}

// spell returns a type as a program would write it, and fails the test if it could not.
func (a *api) spell(f sourceFile, e ast.Expr) string {
	switch e := e.(type) {
	case *ast.StructType:
		return "struct {\n" + a.spellFields(f, e.Fields, "") + "}"
	case *ast.InterfaceType:
		return "interface {\n" + a.spellFields(f, e.Methods, "func") + "}"
	}
	var renamed []string
	var visit func(ast.Node) bool
	visit = func(node ast.Node) bool {
		if field, is := node.(*ast.Field); is {
			ast.Inspect(field.Type, visit)
			return false
		}
		if name, ours := f.resolve(node); ours && !slices.Contains(apiFolders, name.folder) {
			if a.aliases[name] == "" {
				a.Errorf("%s: a program cannot name %s.%s: give it an alias", a.positions.Position(node.Pos()), name.folder, name.name)
			}
			renamed = append(renamed, `\b`+regexp.QuoteMeta(types.ExprString(node.(ast.Expr)))+`\b`, a.aliases[name])
		}
		_, qualified := node.(*ast.SelectorExpr)
		return !qualified
	}
	ast.Inspect(e, visit)
	text := types.ExprString(e)
	for pair := range slices.Chunk(renamed, 2) {
		text = regexp.MustCompile(pair[0]).ReplaceAllString(text, pair[1])
	}
	return text
}

// spellFields lists the exported fields or methods, with their comments. Their types are spelled without the keyword.
func (a *api) spellFields(f sourceFile, list *ast.FieldList, keyword string) string {
	var b strings.Builder
	for _, field := range list.List {
		var names []string
		for _, name := range field.Names {
			if name.IsExported() {
				names = append(names, name.Name)
			}
		}
		if names == nil && field.Names != nil {
			continue
		}
		for line := range strings.Lines(field.Doc.Text()) {
			b.WriteString("// " + line)
		}
		fmt.Fprintln(&b, strings.Join(names, ", "), strings.TrimPrefix(a.spell(f, field.Type), keyword))
	}
	return b.String()
}

// declaration returns the lines of comment that show a type of a package beneath.
func (a *api) declaration(alias string, target typeName) string {
	for _, f := range a.files(target.folder) {
		for _, spec := range f.typeSpecs() {
			if spec.Name.Name == target.name {
				text, err := format.Source(fmt.Appendf(nil, "type %s %s\n", alias, a.spell(f, spec.Type)))
				if err != nil {
					a.Fatal(alias, err)
				}
				return "//\n//\t" + strings.ReplaceAll(strings.TrimSpace(string(text)), "\n", "\n//\t")
			}
		}
	}
	a.Fatalf("there is no type %v", target)
	return ""
}

// documented returns a file in which each alias's comment ends with its declaration.
func (a *api) documented(f sourceFile) string {
	content, err := os.ReadFile(f.path)
	if err != nil {
		a.Fatal(err)
	}
	offset := func(p token.Pos) int { return a.positions.Position(p).Offset }
	for _, spec := range slices.Backward(f.typeSpecs()) {
		target, ours := f.resolve(spec.Type)
		if !spec.Assign.IsValid() || !ours {
			a.spell(f, spec.Type)
			continue
		}
		if spec.Doc == nil {
			a.Fatalf("%s needs a comment of its own", spec.Name)
		}
		prose := spec.Doc.List
		if i := slices.IndexFunc(prose, func(c *ast.Comment) bool { return strings.HasPrefix(c.Text, "//\ttype ") }); i > 1 {
			prose = prose[:i-1]
		}
		content = slices.Replace(content, offset(prose[len(prose)-1].End()), offset(spec.Doc.End()), []byte("\n"+a.declaration(spec.Name.Name, target))...)
	}
	if content, err = format.Source(content); err != nil {
		a.Fatal(err)
	}
	return string(content)
}

var apiFolders = []string{"pipeline", "pipeline/author"}

func TestAPITypesHaveNamesAndShowTheirFields(t *testing.T) {
	a := &api{T: t, positions: token.NewFileSet(), packages: map[string][]sourceFile{}, aliases: map[typeName]string{}}
	files := slices.Concat(a.files(apiFolders[0]), a.files(apiFolders[1]))
	var withAliases []sourceFile
	for _, f := range files {
		for _, spec := range f.typeSpecs() {
			if target, ours := f.resolve(spec.Type); ours && spec.Assign.IsValid() {
				a.aliases[target], withAliases = spec.Name.Name, append(withAliases, f)
			}
		}
	}
	for _, f := range files {
		for _, decl := range f.Decls {
			if function, is := decl.(*ast.FuncDecl); is && function.Name.IsExported() && (function.Recv == nil || ast.IsExported(strings.TrimPrefix(types.ExprString(function.Recv.List[0].Type), "*"))) {
				a.spell(f, function.Type)
			}
		}
		if documented := a.documented(f); slices.Contains(withAliases, f) {
			golden.Check(t, filepath.Join("..", f.path), []byte(documented)) // which starts from testdata
		}
	}
}
