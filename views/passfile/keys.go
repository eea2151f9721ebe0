package passfile

// These types are the keys of a pass file, described once for both the reader
// (bind.go) and the JSON Schema (schema.go). A key is its field's name in snake
// case, and its tags say the rest:
//
//	about  what it is for
//	of     the words that it may be
//	range  the least and the greatest number that it may be
//	is     "required"; "short" if its value may stand for the whole mapping
//
// A slice takes a list, or one value alone.

type passSpec struct {
	mapping
	Collation text              `of:"unicode,ebcdic" about:"The order of text in sorts and comparisons. The default is by Unicode code point."`
	Params    named[paramSpec]  `about:"Values that any expression, title or input path can use, set with --set."`
	Files     named[fileSpec]   `about:"Event files and reference files."`
	Lookups   named[lookupSpec] `about:"Ways to find a reference record for an event."`
	Views     named[viewSpec]   `about:"The results of the pass."`
}

type paramSpec struct {
	mapping
	Type     text   `is:"required" of:"text,number,date" about:"The kind of value."`
	Default  text   `about:"The value when --set gives none."`
	Decimals number `range:"0,38" about:"The places of a number. The default is as many as its value is written with."`
}

type fileSpec struct {
	mapping
	Paths        []text             `about:"Paths or globs, relative to the pass file. Each file is a partition; they are read in name order."`
	Concatenate  flag               `about:"true makes one partition of all the paths, in the order listed, so that PRIOR and carry run on from each file into the next."`
	Copies       text               `of:"refuse,allow" about:"What two partitions with the same bytes do: stop the run (the default), or both count."`
	Format       text               `of:"fixed,variable,lines,csv,jsonl,xlsx,parquet" about:"How records are told apart. The default is csv, jsonl, xlsx or parquet for a path with that extension, and otherwise fixed."`
	Sheet        text               `about:"The sheet to read, of a workbook that has several."`
	Encoding     text               `about:"The character set, such as utf-8 (the default), iso-8859-1, cp037 or cp1140."`
	RecordLength text               `about:"The length of a fixed record; the default is where the last field ends. With rdw: none, an expression on the record's first fields."`
	Positions    text               `of:"characters,bytes" about:"What the starts and lengths of fields count, in lines of UTF-8."`
	Fields       []fieldSpec        `about:"The fields, in order. Beside a copybook, the date or default of some of its items."`
	Copybook     []text             `about:"COBOL copybooks that give the layout. Each starts at the record's first byte."`
	Replacing    named[text]        `about:"Text to replace in the copybooks, as COPY REPLACING does."`
	When         named[text]        `about:"For a group or field, the condition under which a record has it."`
	Carry        []text             `about:"Groups whose fields stay in force for the records that follow."`
	Derived      named[derivedSpec] `about:"Fields that are computed once, for all views."`
	Effective    effectiveSpec      `about:"The dates between which a reference record is in force."`
	Float        text               `of:"hex,ieee" about:"The form of floating-point fields: IBM hexadecimal (the default in an EBCDIC file) or IEEE 754."`
	ByteOrder    text               `of:"big,little" about:"The order of the bytes of COMP-5 items and IEEE floats. An EBCDIC file's default is big."`
	Truncate     text               `of:"standard,binary" about:"binary lets a COMP item use all its bits, as TRUNC(BIN) does."`
	DependingOn  text               `of:"used,full" about:"Whether a DEPENDING ON table takes only the bytes of its entries in use, or always its full size."`
	RDW          lengthWordSpec     `about:"The length word before each variable record; none if DEPENDING ON counts give the length."`
	BDW          lengthWordSpec     `about:"The length word before each block of variable records."`
	HeaderBytes  number             `range:"0,2147483647" about:"Bytes to skip at the start of each file."`
	TrailerBytes number             `range:"0,2147483647" about:"Bytes to skip at the end of each file."`
	Delimiter    text               `about:"The character between CSV cells, or tab. The default is what the header row uses."`
	Header       flag               `about:"Whether a CSV has a header row. Without one, the fields are its columns in order."`
	Skip         []text             `about:"Regular expressions for the lines that are no records, such as totals and notes. [] says that there are no totals."`
	OtherTotals  flag               `about:"false says that skip matches all the totals, so that no other row is taken for one."`
	Decimal      text               `about:"The decimal mark of numbers in text."`
	Thousands    text               `about:"The mark between the thousands of numbers in text."`
	spellingSpec
}

// spellingSpec is what a file can say of all its fields, and a field of itself.
type spellingSpec struct {
	Empty    []text `about:"What stands for no value, such as n/a or 00000000; also SPACES, LOW-VALUES and HIGH-VALUES."`
	Invalid  text   `of:"stop,empty" about:"What an unreadable number or date does: stop the run (the default), or become empty and be counted."`
	Negative text   `of:"dr,cr" about:"Which of DR and CR makes a number in text negative."`
	Point    text   `of:"implied,written" about:"With two decimals, whether 472 in text is 4.72 (implied) or 472.00 (written)."`
}

type lengthWordSpec struct {
	mapping
	Present      text `is:"short" of:"true,false,none" about:"Whether the file has such words."`
	Size         text `of:"2,4" about:"How many of the word's four bytes are the length. The default is 2, as on z/OS."`
	ByteOrder    text `of:"big,little" about:"big (the default) is HH LL 00 00, and little is 00 00 LL HH."`
	CountsItself flag `about:"Whether the length includes the word's own four bytes. The default is true."`
}

type effectiveSpec struct {
	mapping
	From text `about:"The field with the first day."`
	To   text `about:"The field with the last day."`
}

type fieldSpec struct {
	mapping
	Name      text   `is:"required,short" about:"The field's name. FILLER skips bytes, or a column of a CSV without a header."`
	Type      text   `of:"text,zoned,packed,binary,bcd,sortable_packed,sortable_binary,edited,float,national,number,date" about:"How the value is stored. A CSV has text (the default), number and date."`
	Length    number `range:"1,1048576" about:"The length in bytes."`
	Start     number `range:"1,1048576" about:"The first byte, from 1. The default is after the field before."`
	Decimals  number `range:"-37,38" about:"The number of decimal places."`
	Signed    flag   `about:"Whether a number can be negative. The default is true."`
	Sign      text   `of:"trailing,leading,trailing_separate,leading_separate" about:"Where a zoned number keeps its sign."`
	ByteOrder text   `of:"big,little" about:"The order of the bytes of a binary number or an IEEE float."`
	Date      text   `about:"The layout that makes the field a date, such as CCYYMMDD or DD/MM/CCYY."`
	Header    text   `about:"The heading of the CSV column, if it is not the field's name."`
	Column    number `range:"1,1048576" about:"The CSV column, from 1, where its heading is blank or repeated or there is none."`
	Default   text   `about:"A constant that stands in where the field is empty."`
	spellingSpec
}

// formulaSpec is what columns and derived fields have in common.
type formulaSpec struct {
	Value    text   `about:"An expression. For a column, the default is the field of the same name."`
	Logic    text   `about:"IF and COLUMN = statements, in place of value."`
	Default  text   `about:"A constant that stands in where a lookup fails, the value is empty or the logic assigns nothing."`
	Decimals number `range:"0,38" about:"The places to round to, half away from zero. The default keeps the value exact; a division must state it."`
}

type derivedSpec struct {
	mapping
	formulaSpec
}

type lookupSpec struct {
	mapping
	File       text        `is:"required" about:"The reference file, or a view."`
	Match      named[text] `about:"For each key field of the reference file, the value that it must have. Without it, every event finds the one record."`
	AsOf       text        `about:"The date on which an effective-dated record must be in force."`
	Between    betweenSpec `about:"A value that must lie between two fields of the reference record."`
	Where      text        `about:"A condition that picks the reference records that can be found."`
	Compare    text        `of:"number" about:"Matches text keys as numbers, so that 1234 finds 00001234."`
	Optional   flag        `about:"Whether a column without a default is blank or zero, instead of stopping the run, when nothing is found."`
	Merge      flag        `about:"Reads the reference file alongside the events, instead of loading it. Both are sorted on the match."`
	Duplicates text        `of:"first,last,all" about:"Which of two reference records with one key and date is found; all is for a view with each. Without it they are an error."`
	Parent     text        `about:"The reference field with the key of the record's parent, which makes the reference a tree."`
	KeepsState flag        `about:"Whether an exit answers the lookup that must be called for every record that reaches it, in order."`
}

type betweenSpec struct {
	mapping
	Value text `is:"required" about:"The event's value."`
	From  text `about:"The reference field with the least value, inclusive."`
	To    text `about:"The reference field with the greatest value, inclusive."`
}

type viewSpec struct {
	mapping
	ID             number        `range:"1,9999999" about:"Views run in the order of their ids. The default is the next that is free."`
	Title          text          `about:"The heading of a report. {name} stands for a parameter, or for the value of a split_by column."`
	Source         []sourceSpec  `is:"required" about:"The files, or other views, whose records the view reads."`
	Each           text          `about:"A table of the copybook, or a lookup. The view has a row for each entry in use, or for each record found."`
	Where          text          `about:"The condition that a record must meet."`
	Columns        []columnSpec  `is:"required" about:"The columns; all stands for every field of the source."`
	Order          []text        `about:"Columns, each perhaps followed by desc, that order the finished rows. Ties keep the order of the sort keys."`
	Having         text          `about:"The condition, on columns, that a row must meet."`
	Assert         []text        `about:"Conditions, on columns, that every row must meet or the run fails. There must be a row."`
	Exceptions     text          `of:"warn,fail" about:"The view should have no rows. If it has, warn publishes them and ends with exit code 4, and fail publishes nothing."`
	Limit          number        `range:"1,2147483647" about:"Keeps only the first rows."`
	Effective      effectiveSpec `about:"The columns with the dates between which a row is in force, for lookups into this view."`
	Output         []outputSpec  `about:"The files to write. The default is csv."`
	ExtractSummary flag          `about:"Whether a summary is summed during the extract. The default is true."`
	ExtractFile    number        `range:"1,999" about:"The n of the EXTRnnn that the view writes. The default is 1."`
}

type sourceSpec struct {
	mapping
	File      text `is:"short" about:"A file, or another view."`
	Unmatched text `about:"A lookup. The source is the reference records that no event found."`
}

type columnSpec struct {
	mapping
	Name text `is:"required,short" about:"The column's name."`
	formulaSpec
	Calculate text   `about:"An expression on other columns, worked out on every row and every total."`
	Within    text   `about:"A column of order, or else a sort key. ROW, RANK, RUNNING, TOTAL, PREVIOUS, NEXT and ALLOCATE start afresh when it changes."`
	Sort      text   `of:"asc,desc,tree" about:"Makes the column a sort key. Keys count in the order written. tree puts parents before their children."`
	Aggregate text   `of:"sum,count,min,max,first,last,average,median,count_distinct" about:"Makes the view a summary, with a row for each distinct key."`
	Subtotal  text   `of:"sum,count,min,max,first,last,true,false" about:"The total at each break. A summary's default is the column's aggregate. On a sort key, false drops its total lines."`
	Where     text   `about:"The condition that a record must meet to count in this column."`
	PageBreak flag   `about:"Starts a new page of the report when this key changes."`
	Type      text   `of:"text,zoned,packed,binary,bcd,sortable_packed,sortable_binary,edited,number,date" about:"How a fixed output stores the value."`
	Length    number `range:"1,32760" about:"The width in bytes. A value that does not fit stops the run."`
	Signed    flag   `about:"Whether a fixed output stores a sign."`
	Mask      text   `about:"The GenevaERS mask code that shapes a number, such as LY12Y."`
	Display   text   `about:"A mask code for the outputs that people read: report, xlsx and html. Other formats ignore it."`
	Date      text   `about:"The layout in which a date is shown, such as DD/MM/CCYY."`
	Heading   text   `about:"The heading in reports. The default is the name."`
	Hidden    flag   `about:"Leaves the column out of the outputs."`
}

type outputSpec struct {
	mapping
	Format     text   `is:"short" of:"csv,report,fixed,jsonl,parquet,xlsx,html,none" about:"The format. The default suits the path, or else is csv; none writes nothing."`
	Path       text   `about:"The file's path within --out. The default is the view's name. Ending it with .gz or .zst compresses it."`
	Encoding   text   `about:"The character set of a csv or fixed output."`
	Delimiter  text   `about:"The character between CSV cells, or tab."`
	Formulas   text   `of:"escape,keep" about:"Whether CSV text that a spreadsheet would run gets a leading apostrophe (the default) or is kept."`
	SplitBy    text   `about:"A column. Each of its values gets a file."`
	Across     text   `about:"The last sort key of a summary. Each of its values gets a column."`
	Sheet      text   `about:"The name of a workbook's sheet. {column}, for the column of split_by, makes a sheet for each value."`
	Trailer    []text `about:"The totals of a closing record: count, or sum(COLUMN)."`
	Exit       flag   `about:"true says that the records must go through the write exit that --exit gives."`
	PageLength number `range:"10,1000000" about:"The lines to a page of a report."`
}
