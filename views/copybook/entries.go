package copybook

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/views"
)

// The levels with a meaning of their own.
const (
	recordLevel    = 1
	deepestLevel   = 49
	renamesLevel   = 66
	separateLevel  = 77
	constantLevel  = 78
	conditionLevel = 88
)

func isLevel(n int) bool {
	return n >= recordLevel && n <= deepestLevel || n == renamesLevel || n == separateLevel || n == constantLevel || n == conditionLevel
}

// programWords start the sentences of a program that are found among a copybook's entries, and describe no item.
var programWords = []string{"FD", "SD", "DATA", "FILE", "WORKING-STORAGE", "LINKAGE"}

// entry is what an item's clauses say, before the record is laid out.
type entry struct {
	level     int
	picture   token
	usage     usage
	sign      *value.SignPlace
	sync      bool
	blankZero bool
	// byteLength is that of a UTF-8 item, if it is not four for each character.
	byteLength int
	// commaValue is a value such as 1,2, which has been taken for two.
	commaValue token
	redefines  token
	// counter, from and through are names, each followed by those that qualify it.
	counter, from, through []token
	values                 []Range
}

type parser struct {
	stream
	options     Options
	diagnostics views.Diagnostics
	// constants are the values of level-78 names, in capitals.
	constants map[string]Literal
	// commaShown and pointShown say which decimal marks the pictures have shown.
	commaShown, pointShown bool
}

func (p *parser) errorf(at views.Position, format string, args ...any) *views.Diagnostic {
	p.diagnostics = append(p.diagnostics, views.Diagnostic{At: at, Message: fmt.Sprintf(format, args...)})
	return &p.diagnostics[len(p.diagnostics)-1]
}

// records parses a copybook.
func (p *parser) records(document views.Document) []*Item {
	before := len(p.diagnostics)
	p.end = token{key: ".", text: "the end of the copybook", at: views.Position{File: document.Path}}
	p.constants = map[string]Literal{}
	var rules []rule
	for _, r := range p.options.Replacing {
		rules = append(rules, rule{from: pseudoText(r.From), to: pseudoText(r.To)})
	}
	e := &expander{parser: p}
	if !e.expand(document, rules) {
		return nil
	}
	p.tokens = e.expanded
	records := p.tree()
	if len(records) == 0 && len(p.diagnostics) == before {
		p.errorf(p.end.at, "the copybook describes no items").Hint = "an item is like 05 AMOUNT PIC S9(7)V99 COMP-3."
	}
	return records
}

// tree parses the entries, and nests them by level. Items that come before any level 01 make a record without a name.
func (p *parser) tree() (records []*Item) {
	const mostErrors = 100
	var last *Item
	for len(p.tokens) > 0 && len(p.diagnostics) < mostErrors {
		it := p.entry()
		switch {
		case it == nil:
		case it.level == constantLevel:
			p.constants[strings.ToUpper(it.Name)] = it.values[0].From
		case it.level == recordLevel || it.level == separateLevel:
			it.level = recordLevel
			records = append(records, it)
			last = it
		case it.level > deepestLevel && last == nil:
			p.errorf(it.At, "a level %d must follow an item", it.level)
		case it.level == conditionLevel && it.commaValue.key != "" && strings.ContainsAny(last.picture.key, "V,"):
			p.errorf(it.commaValue.at, "%s may be one value or two", it.commaValue.text).Hint = `put a blank after the comma, or give the file decimal: ","`
		case it.level == conditionLevel:
			last.Conditions = append(last.Conditions, Condition{Name: it.Name, At: it.At, Values: it.values})
		case it.level == renamesLevel:
			it.Renames, it.Overlaid = true, true
			records[len(records)-1].adopt(it)
			last = it
		default:
			if last == nil {
				last = &Item{At: it.At, entry: entry{level: recordLevel}}
				records = append(records, last)
			}
			for last.level >= it.level {
				last = last.parent
			}
			last.adopt(it)
			last = it
		}
	}
	return records
}

func (it *Item) adopt(child *Item) {
	child.parent = it
	it.Children = append(it.Children, child)
}

// entry parses up to a period. It returns nil if that was no item, or had an error.
func (p *parser) entry() *Item {
	before := len(p.diagnostics)
	it := p.item()
	for !p.atPeriod() {
		p.next()
	}
	p.take()
	if len(p.diagnostics) > before {
		return nil
	}
	return it
}

func (p *parser) item() *Item {
	first := p.next()
	level, err := strconv.Atoi(first.key)
	switch {
	case first.key == "." || slices.Contains(programWords, first.key):
		return nil
	case err != nil || !isLevel(level):
		p.errorf(first.at, "expected a level number, found %s", first.text).Hint = "if the line is a remark, give it * in column 7; if it is an entry or part of one, that would move every field after it"
		return nil
	}
	it := &Item{At: first.at, entry: entry{level: level}}
	if name := p.peek(); name.key != "." && !p.startsClause(level) {
		p.next()
		if name.key != "FILLER" {
			it.Name, it.At = name.text, name.at
			p.checkName(name)
		}
	}
	before := len(p.diagnostics)
	for !p.atPeriod() && len(p.diagnostics) == before {
		p.clause(it)
	}
	if (level == conditionLevel || level == constantLevel) && (len(it.values) == 0 || it.Name == "") {
		p.errorf(it.At, "a level %d needs a name and a VALUE", level)
	} else if level == constantLevel && len(it.values) > 1 && len(p.diagnostics) == before {
		p.errorf(it.At, "a level 78 has one value")
	}
	return it
}

// startsClause reports whether the word after a level number starts a clause, and so is no name.
// Reserved words do serve as names, which shows in what follows them.
func (p *parser) startsClause(level int) bool {
	entry := p.tokens
	if end := phraseAt(entry, "."); end >= 0 {
		entry = entry[:end]
	}
	word, next, picture, usage := entry[0].key, ".", "", usage("")
	if len(entry) > 1 {
		next = entry[1].key
	}
	for i, t := range entry {
		switch {
		case i > 0 && usageWords[t.key] != "":
			usage = usageWords[t.key]
		case picture == "" && i > 0 && t.key != "IS" && slices.Contains([]string{"PIC", "PICTURE", "IS"}, entry[i-1].key) && clauses[t.key] == nil:
			picture = t.key
		}
	}
	numeric := picture != "" && !strings.ContainsAny(picture, "XA")
	switch word {
	case "PIC", "PICTURE", "REDEFINES", "OCCURS", "USAGE", "GROUP-USAGE":
		return true
	case "SIGN":
		return next == "IS" || next == "LEADING" || next == "TRAILING"
	case "LEADING", "TRAILING":
		return next == "SEPARATE" || strings.HasPrefix(picture, "S") && usage == ""
	case "SYNC", "SYNCHRONIZED", "SYNCHRONISED":
		return usage != "" && usage != display && usage != packed
	case "BLANK":
		return next == "WHEN" || strings.HasPrefix(next, "ZERO")
	case "VALUE", "VALUES":
		return next == "IS" || next != "." && clauses[next] == nil && usageWords[next] == ""
	case "INDEX", "POINTER":
		below := 0
		if len(entry)+1 < len(p.tokens) {
			below, _ = strconv.Atoi(p.tokens[len(entry)+1].key)
		}
		return picture == "" && usage == "" && (below <= level || below > deepestLevel)
	case "BINARY", "NATIONAL":
		return usage == "" && (numeric || picture == "")
	}
	return usageWords[word] != "" && word != "DISPLAY"
}

func (p *parser) checkName(name token) {
	const longest = 63
	foreign := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_#@$", r)
	}
	switch {
	case strings.ContainsAny(name.text, ":()"):
		p.errorf(name.at, "%s has a tag that has not been replaced", name.text).Hint = `give the file replacing, as in replacing: {":TAG:": CUSTOMER}`
	case name.key == "" || len(name.text) > longest || strings.ContainsFunc(name.text, foreign):
		p.errorf(name.at, "%s is not a COBOL name", name.text).Hint = "a name has up to 63 letters, digits and hyphens"
	}
}

// wholeNumber reads a count or a length, which may be the name of a level-78 constant.
func (p *parser) wholeNumber(word string) (int, error) {
	if constant, known := p.constants[word]; known {
		word = constant.Text
	}
	return strconv.Atoi(word)
}
