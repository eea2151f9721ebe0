package function

import (
	"regexp"
	"regexp/syntax"
	"unicode/utf8"

	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/vector/keys"
)

// extractor is the kernel of EXTRACT, for UTF-8 text and one thread.
//
// Package regexp takes about 300 ns on a short field, so the extractor runs it once for each shape of text.
// A text's shape is the text with each character replaced by the first one that the expression cannot tell from it.
// For `[A-Z]+ \d`, "INVOICE 4711" and "PAYMENT 0815" have one shape, and so match at the same offsets.
type extractor struct {
	pattern *regexp.Regexp
	classes *[256]byte
	shapes  *vector.Vector
	// coder numbers the shapes from 1, and matches has the start and end of the result for each.
	coder   *keys.Coder
	ids     keys.IDs
	matches [][2]uint32
}

// shapeMemory bounds the shapes that an extractor remembers.
const shapeMemory = 1 << 20

var shapeColumn = vector.Column{Type: value.Type{Kind: value.KindText, Charset: value.UTF8}}

// newExtractor takes an expression that is known to compile.
func newExtractor(expression string) *extractor {
	return &extractor{pattern: regexp.MustCompile(expression), classes: byteClasses(compileProgram(expression)), shapes: vector.New(shapeColumn)}
}

// byteClasses maps each ASCII character to the first one that every instruction of the program treats alike.
// Other bytes stand for themselves, and so do the line feed, which ^ and $ look for, and the blank, which keys ignore at their end.
func byteClasses(program *syntax.Prog) *[256]byte {
	classes, first := new([256]byte), map[string]byte{}
	for b := range classes {
		classes[b] = byte(b)
		if b >= utf8.RuneSelf || b == '\n' || b == ' ' {
			continue
		}
		answers := []byte{'0'}
		if syntax.IsWordChar(rune(b)) {
			answers[0] = '1'
		}
		for i := range program.Inst {
			if inst := &program.Inst[i]; len(inst.Rune) > 0 && inst.MatchRune(rune(b)) {
				answers = append(answers, '1')
			} else {
				answers = append(answers, '0')
			}
		}
		if earlier, known := first[string(answers)]; known {
			classes[b] = earlier
		} else {
			first[string(answers)] = byte(b)
		}
	}
	return classes
}

func (x *extractor) extract(dst *vector.Vector, args []*vector.Vector, rows vector.Rows, _ func(int, string)) {
	if x.coder == nil || x.coder.Memory() > shapeMemory {
		x.coder, x.matches = keys.NewCoder(vector.Schema{shapeColumn}), x.matches[:0]
	}
	text := args[0]
	x.shapes.Reset()
	translate(x.shapes, text, rows, x.classes, false)
	x.coder.Add([]*vector.Vector{x.shapes}, rows, &x.ids)
	dst.Data = text.Data
	for _, row := range rows {
		i := row % vector.Size
		if int(x.ids[i]) > len(x.matches) {
			x.matches = append(x.matches, x.locate(trim(text.Bytes(int(row)), ' ')))
		}
		match := x.matches[x.ids[i]-1]
		dst.Start[i], dst.Len[i] = text.Start[i]+match[0], match[1]-match[0]
	}
}

// locate returns the offsets of the first group of the first match, or of the match if there are no groups.
func (x *extractor) locate(text []byte) (offsets [2]uint32) {
	found, group := x.pattern.FindSubmatchIndex(text), min(1, x.pattern.NumSubexp())
	if found == nil || found[2*group] < 0 {
		return offsets
	}
	return [2]uint32{uint32(found[2*group]), uint32(found[2*group+1])}
}
