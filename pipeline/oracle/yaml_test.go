package oracle

import (
	"fmt"
	"strings"
)

// mapping is the entries of a YAML mapping, each as "key: value".
type mapping []string

func (m *mapping) add(key string, value any) { *m = append(*m, fmt.Sprint(key, ": ", value)) }

func (m *mapping) addIf(wanted bool, key string, value any) {
	if wanted {
		m.add(key, value)
	}
}

func (m mapping) String() string { return "{" + strings.Join(m, ", ") + "}" }

// block is the mapping of a file, a lookup or a view.
func (m mapping) block(name string) string {
	return "  " + name + ":\n    " + strings.Join(m, "\n    ") + "\n"
}

// list is a value within a block, with an item to a line.
func list(items []string) string { return "\n      - " + strings.Join(items, "\n      - ") }

func quoted(s string) string { return "'" + strings.ReplaceAll(s, "'", "''") + "'" }
