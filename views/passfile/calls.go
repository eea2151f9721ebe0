package passfile

import (
	"cmp"
	"maps"
	"slices"

	"github.com/onepass/onepass/views"
	"github.com/onepass/onepass/views/function"
	"github.com/onepass/onepass/views/logictext"
)

// call lowers a call that gives a value.
func (s *scope) call(e *logictext.Call) *views.Expr {
	if _, seesRows := rowFunctions[e.Function]; seesRows {
		return s.rowFunction(e)
	}
	switch e.Function {
	case "DEPTH":
		return s.depth(e)
	case logictext.Repeat:
		return s.text(e.Args[0].(*logictext.String), e.Counts[0])
	case logictext.All:
		s.errorf(e.Position(), "ALL needs a field to be compared with, or a column with a length").Hint = `REPEAT("text", times) says how long it is`
		return nil
	case logictext.Current, logictext.Prior:
		if x := s.value(e.Args[0]); x != nil {
			s.errorf(e.Position(), "%s needs a field of the record", e.Function)
		}
		return nil
	}
	switch f := function.Named(string(e.Function)); {
	case f == nil || f.Gives == "":
		s.unknownFunction(e)
	case !f.Takes(len(e.Args)):
		s.errorf(e.Position(), "wrong number of arguments").Hint = "write " + f.Usage()
	default:
		return s.build(f, e.Position(), s.arguments(f, e.Args), e.Args)
	}
	return nil
}

// isCall reports whether a name with subscripts, such as MOD(7, 3), is a call. It is, unless it can be an entry of a table.
func (s *scope) isCall(n *logictext.Name) bool {
	switch {
	case n.AsCall() == nil || s.knows(n.String()):
		return false
	case s.file == nil:
		return true
	}
	items := s.file.named(n.Field)
	return function.Named(string(n.AsCall().Function)) != nil && !slices.ContainsFunc(items, func(it *item) bool { return len(it.bounds) > 0 })
}

// arguments lowers each argument as its parameter asks.
func (s *scope) arguments(f *function.Function, trees []logictext.Expr) []*views.Expr {
	args := make([]*views.Expr, len(trees))
	for i, tree := range trees {
		if kind := f.Param(i).Kind; kind == function.Date || kind == function.Day {
			args[i] = s.anyDate(tree)
		} else {
			args[i] = s.value(tree)
		}
	}
	kind := f.Param(0).Kind
	if (kind == function.Alike || kind == function.Alternative) && !s.makeAlike(f.Name, args, trees) {
		args[0] = nil
	}
	for i, x := range args[:len(args)-1] {
		if kind == function.Alternative && x != nil && len(s.allFound.Joins(x)) > 0 {
			args[i] = views.Otherwise(x, views.Empty(x.Type))
		}
	}
	return args
}

// build applies a function to some lowered arguments, and reports a mistake at the one that has it.
func (s *scope) build(f *function.Function, at views.Position, args []*views.Expr, trees []logictext.Expr) *views.Expr {
	if slices.Contains(args, nil) {
		return nil
	}
	site := function.CallSite{At: at, Collation: s.collation}
	if s.file != nil {
		site.Point, site.Thousands = s.file.point, s.file.thousands
		if s.file.spec.Invalid.value == "empty" {
			site.Invalid = views.Blank
		}
	}
	x, mistake := f.Build(site, args...)
	if mistake == nil {
		return s.bounded(x, at)
	}
	if trees != nil {
		at = trees[mistake.Argument].Position()
	}
	if mistake.Wanted == "" {
		s.errorf(at, "%s: %s", f.Name, mistake.Hint)
	} else {
		s.errorf(at, "%s needs %s here, not %s", f.Name, mistake.Wanted, describe(args[mistake.Argument])).Hint = mistake.Hint
	}
	return nil
}

// foreignFunctions say what to write for the functions of SQL and of spreadsheets.
var foreignFunctions = map[logictext.Function]string{
	"SUM": "a column is totalled by its aggregate key", "COUNT": "a column is totalled by its aggregate key", "AVG": "a column is totalled by its aggregate key",
	"MIN": "write LEAST(a, b), or give a column aggregate: min", "MAX": "write GREATEST(a, b), or give a column aggregate: max",
	"ROW_NUMBER": "write ROW()", "LAG": "write PREVIOUS", "LEAD": "write NEXT", "MEDIAN": "give a column aggregate: median", "AVERAGE": "give a column aggregate: average",
	"NVL": "write COALESCE", "IFNULL": "write COALESCE", "IIF": "write CASE WHEN ... THEN ... ELSE ... END",
	"RTRIM": "trailing blanks count for nothing", "LTRIM": "write TRIM", "CONCAT": "& joins text", "CONCATENATE": "& joins text",
	"LEN": "write LENGTH", "MID": "write SUBSTR", "SUBSTRING": "write SUBSTR", "INSTR": "write POSITION", "SPLIT_PART": "write SPLIT",
	"TO_CHAR": "write TEXT", "TO_NUMBER": "write NUMBER", "TO_DATE": "write DATE", "EOMONTH": "write MONTHEND", "LAST_DAY": "write MONTHEND",
}

func (s *scope) unknownFunction(e *logictext.Call) {
	name, names := string(e.Function), append(logictext.FunctionNames(), "DEPTH")
	for _, f := range function.Callable() {
		names = append(names, f.Name)
	}
	for _, name := range slices.Sorted(maps.Keys(rowFunctions)) {
		names = append(names, string(name))
	}
	hint := cmp.Or(foreignFunctions[e.Function], s.suggest(name, names))
	if s.file != nil && slices.ContainsFunc(s.file.named(name), func(it *item) bool { return len(it.bounds) > 0 }) {
		hint = "the subscripts of a table are constants; each gives a row for every entry"
	}
	s.errorf(e.Position(), "unknown function %s", name).Hint = hint
}
