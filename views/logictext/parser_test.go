package logictext

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/onepass/onepass/internal/tests/viewstest"
	"github.com/onepass/onepass/views"
)

func source(text string, dialect Dialect) Source {
	return Source{Text: text, Dialect: dialect, Locate: StartingAt(views.Position{Line: 1, Column: 1}, text)}
}

// show spells a tree with every operator in parentheses.
func show(node any) string {
	switch n := node.(type) {
	case []Statement:
		return showAll(n)
	case *Number:
		return n.Text
	case *String:
		return fmt.Sprintf("%q", n.Text)
	case *Name:
		text := n.String()
		if n.Date != nil {
			text += "@" + show(n.Date)
		}
		for _, symbol := range n.Symbols {
			text += ";" + symbol.Name + "=" + show(symbol.Value)
		}
		return text
	case *ColumnRef:
		return fmt.Sprint("#", n.Number)
	case Casts:
		if n.Usage == nil {
			return ""
		}
		return fmt.Sprintf("<%s %t>", n.Usage, n.NoDate)
	case *Cast:
		return show(n.Casts) + show(n.X)
	case *Date:
		return n.Text + "/" + string(n.Layout)
	case *Clock:
		return fmt.Sprintf("clock%d%+d", n.Grain, n.offset)
	case *Unary:
		return fmt.Sprintf("(%s %s)", n.Op, show(n.X))
	case *Binary:
		return fmt.Sprintf("(%s %s %s)", show(n.X), n.Op, show(n.Y))
	case *Call:
		return fmt.Sprintf("%s/%t(%s)%v", n.Function, n.Negated, showAll(n.Args), n.Counts)
	case *If:
		return fmt.Sprintf("if %s [%s] [%s]", show(n.Condition), show(n.Then), show(n.Else))
	case *Select:
		return strings.TrimSpace(fmt.Sprintf("skip=%t %s", n.Skip, show(n.Condition)))
	case *Assign:
		return fmt.Sprintf("%s#%d:=%s", show(n.Casts), n.Column, show(n.Value))
	case *Write:
		return fmt.Sprintf("write %s %d %d %s.%s %v", n.Source, n.Destination, n.Extract, n.LogicalFile, n.PhysicalFile, n.Exit)
	}
	return ""
}

func showAll[T any](nodes []T) string {
	parts := make([]string, len(nodes))
	for i, node := range nodes {
		parts[i] = show(node)
	}
	return strings.Join(parts, "; ")
}

var programs = []struct {
	dialect    Dialect
	context    Context
	text, want string
}{
	{Workbench, ColumnLogic, "' only a comment\n \\ and another", ""},
	{Workbench, ColumnLogic, "column = 1 - {A} - -2.50 * (col.1 + 3) \\\n / 4", "#0:=((1 - A) - (((- 2.50) * (#1 + 3)) / 4))"},
	{Workbench, ColumnLogic, `<PACKED>COLUMN = <NODTF><zoned>PRIOR({INPUT}) COL.2 = prior {B}`, "<packed false>#0:=<zoned true>PRIOR/false(INPUT)[]; #2:=PRIOR/false(B)[]"},
	{Workbench, ColumnLogic, `COLUMN = LEFT({A},2) & "it's" & "\xC1f0" & SUBSTR({ P.F },1,2)`, `#0:=(((LEFT/false(A)[2] & "it's") & "\xc1\xf0") & SUBSTR/false(P.F)[1 2])`},
	{Workbench, ColumnLogic, `COLUMN = {P.F,RUNMONTH(-1);$K="B",$L=2} + {P.G,{D}} + {P.H,D}`, `#0:=((P.F@clock1-1;K="B";L=2 + P.G@D) + P.H@D)`},
	{Workbench, ColumnLogic, `COLUMN = DAYSBETWEEN(DATE("2026031",ccyyddd), FISCALDAY())`, "#0:=DAYSBETWEEN/false(2026031/CCYYDDD; clock0+0)[]"},
	{Workbench, ExtractFilter, `SELECTIF(({A}+1)*2>{B} OR NOT ({A}<>1 OR {B}<={C}) AND isnotfound({P;$K=1}))`,
		"skip=false ((((A + 1) * 2) > B) OR ((NOT ((A <> 1) OR (B <= C))) AND ISFOUND/true(P;K=1)[]))"},
	{Workbench, ExtractFilter, `IF {A} begins_with "x" THEN IF ISNULL({B}) THEN SKIP ENDIF ELSE SKIP ENDIF`,
		`if (A BEGINS_WITH "x") [if ISNULL/false(B)[] [skip=true] []] [skip=true]`},
	{Workbench, RecordLogic, `WRITE() WRITE(dest=ext=3, source=view) WRITE(DESTINATION=FILE={L.P}, PROC=({M},"p"))`,
		"write  0 0 . <nil>; write VIEW 1 3 . <nil>; write  2 0 L.P &{M true p}"},
	{Workbench, FormatCalculation, `IF NOT NOT COL.1 > - -1 THEN COLUMN = COL.1 * COL.2 * 3 ENDIF`, "if (NOT (NOT (#1 > (- (- 1))))) [#0:=((#1 * #2) * 3)] []"},
	{PassFile, ColumnLogic, `IF is_open AND date < DATE("2026-01-31") THEN COLUMN = left-right ENDIF`, "if (is_open AND (date < 2026-01-31/)) [#0:=(left - right)] []"},
	{PassFile, ColumnLogic, `IF a > 2026-01-31 THEN COLUMN = 3026-01-311 ENDIF`, "if (a > 2026-01-31/) [#0:=((3026 - 01) - 311)] []"},
	{PassFile, ColumnLogic, `COLUMN = ABS({1ST-QTY}(2) + {NET-DUE OF A-B(1 2)} + qty OF {A-B} OF c(3, 4) + fx.größe)`,
		"#0:=ABS/false((((1ST-QTY(2) + NET-DUE OF A-B(1,2)) + qty OF A-B OF c(3,4)) + fx.größe))[]"},
}

func TestParse(t *testing.T) {
	for _, p := range programs {
		tree, fault := Parse(source(p.text, p.dialect), p.context)
		if got := show(tree); fault != nil || got != p.want {
			t.Errorf("%s\n got %s %v\nwant %s", p.text, got, fault, p.want)
		}
	}
}

// TestErrors parses each line of a file by itself, as the file's name says.
func TestErrors(t *testing.T) {
	viewstest.CheckMarks(t, "*.txt", func(document views.Document) (faults views.Diagnostics) {
		dialect, context := Workbench, ColumnLogic
		switch {
		case strings.HasSuffix(document.Path, "passfile.txt"):
			dialect = PassFile
		case strings.HasSuffix(document.Path, "filter.txt"):
			context = ExtractFilter
		case strings.HasSuffix(document.Path, "calculation.txt"):
			context = FormatCalculation
		}
		for i, line := range strings.Split(string(document.Content), "\n") {
			if _, fault := Parse(Source{line, dialect, StartingAt(views.Position{Line: i + 1, Column: 1}, line)}, context); fault != nil {
				faults = append(faults, *fault)
			}
		}
		return faults
	})
}

func TestLimits(t *testing.T) {
	for _, text := range []string{
		strings.Repeat("IF 1 = 1 THEN ", maxNesting+1),
		"COLUMN = " + strings.Repeat("-(", maxNesting),
		"COLUMN = " + strings.Repeat("{a.b,", maxNesting+1),
		"COLUMN = 1" + strings.Repeat("+1", maxOperators+1),
	} {
		if _, fault := Parse(source(text, PassFile), ColumnLogic); fault == nil || !strings.Contains(fault.Message, "more than") {
			t.Errorf("%.30s...: %v", text, fault)
		}
	}
}

func TestClock(t *testing.T) {
	day := func(year int, month time.Month, day int) time.Time {
		return time.Date(year, month, day, 0, 0, 0, 0, time.UTC)
	}
	settings := &views.Settings{RunDate: day(2024, 1, 31), Now: day(2025, 6, 1), FiscalDate: day(2023, 12, 31), FiscalDates: map[int]time.Time{7: day(2020, 2, 29)}}
	for _, c := range []struct {
		text          string
		controlRecord int
		want          int64
	}{
		{"RUNDAY(29)", 0, 20240229}, {"RUNMONTH(+1)", 0, 20240231}, {"RUNMONTH(-13)", 0, 20221231}, {"BATCHDATE(-1)", 0, 20250531},
		{"FISCALDAY()", 1, 20231231}, {"FISCALYEAR(1)", 7, 20210229}, {"RUNYEAR(8000)", 0, 0},
	} {
		tree, _ := ParseValue(source(c.text, Workbench))
		if got, ok := tree.(*Clock).Digits(settings, c.controlRecord); ok != (c.want != 0) || ok && got != c.want {
			t.Errorf("%s is %d, %t; want %d", c.text, got, ok, c.want)
		}
	}
}

// holds works out a condition whose names are true if the record spells them.
func holds(condition Expr, record string) bool {
	switch e := condition.(type) {
	case *Unary:
		return !holds(e.X, record)
	case *Binary:
		if e.Op == And {
			return holds(e.X, record) && holds(e.Y, record)
		}
		return holds(e.X, record) || holds(e.Y, record)
	}
	return strings.Contains(record, show(condition))
}

// TestFilters runs each filter for the four values of a and b, and lists those that it keeps.
func TestFilters(t *testing.T) {
	var stops func([]views.Statement) bool
	stops = func(statements []views.Statement) bool {
		for _, statement := range statements {
			s, isIf := statement.(*views.If)
			if !isIf || !s.Condition.Int.IsZero() && stops(s.Then) || s.Condition.Int.IsZero() && stops(s.Else) {
				return true
			}
		}
		return false
	}
	for text, want := range map[string]string{
		"":                                       " - a b ab",
		"SELECTIF(a)":                            " a ab",
		"SKIPIF(a)":                              " - b",
		"IF a THEN IF b THEN SELECT ENDIF ENDIF": " ab",
		"IF a THEN SELECT ELSE IF b THEN SELECT ENDIF ENDIF": " a b ab",
		"IF a THEN IF b THEN SKIP ENDIF ENDIF":               " - a b",
	} {
		tree, fault := Parse(source(text, PassFile), ExtractFilter)
		got := ""
		for _, record := range []string{"-", "a", "b", "ab"} {
			lowering := Lowering{Condition: func(e Expr) *views.Expr { return views.Truth(holds(e, record)) }}
			if !stops(lowering.Program(tree)) {
				got += " " + record
			}
		}
		if fault != nil || got != want {
			t.Errorf("%s keeps%s, want%s (%v)", text, got, want, fault)
		}
		if text == "" {
			continue
		}
		condition, fault := ParseCondition(source(text, PassFile))
		got = ""
		for _, record := range []string{"-", "a", "b", "ab"} {
			if holds(condition, record) {
				got += " " + record
			}
		}
		if fault != nil || got != want {
			t.Errorf("as one condition, %s keeps%s, want%s (%v)", text, got, want, fault)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, p := range programs {
		f.Add(p.text, p.dialect == PassFile, uint8(p.context))
	}
	f.Fuzz(func(t *testing.T, text string, inPassFile bool, context uint8) {
		dialect := Workbench
		if inPassFile {
			dialect = PassFile
		}
		tree, fault := Parse(source(text, dialect), Context(int(context)%len(contexts)))
		if fault != nil && (tree != nil || fault.Message == "" || fault.At.Line < 1 || fault.At.Line > 1+strings.Count(text, "\n")) {
			t.Fatalf("%s with %+v", show(tree), fault)
		}
	})
}
