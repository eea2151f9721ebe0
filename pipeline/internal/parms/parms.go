// Package parms reads the parameter keywords of GVBMR95 and GVBMR88, which docs/commands.md lists.
package parms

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

// Parms is what the keywords set.
type Parms struct {
	views.Settings
	// Threads is a limit, or 0 for none.
	Threads int64
	Trace   bool
	// Shown holds, for the control report, those that can change results, but for the run date.
	Shown map[string]string

	batchDate time.Time
}

// BatchDate is the keyword that sets what BATCHDATE gives. Shown has it only if the definitions use that function.
const BatchDate = "BATCH_DATE"

type keyword struct {
	set   func(p *Parms, value string) error
	shown bool
}

var keywords = map[string]keyword{
	"RUN_DATE":                 {set: func(p *Parms, v string) error { return parseDay(v, &p.RunDate) }},
	BatchDate:                  {set: func(p *Parms, v string) error { return parseDay(v, &p.batchDate) }},
	"FISCAL_DATE_OVERRIDE":     {set: (*Parms).overrideFiscalDate},
	"TRACE":                    {set: func(p *Parms, v string) error { return parseSwitch(v, "Y", &p.Trace) }},
	"DISK_THREAD_LIMIT":        {set: func(p *Parms, v string) error { return parseCount(v, &p.Threads) }},
	"EXECUTE_IN_PARENT_THREAD": {set: (*Parms).executeInParent},

	"FISCAL_DATE_DEFAULT":                 {shown: true, set: func(p *Parms, v string) error { return parseDay(v, &p.FiscalDate) }},
	"NUMBER_MODE":                         {shown: true, set: (*Parms).setNumberMode},
	"SOURCE_RECORD_LIMIT":                 {shown: true, set: func(p *Parms, v string) error { return parseCount(v, &p.SourceRecordLimit) }},
	"OPTIMIZE_PACKED_OUTPUT":              {shown: true, set: func(p *Parms, v string) error { return parseSwitch(v, "N", &p.RewriteSigns) }},
	"ABEND_ON_CALCULATION_OVERFLOW":       {shown: true, set: func(p *Parms, v string) error { return parseSwitch(v, "N", &p.IgnoreOverflow) }},
	"TREAT_MISSING_VIEW_OUTPUTS_AS_DUMMY": {shown: true, set: func(p *Parms, v string) error { return parseSwitch(v, "Y", &p.DummyOutputs) }},
}

// IsKeyword reports whether a name is that of a parameter which Parse takes in.
func IsKeyword(name string) bool { return keywords[name].set != nil }

// ignoredKeywords tune or debug z/OS, and mean nothing here.
var ignoredKeywords = strings.Fields(`ABEND_ON_ERROR_CONDITION ABEND_ON_LOGIC_TABLE_ROW_NBR ABEND_ON_MESSAGE_NBR
	DB2_CATALOG_PLAN_NAME DB2_SQL_PLAN_NAME DB2_VSAM_DATE_FORMAT DB2_VSAM_PLAN_NAME DISPLAY_HASH DUMP_LT_AND_GENERATED_CODE
	HASH_MULT HASH_PACK HASH_TABLE_LU INCLUDE_REF_TABLES_IN_SYSTEM_DUMP IO_BUFFER_LEVEL LOG_MESSAGE_LEVEL PAGE_FIX_IO_BUFFERS
	PROCESS_HEADER_RECORDS RECOVER_FROM_ABEND SORT_EXTRACT_FILE TAPE_THREAD_LIMIT USE_ZIIP UTILITY VERIFY_CREATION_TIMESTAMP
	ZIIP_THREAD_LIMIT`)

// Parse reads parameters, each KEYWORD=VALUE, for a run that starts now. A later one overrides an earlier.
func Parse(lines []string, now time.Time) (*Parms, error) {
	p := &Parms{Settings: views.Settings{Now: now, RunDate: now, FiscalDates: map[int]time.Time{}}, Shown: map[string]string{}, batchDate: now}
	p.BatchDate = func() time.Time {
		p.Shown[BatchDate] = p.batchDate.Format("20060102")
		return p.batchDate
	}
	for _, line := range lines {
		if err := p.set(line); err != nil {
			return nil, fmt.Errorf("parameter %s: %w", line, err)
		}
	}
	p.FiscalDate = cmp.Or(p.FiscalDate, p.RunDate)
	return p, nil
}

func (p *Parms) set(line string) error {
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
		p.Shown[name] = strings.ToUpper(value)
	}
	return keyword.set(p, value)
}

func (p *Parms) overrideFiscalDate(value string) error {
	record, day, _ := strings.Cut(value, ":")
	id, err := strconv.Atoi(record)
	var date time.Time
	if err != nil || parseDay(day, &date) != nil {
		return errors.New("give a control record's ID and a date, as in 1:20261231")
	}
	p.FiscalDates[id] = date
	p.Shown[fmt.Sprint("FISCAL_DATE_OVERRIDE ", id)] = day
	return nil
}

func (p *Parms) executeInParent(value string) error {
	switch strings.ToUpper(value) {
	case "A":
		p.Threads = 1
	case "N":
	default:
		return errors.New("give A or N; to read only the first file, bind the others to DUMMY")
	}
	return nil
}

func (p *Parms) setNumberMode(mode string) error {
	if p.LargeNumbers = strings.EqualFold(mode, "LARGE"); !p.LargeNumbers && !strings.EqualFold(mode, "STANDARD") {
		return errors.New("give STANDARD or LARGE")
	}
	return nil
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

// parseSwitch sets a flag if the text is the letter on, and clears it for the other of Y and N.
func parseSwitch(text, on string, set *bool) error {
	text = strings.ToUpper(text)
	if text != "Y" && text != "N" {
		return errors.New("give Y or N")
	}
	*set = text == on
	return nil
}

// Lines checks a parameter file, and returns its parameters without their remarks and comments.
func Lines(file views.Document) ([]string, error) {
	cards, err := file.Cards()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file.Path, err)
	}
	var lines []string
	for i, line := range cards {
		if name := secondParameter(line); name != "" && file.IsEBCDIC() {
			return nil, fmt.Errorf("%s:%d: %s may be a remark, or the next record of a file whose records are not 80 bytes: transfer it as text", file.Path, i+1, name)
		}
		line = strings.TrimSpace(line)
		if line == "" || line[0] == '*' || line == "/*" {
			continue
		}
		if name, rest, ok := strings.Cut(line, "="); ok {
			line = strings.TrimSpace(name) + "="
			if words := strings.Fields(rest); len(words) > 0 {
				line += words[0]
			}
		}
		if _, err := Parse([]string{line}, time.Time{}); err != nil {
			return nil, fmt.Errorf("%s:%d: %w", file.Path, i+1, err)
		}
		lines = append(lines, line)
	}
	return lines, nil
}

// secondParameter returns the keyword of a parameter that stands in a card's second half after other text, or "".
func secondParameter(card string) string {
	const half = 40
	if len(card) <= half || strings.TrimSpace(card[:half]) == "" {
		return ""
	}
	for word := range strings.FieldsSeq(card[half:]) {
		if name, _, ok := strings.Cut(word, "="); ok && IsKeyword(name) {
			return name
		}
	}
	return ""
}
