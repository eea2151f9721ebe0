package cli

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){
		"gvbmr95": func() { Main(GVBMR95()) },
		"format":  func() { Main(Format()) },
	})
}

// TestScripts runs testdata/*.txtar, each in a folder that starts with testdata/shop.
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata",
		RequireExplicitExec: true,
		Setup:               func(env *testscript.Env) error { return os.CopyFS(env.WorkDir, os.DirFS("testdata/shop")) },
		Cmds:                scriptCommands,
	})
}

var scriptCommands = map[string]func(*testscript.TestScript, bool, []string){
	// "exits N COMMAND..." runs a command that must end with that exit code.
	"exits": func(ts *testscript.TestScript, _ bool, args []string) {
		err := ts.Exec(args[1], args[2:]...)
		if exit, ok := errors.AsType[*exec.ExitError](err); !ok || strconv.Itoa(exit.ExitCode()) != args[0] {
			ts.Fatalf("got %v, want exit code %s", err, args[0])
		}
	},
	// "shows TEXT" wants the text in either output of the last command.
	"shows": func(ts *testscript.TestScript, _ bool, args []string) {
		if !strings.Contains(ts.ReadFile("stdout")+ts.ReadFile("stderr"), args[0]) {
			ts.Fatalf("the output lacks %q", args[0])
		}
	},
	"cat": func(ts *testscript.TestScript, _ bool, args []string) {
		_, err := io.WriteString(ts.Stdout(), ts.ReadFile(args[0]))
		ts.Check(err)
	},
}

func TestParseSize(t *testing.T) {
	for text, want := range map[string]int64{
		"256MB": 256 << 20, "256m": 256 << 20, "1.5 GiB": 3 << 29, "64KB": 64 << 10, "1048576": 1 << 20, "2T": 2 << 40,
		"256": 0, "4096": 0, "": 0, "MB": 0, "-1GB": 0, "0MB": 0, "1e99GB": 0, "NaNMB": 0, "12 apples": 0, "1MGB": 0,
	} {
		if got, err := parseSize(text); got != want || (err != nil) != (want == 0) {
			t.Errorf("%q: got %d, %v", text, got, err)
		}
	}
}
