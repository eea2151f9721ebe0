package pipeline

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/onepass/onepass/views"
)

// parms is what the parameter keywords of GVBMR95 and GVBMR88 set.
type parms struct {
	views.Settings
	// threads is a limit, or 0 for none.
	threads int64
	trace   bool
	// shown holds those that can change results, but for the run date.
	shown map[string]string
}

type keyword struct {
	set   func(p *parms, value string) error
	shown bool
}

var keywords = map[string]keyword{
	"RUN_DATE":            {func(p *parms, v string) error { return parseDay(v, &p.RunDate) }, false},
	"FISCAL_DATE_DEFAULT": {func(p *parms, v string) error { return parseDay(v, &p.FiscalDate) }, true},
	"FISCAL_DATE_OVERRIDE": {func(p *parms, v string) error {
		record, day, _ := strings.Cut(v, ":")
		id, err := strconv.Atoi(record)
		var date time.Time
		if err != nil || parseDay(day, &date) != nil {
			return errors.New("give a control record's ID and a date, as in 1:20261231")
		}
		p.FiscalDates[id], p.shown[fmt.Sprint("FISCAL_DATE_OVERRIDE ", id)] = date, day
		return nil
	}, false},
	"SOURCE_RECORD_LIMIT":                 {func(p *parms, v string) error { return parseCount(v, &p.SourceRecordLimit) }, true},
	"OPTIMIZE_PACKED_OUTPUT":              {func(p *parms, v string) error { return parseSwitch(v, "N", &p.RewriteSigns) }, true},
	"ABEND_ON_CALCULATION_OVERFLOW":       {func(p *parms, v string) error { return parseSwitch(v, "N", &p.IgnoreOverflow) }, true},
	"TREAT_MISSING_VIEW_OUTPUTS_AS_DUMMY": {func(p *parms, v string) error { return parseSwitch(v, "Y", &p.DummyOutputs) }, true},
	"TRACE":                               {func(p *parms, v string) error { return parseSwitch(v, "Y", &p.trace) }, false},
	"DISK_THREAD_LIMIT":                   {func(p *parms, v string) error { return parseCount(v, &p.threads) }, false},
	"EXECUTE_IN_PARENT_THREAD": {func(p *parms, v string) error {
		switch strings.ToUpper(v) {
		case "A":
			p.threads = 1
		case "N":
		default:
			return errors.New("give A or N; to read only the first file, bind the others to DUMMY")
		}
		return nil
	}, false},
}

// ignoredKeywords tune or debug z/OS, and mean nothing here.
var ignoredKeywords = strings.Fields(`ABEND_ON_ERROR_CONDITION ABEND_ON_LOGIC_TABLE_ROW_NBR ABEND_ON_MESSAGE_NBR
	DB2_CATALOG_PLAN_NAME DB2_SQL_PLAN_NAME DB2_VSAM_DATE_FORMAT DB2_VSAM_PLAN_NAME DISPLAY_HASH DUMP_LT_AND_GENERATED_CODE
	HASH_MULT HASH_PACK HASH_TABLE_LU INCLUDE_REF_TABLES_IN_SYSTEM_DUMP IO_BUFFER_LEVEL LOG_MESSAGE_LEVEL PAGE_FIX_IO_BUFFERS
	PROCESS_HEADER_RECORDS RECOVER_FROM_ABEND SORT_EXTRACT_FILE TAPE_THREAD_LIMIT USE_ZIIP UTILITY VERIFY_CREATION_TIMESTAMP
	ZIIP_THREAD_LIMIT`)

func parseParms(lines []string, now time.Time) (*parms, error) {
	p := &parms{Settings: views.Settings{Now: now, RunDate: now, FiscalDates: map[int]time.Time{}}, shown: map[string]string{}}
	for _, line := range lines {
		if err := p.set(line); err != nil {
			return nil, fmt.Errorf("parameter %s: %w", line, err)
		}
	}
	p.FiscalDate = cmp.Or(p.FiscalDate, p.RunDate)
	return p, nil
}

func (p *parms) set(line string) error {
	name, value, ok := strings.Cut(line, "=")
	if !ok {
		return errors.New("write it as KEYWORD=VALUE")
	}
	name, value = strings.ToUpper(strings.TrimSpace(name)), strings.TrimSpace(value)
	keyword, known := keywords[name]
	switch {
	case slices.Contains(ignoredKeywords, name):
		return nil
	case !known:
		hint := views.DidYouMean(name, append(slices.Sorted(maps.Keys(keywords)), ignoredKeywords...))
		return fmt.Errorf("unknown keyword (%s)", cmp.Or(hint, "a pass's own params take their values from --set"))
	case keyword.shown:
		p.shown[name] = strings.ToUpper(value)
	}
	return keyword.set(p, value)
}

// apply lets the parameters that do not change results adjust the options.
func (p *parms) apply(options *Options) {
	if p.threads > 0 {
		options.Threads = int(min(int64(options.Threads), p.threads))
	}
	if p.trace && options.Trace == nil {
		options.Trace = new("")
	}
}

func parseDay(text string, day *time.Time) (err error) {
	if *day, err = time.Parse("20060102", text); err != nil {
		if *day, err = time.Parse(time.DateOnly, text); err != nil {
			return errors.New("give a real date, as CCYYMMDD")
		}
	}
	return nil
}

func parseCount(text string, count *int64) (err error) {
	if *count, err = strconv.ParseInt(text, 10, 64); err != nil || *count < 0 {
		return errors.New("give a whole number")
	}
	return nil
}

func parseSwitch(text, on string, set *bool) error {
	if text = strings.ToUpper(text); text != "Y" && text != "N" {
		return errors.New("give Y or N")
	}
	*set = text == on
	return nil
}

// ReadParms returns the parameters in a file such as EXTRPARM or MR88PARM: one
// KEYWORD=VALUE a line, then any remark, with * to start a line of comment.
func ReadParms(path string) ([]string, error) {
	content, err := readDefinition(path)
	if err != nil {
		return nil, refused(err)
	}
	var lines []string
	for i, line := range strings.Split(string(views.Document{Content: content}.Text()), "\n") {
		if line = strings.TrimSpace(line); line == "" || line[0] == '*' {
			continue
		}
		if name, rest, ok := strings.Cut(line, "="); ok {
			line = strings.TrimSpace(name) + "=" + append(strings.Fields(rest), "")[0]
		}
		if _, err := parseParms([]string{line}, time.Time{}); err != nil {
			return nil, refused(fmt.Errorf("%s:%d: %w", path, i+1, err))
		}
		lines = append(lines, line)
	}
	return lines, nil
}
