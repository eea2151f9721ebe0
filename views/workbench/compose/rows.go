package compose

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

func (c *composer) file(f File) int {
	id, fresh := c.id("LogicalFile", f.Name)
	if !fresh {
		return id
	}
	c.add("LogicalFile", Cells{"LOGFILEID": id, "NAME": f.Name})
	if f.Partitions == nil {
		f.Partitions = []string{f.Name}
	}
	for i, name := range f.Partitions {
		physical, fresh := c.id("PhysicalFile", name)
		if fresh {
			c.add("PhysicalFile", Cells{
				"PHYFILEID": physical, "NAME": name, "FILETYPECD": cmp.Or(f.Type, "DISK"), "ACCESSMETHODCD": "SEQIN", "DDNAMEINPUT": name, "DDNAMEOUTPUT": name,
			}, f.Cells)
		}
		c.add("LF-PF-Association", Cells{"LFPFASSOCID": c.idOf("LF-PF", f.Name+"."+name), "LOGFILEID": id, "PHYFILEID": physical, "PARTSEQNBR": i + 1})
	}
	return id
}

func (c *composer) record(r Record) {
	id, position := c.idOf("LogicalRecord", r.Name), 1
	c.add("LogicalRecord", Cells{"LOGRECID": id, "NAME": r.Name}, r.Cells)
	field := func(name string) int {
		if name == "" {
			return 0
		}
		return c.idOf("LRField", r.Name+"."+name)
	}
	for _, text := range r.Fields {
		name, words, _ := strings.Cut(text, " ")
		attributes, length := fieldCells.spell(words)
		c.add("LRField", Cells{"LRFIELDID": field(name), "LOGRECID": id, "NAME": name, "FIXEDSTARTPOS": position})
		c.add("LR-Field-Attribute", Cells{"LRFIELDID": field(name)}, attributes)
		c.formats[r.Name+"."+name] = words
		position += length
	}
	if r.Key != nil {
		c.add("LR-Index", Cells{"LRINDEXID": id, "LOGRECID": id, "EFFDATESTARTFLDID": field(r.From), "EFFDATEENDFLDID": field(r.To)})
	}
	for i, name := range r.Key {
		c.add("LR-IndexField", Cells{"LRINDEXID": id, "FLDSEQNBR": i + 1, "LRFIELDID": field(name)})
	}
}

// input returns the ID of a record's association with a file.
func (c *composer) input(record, file string) int {
	file = cmp.Or(file, record)
	id, fresh := c.id("LR-LF", record+"."+file)
	if fresh {
		c.add("LR-LF-Association", Cells{"LRLFASSOCID": id, "LOGRECID": c.idOf("LogicalRecord", record), "LOGFILEID": c.file(File{Name: file})})
	}
	return id
}

func (c *composer) lookup(l Lookup) {
	id, from := c.idOf("Lookup", l.Name), l.From
	c.add("Lookup", Cells{"LOOKUPID": id, "NAME": l.Name, "SRCLRID": c.idOf("LogicalRecord", from)})
	for i, step := range l.Steps {
		stepID := c.idOf("Lookup-Step", fmt.Sprint(l.Name, " ", i))
		c.add("Lookup-Step", Cells{
			"LOOKUPSTEPID": stepID, "LOOKUPID": id, "STEPSEQNBR": i + 1, "SRCLRID": c.idOf("LogicalRecord", from), "LRLFASSOCID": c.input(step.Record, step.File),
		})
		for k, text := range step.Key {
			part, words, _ := strings.Cut(text, " ")
			cells, _ := keyPartCells.spell(cmp.Or(words, c.formats[part]))
			if symbol, constant, isConstant := strings.Cut(part, "="); isConstant {
				cells["SYMBOLICNAME"], cells["VALUE"] = strings.TrimPrefix(symbol, "$"), constant
			} else {
				cells["LRFIELDID"] = c.idOf("LRField", part)
			}
			c.add("Lookup-Source-Key", Cells{"LOOKUPSTEPID": stepID, "KEYSEQNBR": k + 1}, cells)
		}
		from = step.Record
	}
}

// title returns the IDs of the lookup and the field that a column's Title names.
func (c *composer) title(column Column) (lookup, field int) {
	name, fieldName, _ := strings.Cut(column.Title, ".")
	i := slices.IndexFunc(c.Lookups, func(l Lookup) bool { return l.Name == name })
	if i < 0 {
		return 0, 0
	}
	steps := c.Lookups[i].Steps
	return c.idOf("Lookup", name), c.idOf("LRField", steps[len(steps)-1].Record+"."+fieldName)
}

func (c *composer) view(v View) {
	kind, media, _ := strings.Cut(cmp.Or(v.Type, "EXTR"), " ")
	own := Cells{"VIEWID": v.ID}
	c.add("View", own, Cells{
		"NAME": cmp.Or(v.Name, fmt.Sprint("View", v.ID)), "VIEWTYPECD": kind, "OUTPUTMEDIACD": cmp.Or(media, "FILE"),
		"EXTRACTFILEPARTNBR": 1, "PAGESIZE": 60, "LINESIZE": 80, "CONTROLRECID": 1,
	}, v.Cells)
	for i, text := range v.Header {
		c.add("View-HeaderFooter", own, Cells{"HEADERFOOTERIND": 1, "STDFUNCCD": "TEXT", "ROWNUMBER": 1, "COLNUMBER": i + 1, "ITEMTEXT": text, "LENGTH": len(text)})
	}
	columnID := func(i int) int { return c.idOf("View-Column", fmt.Sprint(v.ID, " ", i)) }
	for i, column := range v.Columns {
		c.column(column, Cells{"VIEWID": v.ID, "VIEWCOLUMNID": columnID(i)}, i+1)
	}
	write := "WRITE(SOURCE=VIEW,DEST=EXT=001)"
	if kind == "EXTR" {
		write = "WRITE(SOURCE=DATA,DEST=DEFAULT)"
	}
	for n, source := range v.Sources {
		id := c.idOf("View-Source", fmt.Sprint(v.ID, " ", n))
		c.add("View-Source", own, Cells{
			"VIEWSOURCEID": id, "SRCSEQNBR": n + 1, "INLRLFASSOCID": c.input(source.Record, source.File),
			"EXTRACTFILTLOGIC": source.Filter, "EXTRACTOUTPUTLOGIC": cmp.Or(source.Output, write),
		})
		for i, column := range v.Columns {
			lookup, field := c.title(column)
			c.add("View-Column-Source", own, Cells{
				"VIEWCOLUMNID": columnID(i), "VIEWSOURCEID": id, "SORTTITLELOOKUPID": lookup, "SORTTITLELRFIELDID": field,
				"EXTRACTCALCLOGIC": program(cmp.Or(source.Logic[i+1], column.Logic)),
			})
		}
	}
}

// program makes an assignment of a bare value, which has no = unless it gives a lookup a symbol.
func program(logic string) string {
	if logic == "" || strings.Contains(logic, "=") && !strings.Contains(logic, ";$") {
		return logic
	}
	return "COLUMN = " + logic
}

func (c *composer) column(column Column, ids Cells, number int) {
	area := "AREDT"
	switch {
	case column.Sort != "":
		area = "SORTK"
		key, _ := sortKeyCells.spell(column.Format)
		_, title := c.title(column)
		c.add("View-SortKey", ids, key, Cells{
			"KEYSEQNBR": number, "SORTSEQCD": column.Sort, "SORTBRKIND": 1, "SORTKEYLABEL": column.Heading, "SORTTITLELRFIELDID": title,
		}, column.KeyCells)
	case column.Subtotal != "" || column.Calculate != "":
		area = "ARECT"
	}
	attributes, _ := fieldCells.spell(column.Format)
	c.add("View-Column", ids, attributes, Cells{
		"COLUMNNUMBER": number, "EXTRACTAREACD": area, "VISIBLE": 1, "HDRLINE1": column.Heading,
		"SUBTOTALTYPECD": column.Subtotal, "FORMATCALCLOGIC": column.Calculate,
	}, column.Cells)
}
