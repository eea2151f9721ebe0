package extractfile

import (
	"encoding/json"
	"regexp"
	"strconv"
	"strings"
)

// Version 1 stored views under the field names and constant numbers that the Go
// code had when it was released. This file rewrites them as version 2. It is
// frozen: it refers to nothing in the model, and must not follow the model's changes.

// version1Names gives, for each key whose number is a constant, the names of the numbers from 0 up.
var version1Names = map[string]string{
	"Op": "constant empty column add subtract multiply divide abs round compare contains begins_with ends_with " +
		"is_filled is_numeric is_empty and or not choose substring right pad concat recode regrain retype span " +
		"input slice decode prior carry source_file record_number lookup found otherwise unmatched fault apply",
	"Kind":           "text bytes number date real fraction condition",
	"Area":           "sk title_key dt ct not_extracted",
	"Aggregate":      "none sum count min max first last",
	"Subtotal":       "none sum count min max first last",
	"OnFault":        "fail tolerate blank ignore",
	"Relation":       "none less equal less_or_equal greater not_equal greater_or_equal",
	"Heading":        "same_page new_page none",
	"Framing":        "fixed variable measured lines csv",
	"Grain":          "day month year moment clock",
	"Collation":      "unicode ebcdic",
	"Rounding":       "half_away half_even cut",
	"Precision":      "exact decimal128",
	"Usage":          "text zoned packed sortable_packed binary sortable_binary bcd edited masked hex_float ieee_float national numeral calendar",
	"Sign":           "trailing leading trailing_separate leading_separate",
	"Justify":        "left centre right",
	"HeadingJustify": "left centre right",
}

// version1Kinds are those of a view. Every other Kind is that of a type.
const version1Kinds = "extract_only detail summary"

// upgrade rewrites the trees of a version 1 view.
func (v *viewJSON) upgrade() {
	if view, ok := v.View.(map[string]any); ok {
		view["Kind"] = nameOfNumber(view["Kind"], version1Kinds)
	}
	v.View, v.Cells = upgradeTree(v.View), upgradeTree(v.Cells)
}

var wordStart = regexp.MustCompile(`([a-z])([A-Z])`)

// upgradeTree spells keys such as PageBreak as page_break, and gives constants their names.
func upgradeTree(tree any) any {
	switch old := tree.(type) {
	case []any:
		for i := range old {
			old[i] = upgradeTree(old[i])
		}
	case map[string]any:
		object := map[string]any{}
		for key, content := range old {
			name := strings.ToLower(wordStart.ReplaceAllString(key, "${1}_${2}"))
			object[name] = upgradeTree(nameOfNumber(content, version1Names[key]))
		}
		upgradeExpr(object)
		return object
	}
	return tree
}

// nameOfNumber returns one of the names if the tree is its number, and otherwise the tree.
func nameOfNumber(tree any, names string) any {
	number, _ := tree.(json.Number)
	list := strings.Fields(names)
	if n, err := strconv.Atoi(string(number)); err == nil && n >= 0 && n < len(list) {
		return list[n]
	}
	return tree
}

// upgradeExpr gives an expression's Index and Length the keys of what they meant to its operation.
func upgradeExpr(e map[string]any) {
	rename := func(from, to string) {
		e[to] = e[from]
		delete(e, from)
	}
	switch e["op"] {
	case "column":
		rename("index", "column")
	case "substring":
		rename("index", "offset")
	case "is_filled":
		rename("index", "filler")
	case "round":
		rename("length", "digits")
	case "span":
		rename("index", "unit")
		e["unit"] = nameOfNumber(e["unit"], version1Names["Grain"])
	case "regrain":
		if e["index"] == json.Number("1") {
			e["op"] = "last_day"
			delete(e, "index")
		}
	}
}
