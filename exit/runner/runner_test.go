package runner

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/onepass/onepass/exit"
	"github.com/onepass/onepass/internal/tests/exittest"
)

func TestMain(m *testing.M) {
	exittest.Main()
	os.Exit(m.Run())
}

func setOf(t testing.TB, e exit.Exit, timeout time.Duration) *Set {
	t.Helper()
	e.Name = "mine"
	set, err := NewSet([]exit.Exit{e}, timeout)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(set.Close)
	return set
}

func programOf(t testing.TB, timeout time.Duration, steps ...string) *Set {
	return setOf(t, exit.Exit{Command: exittest.Command(steps...)}, timeout)
}

func callsOf(count, size int) (calls []exit.Call) {
	for i := range count {
		calls = append(calls, exit.Call{Record: uint64(i + 1), Data: fmt.Appendf(nil, "%0*d", size, i), Event: []byte("event")})
	}
	return calls
}

// converse opens the exit, makes the calls and closes it.
func converse(ctx context.Context, set *Set, kind exit.Kind, calls []exit.Call, answer func(int, exit.Answer) error) error {
	session, err := set.Open(ctx, exit.Use{Name: "mine", Kind: kind})
	if err != nil {
		return err
	}
	if err := session.Call(calls, answer); err != nil {
		return err
	}
	return session.Close()
}

func ignore(int, exit.Answer) error { return nil }

func TestCommandsAreSplitAsByAShell(t *testing.T) {
	for command, want := range map[string][]string{
		`psql -X -c "copy j to stdout csv"`: {"psql", "-X", "-c", "copy j to stdout csv"},
		`a "\copy \"x\" \n" '$1 \t' b\ c`:   {"a", `\copy "x" \n`, `$1 \t`, "b c"},
		"a '' *.csv \\\n x=1 '|'":           {"a", "", "*.csv", "x=1", "|"},
		`./run=1 "é"`:                       {"./run=1", "é"},
	} {
		if got, err := split(command); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s: got %q, %v", command, got, err)
		}
	}
	for _, command := range []string{"", " ", `a "secret`, "a secret | b", "a >secret", "a; secret", "a $secret", `a "$(secret)"`, "a `secret`", "P=secret a"} {
		if got, err := split(command); err == nil || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s: got %q, %v", command, got, err)
		}
	}
}

func TestTheBatchIsAsDocumented(t *testing.T) {
	var p program
	p.encode([]exit.Call{{View: 7, Record: 258, Data: []byte("key"), Event: []byte("ev")}})
	const batch = "\x00\x00\x00\x01\x00\x00\x00\x19" + "\x00\x00\x00\x07\x00\x00\x00\x00\x00\x00\x01\x02\x00\x00\x00\x03\x00\x00\x00\x02keyev"
	if string(p.batch) != batch {
		t.Errorf("the batch is %q", p.batch)
	}
	var out bytes.Buffer
	err := exit.Serve(strings.NewReader(batch+"\x00\x00\x00\x00\x00\x00\x00\x00"), &out, exit.Func(func(c exit.Call) (exit.Answer, error) {
		return exit.Answer{Records: [][]byte{fmt.Append(nil, c.View, c.Record), c.Data, c.Event}}, nil
	}))
	if want := "\x00\x00\x00\x00\x00\x00\x00\x03\x00\x00\x00\x057 258\x00\x00\x00\x03key\x00\x00\x00\x02ev"; err != nil || out.String() != want {
		t.Errorf("the answer is %q, %v", &out, err)
	}
}

// The calls and the answers are each many times what a pipe holds.
func TestNoBufferingDeadlocks(t *testing.T) {
	for _, step := range []string{"serve:3", "batch:3"} {
		set, calls := programOf(t, time.Minute, step), callsOf(3000, 1000)
		err := converse(t.Context(), set, exit.Write, calls, func(i int, a exit.Answer) error {
			if want := calls[i].Data; !slices.EqualFunc(a.Records, [][]byte{want, want, want}, bytes.Equal) {
				return fmt.Errorf("call %d got %.20q", i, a.Records)
			}
			return nil
		})
		want := []Count{{Name: "mine", Kind: exit.Write, Opens: 1, Calls: 3000, Records: 9000}}
		if got := set.TakeCounts(); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s: %+v, %v", step, got, err)
		}
	}
}

func TestFailuresAreNamed(t *testing.T) {
	for steps, want := range map[string]string{
		"say:sorry end:3":                 "write exit mine: the program failed: exit status 3\nits standard error ends:\n  SORRY",
		"serve:1 end:3":                   "exit status 3",
		"until:2 kill":                    "the program failed",
		"until:2":                         "at record 1, the program ended without an answer",
		"hang":                            "was silent for 300ms",
		"serve:1 hang":                    "was silent for 300ms",
		"flood":                           "more than 64 MiB to its standard error",
		"write:hello,world hang":          `wrote "hell" where an answer should start`,
		"serve:1 write:x":                 "wrote more than its answers",
		"code:16":                         "at record 1, it aborted the run",
		"code:4":                          "without a record to write",
		"code:5":                          "code 5, which a write exit does not have",
		`write:\000\000\000\000zzzz hang`: "an answer of more than 16 MiB",
		`write:\000\000\000\000\000\000\000\001zzzz hang`: "an answer of more than 16 MiB",
	} {
		t.Run(steps, func(t *testing.T) {
			t.Parallel()
			timeout := time.Minute
			if strings.Contains(want, "silent") {
				timeout = 300 * time.Millisecond
			}
			err := converse(t.Context(), programOf(t, timeout, strings.Fields(steps)...), exit.Write, callsOf(5, 1), ignore)
			if err == nil || !strings.Contains(err.Error(), want) || len(err.Error()) > 2*shownStderr {
				t.Errorf("got %v, want %q", err, want)
			}
		})
	}
}

func TestCodeFourCallsAgain(t *testing.T) {
	var got []string
	err := converse(t.Context(), programOf(t, 0, "again:3"), exit.Write, callsOf(2, 1), func(call int, a exit.Answer) error {
		got = append(got, fmt.Sprintf("%d %d %s", call, a.Code, a.Records))
		return nil
	})
	if err != nil || strings.Join(got, ", ") != "0 0 [0 0 0], 1 0 [1 1 1]" {
		t.Errorf("got %q, %v", got, err)
	}
	for kind, want := range map[exit.Kind]string{exit.Format: "more than 16 MiB", exit.Lookup: "records with code 4"} {
		if err := converse(t.Context(), programOf(t, 0, "again:-1"), kind, callsOf(1, 1000), ignore); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("a %s exit that always asks to be called again gave %v", kind, err)
		}
	}
}

func TestALookupGivesOneRecord(t *testing.T) {
	err := converse(t.Context(), programOf(t, 0, "serve:2"), exit.Lookup, callsOf(1, 1), ignore)
	if err == nil || !strings.Contains(err.Error(), "a lookup gives one record") {
		t.Error(err)
	}
}

func TestASlowRunIsNoSilence(t *testing.T) {
	const timeout = time.Second
	err := converse(t.Context(), programOf(t, timeout, "serve:1"), exit.Write, callsOf(1, 1), func(int, exit.Answer) error {
		time.Sleep(timeout + 200*time.Millisecond)
		return nil
	})
	if err != nil {
		t.Error(err)
	}
}

func TestArgumentsAreNeverShown(t *testing.T) {
	err := converse(t.Context(), programOf(t, 0, "args", "end:2", "hunter2"), exit.Write, callsOf(1, 1), ignore)
	if err == nil || !strings.Contains(err.Error(), "bad arguments") || strings.Contains(err.Error(), "hunter2") {
		t.Error(err)
	}
	err = converse(t.Context(), setOf(t, exit.Exit{Command: "'no-such-program hunter2'"}, 0), exit.Write, nil, ignore)
	if err == nil || !strings.Contains(err.Error(), "cannot be started") || strings.Contains(err.Error(), "hunter2") {
		t.Error(err)
	}
	for _, argument := range []string{
		"--password=hunter2", "-phunter2", "--url=db://me:hunter2@host/x", "me/hunter2@host", "host=x password='hunter2' port=1",
		"me/hunter2", "me:hunter2", `password="hunter2"`, "mysql -phunter2; ls", "unload --password hunter2 x", "db2 'connect to x user me using hunter2'",
	} {
		// The cut falls at each place within the password.
		for after := shownStderr - 10; after <= shownStderr; after++ {
			tail := newStderrTail([]string{argument}, nil)
			fmt.Fprint(tail, strings.Repeat(".", 3*shownStderr), "hunter2", strings.Repeat(".", after))
			if shown := strings.Trim(tail.shown(), ".*"); shown != "" {
				t.Fatalf("%s: %q is shown", argument, shown)
			}
		}
	}
}

func TestAnArgumentIsHiddenHoweverItIsEscaped(t *testing.T) {
	for _, echoed := range []string{`Tr0\u'b`, `Tr0\\u\'b`, `Tr0\u'"'"'b`} {
		tail := newStderrTail([]string{`Tr0\u'b`}, nil)
		if fmt.Fprint(tail, "[", echoed, "]"); tail.shown() != "[***]" {
			t.Errorf("%s is shown as %s", echoed, tail.shown())
		}
	}
}

func readAll(ctx context.Context, set *Set, use exit.Use) (string, error) {
	use.Name, use.Kind = "mine", exit.Read
	file, err := set.Read(ctx, use)
	if err != nil {
		return "", err
	}
	defer file.Close()
	content, err := io.ReadAll(file)
	return string(content), err
}

func TestAProgramLearnsItsUse(t *testing.T) {
	set := programOf(t, 0, "env:ONEPASS_EXIT", "env:ONEPASS_KIND", "env:ONEPASS_DD", "env:ONEPASS_STARTUP", "env:ONEPASS_THREAD")
	if got, err := readAll(t.Context(), set, exit.Use{DD: "SALES", Startup: "A B", Thread: 2}); err != nil || got != "mine;read;SALES;A B;2;" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestAFailedReadExitHasNoEnd(t *testing.T) {
	failing := func(err error) *Set {
		return setOf(t, exit.Exit{Read: func(_ context.Context, _ exit.Use, w io.Writer) error {
			_, _ = io.WriteString(w, "all")
			return err
		}}, 0)
	}
	for _, set := range []*Set{programOf(t, 0, "write:all", "end:1"), programOf(t, 0, "write:all", "kill"), failing(io.EOF), failing(io.ErrUnexpectedEOF)} {
		if _, err := readAll(t.Context(), set, exit.Use{}); err == nil || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			t.Errorf("got %v", err)
		}
	}
}

func BenchmarkCall(b *testing.B) {
	for _, size := range []int{1, 1024} {
		b.Run(fmt.Sprint("batch=", size), func(b *testing.B) {
			session, err := programOf(b, 0, "serve:1").Open(b.Context(), exit.Use{Name: "mine", Kind: exit.Lookup})
			calls := callsOf(size, 16)
			for err == nil && b.Loop() {
				err = session.Call(calls, ignore)
			}
			if err != nil {
				b.Fatal(err)
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*size), "ns/call")
		})
	}
}
