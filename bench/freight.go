package main

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// The data is a freight carrier's: consignments, which leave depots in loads,
// and the shippers, depots and fuel surcharges that they refer to.
const (
	// load is how many neighbouring consignments share a depot and a date.
	load   = 8
	depots = 600
	days   = 730
	// shipperSpacing is the consignments for each shipper. A large reference has all the codes between too.
	shipperSpacing = 50
)

// twist is the one way in which a feed differs from plain fixed records in four files.
type twist string

const (
	plain          twist = "plain"
	variable       twist = "variable"
	longRecords    twist = "long-records"
	wideAmounts    twist = "wide-amounts"
	largeReference twist = "large-reference"
	longKeys       twist = "long-keys"
	equalKeys      twist = "equal-keys"
	sorted         twist = "sorted"
	oneFile        twist = "one-file"
	manyFiles      twist = "many-files"
	gzipped        twist = "gzip"
	zstandard      twist = "zstd"
	lines          twist = "lines"
	csv            twist = "csv"
	copybook       twist = "copybook"
	carried        twist = "carried"
	tabled         twist = "tabled"
	damaged        twist = "damaged"
)

// feed is a set of files for the views to read.
type feed struct {
	rows  int
	twist twist
}

// random returns a number below n that only id and salt decide.
func random(id int, salt uint64, n int) int {
	x := (uint64(id) + salt<<40) * 0x9E3779B97F4A7C15
	x = (x ^ x>>31) * 0xD6E8FEB86659FD93
	return int((x ^ x>>32) & (1<<63 - 1) % uint64(n))
}

// skewed is random, with low numbers far the commoner.
func skewed(id int, salt uint64, n int) int {
	u := float64(random(id, salt, 1<<30)) / (1 << 30)
	return int(u * u * u * float64(n))
}

// appendCode appends a code of capitals and digits. Codes sort as their numbers do.
func appendCode(dst []byte, n, length int) []byte {
	dst = append(dst, make([]byte, length)...)
	for i := range length {
		dst[len(dst)-1-i], n = "0123456789ABCDEFGHJKLMNPQRSTVWXY"[n%32], n/32
	}
	return dst
}

func number(of func(id int) int) func([]byte, int) []byte {
	return func(dst []byte, id int) []byte { return strconv.AppendInt(dst, int64(of(id)), 10) }
}

func oneOf(salt uint64, choices string) func([]byte, int) []byte {
	list := strings.Split(choices, "|")
	return func(dst []byte, id int) []byte { return append(dst, list[skewed(id, salt, len(list))]...) }
}

var calendar = func() (dates [days]string) {
	for day := range dates {
		dates[day] = time.Date(2024, 1, 1+day, 0, 0, 0, 0, time.UTC).Format("20060102")
	}
	return dates
}()

func day(of func(id int) int) func([]byte, int) []byte {
	return func(dst []byte, id int) []byte { return append(dst, calendar[of(id)]...) }
}

var (
	services = []string{"GND", "EXP", "AIR", "SEA", "RLY", "ECO"}
	goods    = strings.Fields("pallets cartons drums chilled fragile machine parts timber paper textiles returns samples tools, glass steel coils fruit wine cable spares")
	towns    = strings.Fields("Aber Brook Castle Dun East Fair Glen High Inver Kings Long Mill North Oak Port Red South West S\xe8vre")
	trades   = strings.Fields("Foods Metals Trading Works Mills Supply Motors Farms Print Plastics")
)

// words appends words from a list while they fit in most bytes.
func words(salt uint64, list []string, most int) func([]byte, int) []byte {
	return func(dst []byte, id int) []byte {
		end := len(dst) + most - random(id, salt, most/2)
		for n := uint64(1); ; n++ {
			word := list[random(id, salt+n<<8, len(list))]
			if len(dst)+len(word) > end {
				return bytes.TrimRight(dst, " ")
			}
			dst = append(append(dst, word...), ' ')
		}
	}
}

func (f feed) shippers() int { return max(f.rows/shipperSpacing, 1) }

// shipperOf returns the number of a consignment's shipper.
func (f feed) shipperOf(id int) int {
	if f.twist == equalKeys {
		return 0
	}
	// The busy shippers are spread among the others.
	return skewed(id, 1, f.shippers()) * 7919 % f.shippers() * shipperSpacing
}

func (f feed) shipperField(name string, of func(id int) int) field {
	code := func(dst []byte, id int) []byte { return appendCode(dst, of(id)*2654435+random(of(id), 2, 2654435), 10) }
	if f.twist != longKeys {
		return field{name, text, 10, 0, code}
	}
	// Such keys are alike for their first 44 bytes, and differ in length.
	return field{name, text, 80, 0, func(dst []byte, id int) []byte {
		dst = code(append(dst, "urn:carrier:accounts:shipper:europe:contract"...), id)
		return append(append(dst, ':'), trades[random(of(id), 3, len(trades))]...)
	}}
}

// loadFields is how many fields, from the first, a load shares.
const loadFields = 2

// consignmentFields has 100 bytes unless the twist lengthens it.
func (f feed) consignmentFields() []field {
	charge := field{"charge", packed, 7, 2, number(func(id int) int {
		if cents := 100 + skewed(id, 4, 9_000_000); random(id, 5, 25) > 0 {
			return cents
		}
		return -100 - random(id, 6, 50_000)
	})}
	note := field{"note", text, 34, 0, words(7, goods, 34)}
	switch cents := charge.value; f.twist {
	case wideAmounts:
		charge.length, charge.value = 16, func(dst []byte, id int) []byte {
			return strconv.AppendInt(cents(dst, id), int64(1e16+random(id, 8, 9e16)), 10)
		}
	case longRecords:
		note.length, note.value = 1934, words(7, goods, 1934)
	}
	return []field{
		{"depot", zoned, 5, 0, number(func(id int) int { return 10_000 + 131*skewed(id/load, 9, depots+3) })},
		{"shipped", date, 8, 0, day(func(id int) int { return random(id/load, 10, days) })},
		{"waybill", packed, 7, 0, number(func(id int) int { return 1e12 + id*48_271%(1<<39) })},
		f.shipperField("shipper", f.shipperOf),
		{"service", text, 3, 0, oneOf(11, strings.Join(services, "|"))},
		{"country", text, 2, 0, oneOf(12, "DE|FR|NL|GB|PL|IT|ES|BE|AT|SE|DK|CZ|CH|PT|IE|FI|NO|HU")},
		{"postcode", text, 8, 0, func(dst []byte, id int) []byte { return appendCode(dst, random(id, 13, 1<<35), 4+random(id, 14, 4)) }},
		{"pieces", zoned, 3, 0, number(func(id int) int { return 1 + skewed(id, 15, 400) })},
		{"grams", binaryInt, 4, 0, number(func(id int) int { return 50 + random(id, 16, 2_000_000) })},
		charge,
		{"insured", packed, 6, 2, number(func(id int) int { return 100 * (1 + skewed(id, 17, 250_000)) })},
		{"state", text, 3, 0, oneOf(18, "DLV|DLV|OUT|HLD|RET")},
		note,
	}
}

// cobolKeys go with a copybook, which cannot say that a number is a date.
const cobolKeys = "encoding: cp1047\nfields: [{name: shipped, date: CCYYMMDD}]\n"

func (f feed) consignments() *source {
	fields := f.consignmentFields()
	s := storedSource("consignments", fmt.Sprintf("consignments-%d-%s", f.rows, f.twist), f.rows, fields)
	s.files = 4
	switch f.twist {
	case largeReference:
		return feed{f.rows, plain}.consignments()
	case copybook:
		s = feed{f.rows, plain}.consignments()
		s.keys, s.copybook = cobolKeys, "       01 CONSIGNMENT.\n"+items(fields)
	case longRecords:
		s.records /= 20
	case oneFile:
		s.files = 1
	case manyFiles:
		s.files = 1000
	case gzipped:
		s.compression = ".gz"
	case zstandard:
		s.compression = ".zst"
	case variable:
		s.keys += "format: variable\n"
		s.record = func(dst []byte, id int) []byte {
			return appendVariable(dst, func(dst []byte) []byte { return bytes.TrimRight(appendStored(dst, fields, id), "\x40") })
		}
	case lines:
		s.keys = "format: lines\n" + listed(fields, "lines")
		s.record = func(dst []byte, id int) []byte { return appendLine(dst, fields, id) }
	case csv:
		s.spellAsCSV()
	case sorted:
		order := sync.OnceValue(f.byShipper)
		s.record = func(dst []byte, i int) []byte { return appendStored(dst, fields, order()[i]) }
	case damaged:
		s.record = func(dst []byte, id int) []byte {
			if id%1000 == 0 {
				dst = append(dst, bytes.Repeat([]byte{0x40}, 100)...)
			}
			return appendStored(dst, fields, id)
		}
	case carried:
		s.carryLoads(fields[:loadFields], fields[loadFields:])
	case tabled:
		s.tableLoads(fields[:loadFields], fields[loadFields:])
	}
	return s
}

// carryLoads makes each load a header record, and then a record for each consignment.
func (s *source) carryLoads(shared, own []field) {
	s.records /= load
	s.keys = cobolKeys + "format: variable\nwhen: {load_header: kind = \"H\", consignment: kind = \"C\"}\ncarry: [load_header]\n"
	s.copybook = "       01 FEED.\n           05 KIND PIC X.\n           05 CONSIGNMENT.\n" + items(own) +
		"           05 LOAD-HEADER REDEFINES CONSIGNMENT.\n" + items(shared)
	s.record = func(dst []byte, i int) []byte {
		dst = appendVariable(dst, func(dst []byte) []byte { return appendStored(append(dst, ebcdic['H']), shared, i*load) })
		for id := i * load; id < (i+1)*load; id++ {
			dst = appendVariable(dst, func(dst []byte) []byte { return appendStored(append(dst, ebcdic['C']), own, id) })
		}
		return dst
	}
}

// tableLoads makes each load one record, with a table of its consignments.
func (s *source) tableLoads(shared, own []field) {
	s.records /= load
	s.keys = cobolKeys
	s.copybook = "       01 FEED.\n           05 LOAD-HEADER.\n" + items(shared) + fmt.Sprintf("           05 CONSIGNMENT OCCURS %d.\n", load) + items(own)
	s.record = func(dst []byte, i int) []byte {
		dst = appendStored(dst, shared, i*load)
		for id := i * load; id < (i+1)*load; id++ {
			dst = appendStored(dst, own, id)
		}
		return dst
	}
}

// appendVariable appends a record after its RDW.
func appendVariable(dst []byte, record func([]byte) []byte) []byte {
	start := len(dst)
	dst = record(append(dst, 0, 0, 0, 0))
	binary.BigEndian.PutUint16(dst[start:], uint16(len(dst)-start))
	return dst
}

// byShipper lists the consignments by shipper, and then as they come.
func (f feed) byShipper() []int {
	ids := make([]int, f.rows)
	for id := range ids {
		ids[id] = f.shipperOf(id)*f.rows + id
	}
	slices.Sort(ids)
	for i := range ids {
		ids[i] %= f.rows
	}
	return ids
}

// references returns the shippers, which are in order, the depots and the surcharges.
func (f feed) references() []*source {
	count, spacing, kind := f.shippers(), shipperSpacing, plain
	switch f.twist {
	case largeReference:
		count, spacing, kind = count*shipperSpacing, 1, f.twist
	case longKeys:
		kind = f.twist
	}
	shippers := storedSource("shippers", fmt.Sprintf("shippers-%d-%s", f.rows, kind), count, []field{
		f.shipperField("id", func(i int) int { return i * spacing }),
		{"name", text, 28, 0, func(dst []byte, i int) []byte {
			n := i * spacing
			dst = append(append(append(dst, towns[random(n, 20, len(towns))]...), ' '), trades[random(n, 21, len(trades))]...)
			return appendCode(append(dst, ' '), n, 5)
		}},
		{"sector", text, 10, 0, func(dst []byte, i int) []byte { return append(dst, trades[random(i*spacing, 21, len(trades))]...) }},
	})
	depots := storedSource("depots", "depots", depots, []field{
		{"id", zoned, 5, 0, number(func(i int) int { return 10_000 + 131*i })},
		{"name", text, 24, 0, words(22, towns, 24)},
		{"region", text, 8, 0, func(dst []byte, i int) []byte { return append(dst, towns[i%12]...) }},
	})
	const weeks = days / 7
	surcharges := storedSource("surcharges", "surcharges", len(services)*weeks, []field{
		{"service", text, 3, 0, func(dst []byte, i int) []byte { return append(dst, services[i/weeks]...) }},
		{"starts", date, 8, 0, day(func(i int) int { return i % weeks * 7 })},
		{"factor", packed, 3, 4, number(func(i int) int { return 10_200 + random(i, 23, 2_000) })},
	})
	surcharges.keys += "effective: {from: starts}\n"
	return []*source{shippers, depots, surcharges}
}
