package views

import (
	"cmp"
	"time"

	"github.com/onepass/onepass/codec/zos"
	"github.com/onepass/onepass/value"
)

// HostView is what GenevaERS's format phase needs to know beyond the View. Its
// texts are UTF-8, as the export has them.
//
// The View around it is a Detail or Summary view with one Records output, whose
// Charset is the view's Page, like all its bytes, unless the user asked for another. It has no Having,
// Asserts or Limit, and its columns no Subtotal or Calculate. Its columns are
// the export's in COLUMNNUMBER order, followed by any TitleKey columns:
//
//   - An SK column holds bytes in its HostKey's Format. They are not inverted
//     for a descending key.
//   - A DT column holds bytes in its own Format.
//   - A CT column holds an Optional number of up to 8 decimals, or 3 under LargeNumbers; empty counts as zero.
//   - A TitleKey column holds the bytes of the field that was looked up, at its
//     full length, or NO TITLE FOUND padded or cut to that length.
//
// A column's Format is FLDFMTCD, MAXLEN, SIGNEDIND, DECIMALCNT, FLDCONTENTCD and
// RPTMASK as exported, whether or not they can apply, and Hidden is the opposite
// of VISIBLE. Its Aggregate matters only to Summarise.
type HostView struct {
	Media HostMedia
	// Mainframe is --rules mainframe.
	Mainframe bool `json:",omitempty"`
	// LargeNumbers is NUMBER_MODE=LARGE.
	LargeNumbers bool `json:",omitempty"`
	// Charset is the code page of the view's bytes, if that is not CP1047. See Page.
	Charset value.Charset `json:",omitempty"`
	// Columns go with the View's first Columns: all but the TitleKey ones.
	Columns []HostColumn
	// Keys go with the View's first Keys. Any further Keys only break ties.
	Keys []HostKey `json:",omitempty"`
	// Filter is FORMATFILTLOGIC, as the condition that keeps a row.
	Filter *Expr `json:",omitempty"`
	// Limit is OUTPUTMAXRECCNT.
	Limit int64 `json:",omitempty"`
	// InheritBlanks marks a Summary view of type DTMRG.
	InheritBlanks bool `json:",omitempty"`

	// ExitStartup is FORMATEXITSTARTUP, for the format exit that the view's output names.
	ExitStartup string

	// Delimiter and Quote are the characters that FILEFLDDELIMCD and
	// FILESTRDELIMCD name. FIXED is the delimiter 0, and a Quote of 0 is none.
	Delimiter, Quote rune `json:",omitempty"`
	// HeaderRow is DELIMHEADERROWIND.
	HeaderRow bool `json:",omitempty"`

	// PageSize, LineSize and ZeroSuppress are PAGESIZE, LINESIZE and ZEROSUPPRESSIND.
	PageSize, LineSize int  `json:",omitempty"`
	ZeroSuppress       bool `json:",omitempty"`
	// Header and Footer are the View-HeaderFooter items, in any order.
	Header, Footer []HostItem `json:",omitempty"`
	// Company is the name of the view's control record, and Owner the user who last changed the view.
	Company, Owner string `json:",omitempty"`
	// FiscalDate is the run's, and OwnFiscalDate the one in force for the view's control record.
	FiscalDate, OwnFiscalDate time.Time `json:",omitzero"`
}

// Page returns the code page of the view's bytes.
func (v *HostView) Page() value.Charset { return cmp.Or(v.Charset, value.CP1047) }

// Encode returns text in that page, with ? for a character that it lacks.
func (v *HostView) Encode(text string) []byte {
	encoded, _ := v.Page().AppendEncoded(nil, []byte(text))
	return encoded
}

// HostMedia is OUTPUTMEDIACD.
type HostMedia string

// The media.
const (
	HostFile      HostMedia = "FILE"
	HostDelimited HostMedia = "DELIM"
	HostReport    HostMedia = "HCOPY"
)

// Cells says where a view's columns go, which decides whether their masks apply.
func (m HostMedia) Cells() zos.Output {
	switch m {
	case HostDelimited:
		return zos.Delimited
	case HostReport:
		return zos.Report
	}
	return zos.File
}

// HostColumn is the rest of a View-Column.
type HostColumn struct {
	// Spaces is SPACESBEFORECOLUMN.
	Spaces   int          `json:",omitempty"`
	Subtotal HostSubtotal `json:",omitempty"`
	// Calculate is FORMATCALCLOGIC, as the column's new value. Where the logic
	// assigns nothing, that is the column's own Accumulator.
	//
	// A calculation or filter is made of Accumulator, Number, Truth, Arithmetic
	// with value.Decimal128, Compare, And, Or, Not and Choose.
	Calculate *Expr `json:",omitempty"`
	// Headings are HDRLINE1 to HDRLINE3. An empty HDRJUSTIFYCD is value.Centre.
	Headings       [3]string     `json:",omitzero"`
	HeadingJustify value.Justify `json:",omitempty"`
}

// Accumulator is the format phase's value of a column of a Host view.
func Accumulator(column int) *Expr { return ColumnValue(column, value.Type{Kind: value.KindFraction}) }

// HostSubtotal is SUBTOTALTYPECD.
type HostSubtotal string

// The subtotal types. NONE is spelled as no code at all.
const (
	HostNone        HostSubtotal = ""
	HostSum         HostSubtotal = "SUM"
	HostMax         HostSubtotal = "MAX"
	HostMin         HostSubtotal = "MIN"
	HostFirst       HostSubtotal = "FIRST"
	HostLast        HostSubtotal = "LAST"
	HostDetailMax   HostSubtotal = "DMAX"
	HostDetailMin   HostSubtotal = "DMIN"
	HostDetailFirst HostSubtotal = "DFRST"
	HostDetailLast  HostSubtotal = "DLAST"
	HostDetailCalc  HostSubtotal = "DCALC"
	HostBreakCalc   HostSubtotal = "BCALC"
	HostRecalc      HostSubtotal = "RCALC"
)

// HostKey is the rest of a View-SortKey.
type HostKey struct {
	// Format is SKFLDFMTCD, SKFLDLEN, SKSIGNED and SKFLDCONTENTCD, with the
	// decimals that the key's bytes were given.
	Format value.Format
	// AsData is set if SORTKEYDISPLAYCD is ASDTA.
	AsData bool `json:",omitempty"`
	// Label is SORTKEYLABEL, trimmed, and SubtotalLabel the SUBTLABEL of the key's column.
	Label, SubtotalLabel string `json:",omitempty"`
	// Subtotal is set if SORTBRKIND is odd.
	Subtotal bool        `json:",omitempty"`
	Heading  HostHeading `json:",omitempty"`
	// Title indexes the key's TitleKey column in the View's Columns; 0 is none.
	Title int `json:",omitempty"`
}

// HostHeading is PAGEBRKIND.
type HostHeading uint8

// The places of a key's heading.
const (
	HeadingOnSamePage HostHeading = iota
	HeadingOnNewPage
	NoHeading
)

// HostItem is one part of a page header or footer.
type HostItem struct {
	// Function is STDFUNCCD, such as TEXT, PGNUM or S01VL.
	Function string
	// Row and Order are ROWNUMBER and COLNUMBER.
	Row, Order int
	Justify    value.Justify `json:",omitempty"`
	// Text and Length are ITEMTEXT and LENGTH.
	Text   string `json:",omitempty"`
	Length int    `json:",omitempty"`
}
