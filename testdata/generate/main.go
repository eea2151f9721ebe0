// Generate writes the host files of the examples, as their copybooks describe them.
// From the project's root:
//
//	go run ./testdata/generate
package main

import (
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"log"
	"os"
	"slices"

	"golang.org/x/text/encoding/charmap"
)

func main() {
	for path, data := range map[string][]byte{
		"testdata/month-end/ledger.dat": ledger(), "testdata/orders/orders.dat": orders(), "testdata/settlement/payments.dat": payments(),
		"testdata/close/journal-2026-01-31.dat": journal(1, january), "testdata/close/journal-2026-02-28.dat": journal(2, february),
	} {
		if err := os.WriteFile(path, data, 0o666); err != nil {
			log.Fatal(err)
		}
	}
}

// text is PIC X(length), in cp037.
func text(s string, length int) []byte {
	encoded, err := charmap.CodePage037.NewEncoder().Bytes(fmt.Appendf(nil, "%-*s", length, s))
	if err != nil {
		log.Fatal(err)
	}
	return encoded
}

// zoned is PIC 9(digits).
func zoned(n, digits int) []byte { return text(fmt.Sprintf("%0*d", digits, n), digits) }

// packed is PIC S9(digits) COMP-3, for an odd number of digits.
func packed(n, digits int) []byte {
	sign := "c"
	if n < 0 {
		n, sign = -n, "d"
	}
	stored, _ := hex.DecodeString(fmt.Sprintf("%0*d%s", digits, n, sign))
	return stored
}

// halfword is PIC S9(4) COMP.
func halfword(n int) []byte { return binary.BigEndian.AppendUint16(nil, uint16(n)) }

func ledger() (file []byte) {
	entries := []struct {
		entity, currency, memo       string
		posted, debit, credit, cents int
	}{
		{"US01", "USD", "Invoice 1041", 20260105, 1200, 4000, 1_850_000},
		{"DE01", "EUR", "Rechnung 2207", 20260108, 1200, 4000, 1_234_567},
		{"GB01", "GBP", "Invoice 3310", 20260112, 1200, 4000, 799_999},
		{"US01", "USD", "January rent", 20260115, 6100, 1000, 420_000},
		{"DE01", "EUR", "Büromiete Januar", 20260115, 6100, 1000, 310_050},
		{"DE01", "EUR", "Zahlung 2207", 20260122, 1000, 1200, 600_000},
		{"GB01", "GBP", "Freight", 20260126, 6300, 2000, 45_125},
		{"US01", "USD", "Payroll", 20260130, 6200, 1000, 963_477},
		{"US01", "USD", "Invoice 1042", 20260202, 1200, 4000, 275_000},
	}
	debits := 0
	for _, e := range entries {
		for _, side := range [][2]int{{e.debit, e.cents}, {e.credit, -e.cents}} {
			file = slices.Concat(file, text("L", 1), text(e.entity, 4), zoned(side[0], 4), zoned(e.posted, 8), text(e.currency, 3), packed(side[1], 13), text(e.memo, 20))
		}
		debits += e.cents
	}
	return slices.Concat(file, text("T", 1), packed(2*len(entries), 9), packed(debits, 15), text("", 33))
}

func orders() (file []byte) {
	write := func(fields ...[]byte) {
		record := slices.Concat(fields...)
		file = slices.Concat(file, halfword(len(record)+4), halfword(0), record)
	}
	type line struct {
		product         string
		quantity, cents int
	}
	type order struct {
		customer string
		lines    []line
	}
	batches := []struct {
		depot  string
		orders []order
	}{
		{"NORTH", []order{
			{"C-1007", []line{{"BOLT-M8", 200, 12}, {"NUT-M8", 200, 7}, {"HINGE", 16, 349}}},
			{"C-1012", []line{{"HINGE", 4, 349}}},
		}},
		{"SOUTH", []order{
			{"C-2001", []line{{"PAINT-5L", 3, 2_450}, {"BOLT-M8", 50, 14}}},
			{"C-2044", nil},
			{"C-1007", []line{{"PAINT-5L", -1, 2_450}}},
		}},
	}
	write(text("H", 1), zoned(2026033, 7), text("WEBSHOP", 8))
	count, value := 0, 0
	for i, batch := range batches {
		write(text("B", 1), zoned(i+1, 4), text(batch.depot, 11))
		for _, o := range batch.orders {
			var table []byte
			for _, l := range o.lines {
				table = slices.Concat(table, text(l.product, 8), halfword(l.quantity), packed(l.cents, 7))
				value = value + l.quantity*l.cents
			}
			count++
			write(text("D", 1), zoned(50_000+count, 7), text(o.customer, 8), halfword(len(o.lines)), table)
		}
	}
	write(text("T", 1), zoned(count, 7), packed(value, 15))
	return file
}

func payments() (file []byte) {
	for _, p := range []struct {
		reference, day, cents int
		payee                 string
	}{
		{4711, 20260302, 125_000, "Müller Maschinenbau"},
		{4712, 20260302, 8_990, "Stadtwerke"},
		{4713, 20260303, 1_204_550, "Spedition Weiß"},
		{4714, 20260304, 31_000, "Bürobedarf Süd"},
		{4715, 20260305, 76_425, "Druckerei Nord"},
	} {
		file = slices.Concat(file, text(fmt.Sprintf("%010d", p.reference), 10), packed(p.day, 9), packed(p.cents, 11), text(p.payee, 24))
	}
	return file
}
