package function

import (
	"regexp"
	"strings"

	"github.com/onepass/onepass/internal/raw"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/views"
)

var aRegexp = Param{Name: `"regexp"`, Kind: Literal}

var patternFunctions = []*Function{Like, Matches, {
	Name: "EXTRACT", Params: []Param{aText, aRegexp},
	Gives: "the first match, or its first group if the pattern has groups; blank if nothing matches",
	rewrite: func(c *Call) (*views.Expr, *Mistake) {
		c.Args[0] = views.Recode(c.Args[0], value.UTF8)
		return checkRegexp(c)
	},
	result: likeFirst,
	kernel: func(c *Call) views.RoutineFunc { return newExtractor(spelt(c.Settings[0])).extract },
}}

// Matches tests whether a regular expression matches anywhere in some text.
var Matches = &Function{
	Name: "MATCHES", Params: []Param{aText, aRegexp},
	rewrite: checkRegexp, result: aCondition,
	kernel: func(c *Call) views.RoutineFunc {
		return newAutomaton(spelt(c.Settings[0]), c.Args[0].Type.Charset).test
	},
}

// Like tests the whole of some text against a pattern in which _ is any one character, and % any number of them.
var Like = &Function{
	Name: "LIKE", Params: []Param{aText, {Name: `"pattern"`, Kind: Literal}},
	rewrite: func(c *Call) (*views.Expr, *Mistake) {
		pattern := spelt(c.Settings[0])
		part := strings.Trim(pattern, "%")
		// CONTAINS and BEGINS_WITH are quicker, but would find a closing blank in the padding.
		switch plain := part != "" && !strings.ContainsAny(part, "%_") && !strings.HasSuffix(part, " "); {
		case plain && pattern == "%"+part+"%":
			return views.Match(views.OpContains, c.Args[0], views.Text(part, c.Collation)), nil
		case plain && pattern == part+"%":
			return views.Match(views.OpBeginsWith, c.Args[0], views.Text(part, c.Collation)), nil
		}
		if _, err := regexp.Compile(likeRegexp(pattern)); err != nil {
			return nil, mistakef(1, "%v", err)
		}
		return nil, nil
	},
	result: aCondition,
	kernel: func(c *Call) views.RoutineFunc {
		pattern := spelt(c.Settings[0])
		if t := newTemplate(pattern, c.Args[0].Type.Charset); t != nil {
			return t.test
		}
		return newAutomaton(likeRegexp(pattern), c.Args[0].Type.Charset).test
	},
}

func checkRegexp(c *Call) (*views.Expr, *Mistake) {
	if _, err := regexp.Compile(spelt(c.Settings[0])); err != nil {
		return nil, mistakef(1, "%v", err)
	}
	return nil, nil
}

// likeRegexp leaves the end open after a closing %, so that a match is known as early as it can be.
func likeRegexp(pattern string) string {
	closed := strings.TrimRight(pattern, "%")
	expression := "(?s)^" + strings.NewReplacer("%", ".*", "_", ".").Replace(regexp.QuoteMeta(closed))
	if closed == pattern {
		expression += "$"
	}
	return expression
}

// template is a LIKE pattern in which every byte has a fixed place, so that it is tested without a branch.
type template struct {
	// Under keep, the text's first words must be those wanted.
	want, keep [vector.Slack / 8]uint64
	length     int
	// open says that the text may be longer.
	open  bool
	blank byte
	// sifted is room for the rows whose first word matches.
	sifted [vector.Size]uint16
}

// newTemplate returns nil for a pattern that is none.
func newTemplate(pattern string, charset value.Charset) *template {
	fixed := strings.TrimRight(pattern, "%")
	stored, ok := charset.AppendEncoded(nil, []byte(fixed))
	if !ok || len(stored) > vector.Slack || strings.Contains(fixed, "%") || charset == value.UTF8 && strings.Contains(fixed, "_") {
		return nil
	}
	t := &template{length: len(stored), open: fixed != pattern, blank: charset.Blank()}
	anything, _ := charset.AppendEncoded(nil, []byte("_"))
	for i, b := range stored {
		if b != anything[0] {
			t.want[i/8] |= uint64(b) << (i % 8 * 8)
			t.keep[i/8] |= 0xFF << (i % 8 * 8)
		}
	}
	return t
}

func (t *template) test(dst *vector.Vector, args []*vector.Vector, rows vector.Rows, _ func(int, string)) {
	text, data, words := args[0], raw.Of(args[0].Data), (t.length+7)/8
	for _, row := range t.sift(dst, text, rows) {
		i := row % vector.Size
		start := text.Start[i]
		surplus := len(trim(text.Data[start:][:text.Len[i]], t.blank)) - t.length
		differs := raw.One[uint64](surplus < 0) | raw.One[uint64](surplus > 0)&^raw.One[uint64](t.open)
		for w, want := range t.want[:words] {
			differs |= data.Little(start+uint32(8*w))&t.keep[w] ^ want
		}
		dst.Low[i] = raw.One[int64](differs == 0)
	}
}

// sift gives all the rows 0, and lists those that their first word does not rule out.
func (t *template) sift(dst, text *vector.Vector, rows vector.Rows) vector.Rows {
	data, starts, results, keep, want, n := raw.Of(text.Data), text.Start, dst.Low, t.keep[0], t.want[0], uint(0)
	for _, row := range rows {
		results[row%vector.Size], t.sifted[n%vector.Size] = 0, row
		n += raw.One[uint](data.Little(starts[row%vector.Size])&keep == want)
	}
	return t.sifted[:n]
}
