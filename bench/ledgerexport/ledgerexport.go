// Package ledgerexport is one job written twice, as a Workbench export and as a
// pass file, so that the two can be timed against each other. One view selects
// and enriches journal lines into a token, and three views sum the token.
package ledgerexport

import (
	_ "embed" // for the pass file
	"slices"

	"github.com/onepass/onepass/views/workbench/compose"
)

// PassFile is the job as a pass file. Its files have the names of the export's DDs.
//
//go:embed pass.yaml
var PassFile []byte

// Export returns the job as a Workbench export.
func Export() []byte {
	return compose.Export{Files: []compose.File{{Name: "LINES", Type: "TOKEN"}}, Records: records, Lookups: lookups, Views: views}.XML()
}

// Reports returns an export of so many printed reports. Each lists every line of the journal, with a total for each entity.
func Reports(count int) []byte {
	spaced := compose.Cells{"SPACESBEFORECOLUMN": 2}
	report := compose.View{Type: "DETL HCOPY", Header: []string{"Journal"}, Sources: []compose.Source{{Record: "JOURNAL"}}, Columns: []compose.Column{
		{Format: "ALNUM 4", Logic: "{ENTITY_ID}", Sort: "ASCND", Heading: "Entity"},
		{Format: "NUMER 8", Logic: "{ACCOUNT_ID}", Heading: "Account", Cells: spaced},
		{Format: "ALNUM 3", Logic: "{CURRENCY}", Heading: "Currency", Cells: spaced},
		{Format: total, Logic: "{AMOUNT}", Subtotal: "SUM", Heading: "Amount", Cells: spaced},
	}}
	return compose.Export{Records: records[:1], Views: slices.Repeat([]compose.View{report}, count)}.XML()
}

var records = []compose.Record{
	{Name: "JOURNAL", Fields: []string{
		"JOURNAL_ID PACKD 6 signed", "LINE_NO BINRY 2 signed", "ENTITY_ID ALNUM 4", "ACCOUNT_ID NUMER 8", "CENTRE_ID ALNUM 6",
		"CUSTOMER_ID ALNUM 10", "POSTED NUMER 8 CYMD", "PERIOD PACKD 4 signed", "CURRENCY ALNUM 3", "STATUS ALNUM 1", "ORIGIN ALNUM 3",
		"AMOUNT PACKD 8.2 signed", "TAX PACKD 5.2 signed", "QUANTITY BINRY 4 signed", "PROJECT ALNUM 6", "MEMO ALNUM 22",
	}},
	{Name: "ENTITIES", Key: []string{"ID"}, Fields: []string{"ID ALNUM 4", "NAME ALNUM 30", "COUNTRY ALNUM 2", "CURRENCY ALNUM 3", "DIVISION ALNUM 12"}},
	{Name: "ACCOUNTS", Key: []string{"ID"}, From: "VALID_FROM", Fields: []string{
		"ID NUMER 8", "VALID_FROM NUMER 8 CYMD", "NAME ALNUM 30", "KIND ALNUM 10", "CATEGORY ALNUM 20",
	}},
	{Name: "RATES", Key: []string{"CURRENCY"}, From: "VALID_FROM", Fields: []string{"CURRENCY ALNUM 3", "VALID_FROM NUMER 8 CYMD", "RATE PACKD 5.6 signed"}},
	{Name: "LINES", Fields: []string{
		"ENTITY_ID ALNUM 4", "CATEGORY ALNUM 20", "PERIOD PACKD 4 signed", "CURRENCY ALNUM 3", "AMOUNT PACKD 8.2 signed", "CONVERTED PACKD 8.2 signed",
	}},
}

var lookups = []compose.Lookup{
	{Name: "Account", From: "JOURNAL", Steps: []compose.Step{{Record: "ACCOUNTS", Key: []string{"JOURNAL.ACCOUNT_ID"}}}},
	{Name: "Rate", From: "JOURNAL", Steps: []compose.Step{{Record: "RATES", Key: []string{"JOURNAL.CURRENCY"}}}},
	{Name: "Entity", From: "LINES", Steps: []compose.Step{{Record: "ENTITIES", Key: []string{"LINES.ENTITY_ID"}}}},
}

const total = "EDNUM 20.2 signed LN12Y"

var (
	token = []compose.Source{{Record: "LINES"}}
	views = []compose.View{
		{Name: "Lines", Sources: []compose.Source{{
			Record: "JOURNAL", Filter: `SELECTIF({STATUS} = "P" AND ISFOUND({Rate,{POSTED}}))`, Output: "WRITE(SOURCE=DATA,DEST=FILE={LINES.LINES})",
		}}, Columns: []compose.Column{
			{Format: "ALNUM 4", Logic: "{ENTITY_ID}"},
			{Format: "ALNUM 20", Logic: "{Account.CATEGORY,{POSTED}}"},
			{Format: "PACKD 4 signed", Logic: "{PERIOD}"},
			{Format: "ALNUM 3", Logic: "{CURRENCY}"},
			{Format: "PACKD 8.2 signed", Logic: "{AMOUNT}"},
			{Format: "PACKD 8.2 signed", Logic: "{AMOUNT} * {Rate.RATE,{POSTED}}"},
		}},
		{Name: "Trial_balance", Type: "SUMRY", Sources: token, Columns: []compose.Column{
			{Format: "ALNUM 30", Logic: "{Entity.NAME}", Sort: "ASCND"},
			{Format: "ALNUM 20", Logic: "{CATEGORY}", Sort: "ASCND"},
			{Format: total, Logic: "{CONVERTED}", Subtotal: "SUM"},
			{Format: total, Logic: "IF {AMOUNT} > 0 THEN COLUMN = {CONVERTED} ELSE COLUMN = 0 ENDIF", Subtotal: "SUM"},
			{Format: "EDNUM 12 LN10N", Logic: "1", Subtotal: "SUM"},
		}},
		{Name: "By_period", Type: "SUMRY", Sources: token, Columns: []compose.Column{
			{Format: "ALNUM 12", Logic: "{Entity.DIVISION}", Sort: "ASCND"},
			{Format: "NUMER 7", Logic: "{PERIOD}", Sort: "ASCND"},
			{Format: total, Logic: "{CONVERTED}", Subtotal: "SUM"},
		}},
		{Name: "Exposure", Type: "SUMRY", Sources: token, Columns: []compose.Column{
			{Format: "ALNUM 4", Logic: "{ENTITY_ID}", Sort: "ASCND"},
			{Format: "ALNUM 3", Logic: "{CURRENCY}", Sort: "ASCND"},
			{Format: total, Logic: "{AMOUNT}", Subtotal: "SUM"},
			{Format: total, Logic: "{AMOUNT}", Subtotal: "DMAX"},
		}},
	}
)
