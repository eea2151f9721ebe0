package copybook

import (
	"encoding/hex"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/views"
)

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
		"JUST":  ignored, "JUSTIFIED": ignored, "IS": ignored, "EXTERNAL": ignored, "GLOBAL": ignored, "VOLATILE": ignored, "NATIVE": ignored,
		"BYTE-LENGTH": (*parser).byteLength,
	}
}

func (p *parser) clause(it *Item) {
	word := p.next()
	switch {
	case clauses[word.key] != nil:
		clauses[word.key](p, it, word)
	case usageWords[word.key] != "":
		it.usage = usageWords[word.key]
	case word.mayBeLevel():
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
	it.usage = usageWords[word.key]
	if it.usage == "" {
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
	if count.key == "UNBOUNDED" {
		it.Occurs, it.Unbounded = mostUnbounded, true
		return
	}
	n, err := p.wholeNumber(count.key)
	if err != nil || n < 1 || n > MaxRecordLength {
		p.errorf(count.at, "a table has from 1 to %d entries, not %s", MaxRecordLength, count.text)
	}
	it.Occurs = n
}

func (p *parser) byteLength(it *Item, _ token) {
	p.skip("IS")
	length := p.next()
	var err error
	if it.byteLength, err = p.wholeNumber(length.key); err != nil || it.byteLength < 1 || it.byteLength > MaxRecordLength {
		p.errorf(length.at, "BYTE-LENGTH is from 1 to %d, not %s", MaxRecordLength, length.text)
	}
}

func (p *parser) depending(it *Item, _ token) {
	p.skip("ON")
	it.counter = p.qualifiedName()
}

func (p *parser) renames(it *Item, _ token) {
	it.from = p.qualifiedName()
	if p.accept("THRU", "THROUGH") {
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
	if !p.peek().mayBeLevel() || len(p.tokens) < 2 {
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
		p.splitValues(it)
		values := Range{From: p.literal()}
		if p.accept("THRU", "THROUGH") {
			p.splitValues(it)
			values.To = new(p.literal())
		}
		it.values = append(it.values, values)
	}
}

// splitValues makes several tokens of the next, if it is values with commas but no blanks between them.
func (p *parser) splitValues(it *Item) {
	t := p.peek()
	if p.options.DecimalComma || !strings.Contains(t.key, ",") {
		return
	}
	if strings.Count(t.key, ",") == 1 && !strings.Contains(t.key, ".") {
		it.commaValue = t
	}
	var parts []token
	for part := range strings.FieldsFuncSeq(t.key, func(r rune) bool { return r == ',' }) {
		parts = append(parts, token{text: part, key: part, at: t.at})
	}
	p.split, p.tokens = parts, p.tokens[1:]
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
	constant, isConstant := p.constants[t.key]
	switch {
	case figurative:
		return literal
	case isConstant:
		literal = constant
	case t.key != "":
		literal = Literal{Text: strings.Replace(t.key, ",", ".", 1), Numeric: true}
		if strings.HasPrefix(strings.TrimLeft(literal.Text, "+-"), ".") {
			literal.Text = strings.Replace(literal.Text, ".", "0.", 1)
		}
		if _, err := strconv.ParseFloat(literal.Text, 64); err != nil {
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
	literal.Repeated = (literal.Repeated || repeated) && literal.Text != ""
	return literal
}
