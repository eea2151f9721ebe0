package copybook

import (
	"encoding/hex"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/onepass/onepass/internal/value"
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

// entry is what an item's clauses say, before the record is laid out.
type entry struct {
	level     int
	picture   token
	usage     usage
	sign      *value.SignPlace
	sync      bool
	blankZero bool
	redefines token
	// counter, from and through are names, each followed by those that qualify it.
	counter, from, through []token
	values                 []Range
}

type parser struct {
	options     Options
	diagnostics views.Diagnostics
	tokens      []token
	// end stands for the tokens after the last.
	end token
	// constants are the values of level-78 names.
	constants map[string]string
}

// records parses a copybook. Items that come before any level 01 make a record without a name.
func (p *parser) records(document views.Document) []*Item {
	before := len(p.diagnostics)
	p.end, p.constants = token{key: ".", text: "the end of the copybook", at: views.Position{File: document.Path}}, map[string]string{}
	var rules []rule
	for _, r := range p.options.Replacing {
		rules = append(rules, rule{from: pseudoText(r.From), to: pseudoText(r.To)})
	}
	e := &expander{parser: p}
	if !e.expand(document, rules) {
		return nil
	}
	p.tokens = e.expanded
	var records []*Item
	var last *Item
	const mostErrors = 100
	for len(p.tokens) > 0 && len(p.diagnostics) < mostErrors {
		it := p.entry()
		switch {
		case it == nil:
		case it.level == constantLevel && len(it.values) == 1:
			p.constants[strings.ToUpper(it.Name)] = it.values[0].From.Text
		case it.level == recordLevel || it.level == separateLevel:
			it.level, records, last = recordLevel, append(records, it), it
		case it.level > deepestLevel && last == nil:
			p.errorf(it.At, "a level %d must follow an item", it.level)
		case it.level == conditionLevel:
			last.Conditions = append(last.Conditions, Condition{Name: it.Name, At: it.At, Values: it.values})
		case it.level == renamesLevel:
			it.Renames, it.Overlaid, last = true, true, it
			records[len(records)-1].adopt(it)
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
	if len(records) == 0 && len(p.diagnostics) == before {
		p.errorf(p.end.at, "the copybook describes no items").Hint = "an item is like 05 AMOUNT PIC S9(7)V99 COMP-3."
	}
	return records
}

func (it *Item) adopt(child *Item) { child.parent, it.Children = it, append(it.Children, child) }

func (p *parser) peek() token {
	if len(p.tokens) == 0 {
		return p.end
	}
	return p.tokens[0]
}

// next takes a token, but never the period that ends the entry.
func (p *parser) next() token {
	t := p.peek()
	if t.key != "." {
		p.tokens = p.tokens[1:]
	}
	return t
}

// accept takes the next token if it is one of the words.
func (p *parser) accept(words ...string) bool {
	found := slices.Contains(words, p.peek().key)
	if found {
		p.next()
	}
	return found
}

// skip takes any of the words, which COBOL allows for readability.
func (p *parser) skip(words ...string) {
	for p.accept(words...) {
	}
}

// entry parses up to a period. It returns nil if that was no item, or had an error.
func (p *parser) entry() *Item {
	before := len(p.diagnostics)
	it := p.item()
	for p.peek().key != "." {
		p.next()
	}
	if len(p.tokens) > 0 {
		p.tokens = p.tokens[1:]
	}
	if len(p.diagnostics) > before {
		return nil
	}
	return it
}

func (p *parser) item() *Item {
	first := p.next()
	level, err := strconv.Atoi(first.key)
	switch {
	case slices.Contains([]string{".", "FD", "SD", "EXEC", "TITLE", "DATA", "FILE", "WORKING-STORAGE", "LINKAGE"}, first.key):
		return nil
	case err != nil || level < recordLevel || level > deepestLevel && !slices.Contains([]int{renamesLevel, separateLevel, constantLevel, conditionLevel}, level):
		p.errorf(first.at, "expected a level number, found %s", first.text).Hint = "a comment has * in column 7"
		return nil
	}
	it := &Item{At: first.at, entry: entry{level: level}}
	if name := p.peek(); name.key != "." && !p.startsClause(name) {
		if p.next(); name.key != "FILLER" {
			it.Name, it.At = name.text, name.at
			p.checkName(name)
		}
	}
	for before := len(p.diagnostics); p.peek().key != "." && len(p.diagnostics) == before; {
		p.clause(it)
	}
	if level == conditionLevel && (len(it.values) == 0 || it.Name == "") {
		p.errorf(it.At, "a level 88 needs a name and a VALUE")
	}
	return it
}

// startsClause reports whether the word after a level number starts a clause, and so is no name.
// Reserved words do serve as names, which shows in the PICTURE that follows them.
func (p *parser) startsClause(word token) bool {
	switch word.key {
	case "PIC", "PICTURE", "REDEFINES", "OCCURS", "USAGE":
		return true
	}
	return usageWords[word.key] != "" && strings.HasPrefix(word.key, "COMP")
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

// clauses holds the rule for each word that starts a clause, other than a usage.
var clauses map[string]func(p *parser, it *Item, word token)

func init() { // The rules refer to the table, to tell where a list of names ends.
	picture := func(p *parser, it *Item, _ token) { p.skip("IS"); it.picture = p.next() }
	sync := func(p *parser, it *Item, _ token) { p.skip("LEFT", "RIGHT"); it.sync = true }
	ignored := func(p *parser, _ *Item, _ token) { p.skip("RIGHT") }
	clauses = map[string]func(*parser, *Item, token){
		"PIC": picture, "PICTURE": picture,
		"USAGE": (*parser).usage, "GROUP-USAGE": (*parser).usage,
		"REDEFINES": func(p *parser, it *Item, _ token) { it.redefines = p.next() },
		"RENAMES":   (*parser).renames,
		"OCCURS":    (*parser).occurs, "DEPENDING": (*parser).depending,
		"ASCENDING": (*parser).indexes, "DESCENDING": (*parser).indexes, "INDEXED": (*parser).indexes,
		"SIGN": (*parser).sign, "LEADING": (*parser).sign, "TRAILING": (*parser).sign,
		"VALUE": (*parser).values, "VALUES": (*parser).values,
		"SYNC": sync, "SYNCHRONIZED": sync, "SYNCHRONISED": sync,
		"BLANK": func(p *parser, it *Item, _ token) { p.skip("WHEN", "ZERO", "ZEROS", "ZEROES"); it.blankZero = true },
		"DATE":  func(p *parser, _ *Item, _ token) { p.skip("FORMAT", "IS"); p.next() },
		"JUST":  ignored, "JUSTIFIED": ignored, "IS": ignored, "EXTERNAL": ignored, "GLOBAL": ignored, "VOLATILE": ignored,
	}
}

func (p *parser) clause(it *Item) {
	word := p.next()
	_, notNumber := strconv.Atoi(word.key)
	switch {
	case clauses[word.key] != nil:
		clauses[word.key](p, it, word)
	case usageWords[word.key] != "":
		it.usage = usageWords[word.key]
	case notNumber == nil && word.first:
		p.errorf(it.At, "%s has no period at its end", it.label())
	default:
		p.errorf(word.at, "%s is not a clause that an item can have", word.text).Hint =
			views.DidYouMean(word.text, append(usageNames(), slices.Sorted(maps.Keys(clauses))...))
	}
}

// usageNames lists COMP-3 before COMP, as the better suggestion for COMP3.
func usageNames() []string {
	names := slices.Sorted(maps.Keys(usageWords))
	slices.Reverse(names)
	return names
}

func (p *parser) usage(it *Item, _ token) {
	p.skip("IS")
	word := p.next()
	if it.usage = usageWords[word.key]; it.usage == "" {
		p.errorf(word.at, "unknown usage %s", word.text).Hint = views.DidYouMean(word.text, usageNames())
	}
}

func (p *parser) sign(it *Item, word token) {
	if word.key == "SIGN" {
		p.skip("IS")
		word = p.next()
	}
	place := value.Trailing
	switch separate := p.accept("SEPARATE"); {
	case word.key == "LEADING" && separate:
		place = value.LeadingSeparate
	case word.key == "LEADING":
		place = value.Leading
	case word.key == "TRAILING" && separate:
		place = value.TrailingSeparate
	case word.key != "TRAILING":
		p.errorf(word.at, "expected LEADING or TRAILING, found %s", word.text)
	}
	p.skip("CHARACTER")
	it.sign = &place
}

func (p *parser) occurs(it *Item, _ token) {
	count := p.next()
	if p.accept("TO") {
		count = p.next()
	}
	p.skip("TIMES")
	n, err := strconv.Atoi(p.constant(count.key))
	if err != nil || n < 1 || n > MaxRecordLength {
		p.errorf(count.at, "a table has from 1 to %d entries, not %s", MaxRecordLength, count.text)
	}
	it.Occurs = n
}

// constant returns the value of a level-78 name, and any other word as it is.
func (p *parser) constant(word string) string {
	if value, known := p.constants[word]; known {
		return value
	}
	return word
}

func (p *parser) depending(it *Item, _ token) {
	p.skip("ON")
	it.counter = p.qualifiedName()
}

func (p *parser) renames(it *Item, _ token) {
	if it.from = p.qualifiedName(); p.accept("THRU", "THROUGH") {
		it.through = p.qualifiedName()
	}
}

func (p *parser) qualifiedName() []token {
	names := []token{p.next()}
	for p.accept("OF", "IN") {
		names = append(names, p.next())
	}
	return names
}

// indexes passes over the keys and indexes of a table, which take no room in the record.
func (p *parser) indexes(*Item, token) {
	for !p.endsList() {
		p.next()
	}
}

// endsList reports whether the next token is past a list of names or values.
func (p *parser) endsList() bool {
	t := p.peek()
	return t.key == "." || t.key != "IS" && clauses[t.key] != nil || usageWords[t.key] != "" || p.startsEntry()
}

// startsEntry reports whether the next tokens look like a level number and a name, at the start of a line.
func (p *parser) startsEntry() bool {
	_, err := strconv.Atoi(p.peek().key)
	if err != nil || !p.peek().first || len(p.tokens) < 2 {
		return false
	}
	name := p.tokens[1].key
	_, figurative := figuratives[name]
	return strings.ContainsFunc(name, unicode.IsLetter) && !figurative && !slices.Contains([]string{"THRU", "THROUGH", "WHEN", "FALSE"}, name) &&
		clauses[name] == nil && usageWords[name] == ""
}

func (p *parser) values(it *Item, _ token) {
	p.skip("IS", "ARE")
	for before := len(p.diagnostics); !p.endsList() && len(p.diagnostics) == before; {
		if p.accept("WHEN", "FALSE") {
			p.skip("SET", "TO", "FALSE", "IS")
			p.literal()
			continue
		}
		values := Range{From: p.literal()}
		if p.accept("THRU", "THROUGH") {
			values.To = new(p.literal())
		}
		it.values = append(it.values, values)
	}
}

var figuratives = func() map[string]Literal {
	all := map[string]Literal{"ZEROES": {Text: "0", Numeric: true, Repeated: true}}
	for word, literal := range map[string]Literal{
		"ZERO": {Text: "0", Numeric: true}, "SPACE": {Text: " "}, "QUOTE": {Text: `"`},
		"HIGH-VALUE": {Text: "\xFF", Raw: true}, "LOW-VALUE": {Text: "\x00", Raw: true}, "NULL": {Text: "\x00", Raw: true},
	} {
		literal.Repeated = true
		all[word], all[word+"S"] = literal, literal
	}
	return all
}()

func (p *parser) literal() Literal {
	repeated := p.accept("ALL")
	t := p.next()
	literal, figurative := figuratives[t.key]
	switch {
	case figurative:
		return literal
	case t.key != "":
		literal = Literal{Text: strings.Replace(p.constant(t.key), ",", ".", 1), Numeric: true}
		if strings.HasPrefix(strings.TrimLeft(literal.Text, "+-"), ".") {
			literal.Text = strings.Replace(literal.Text, ".", "0.", 1)
		}
		if _, err := strconv.ParseFloat(literal.Text, 64); err != nil && p.constant(t.key) == t.key {
			p.errorf(t.at, "expected a value, found %s", t.text)
		}
	case strings.HasSuffix(t.prefix, "X"):
		stored, err := hex.DecodeString(t.text)
		if err != nil {
			p.errorf(t.at, "%s'%s' is not pairs of hex digits", t.prefix, t.text)
		}
		literal = Literal{Text: string(stored), Raw: true}
	default:
		literal.Text = t.text
	}
	literal.Repeated = repeated && literal.Text != ""
	return literal
}
