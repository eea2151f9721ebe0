package examples

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/onepass/onepass/internal/tests/storetest"
	"github.com/onepass/onepass/pipeline"
)

const exitsFolder = "../../testdata/exits"

// tool runs a program in the example's folder, and skips the test if the program is missing.
func tool(t *testing.T, name string, args ...string) {
	t.Helper()
	if _, err := exec.LookPath(name); err != nil {
		t.Skip(err)
	}
	command := exec.Command(name, args...)
	command.Dir = exitsFolder
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", name, err, output)
	}
}

// exitCommand builds one of the example's programs, and returns its command.
func exitCommand(t *testing.T, language, name string) string {
	t.Helper()
	built := filepath.Join(t.TempDir(), name+".exe")
	switch language {
	case "python":
		tool(t, "python3", "--version")
		return "python3 " + name + ".py"
	case "cobol":
		tool(t, "cobc", "-x", "-o", built, name+".cbl")
	case "go":
		t.Setenv("GOARCH", "") // The tests may run under an emulator, which the program would not.
		tool(t, "go", "build", "-o", built, "./"+name)
	}
	return "'" + built + "'"
}

// runSchedule runs the example with two commands, and returns its files.
func runSchedule(t *testing.T, read, write string, bindings ...pipeline.Binding) (map[string]string, error) {
	pass := pipeline.Pass{Definitions: []string{exitsFolder + "/pass.yaml"}, Bindings: bindings, Exits: []pipeline.Exit{{Name: "schedule", Command: write, Dir: exitsFolder}}}
	pass.ExitTimeout = 30 * time.Second
	if read != "" {
		pass.Exits = append(pass.Exits, pipeline.Exit{Name: "invoices", Command: read})
	}
	out := t.TempDir()
	_, err := pipeline.Run(t.Context(), pass, pipeline.Options{Out: out})
	return storetest.Tree(t, out), err
}

func checkSchedule(t *testing.T, files map[string]string, err error) {
	t.Helper()
	if want := storetest.Tree(t, exitsFolder)["schedule.want"]; err != nil || files["schedule.csv"] != want {
		t.Errorf("got %v and\n%s", err, files["schedule.csv"])
	}
	if want := "Exit schedule took 4 records and gave 6."; !strings.Contains(files["control-report.txt"], want) || !strings.Contains(files["control-report.html"], want) {
		t.Errorf("the report lacks %q:\n%s", want, files["control-report.txt"])
	}
}

func TestInstalments(t *testing.T) {
	for _, language := range []string{"python", "cobol", "go"} {
		t.Run(language, func(t *testing.T) {
			files, err := runSchedule(t, "", exitCommand(t, language, "instalments"), pipeline.Binding{Name: "invoices", Path: exitsFolder + "/invoices.csv"})
			checkSchedule(t, files, err)
		})
	}
}

func TestPostgreSQL(t *testing.T) {
	database := os.Getenv("ONEPASS_TEST_POSTGRES")
	if database == "" {
		t.Skip("this needs the server of .ci/postgres")
	}
	tool(t, "psql", "-X", "-d", database, "-v", "ON_ERROR_STOP=1", "-c", "drop table if exists invoices", "-f", "invoices.sql")
	unload := func(query string) string {
		return "psql -X -d '" + database + " password=hunter2' -c 'copy (" + query + ") to stdout csv header'"
	}
	write := exitCommand(t, "python", "instalments")
	files, err := runSchedule(t, unload("table invoices"), write)
	checkSchedule(t, files, err)

	// The last two fail only after they have written many sound rows.
	for query, want := range map[string]string{
		"table missing": `relation "missing" does not exist`,
		"select n invoice, 1 instalments, 1 / (200000 - n) amount from generate_series(1, 200000) n": "division by zero",
		"select n invoice, 1 instalments, case when n = 200000 then pg_terminate_backend(pg_backend_pid())::int else 0 end amount " +
			"from generate_series(1, 300000) n": "read exit invoices: the program failed",
	} {
		files, err := runSchedule(t, unload(query), write)
		if pipeline.ExitCode(err) != pipeline.ExitFailed || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", query, err)
		}
		for name, content := range files {
			if !strings.HasPrefix(name, "control-report.failed.") || strings.Contains(content, "hunter2") {
				t.Errorf("%s: %s is published, or shows the password", query, name)
			}
		}
	}
}
