package workbench_test

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/onepass/onepass/codec/zos"
	"github.com/onepass/onepass/exit"
	"github.com/onepass/onepass/pipeline"
	"github.com/onepass/onepass/views/workbench/compose"
)

// bound gives a job the exit MOD, whose function is told the number of each call since the exit was opened.
func (j job) bound(answer func(use exit.Use, n int, call exit.Call) exit.Answer) job {
	j.Exits = words{"MOD"}
	j.exits = []pipeline.Exit{{Name: "mod", Open: func(_ context.Context, use exit.Use) (exit.Handler, error) {
		n := 0
		return exit.Func(func(call exit.Call) (exit.Answer, error) {
			n++
			return answer(use, n, call), nil
		}), nil
	}}}
	return j
}

func giving(texts ...string) (answer exit.Answer) {
	for _, text := range texts {
		answer.Records = append(answer.Records, zos.Encode(text))
	}
	return answer
}

func decoded(stored []byte) string { return string(zos.Charset.AppendUTF8(nil, stored)) }

// asked is a job whose lookup L has an exit. The exit counts its calls, and gives a code for the keys 4, 8, c (12) and g (16).
func asked(input string, logic ...string) job {
	j := simple("K ALNUM 1", input, logic...).looking(compose.Record{Fields: words{"K ALNUM 1", "N NUMER 1"}, Cells: cells{"LOOKUPEXITID": 1}}, "", "IN.K")
	delete(j.inputs, "REF")
	return j.bound(func(_ exit.Use, n int, call exit.Call) exit.Answer {
		key := decoded(call.Data[4:])
		if code, is := map[string]exit.Code{"4": exit.NotFound, "8": exit.Skip, "c": exit.Disable, "g": exit.Abort}[key]; is {
			return exit.Answer{Code: code}
		}
		return giving(fmt.Sprint(key, n))
	})
}

// andView adds a view of the file IN.
func (j job) andView(logic ...string) job {
	j.Views = append(slices.Clip(j.Views), simple("", "", logic...).Views...)
	return j
}

func TestAnExitThatIsCalledTwiceIsToldEachRecordsNumber(t *testing.T) {
	asked("a|b|c", "NUMER 1: {L.N}", "NUMER 1: {L.N}").bound(func(_ exit.Use, _ int, call exit.Call) exit.Answer {
		return giving(fmt.Sprint("k", call.Record))
	}).gives(t, "11|22|33")
}

func TestALookupExitIsCalledAtEveryReference(t *testing.T) {
	const count = "NUMER 1: {L.N}"
	asked("a|4|b", count, count, count).gives(t, "123|000|789")
	asked("a|b|a", `NUMER 1: IF {K} = "a" THEN COLUMN = {L.N} ELSE COLUMN = 0 ENDIF`).gives(t, "1|0|2")
	asked("a|b", count).andView(count).both(t, outcome{outputs: files{"F0000001": "1|3", "F0000002": "2|4"}})

	parted := asked("", count, count)
	parted.Files, parted.inputs = []compose.File{{Name: "IN", Partitions: words{"IN1", "IN2"}}}, files{"IN1": "a|a", "IN2": "a"}
	parted.gives(t, "12|34|12")
	if got := parted.report(t); got.Lookups[0].Found != 6 || got.Exits[0].Calls != 6 || got.Exits[0].Opens != 2 {
		t.Errorf("the report has %+v and %+v", got.Lookups, got.Exits)
	}

	once := asked("a|a", count, count).andView(count)
	once.Optimisable = words{"MOD"}
	once.both(t, outcome{outputs: files{"F0000001": "11|22", "F0000002": "1|2"}})
}

func TestWhatALookupExitIsTold(t *testing.T) {
	j := simple("K ALNUM 1, T ALNUM 2", "axy|bzz", "ALNUM 50: {L.T}").looking(compose.Record{
		Fields: words{"K ALNUM 1", "FROM NUMER 8 CYMD", "T ALNUM 50"}, From: "FROM", Cells: cells{"LOOKUPEXITID": 1, "LOOKUPEXITSTARTUP": "GO  "},
	}, "", "IN.K")
	delete(j.inputs, "REF")
	j.bound(func(use exit.Use, _ int, c exit.Call) exit.Answer {
		told := fmt.Sprintln(use.Kind, use.DD, use.Startup, c.View, c.Record, decoded(c.Data[4:5]), binary.BigEndian.Uint32(c.Data[5:]), decoded(c.Event))
		return giving(fmt.Sprintf("%9s%-50s", "", strings.TrimSpace(told)))
	}).gives(t, fmt.Sprintf("%-50s|%-50s", "lookup IN GO 1 1 a 20240131 axy", "lookup IN GO 1 2 b 20240131 bzz"))
}

func TestALookupExitsCodes(t *testing.T) {
	three := func(input string) job {
		j := asked(input, "ALNUM 1: {K}")
		return j.andView("NUMER 1: {L.N}").andView("ALNUM 1: {K}")
	}
	three("a|8|b").both(t, outcome{outputs: files{"F0000001": "a|8|b", "F0000002": "1|3", "F0000003": "a|b"}})
	if got := three("8|a|8").report(t); got.Events[0].Count != 2 || got.Lookups[0].NotFound != 0 || got.Views[2].Read != 1 {
		t.Errorf("the report has %+v, %+v and %+v", got.Events, got.Lookups, got.Views[2])
	}
	three("a|c|b").expect(t, false, outcome{exit: 12, says: "record 2: lookup exit MOD disabled view 2"})
	three("a|c|b").expect(t, true, outcome{exit: 4, outputs: files{"F0000001": "a|c|b", "F0000002": "1", "F0000003": "a|c|b"}})
	three("a|g").both(t, outcome{exit: 12, says: "code 16"})
}

// repeating is a job whose write exit gives a record as many times as the event's first digit says, each followed by the number of the call.
func repeating(j job, writes string) job {
	j.Views[len(j.Views)-1].Sources[0].Output = writes
	return j.bound(func(use exit.Use, n int, call exit.Call) exit.Answer {
		times := int(call.Event[0] & 0xF)
		if times > 7 {
			return exit.Answer{Code: exit.Code(8 + 4*(times-8))}
		}
		return giving(slices.Repeat(words{fmt.Sprint(use.Startup, decoded(call.Data), n)}, times)...)
	})
}

func TestAWriteExitGivesNoneOneOrSeveral(t *testing.T) {
	const write, plain = `WRITE(SOURCE=DATA,DEST=DEFAULT,USEREXIT=({MOD},"-")) `, "WRITE(SOURCE=DATA,DEST=DEFAULT) "
	texts := func(input string) job { return simple("N NUMER 1, T ALNUM 1", input, "ALNUM 1: {T}") }
	repeating(texts("2a|0b|8c|1d"), write).gives(t, "-a1|-a1|-d4")
	repeating(texts("2a|1b"), "WRITE(SOURCE=INPUT,DEST=DEFAULT,PROCEDURE={MOD})").gives(t, "2a1|2a1|1b2")
	repeating(texts("2a|1b"), write+plain+write).gives(t, "-a1|-a1|a|-a2|-a2|-b3|b|-b4")
	repeating(texts("1a|9b|1c"), write).expect(t, false, outcome{exit: 12, says: "write exit MOD disabled view 1"})
	repeating(texts("1a|9b|1c"), write).expect(t, true, outcome{exit: 4, first: "-a1"})
	repeating(texts("2a|2b|2c"), write).with(func(_ *job, v *compose.View) { v.Cells = cells{"EXTRACTMAXRECCNT": 3} }).gives(t, "-a1|-a1|-b2|-b2")

	var input, want []string
	for n := 1; n <= 3000; n++ {
		input, want = append(input, fmt.Sprint(n%8, "x")), append(want, slices.Repeat(words{fmt.Sprint("-x", n)}, n%8)...)
	}
	repeating(texts(strings.Join(input, "|")), write).gives(t, strings.Join(want, "|"))

	for _, kind := range (words{"PIPE", "TOKEN"}) {
		j := relayed(texts("2a|1b"), kind, "T ALNUM 2", "ALNUM 2: {T}", "ALNUM 2: PRIOR({T})")
		j = repeating(j, "WRITE(SOURCE=DATA,DEST=FILE={MID.MID},USEREXIT={MOD})")
		j.gives(t, "a1a1|a1a1|b2a1")
		// The reader's own exit sees each of the first exit's records once.
		j.Views[0].Sources[0].Output, j.inputs["IN"] = write, "21|11"
		j.gives(t, "-11111|-11112|-12113")
	}
}

func TestAWriteExitAsksToBeCalledAgain(t *testing.T) {
	ending := func(last exit.Code) job {
		j := simple("T ALNUM 1", "a|b", "ALNUM 1: {T}")
		j.Views[0].Sources[0].Output = "WRITE(SOURCE=DATA,DEST=DEFAULT,USEREXIT={MOD})"
		return j.bound(func(_ exit.Use, n int, call exit.Call) exit.Answer {
			if n%3 == 0 {
				return exit.Answer{Code: last}
			}
			return exit.Answer{Code: exit.Again, Records: giving(fmt.Sprint(decoded(call.Data), n)).Records}
		})
	}
	ending(exit.Skip).gives(t, "a1|a2|b4|b5")
	ending(exit.Disable).expect(t, true, outcome{exit: 4, first: "a1|a2"})
}

func TestAWriteExitChangesWhatIsFormatted(t *testing.T) {
	j := simple("K ALNUM 1, N NUMER 1", "a1|b2|a3", "ALNUM 1: {K}", "ALNUM 1: {K}", "EDNUM 3: {N}").with(func(_ *job, v *compose.View) {
		v.Type, v.Columns[0].Sort, v.Columns[2].Subtotal = "SUMRY", "DSCND", "SUM"
		v.Sources[0].Output = "WRITE(SOURCE=VIEW,DEST=EXT=1,USEREXIT={MOD})"
	})
	const key, data = 12, 13
	j.bound(func(_ exit.Use, _ int, call exit.Call) exit.Answer {
		total := bytes.Clone(call.Data)
		total[key], total[data] = ^zos.Encode("z")[0], zos.Encode("*")[0]
		return exit.Answer{Records: [][]byte{call.Data, total}}
	}).gives(t, "z*  6|bb  2|aa  4")
	j.bound(func(exit.Use, int, exit.Call) exit.Answer { return giving("text") }).both(t, outcome{exit: 12, says: "the format phase cannot read"})
}

func TestTheStockWriteExit(t *testing.T) {
	unprefixed := func(input string) job {
		return simple("T ALNUM 1", input, "ALNUM 1: {T}").with(func(_ *job, v *compose.View) {
			v.Sources[0].Output = "WRITE(SOURCE=INPUT,DEST=DEFAULT,PROCEDURE={GVBXWCK})"
		})
	}
	unprefixed("ORDERS  001abc|ITEMS   002z").gives(t, "abc|z")
	unprefixed("short").both(t, outcome{exit: 12, says: "shorter than the merge's prefix"})
}

func formatted(kind string) job {
	return simple("T ALNUM 1", "c|a|b", "ALNUM 1: {T}").with(func(_ *job, v *compose.View) {
		v.Type, v.Columns[0].Sort, v.Columns[0].Heading = kind, "ASCND", "H"
		v.Cells = cells{"FORMATEXITID": 1, "FORMATEXITSTARTUP": "+", "DELIMHEADERROWIND": 1}
	}).bound(func(use exit.Use, n int, call exit.Call) exit.Answer {
		if len(call.Event) > 0 {
			return giving(fmt.Sprintf("%x", call.Event))
		}
		return giving(slices.Repeat(words{use.Startup + decoded(call.Data)}, (n+1)%3)...)
	})
}

func TestAFormatExit(t *testing.T) {
	formatted("DETL FILE").gives(t, "+a|+a|+c")
	formatted("DETL DELIM").gives(t, `+"H"|+"H"|+b|+c|+c`)

	pass, extracts, out := formatted("DETL HCOPY").pass(t, false), t.TempDir(), t.TempDir()
	exits := pass.Exits
	pass.Exits = nil
	if _, err := pipeline.Run(t.Context(), pass, pipeline.Options{Out: out}); pipeline.ExitCode(err) != pipeline.ExitRefused || !strings.Contains(err.Error(), "--exit MOD=") {
		t.Errorf("a run without the exit gave %v", err)
	}
	if _, err := pipeline.Extract(t.Context(), pass, pipeline.ExtractOptions{Options: pipeline.Options{Out: extracts}}); err != nil {
		t.Fatal(err)
	}
	if _, err := pipeline.Format(t.Context(), pipeline.Extracts{Paths: words{extracts}, Exits: exits}, pipeline.Options{Out: out}); err != nil {
		t.Fatal(err)
	}
	report, _ := os.ReadFile(filepath.Join(out, "F0000001"))
	if got := strings.Fields(decoded(report)); len(got) < 2 || got[0] != "0000000100000001" || got[1] != "0000000100000002" {
		t.Errorf("the exit was told of the pages and lines %q", got)
	}
}

func TestAFormatExitsLongLineIsNotCut(t *testing.T) {
	formatted("DETL HCOPY").bound(func(exit.Use, int, exit.Call) exit.Answer {
		return giving(strings.Repeat("x", 300))
	}).both(t, outcome{exit: 12, says: "a line of 300 bytes, which does not fit LRECL"})
}

// placing is a job whose write exit gives the thread, the DD, the record's number and that of the call.
func placing(j job) job {
	modules := j.Exits
	j.Views[0].Sources[0].Output = "WRITE(SOURCE=DATA,DEST=DEFAULT,PROCEDURE={MOD})"
	j = j.bound(func(use exit.Use, n int, call exit.Call) exit.Answer {
		return giving(fmt.Sprintf("%d %s %d %d", use.Thread, use.DD, call.Record, n))
	})
	j.Exits = append(modules, j.Exits...)
	return j
}

func TestAnExitTakesAConcatenationForOnePartition(t *testing.T) {
	j := placing(simple("T ALNUM 1", "", "ALNUM 1: {T}"))
	j.Files, j.inputs = []compose.File{{Name: "IN", Partitions: words{"IN1", "IN2"}}}, files{"IN2": "z"}
	for i, text := range (words{"a|b", "c", "d|e"}) {
		path := filepath.Join(t.TempDir(), "part")
		if err := os.WriteFile(path, variable(text), 0o666); err != nil {
			t.Fatal(err)
		}
		j.bindings = append(j.bindings, pipeline.Binding{Name: "IN1", Path: path, RecordFormat: "VB", Concatenate: new(i > 0)})
	}
	j.gives(t, "1 IN1 1 1|1 IN1 2 2|1 IN1 3 3|1 IN1 4 4|1 IN1 5 5|2 IN2 1 1")
}

func TestAFileIsNotAddedToADDThatIsMisspelt(t *testing.T) {
	pass := simple("T ALNUM 1", "a", "ALNUM 1: {T}").pass(t, false)
	pass.Bindings = append(pass.Bindings, pipeline.Binding{Name: "INN", Path: "more.dat", Concatenate: new(true)})
	if _, err := pipeline.Run(t.Context(), pass, pipeline.Options{Out: t.TempDir()}); err == nil || !strings.Contains(err.Error(), "INN+= adds a file to a DD that") {
		t.Errorf("got %v", err)
	}
}

func TestWriteExitsOnAMerge(t *testing.T) {
	var orders, want []string
	for n := 1; n <= 30_000; n++ {
		orders, want = append(orders, fmt.Sprintf("%c%06d", 'a'+n/10_000, n)), append(want, fmt.Sprintf("1 IN %d %[1]d", n))
	}
	j := merging(t, files{"ORDD00": strings.Join(orders, "|")}, "IGNOREDDN")
	j.Views[0].Sources[0].Output = "WRITE(SOURCE=INPUT,DEST=DEFAULT,PROCEDURE={GVBXWCK})"
	j.expect(t, false, outcome{first: strings.Join(orders, "|")})
	placing(j).expect(t, false, outcome{first: strings.Join(want, "|")})
}

func TestDrillLeavesOutWhatAnExitSkippedInAnEarlierView(t *testing.T) {
	pass := asked("a|8|b", "NUMER 1: {L.N}").andView("ALNUM 1: {K}").pass(t, false)
	pass.Views = words{"2"}
	if drilled, err := pipeline.Drill(t.Context(), pass, nil, io.Discard, pipeline.Options{}); err != nil || drilled.Records != 2 {
		t.Errorf("got %+v, %v", drilled, err)
	}
}

func TestAWriteExitsRecordsOweNothingToARejectedOne(t *testing.T) {
	j := repeating(simple("N NUMER 1, T ALNUM 1, V NUMER 1", "2a1|1b?|1c3", "ALNUM 1: {T}"), "WRITE(SOURCE=DATA,DEST=DEFAULT,USEREXIT={MOD})").andView("BINRY 1: {V}")
	out := t.TempDir()
	report, err := pipeline.Run(t.Context(), j.pass(t, false), pipeline.Options{Out: out, MaxRejects: 1})
	if err != nil {
		t.Fatal(err)
	}
	got, _ := os.ReadFile(filepath.Join(out, "F0000001"))
	if e := report.Exits[0]; !bytes.Equal(got, variable("a1|a1|c2")) || e.Calls != 2 || e.Records != 3 {
		t.Errorf("got %q after %+v", decoded(got), e)
	}
}
