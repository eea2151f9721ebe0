package export

import (
	"cmp"
	"math"
	"strings"

	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/views"
)

const (
	maxViewID = 1<<30 - 1 // an extract record holds twice the ID
	// MaxWorkFile is the greatest n of EXTRnnn.
	MaxWorkFile = 9999
	maxColumns  = 10_000
	maxSources  = 200
	maxPageRows = 1000
)

var (
	kinds = map[string]views.Kind{
		"EXTR": views.ExtractOnly, "COPY": views.ExtractOnly, "DETL": views.Detail, "SUMRY": views.Summary, "DTMRG": views.Summary,
	}
	media      = map[string]views.HostMedia{"": views.HostFile, "FILE": views.HostFile, "DELIM": views.HostDelimited, "HCOPY": views.HostReport}
	delimiters = map[string]rune{
		"TAB": '\t', "PIPE": '|', "CTRLA": 1, "FIXED": 0, "SLASH": '/', "BLASH": '\\', "COLON": ':', "SCOLN": ';', "TILDE": '~',
	}
	descending  = map[string]bool{"": false, "ASCND": false, "DSCND": true}
	shownAsData = map[string]bool{"": false, "CAT": false, "ASDTA": true}
	quotes      = map[string]rune{"DBLQT": '"', "SNGLQ": '\''}
	areas       = map[string]views.Area{"AREDT": views.DT, "SORTK": views.SK, "ARECT": views.CT}
	subtotals   = map[string]views.HostSubtotal{
		"": views.HostNone, "NONE": views.HostNone, "SUM": views.HostSum,
		"MAX": views.HostMax, "MIN": views.HostMin, "FIRST": views.HostFirst, "LAST": views.HostLast,
		"DMAX": views.HostDetailMax, "DMIN": views.HostDetailMin, "DFRST": views.HostDetailFirst, "DLAST": views.HostDetailLast,
		"DCALC": views.HostDetailCalc, "BCALC": views.HostBreakCalc, "RCALC": views.HostRecalc,
	}
)

func (l *linker) view(from *row) *View {
	v := &View{Entity: from.entity("VIEWID"), ControlRecord: from.id("CONTROLRECID"), Aggregates: from.flag("EXTRACTSUMMARYIND")}
	r := reading{from, &v.Entity}
	r.number("VIEWID", 1, maxViewID)
	v.Kind = oneOf(r, "VIEWTYPECD", kinds)
	v.Output = optional(r, "LFPFASSOCID", l.outputs)
	v.ExtractLimit = int64(r.number("EXTRACTMAXRECCNT", 0, math.MaxInt))
	v.Host.Media = oneOf(r, "OUTPUTMEDIACD", media)
	if v.Formatted() {
		l.formatPhase(r, v)
	}
	columnRows := l.children(from, "View-Column", "VIEWID", "COLUMNNUMBER")
	sourceRows := l.children(from, "View-Source", "VIEWID", "SRCSEQNBR")
	if len(columnRows) > maxColumns || len(sourceRows) > maxSources || len(sourceRows) == 0 {
		r.refuse("VIEWID", "", "a view has at most %d columns and 1 to %d sources, and this has %d and %d", maxColumns, maxSources, len(columnRows), len(sourceRows))
		return v
	}
	columns := l.columnsAndKeys(from, v, columnRows)
	for _, sourceRow := range sourceRows {
		v.Sources = append(v.Sources, l.source(reading{sourceRow, &v.Entity}, columns, len(v.Columns)))
	}
	return v
}

// columnsAndKeys gives a view both, and returns the columns by ID.
func (l *linker) columnsAndKeys(from *row, v *View, columnRows []*row) map[int]*Column {
	columns := map[int]*Column{}
	for i, columnRow := range columnRows {
		c := column(reading{columnRow, &v.Entity}, i+1)
		v.Columns = append(v.Columns, c)
		columns[columnRow.id("VIEWCOLUMNID")] = c
	}
	for _, keyRow := range l.children(from, "View-SortKey", "VIEWID", "KEYSEQNBR") {
		if key := l.sortKey(reading{keyRow, &v.Entity}, columns); key != nil {
			key.Host.SubtotalLabel = columnRows[key.Column.Number-1].text("SUBTLABEL")
			v.Keys = append(v.Keys, key)
		}
	}
	for i, c := range v.Columns {
		if c.Area == views.SK && c.Key == nil && v.Formatted() {
			reading{columnRows[i], &v.Entity}.refuse("EXTRACTAREACD", "", "column %d is in the sort key area, but is no sort key", c.Number)
		}
	}
	return columns
}

func (l *linker) formatPhase(r reading, v *View) {
	v.FormatFilter = r.logic("FORMATFILTLOGIC")
	v.FormatExit = optional(r, "FORMATEXITID", l.exits)
	v.WorkFile = r.number("EXTRACTFILEPARTNBR", 0, MaxWorkFile)
	host := &v.Host
	if v.FormatExit != nil {
		host.ExitStartup = strings.TrimRight(r.text("FORMATEXITSTARTUP"), " ")
	}
	host.Limit = int64(r.number("OUTPUTMAXRECCNT", 0, math.MaxInt))
	host.InheritBlanks = r.code("VIEWTYPECD") == "DTMRG"
	switch host.Media {
	case views.HostDelimited:
		delimiter, listed := delimiters[r.code("FILEFLDDELIMCD")]
		if !listed {
			delimiter = ','
		}
		host.Delimiter, host.Quote = delimiter, quotes[r.code("FILESTRDELIMCD")]
		host.HeaderRow = r.flag("DELIMHEADERROWIND")
	case views.HostReport:
		host.PageSize = r.number("PAGESIZE", 0, math.MaxInt32)
		host.LineSize = r.number("LINESIZE", 0, math.MaxInt32)
		host.ZeroSuppress = r.flag("ZEROSUPPRESSIND")
		host.Owner = cmp.Or(r.code("LASTMODUSERID"), r.code("CREATEDUSERID"))
		if control := l.controlRecords[v.ControlRecord]; control != nil {
			host.Company = control.Name
		}
		for _, itemRow := range l.children(r.row, "View-HeaderFooter", "VIEWID", "ROWNUMBER") {
			if item := marginItem(reading{itemRow, r.owner}); itemRow.flag("HEADERFOOTERIND") {
				host.Header = append(host.Header, item)
			} else {
				host.Footer = append(host.Footer, item)
			}
		}
	}
}

func marginItem(r reading) views.HostItem {
	return views.HostItem{
		Function: r.code("STDFUNCCD"), Row: r.number("ROWNUMBER", 1, maxPageRows), Order: r.id("COLNUMBER"),
		Justify: oneOf(r, "JUSTIFYCD", justifications), Text: r.text("ITEMTEXT"), Length: r.number("LENGTH", 0, MaxLength),
	}
}

func column(r reading, number int) *Column {
	c := &Column{
		At: r.at, Number: number, Format: r.format(fieldCells), Area: oneOf(r, "EXTRACTAREACD", areas),
		Hidden: !r.flag("VISIBLE"), Calculation: r.logic("FORMATCALCLOGIC"),
		Host: views.HostColumn{
			Spaces: r.number("SPACESBEFORECOLUMN", 0, MaxLength), Subtotal: oneOf(r, "SUBTOTALTYPECD", subtotals),
			Headings: [3]string{r.text("HDRLINE1"), r.text("HDRLINE2"), r.text("HDRLINE3")}, HeadingJustify: value.Centre,
		},
	}
	if r.id("COLUMNNUMBER") != number {
		r.refuse("COLUMNNUMBER", "columns count from 1, without gaps", "column %d has the number %q", number, r.code("COLUMNNUMBER"))
	}
	c.Format.Mask = value.Mask(r.code("RPTMASK"))
	c.Format.Justify = oneOf(r, "JUSTIFYCD", justifications)
	if r.code("HDRJUSTIFYCD") != "" {
		c.Host.HeadingJustify = oneOf(r, "HDRJUSTIFYCD", justifications)
	}
	return c
}

func (l *linker) sortKey(r reading, columns map[int]*Column) *SortKey {
	c := required(r, "VIEWCOLUMNID", columns)
	if c == nil {
		return nil
	}
	if c.Area != views.SK || c.Key != nil {
		r.refuse("VIEWCOLUMNID", "", "column %d must be in the sort key area, and be a key only once", c.Number)
	}
	c.Key = &SortKey{
		Column: c, Descending: oneOf(r, "SORTSEQCD", descending),
		Title: optional(r, "SORTTITLELRFIELDID", l.fields),
		Host: views.HostKey{
			Format: r.format(sortKeyCells), Label: strings.TrimSpace(r.text("SORTKEYLABEL")), Subtotal: r.id("SORTBRKIND")%2 == 1,
			AsData:  oneOf(r, "SORTKEYDISPLAYCD", shownAsData),
			Heading: views.HostHeading(r.number("PAGEBRKIND", 0, int(views.NoHeading))),
		},
	}
	return c.Key
}

func (l *linker) source(r reading, columns map[int]*Column, count int) *Source {
	s := &Source{At: r.at, Filter: r.logic("EXTRACTFILTLOGIC"), Output: r.logic("EXTRACTOUTPUTLOGIC"), Columns: make([]ColumnSource, count)}
	if in := required(r, "INLRLFASSOCID", l.inputs); in != nil {
		s.Record, s.File = in.record, in.file
	}
	for _, from := range l.children(r.row, "View-Column-Source", "VIEWSOURCEID", "VIEWCOLUMNID") {
		r := reading{from, r.owner}
		c := required(r, "VIEWCOLUMNID", columns)
		if c == nil {
			continue
		}
		source := &s.Columns[c.Number-1]
		source.Logic = r.logic("EXTRACTCALCLOGIC")
		if c.Key != nil && c.Key.Title != nil {
			source.TitleLookup = optional(r, "SORTTITLELOOKUPID", l.lookups)
			source.Title = cmp.Or(optional(r, "SORTTITLELRFIELDID", l.fields), c.Key.Title)
		}
	}
	return s
}
