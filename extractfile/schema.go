package extractfile

import (
	"github.com/onepass/onepass/records"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/views"
)

// This file is the schema of the views in a manifest. Users keep extract files
// for years, so a name here never changes or takes another meaning, whatever
// becomes of the Go field or constant beside it.
//
// A new field or constant needs one line here, and no new version: a key is
// written only where it is used, and an older program refuses a name that it
// does not know. An operation that the format phase can meet also needs its
// rule in wellTyped.

// keys gives a pointer to each stored field of a struct, by its name in a manifest.
type keys map[string]any

// keysOf takes a pointer to a struct of the model. It returns nil for one that is not stored.
func keysOf(part any) keys {
	switch p := part.(type) {
	case *views.View:
		return keys{
			"id":            &p.ID,
			"name":          &p.Name,
			"kind":          &p.Kind,
			"columns":       &p.Columns,
			"keys":          &p.Keys,
			"order":         &p.Order,
			"tree":          &p.Tree,
			"summarise":     &p.Summarise,
			"extract_file":  &p.ExtractFile,
			"extract_limit": &p.ExtractLimit,
			"having":        &p.Having,
			"asserts":       &p.Asserts,
			"exceptions":    &p.Exceptions,
			"title":         &p.Title,
			"limit":         &p.Limit,
			"outputs":       &p.Outputs,
			"host":          &p.Host,
		}
	case *views.Column:
		return keys{
			"name":      &p.Name,
			"type":      &p.Type,
			"area":      &p.Area,
			"aggregate": &p.Aggregate,
			"subtotal":  &p.Subtotal,
			"calculate": &p.Calculate,
			"function":  &p.Function,
			"within":    &p.Within,
			"of":        &p.Of,
			"internal":  &p.Internal,
			"no_total":  &p.NoTotal,
			"format":    &p.Format,
			"width":     &p.Width,
			"display":   &p.DisplayMask,
			"date_look": &p.DateLook,
			"heading":   &p.Heading,
			"hidden":    &p.Hidden,
			"verbatim":  &p.Verbatim,
		}
	case *views.SortKey:
		return keys{
			"column":     &p.Column,
			"descending": &p.Descending,
			"page_break": &p.PageBreak,
			"no_total":   &p.NoTotal,
		}
	case *views.Tree:
		return keys{"label": &p.Label, "depth": &p.Depth}
	case *views.Assert:
		return keys{
			"text":      &p.Text,
			"condition": &p.Condition,
		}
	case *views.Output:
		return keys{
			"format":        &p.Format,
			"name":          &p.Name,
			"discard":       &p.Discard,
			"charset":       &p.Charset,
			"delimiter":     &p.Delimiter,
			"keep_formulas": &p.KeepFormulas,
			"split_by":      &p.SplitBy,
			"across":        &p.Across,
			"sheet":         &p.Sheet,
			"sheet_each":    &p.SheetEach,
			"trailer":       &p.Trailer,
			"framing":       &p.Framing,
			"record_length": &p.RecordLength,
			"page_length":   &p.PageLength,
			"exit":          &p.Exit,
		}
	case *views.TrailerItem:
		return keys{
			"aggregate": &p.Aggregate,
			"column":    &p.Column,
		}
	case *views.Expr:
		return keys{
			"op":        &p.Op,
			"type":      &p.Type,
			"args":      &p.Args,
			"name":      &p.Name,
			"on_fault":  &p.OnFault,
			"int":       &p.Int,
			"text":      &p.Text,
			"column":    &p.Column,
			"offset":    &p.Offset,
			"length":    &p.Length,
			"digits":    &p.Digits,
			"filler":    &p.Filler,
			"unit":      &p.Unit,
			"relation":  &p.Relation,
			"rounding":  &p.Rounding,
			"precision": &p.Precision,
			"function":  &p.Function,
			"settings":  &p.Settings,
			"format":    &p.Format,
		}
	case *value.Type:
		return keys{
			"kind":      &p.Kind,
			"scale":     &p.Scale,
			"digits":    &p.Digits,
			"grain":     &p.Grain,
			"charset":   &p.Charset,
			"collation": &p.Collation,
			"width":     &p.Width,
			"optional":  &p.Optional,
		}
	case *value.Format:
		return keys{
			"usage":     &p.Usage,
			"length":    &p.Length,
			"decimals":  &p.Decimals,
			"signed":    &p.Signed,
			"digits":    &p.Digits,
			"sign":      &p.Sign,
			"date":      &p.Date,
			"mask":      &p.Mask,
			"justify":   &p.Justify,
			"charset":   &p.Charset,
			"picture":   &p.Picture,
			"point":     &p.Point,
			"thousands": &p.Thousands,

			"little_endian": &p.LittleEndian,
		}
	case *value.Int128:
		return keys{"low": &p.Low, "high": &p.High}
	case *Cell:
		return keys{"type": &p.Type, "length": &p.Length}
	case *views.HostView:
		return keys{
			"media":           &p.Media,
			"mainframe":       &p.Mainframe,
			"large_numbers":   &p.LargeNumbers,
			"charset":         &p.Charset,
			"columns":         &p.Columns,
			"keys":            &p.Keys,
			"filter":          &p.Filter,
			"limit":           &p.Limit,
			"inherit_blanks":  &p.InheritBlanks,
			"delimiter":       &p.Delimiter,
			"quote":           &p.Quote,
			"header_row":      &p.HeaderRow,
			"page_size":       &p.PageSize,
			"line_size":       &p.LineSize,
			"zero_suppress":   &p.ZeroSuppress,
			"header":          &p.Header,
			"footer":          &p.Footer,
			"company":         &p.Company,
			"owner":           &p.Owner,
			"fiscal_date":     &p.FiscalDate,
			"own_fiscal_date": &p.OwnFiscalDate,
			"exit_startup":    &p.ExitStartup,
		}
	case *views.HostColumn:
		return keys{
			"spaces":          &p.Spaces,
			"subtotal":        &p.Subtotal,
			"calculate":       &p.Calculate,
			"headings":        &p.Headings,
			"heading_justify": &p.HeadingJustify,
		}
	case *views.HostKey:
		return keys{
			"format":         &p.Format,
			"as_data":        &p.AsData,
			"label":          &p.Label,
			"subtotal_label": &p.SubtotalLabel,
			"subtotal":       &p.Subtotal,
			"heading":        &p.Heading,
			"title":          &p.Title,
		}
	case *views.HostItem:
		return keys{
			"function": &p.Function,
			"row":      &p.Row,
			"order":    &p.Order,
			"justify":  &p.Justify,
			"text":     &p.Text,
			"length":   &p.Length,
		}
	}
	return nil
}

// defaults are the constants that a missing key stands for. The key of any other enumeration is always written.
var defaults = []any{
	views.NoAggregate, views.NoFunction, views.Fail, views.Relation(0), views.HeadingOnSamePage, records.Fixed,
	value.Day, value.ByCodePoint, value.HalfAway, value.Exact, value.Text, value.Trailing, value.Left,
}

// NameOf returns the name under which manifests hold a constant.
func NameOf(constant any) string { return constantNames[constant] }

// constantNames names the constants of every enumeration that is not a string already.
var constantNames = map[any]string{
	views.OpConstant:     "constant",
	views.OpEmpty:        "empty",
	views.OpColumn:       "column",
	views.OpAdd:          "add",
	views.OpSubtract:     "subtract",
	views.OpMultiply:     "multiply",
	views.OpDivide:       "divide",
	views.OpAbs:          "abs",
	views.OpRound:        "round",
	views.OpCompare:      "compare",
	views.OpContains:     "contains",
	views.OpBeginsWith:   "begins_with",
	views.OpEndsWith:     "ends_with",
	views.OpIsFilled:     "is_filled",
	views.OpIsNumeric:    "is_numeric",
	views.OpIsEmpty:      "is_empty",
	views.OpAnd:          "and",
	views.OpOr:           "or",
	views.OpNot:          "not",
	views.OpChoose:       "choose",
	views.OpSubstring:    "substring",
	views.OpRight:        "right",
	views.OpPad:          "pad",
	views.OpConcat:       "concat",
	views.OpRecode:       "recode",
	views.OpRegrain:      "regrain",
	views.OpLastDay:      "last_day",
	views.OpRetype:       "retype",
	views.OpSpan:         "span",
	views.OpInput:        "input",
	views.OpSlice:        "slice",
	views.OpDecode:       "decode",
	views.OpPrior:        "prior",
	views.OpCarry:        "carry",
	views.OpSourceFile:   "source_file",
	views.OpRecordNumber: "record_number",
	views.OpPosition:     "position",
	views.OpLookup:       "lookup",
	views.OpExit:         "exit",
	views.OpInherited:    "inherited",
	views.OpEntry:        "entry",
	views.OpDepth:        "depth",
	views.OpTreeOrder:    "tree_order",
	views.OpFound:        "found",
	views.OpOtherwise:    "otherwise",
	views.OpUnmatched:    "unmatched",
	views.OpFault:        "fault",
	views.OpApply:        "apply",
	views.OpCall:         "call",
	views.OpExtreme:      "extreme",

	views.ExtractOnly: "extract_only",
	views.Detail:      "detail",
	views.Summary:     "summary",

	views.SK:           "sk",
	views.TitleKey:     "title_key",
	views.DT:           "dt",
	views.CT:           "ct",
	views.NotExtracted: "not_extracted",

	views.NoAggregate:   "none",
	views.Sum:           "sum",
	views.Count:         "count",
	views.Min:           "min",
	views.Max:           "max",
	views.First:         "first",
	views.Last:          "last",
	views.Values:        "values",
	views.CountDistinct: "count_distinct",
	views.MiddleTwo:     "middle_two",

	views.NoFunction: "none",
	views.RowNumber:  "row",
	views.Rank:       "rank",
	views.Running:    "running",
	views.Total:      "total",
	views.Previous:   "previous",
	views.Next:       "next",
	views.Allocate:   "allocate",

	views.Fail:     "fail",
	views.Tolerate: "tolerate",
	views.Blank:    "blank",
	views.Ignore:   "ignore",

	views.Relation(0):    "none",
	views.Less:           "less",
	views.Equal:          "equal",
	views.Greater:        "greater",
	views.LessOrEqual:    "less_or_equal",
	views.GreaterOrEqual: "greater_or_equal",
	views.NotEqual:       "not_equal",

	views.HeadingOnSamePage: "same_page",
	views.HeadingOnNewPage:  "new_page",
	views.NoHeading:         "none",

	records.Fixed:    "fixed",
	records.Variable: "variable",
	records.Measured: "measured",
	records.Lines:    "lines",
	records.CSV:      "csv",

	value.KindText:      "text",
	value.KindBytes:     "bytes",
	value.KindNumber:    "number",
	value.KindDate:      "date",
	value.KindReal:      "real",
	value.KindFraction:  "fraction",
	value.KindCondition: "condition",

	value.Day:    "day",
	value.Month:  "month",
	value.Year:   "year",
	value.Moment: "moment",
	value.Clock:  "clock",

	value.MicroMoment: "micro_moment",
	value.MicroClock:  "micro_clock",

	value.ByCodePoint: "unicode",
	value.ByEBCDIC:    "ebcdic",

	value.HalfAway: "half_away",
	value.HalfEven: "half_even",
	value.Cut:      "cut",

	value.Exact:      "exact",
	value.Decimal128: "decimal128",

	value.Text:           "text",
	value.Zoned:          "zoned",
	value.Packed:         "packed",
	value.SortablePacked: "sortable_packed",
	value.Binary:         "binary",
	value.SortableBinary: "sortable_binary",
	value.BCD:            "bcd",
	value.Edited:         "edited",
	value.Masked:         "masked",
	value.HexFloat:       "hex_float",
	value.IEEEFloat:      "ieee_float",
	value.National:       "national",
	value.Numeral:        "numeral",
	value.Calendar:       "calendar",
	value.Graphic:        "graphic",

	value.Trailing:         "trailing",
	value.Leading:          "leading",
	value.TrailingSeparate: "trailing_separate",
	value.LeadingSeparate:  "leading_separate",

	value.Left:   "left",
	value.Centre: "centre",
	value.Right:  "right",
}
