package oracle

import (
	"fmt"
	"strings"
)

// A copybook's record has a kind and some common fields, then the group head or
// body, then a table whose entries countField counts, each with a table whose parts
// partsField counts, and then one more field.
const (
	countField, mostEntries = "items", 3
	partsField, mostParts   = "parts", 2
)

// entryName is the name of an entry of a table's field, or of its field under each if entry is 0.
func entryName(name string, entry, part int) string {
	name, _, _ = strings.Cut(name, "(")
	if entry == 0 {
		return name
	} else if part > 0 {
		return fmt.Sprintf("%s(%d,%d)", name, entry, part)
	}
	return fmt.Sprintf("%s(%d)", name, entry)
}

// groupFields are what a copybook has after the common fields.
func groupFields(d dice) []*field {
	fields := []*field{
		{name: "batch", shape: shape{number, 5, d.IntN(2)}, signed: true, group: "head"},
		{name: "batch_name", shape: shape{text, 4, 0}, group: "head"},
		{name: "fee", shape: shape{number, d.between(3, 20), 2}, signed: true, group: "body"},
		{name: "remark", shape: shape{text, d.between(1, 9), 0}, group: "body"},
		{name: countField, shape: shape{number, 1, 0}, sound: true, pool: []value{integer(0), integer(1), integer(2), integer(mostEntries)}},
		{name: partsField, shape: shape{number, 1, 0}, sound: true, pool: pick(d, []value{integer(mostParts)}, []value{integer(0), integer(1), integer(mostParts)})},
	}
	tags := (&field{shape: shape{text, 2, 0}}).pooled(d, 6).pool
	for entry := 1; entry <= mostEntries; entry++ {
		fields = append(fields,
			&field{name: entryName("price", entry, 0), shape: shape{number, 5, 2}, signed: true, group: "item", entry: entry},
			&field{name: entryName("tag", entry, 0), shape: shape{text, 2, 0}, group: "item", entry: entry, pool: tags})
		for part := 1; part <= mostParts; part++ {
			fields = append(fields, &field{name: entryName("weight", entry, part), shape: shape{number, 3, 1}, group: "item", entry: entry, part: part})
		}
	}
	return append(fields, &field{name: "tail", shape: shape{number, 3, 0}})
}

// has reports whether a record with these values of the earlier fields has the field.
func (f *field) has(values map[string]value) bool {
	switch f.group {
	case "head":
		return values["kind"].s == "H"
	case "body":
		return values["kind"].s == "D"
	case "item":
		return values[countField].reaches(f.entry) && values[partsField].reaches(f.part)
	}
	return true
}

func (f *file) copybookText() string {
	lines, group := []string{"01 REC."}, ""
	for _, field := range f.fields {
		if field.entry > 1 || field.part > 1 {
			continue
		}
		if field.group != group && field.group != "" {
			lines = append(lines, map[string]string{
				"head": "  05 HEAD.", "body": "  05 BODY REDEFINES HEAD.",
				"item": fmt.Sprintf("  05 ITEM OCCURS 0 TO %d DEPENDING ON ITEMS.", mostEntries),
			}[field.group])
		}
		level := "  05"
		group = field.group
		if group != "" {
			level = "    10"
		}
		if field.part > 0 {
			lines = append(lines, fmt.Sprintf("%s PART OCCURS 0 TO %d DEPENDING ON PARTS.", level, mostParts))
			level = "      15"
		}
		name := strings.ToUpper(strings.ReplaceAll(entryName(field.name, 0, 0), "_", "-"))
		lines = append(lines, fmt.Sprintf("%s %s %s.", level, name, f.picture(field)))
		if field.name == "kind" {
			lines = append(lines, "    88 IS-HEAD VALUE 'H'.")
		}
	}
	const margin = "       "
	text := margin + strings.Join(lines, "\n"+margin) + "\n"
	if f.tagged {
		return strings.ReplaceAll(text, "ITEM", ":TAG:")
	}
	return text
}

func (f *file) picture(field *field) string {
	s, digits, picture := f.stored[field.name], field.size, ""
	switch s.usage {
	case "text":
		return fmt.Sprintf("PIC X(%d)", s.length)
	case "national":
		return fmt.Sprintf("PIC N(%d)", s.length/2)
	case "float":
		return fmt.Sprint("COMP-", s.length/4)
	}
	if field.kind.hasLayout() {
		digits = len(s.layout)
	}
	if field.signed {
		picture = "S"
	}
	if digits > field.scale {
		picture += fmt.Sprintf("9(%d)", digits-field.scale)
	}
	if field.scale > 0 {
		picture += fmt.Sprintf("V9(%d)", field.scale)
	}
	if s.sign != "" {
		picture += " SIGN " + strings.ToUpper(strings.ReplaceAll(s.sign, "_", " "))
	}
	return "PIC " + picture + map[string]string{"packed": " COMP-3", "binary": " COMP"}[s.usage]
}

// laidOut puts a record's cells where the copybook has them.
func (f *file) laidOut(r *record) (data []byte) {
	sizes, areaEnd := f.groupSizes(), 0
	for _, field := range f.fields {
		if field.group == "head" && areaEnd == 0 {
			areaEnd = len(data) + max(sizes["head"], sizes["body"])
		}
		if field.name == countField {
			data = f.padded(data, areaEnd)
		}
		data = append(data, r.cells[field.name].raw...)
	}
	return data
}
