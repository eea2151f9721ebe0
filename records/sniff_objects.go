package records

import (
	"bufio"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/valyala/fastjson"
)

// sniffObjects takes JSON lines as a table, whose Headers are the paths of all their keys. Any line
// may bring another key, so it reads them all; but only those in the head become Rows.
func (b *body) sniffObjects(g *Guess) error {
	f := Framing{Kind: CSV, Container: JSONLines, Delimiter: ','}
	if err := b.frameObjects(&f); err != nil {
		return err
	}
	sampled, skip := len(b.head), b.cutter.(*dialect).skip
	lines := bufio.NewScanner(b.fromStart())
	lines.Buffer(nil, MaxLength)
	var parser fastjson.Parser
	keys := keyLister{holds: map[string]holding{}}
	var rows []map[string]string
	for lines.Scan() {
		object, err := parser.ParseBytes(lines.Bytes())
		// A line that is no object is left for a run to explain.
		if err == nil && !skip.Matches(lines.Bytes()) {
			keys.row = nil
			if sampled > 0 {
				keys.row = map[string]string{}
				rows = append(rows, keys.row)
			}
			keys.list(object, "")
		}
		if sampled -= len(lines.Bytes()) + 1; len(keys.paths) > mostKeys {
			return fmt.Errorf("the objects have more than %d different keys: list the fields by hand", mostKeys)
		}
	}
	g.Framing, g.Headers, g.Complete = f, keys.headers(), b.whole
	for _, cells := range rows {
		row := make([]string, len(g.Headers))
		for i, header := range g.Headers {
			row[i] = cells[header]
		}
		g.Rows = append(g.Rows, row)
	}
	switch {
	case lines.Err() != nil:
		return lines.Err()
	case len(g.Headers) == 0:
		return errors.New("no line is a JSON object with any keys")
	case slices.Contains(g.Headers, ""):
		return errors.New("an object has a key of no length, which no field can read")
	}
	return nil
}

// keyLister gathers the paths of keys, in the order first seen.
type keyLister struct {
	paths []string
	// holds says, for each path, what its values have been.
	holds map[string]holding
	// row, if set, takes the cells of the current line.
	row map[string]string
}

type holding struct{ members, other bool }

func (k *keyLister) list(object *fastjson.Value, prefix string) {
	object.GetObject().Visit(func(name []byte, content *fastjson.Value) {
		path := prefix + string(name)
		held, known := k.holds[path]
		if !known {
			k.paths = append(k.paths, path)
		}
		switch kind := content.Type(); {
		case kind == fastjson.TypeObject:
			held.members = held.members || content.GetObject().Len() > 0
		case kind != fastjson.TypeNull:
			held.other = true
		}
		k.holds[path] = held
		k.list(content, path+".")
		switch {
		case k.row == nil || content.Type() == fastjson.TypeNull:
		case content.Type() == fastjson.TypeString:
			k.row[path] = strings.TrimSpace(string(content.GetStringBytes()))
		case content.Type() == fastjson.TypeNumber:
			k.row[path] = string(withoutExponent(content.MarshalTo(nil)))
		default:
			k.row[path] = content.String()
		}
	})
}

// headers are the innermost paths. A key that holds an object in some lines and a value in others is taken whole.
func (k *keyLister) headers() []string {
	return slices.DeleteFunc(slices.Clone(k.paths), func(path string) bool {
		for at := range len(path) {
			if outer := k.holds[path[:at]]; path[at] == '.' && outer.members && outer.other {
				return true
			}
		}
		return k.holds[path].members && !k.holds[path].other
	})
}
