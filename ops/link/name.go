package link

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// namePattern keeps a name fit to be a folder on any system, and one token of a subject.
var namePattern = regexp.MustCompile(`^[a-z0-9][a-z0-9_-]{0,62}$`)

// lastNumber is the highest run or try.
const lastNumber = 999_999_999

// ParseName reads the name of a site or an export, in which case counts for nothing.
func ParseName(text string) (string, error) {
	name := strings.ToLower(text)
	if !namePattern.MatchString(name) {
		return "", refuse("%q cannot be a name: use up to 63 letters, digits, - and _, starting with a letter or digit", text)
	}
	return name, nil
}

// Name is how one end knows a link: by the site at the other end, and the export that crosses it.
type Name struct {
	Site   string `json:"site"`
	Export string `json:"export"`
}

// Parse reads SITE/EXPORT.
func Parse(text string) (n Name, err error) {
	site, export, found := strings.Cut(text, "/")
	if !found {
		return n, refuse("%q is not SITE/EXPORT, such as leeds/sales", text)
	}
	if n.Site, err = ParseName(site); err == nil {
		n.Export, err = ParseName(export)
	}
	return n, err
}

func (n Name) String() string { return n.Site + "/" + n.Export }

func (n Name) key() string { return n.Site + "." + n.Export }

func (n Name) compare(m Name) int {
	return cmp.Or(cmp.Compare(n.Site, m.Site), cmp.Compare(n.Export, m.Export))
}

// Number is the place of a batch among those of its export.
type Number struct {
	Run int `json:"run"`
	Try int `json:"try"`
}

func (n Number) String() string { return fmt.Sprintf("run %d, try %d", n.Run, n.Try) }

func (n Number) key() string { return fmt.Sprintf("%d.%d", n.Run, n.Try) }

func (n Number) compare(m Number) int {
	return cmp.Or(cmp.Compare(n.Run, m.Run), cmp.Compare(n.Try, m.Try))
}

func (n Number) valid() bool { return min(n.Run, n.Try) >= 1 && max(n.Run, n.Try) <= lastNumber }

// ParseNumber reads a run or a try.
func ParseNumber(text string) (int, error) {
	n, err := strconv.Atoi(text)
	if err != nil || n < 1 || n > lastNumber {
		return 0, refuse("%q cannot be a run or a try: they count from 1 to %d", text, lastNumber)
	}
	return n, nil
}

// Range takes in both its ends. An end left at zero is open, so the zero Range holds everything.
type Range[T comparable] struct{ From, To T }

// ParseRange reads A, A..B, A.. or ..B.
func ParseRange[T comparable](text string, parse func(string) (T, error)) (r Range[T], err error) {
	from, to, found := strings.Cut(text, "..")
	if !found {
		r.From, err = parse(text)
		return Range[T]{r.From, r.From}, err
	}
	if from != "" {
		r.From, err = parse(from)
	}
	if to != "" && err == nil {
		r.To, err = parse(to)
	}
	return r, err
}

func (r Range[T]) holds(v T, compare func(T, T) int) bool {
	var open T
	return (r.From == open || compare(r.From, v) <= 0) && (r.To == open || compare(v, r.To) <= 0)
}

// Selection picks the messages or batches that lie in all its ranges.
type Selection struct {
	Links          Range[Name]
	Sites, Exports Range[string]
	Runs, Tries    Range[int]
}

func (s Selection) holds(name Name, n Number) bool {
	return s.Links.holds(name, Name.compare) && s.Sites.holds(name.Site, cmp.Compare) &&
		s.Exports.holds(name.Export, cmp.Compare) && s.Runs.holds(n.Run, cmp.Compare) && s.Tries.holds(n.Try, cmp.Compare)
}
