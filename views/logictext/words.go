package logictext

import (
	"maps"
	"slices"

	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/views"
)

// Operator is an operator as it is spelled, in capitals.
type Operator string

// The operators. Exports lack the last four: GenevaERS knows LIKE and MATCHES, but cannot run them.
const (
	Or             Operator = "OR"
	And            Operator = "AND"
	Not            Operator = "NOT"
	Equal          Operator = "="
	NotEqual       Operator = "<>"
	Less           Operator = "<"
	LessOrEqual    Operator = "<="
	Greater        Operator = ">"
	GreaterOrEqual Operator = ">="
	Contains       Operator = "CONTAINS"
	BeginsWith     Operator = "BEGINS_WITH"
	EndsWith       Operator = "ENDS_WITH"
	Concatenate    Operator = "&"
	Add            Operator = "+"
	Subtract       Operator = "-"
	Multiply       Operator = "*"
	Divide         Operator = "/"
	In             Operator = "IN"
	Between        Operator = "BETWEEN"
	Like           Operator = "LIKE"
	Matches        Operator = "MATCHES"
)

// level is how tightly an operator binds.
type level uint8

const (
	noLevel level = iota
	orLevel
	andLevel
	notLevel
	testLevel
	textLevel
	sumLevel
	productLevel
	signLevel
)

var binaryOperators = map[Operator]struct {
	level    level
	op       views.Op
	relation views.Relation
}{
	Or:             {orLevel, views.OpOr, 0},
	And:            {andLevel, views.OpAnd, 0},
	Equal:          {testLevel, views.OpCompare, views.Equal},
	NotEqual:       {testLevel, views.OpCompare, views.NotEqual},
	Less:           {testLevel, views.OpCompare, views.Less},
	LessOrEqual:    {testLevel, views.OpCompare, views.LessOrEqual},
	Greater:        {testLevel, views.OpCompare, views.Greater},
	GreaterOrEqual: {testLevel, views.OpCompare, views.GreaterOrEqual},
	Contains:       {testLevel, views.OpContains, 0},
	BeginsWith:     {testLevel, views.OpBeginsWith, 0},
	EndsWith:       {testLevel, views.OpEndsWith, 0},
	Concatenate:    {textLevel, views.OpConcat, 0},
	Add:            {sumLevel, views.OpAdd, 0},
	Subtract:       {sumLevel, views.OpSubtract, 0},
	Multiply:       {productLevel, views.OpMultiply, 0},
	Divide:         {productLevel, views.OpDivide, 0},
}

// Operation is the model's counterpart of a binary operator.
func (o Operator) Operation() views.Op { return binaryOperators[o].op }

// Relation is that of a comparison, and 0 for other operators.
func (o Operator) Relation() views.Relation { return binaryOperators[o].relation }

// Function is a function's name in capitals.
type Function string

// The functions that the parser knows. ISEMPTY and ISHIGHVALUES are for pass files alone. Those from LEFT
// on have these forms in exports; pass files take them from package function, with many more.
const (
	IsSpaces      Function = "ISSPACES"
	IsNull        Function = "ISNULL"
	IsNumeric     Function = "ISNUMERIC"
	IsHighValues  Function = "ISHIGHVALUES"
	IsEmpty       Function = "ISEMPTY"
	IsFound       Function = "ISFOUND"
	Current       Function = "CURRENT"
	Prior         Function = "PRIOR"
	All           Function = "ALL"
	Repeat        Function = "REPEAT"
	Left          Function = "LEFT"
	Right         Function = "RIGHT"
	Substring     Function = "SUBSTR"
	DaysBetween   Function = "DAYSBETWEEN"
	MonthsBetween Function = "MONTHSBETWEEN"
	YearsBetween  Function = "YEARSBETWEEN"
)

// operand is the form that a function's operands must have.
type operand uint8

const (
	anyValue operand = iota
	aField
	aLookup
	aString
)

type signature struct {
	// usage is shown with a wrong call.
	usage                    string
	operand                  operand
	operands, counts         int
	test                     bool
	passFileOnly, exportOnly bool
}

var functions = map[Function]signature{
	IsSpaces:      {usage: "(field)", operands: 1, test: true},
	IsNull:        {usage: "(field)", operands: 1, test: true},
	IsNumeric:     {usage: "(field)", operands: 1, test: true},
	IsHighValues:  {usage: "(field)", operands: 1, test: true, passFileOnly: true},
	IsEmpty:       {usage: "(value)", operands: 1, test: true, passFileOnly: true},
	IsFound:       {usage: "(lookup)", operand: aLookup, operands: 1, test: true},
	Current:       {usage: "(field)", operand: aField, operands: 1},
	Prior:         {usage: "(field)", operand: aField, operands: 1},
	All:           {usage: `("text")`, operand: aString, operands: 1},
	Repeat:        {usage: `("text", times)`, operand: aString, operands: 1, counts: 1},
	Left:          {usage: "(text, length)", operands: 1, counts: 1, exportOnly: true},
	Right:         {usage: "(text, length)", operands: 1, counts: 1, exportOnly: true},
	Substring:     {usage: "(text, start, length)", operands: 1, counts: 2, exportOnly: true},
	DaysBetween:   {usage: "(from, to)", operands: 2, exportOnly: true},
	MonthsBetween: {usage: "(from, to)", operands: 2, exportOnly: true},
	YearsBetween:  {usage: "(from, to)", operands: 2, exportOnly: true},
}

// SpanUnit is what DAYSBETWEEN, MONTHSBETWEEN or YEARSBETWEEN counts.
func (f Function) SpanUnit() value.Grain {
	switch f {
	case MonthsBetween:
		return value.Month
	case YearsBetween:
		return value.Year
	}
	return value.Day
}

// FunctionNames lists all that can stand before a parenthesis, for suggestions.
func FunctionNames() []string {
	names := append(slices.Collect(maps.Keys(clocks)), "DATE")
	for name, s := range functions {
		names = append(names, string(name))
		if s.test {
			names = append(names, "ISNOT"+string(name[len("IS"):]))
		}
	}
	slices.Sort(names)
	return names
}

var castUsages = map[string]value.Usage{
	"ALPHA": value.Text, "ZONED": value.Zoned, "PACKED": value.Packed, "BINARY": value.Binary,
	"BCD": value.BCD, "EDITED": value.Edited, "MASKED": value.Masked,
	"SPACKED": value.SortablePacked, "PSORT": value.SortablePacked,
	"SBINARY": value.SortableBinary, "BSORT": value.SortableBinary,
}

var dateLayouts = []string{
	"CCYYMMDD", "CCYYMM", "CCYY", "CCYYDDD", "YYMMDD", "YYDDD", "YY",
	"MMDDCCYY", "MMDDYY", "DDMMCCYY", "DDMMYY", "MMDD", "MM", "DD",
}

var wordOperators = []string{string(And), string(Or), string(Contains), string(BeginsWith), string(EndsWith)}

// reserved are the words that need braces to be names in a pass file.
var reserved = []string{"IF", "THEN", "ELSE", "ENDIF", "AND", "OR", "NOT"}

// foreignHints answer the habits of other languages.
var foreignHints = map[string]string{
	"==": "write =", "!=": "write <>", "&&": "write AND", "||": "write OR, or & to join text", "!": "write NOT",
	"IN":      `write a = "X" OR a = "Y"`,
	"BETWEEN": "write a >= low AND a <= high",
	"IS":      "write ISEMPTY(a), ISSPACES(a) or ISNUMERIC(a)",
	"ELSEIF":  "write ELSE IF, and end each IF with its own ENDIF",
	"ELIF":    "write ELSE IF, and end each IF with its own ENDIF",
	"NOT":     "write a <> b, or NOT before the whole comparison",
	".":       "a number has digits on both sides of its point, as in 0.5",
	"END":     "write ENDIF",
	"LIKE":    "use CONTAINS, BEGINS_WITH or ENDS_WITH",
	"MATCHES": "use CONTAINS, BEGINS_WITH or ENDS_WITH",
	"“":       `write straight quotes: "`, "”": `write straight quotes: "`,
}
