package zos

import (
	"slices"

	"github.com/onepass/onepass/value"
)

type dateCode struct {
	name   string
	layout value.DateLayout
}

var dateCodes = []dateCode{
	{"YMD", "YYMMDD"}, {"Y/M/D", "YY/MM/DD"}, {"Y-M-D", "YY-MM-DD"},
	{"CYMD", "CCYYMMDD"}, {"CY/MD", "CCYY/MM/DD"}, {"C-M-D", "CCYY-MM-DD"},
	{"DMY", "DDMMYY"}, {"D/M/Y", "DD/MM/YY"}, {"D-M-Y", "DD-MM-YY"},
	{"DMCY", "DDMMCCYY"}, {"D/MCY", "DD/MM/CCYY"}, {"D-M-C", "DD-MM-CCYY"},
	{"MDY", "MMDDYY"}, {"MDCY", "MMDDCCYY"}, {"MD/CY", "MM/DD/CCYY"}, {"M-D-C", "MM-DD-CCYY"},
	{"YYDDD", "YYDDD"}, {"Y/DDD", "YY/DDD"}, {"Y-DD", "YY-DDD"},
	{"CYDDD", "CCYYDDD"}, {"CY/DD", "CCYY/DDD"}, {"CY-DD", "CCYY-DDD"},
	{"MMDD", "MMDD"}, {"MM/DD", "MM/DD"}, {"M-D", "MM-DD"}, {"DD/MM", "DD/MM"}, {"D-M", "DD-MM"},
	{"M", "MM"}, {"DD", "DD"}, {"YY", "YY"}, {"CCYY", "CCYY"},
	{"CYM", "CCYYMM"}, {"CY/M", "CCYY/MM"}, {"CY-M", "CCYY-MM"},
	{"HMST", "HHNNSSTT"}, {"H:MST", "HH:NN:SS.TT"}, {"HMS", "HHNNSS"}, {"H:M:S", "HH:NN:SS"},
	{"HHMM", "HHNN"}, {"HH:MM", "HH:NN"},
	{"CYMDH", "CCYYMMDDHHNNSS"}, {"CYMDT", "CCYYMMDDHHNNSSTT"}, {"CCYYMMDDHHNNSSTT", "CCYYMMDDHHNNSSTTFFFF"},
	{"POSIX", "CCYY-MM-DD HH:NN:SS.TT"}, {"POS2", "CCYY/MM/DD HH:NN:SS.TT"}, {"DB2DATE", "CCYY/MM/DD HH:NN:SS.TTFFFF"},
	{"CYAP", "MON DD CCYY HH:NN:SS.TT AM"},
	{"USDAT", "MONTH DD, CCYY"}, {"EUDAT", "DD MONTH CCYY"}, {"DMOCY", "DD-MON-CCYY"}, {"MMMMY", monthAndYear},
	{"", ""}, {"NONE", ""}, {"DDDDDDDD", ""}, {"SSSSSSSS", ""}, {"LOWERCASE", ""}, {"UPPERCASE", ""}, {"DBCS", ""},
}

// monthAndYear is the layout that z/OS makes one byte too short for September.
const monthAndYear value.DateLayout = "MONTH CCYY"

// DateCode returns the layout of a content code, which is empty if the code has no conversion.
func DateCode(name string) (layout value.DateLayout, known bool) {
	i := slices.IndexFunc(dateCodes, func(code dateCode) bool { return code.name == name })
	if i < 0 {
		return "", false
	}
	return dateCodes[i].layout, true
}

// has returns the parts that a layout gives, however it spells them.
func has(layout value.DateLayout) value.DatePart {
	parts := layout.Parts()
	if parts&value.PartDayOfYear != 0 {
		parts |= value.PartMonth | value.PartDay
	}
	if parts&namedMonth != 0 {
		parts |= value.PartMonth
	}
	return parts &^ (value.PartDayOfYear | namedMonth | value.PartMeridiem | value.PartMillionths)
}

// namedMonth is the parts that spell a month in letters.
const namedMonth = value.PartShortMonth | value.PartLongMonth

// Assignable reports whether a date has every part of a column's layout, as the compiler demands.
func Assignable(from, to value.DateLayout) bool { return has(to)&^has(from) == 0 }

// CommonLayout returns the parts on which two dated items of different type or
// layout are compared, for Rules.Date. It is empty if they have none in common.
func (r Rules) CommonLayout(a, b value.DateLayout) (layout value.DateLayout, defect string) {
	common := has(a) & has(b)
	for part, spelling := range value.Moment.Layout().All() {
		if part >= value.PartHour && common&part != 0 {
			defect = "z/OS ignores the time of day when it compares dates of different formats"
		}
		if common&part != 0 && (defect == "" || !r.Defects) {
			layout += value.DateLayout(spelling)
		}
	}
	return layout, defect
}

// OrderLayout returns the layout in which a dated item and a date function are
// put in order. It is the item's own if the stored values are already in date order.
func OrderLayout(item value.DateLayout) value.DateLayout {
	switch parts := has(item); {
	case slices.Contains([]value.DateLayout{
		"YYMMDD", "CCYYMMDD", "YYDDD", "CCYYDDD", "MMDD", "MM", "DD", "YY", "CCYY", "CCYYMM",
		"HHNNSSTT", "HHNNSS", "HHNN", "CCYYMMDDHHNNSS", "CCYYMMDDHHNNSSTT",
	}, item):
		return item
	case parts&value.PartCentury != 0:
		return value.Moment.Layout()
	case parts&value.PartYear != 0:
		return "YYMMDD"
	case parts&value.PartMonth != 0:
		return "MMDD"
	}
	return value.Clock.Layout()
}

// StoredInOrder reports whether a layout spells its parts from the greatest to the least.
func StoredInOrder(layout value.DateLayout) bool {
	var last value.DatePart
	for part := range layout.All() {
		if part != 0 && (part < last || part&namedMonth != 0) {
			return false
		}
		last = max(last, part)
	}
	return true
}
