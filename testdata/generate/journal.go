package main

import "slices"

// entry is a journal entry of two lines.
type entry struct {
	day, debit, credit int
	currency           string
	cents              int
	customer, memo     string
}

var january = []entry{
	{2, 7100, 1110, "USD", 900_000, "", "Rent"},
	{5, 1210, 4110, "USD", 4_825_000, "Harbor Marine", "Invoice 2101"},
	{7, 1220, 4120, "EUR", 3_140_050, "Müller Pumpen", "Invoice 2102"},
	{8, 5100, 2100, "USD", 3_611_840, "", "Castings"},
	{9, 1110, 1210, "USD", 2_200_000, "Prairie Water", "Receipt 2088"},
	{13, 1210, 4200, "USD", 640_000, "Prairie Water", "Invoice 2103"},
	{15, 1120, 1220, "EUR", 1_500_000, "Müller Pumpen", "Receipt 2091"},
	{19, 1220, 4120, "EUR", 1_287_525, "Ateliers Léon", "Invoice 2104"},
	{20, 1210, 4110, "USD", 1_890_000, "Prairie Water", "Invoice 2105"},
	{21, 4110, 1210, "USD", 215_000, "Harbor Marine", "Credit note 311"},
	{22, 7200, 2100, "USD", 143_711, "", "Power"},
	{24, 6110, 1110, "USD", 185_000, "", "Trade fair"},
	{27, 2100, 1110, "USD", 1_840_000, "", "Payment run"},
	{28, 1110, 1900, "USD", 97_500, "", "Unknown receipt"},
	{30, 5200, 1110, "USD", 2_150_000, "", "Wages"},
	{30, 6210, 1110, "USD", 1_120_000, "", "Salaries"},
}

var february = []entry{
	{2, 7100, 1110, "USD", 900_000, "", "Rent"},
	{3, 1900, 1210, "USD", 97_500, "Prairie Water", "Receipt traced"},
	{4, 1110, 1210, "USD", 4_610_000, "Harbor Marine", "Receipt 2101"},
	{6, 1220, 4120, "EUR", 5_275_075, "Ateliers Léon", "Invoice 2106"},
	{10, 5100, 2100, "USD", 4_120_360, "", "Castings"},
	{12, 1210, 4110, "USD", 2_760_000, "Summit Mining", "Invoice 2107"},
	{17, 1120, 1220, "EUR", 3_140_050, "Müller Pumpen", "Receipt 2102"},
	{18, 1210, 4200, "USD", 815_000, "Harbor Marine", "Invoice 2108"},
	{19, 1220, 4200, "EUR", 420_000, "Müller Pumpen", "Invoice 2109"},
	{23, 7200, 2100, "USD", 158_902, "", "Power"},
	{25, 2100, 1110, "USD", 3_755_551, "", "Payment run"},
	{27, 5200, 1110, "USD", 2_184_000, "", "Wages"},
	{27, 6210, 1110, "USD", 1_120_000, "", "Salaries"},
}

// journal is the close's feed for one month of 2026, with a debit and a credit for each entry.
func journal(month int, entries []entry) (file []byte) {
	for i, e := range entries {
		for _, side := range [][2]int{{e.debit, e.cents}, {e.credit, -e.cents}} {
			file = slices.Concat(file, text("GJ", 2), zoned(month*1000+i+1, 5), packed(20260000+month*100+e.day, 9), zoned(side[0], 4),
				text(e.currency, 3), packed(side[1], 13), text(e.customer, 16), text(e.memo, 20))
		}
	}
	return file
}
