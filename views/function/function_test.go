package function

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/views"
)

var update = flag.Bool("update", false, "write the manual's table of functions afresh")

func TestTheManualListsEveryFunction(t *testing.T) {
	const page, heading = "../../docs/logic-text.md", "| function | gives |\n| --- | --- |\n"
	var want strings.Builder
	for _, f := range Callable() {
		fmt.Fprintf(&want, "| `%s` | %s |\n", f.Usage(), f.Gives)
	}
	content, err := os.ReadFile(page)
	if err != nil {
		t.Fatal(err)
	}
	before, rest, _ := strings.Cut(strings.ReplaceAll(string(content), "\r\n", "\n"), heading)
	table, after, _ := strings.Cut(rest, "\n\n")
	if *update {
		err = os.WriteFile(page, []byte(before+heading+want.String()+"\n"+after), 0o666)
	} else if table+"\n" != want.String() {
		t.Errorf("%s differs from the catalogue; -update writes its table afresh", page)
	}
	if err != nil {
		t.Fatal(err)
	}
}

func TestMatchingAndExtractingAgreeWithPackageRegexp(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	draw := func(most int, pieces ...string) (text string) {
		for range random.IntN(most + 1) {
			text += pieces[random.IntN(len(pieces))]
		}
		return text
	}
	expressions := []string{`a[ab]{11}$`} // which has more states than are kept
	for range 400 {
		expressions = append(expressions, draw(6, "a", "b", "é", ".", "[^a]", "(a|b1)", "*", "+", "?", "|", "^", "$", `\b`, `\B`, `\d{2}`, "(?i)É", "(?m)", "(?s)", `\n`, " "))
	}
	for i, expression := range expressions {
		pattern, err := regexp.Compile(expression)
		if err != nil {
			continue
		}
		texts, got := vector.New(shapeColumn), vector.New(shapeColumn)
		for row := range 200 {
			texts.SetBytes(row, []byte(draw(5, "a", "b", "A", "c", "-", "é", "É", "1", "2", " ", "\n", "\x00")))
		}
		newExtractor(expression).extract(got, []*vector.Vector{texts}, vector.FirstRows(200), nil)
		for row := range 200 {
			var want []byte
			if match := pattern.FindSubmatch(value.Trim(texts.Bytes(row), ' ')); match != nil {
				want = match[min(1, len(match)-1)]
			}
			if string(got.Bytes(row)) != string(want) {
				t.Fatalf("%q extracts %q from %q, not %q", expression, got.Bytes(row), texts.Bytes(row), want)
			}
		}
		for _, charset := range []value.Charset{value.UTF8, value.CP037} {
			a := newAutomaton(expression, charset)
			for range 60 {
				text := draw(8, "a", "a", "b", "é", "1", " ", "\n")
				if i == 0 {
					text = draw(500, "a", "b")
				}
				stored, _ := charset.AppendEncoded(nil, []byte(text))
				if got := a.matches(stored); got != pattern.MatchString(text) {
					t.Fatalf("%q on %q in %s: %t", expression, text, charset.Name(), got)
				}
			}
			if len(a.states) > mostStates {
				t.Errorf("%q has %d states", expression, len(a.states))
			}
		}
	}
}

func TestOnlyWhatBuildMakesIsSound(t *testing.T) {
	text := views.ColumnValue(0, value.Type{Kind: value.KindText})
	for what, change := range map[string]func(*views.Expr){
		"":               func(*views.Expr) {},
		"unknown":        func(e *views.Expr) { e.Function = "REVERSE" },
		"rewritten":      func(e *views.Expr) { e.Function, e.Settings = "NUMBER", []*views.Expr{views.Integer(2)} },
		"no setting":     func(e *views.Expr) { e.Settings = nil },
		"bad pattern":    func(e *views.Expr) { e.Settings[0] = views.Text("(", 0) },
		"setting as arg": func(e *views.Expr) { e.Args, e.Settings = append(e.Args, e.Settings...), nil },
		"wrong argument": func(e *views.Expr) { e.Args[0] = views.Integer(1) },
		"wrong result":   func(e *views.Expr) { e.Type.Kind = value.KindNumber },
	} {
		e, _ := Named("EXTRACT").Build(CallSite{}, text, views.Text("a+", 0))
		if change(e); WellFormed(e) != (what == "") {
			t.Errorf("%s: WellFormed is %t", what, WellFormed(e))
		}
	}
}
