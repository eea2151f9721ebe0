// Bench times whole runs of Onepass on generated freight data, and prints the
// figures as tables. docs/performance.md has the method.
//
//	go run ./bench
//	go run ./bench -rows 1000000 -cases 'sort|csv'
//	go run ./bench -cases duckdb -duckdb path/to/duckdb
//
// Each case sets a job against a baseline, and checks that their outputs agree.
// A wrong result or a failed run makes the exit code 1; with -require, so does a missed goal.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"time"
)

type settings struct {
	rows, runs, threads int
	patience            time.Duration
	cases               *regexp.Regexp
	require, keep       bool
	// data holds the inputs, and scratch the definitions, outputs and temporary files.
	data, scratch string
	// bin holds the commands.
	bin string
	// These are programs; self is this one.
	gvbmr95, format, self, duckdb string
}

func main() {
	if err := run(os.Args[1:], os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(arguments []string, w io.Writer) (err error) {
	if helper := helperFor(arguments); helper != nil {
		return helper(w)
	}
	s, err := parseFlags(arguments)
	if err != nil {
		return err
	}
	if s.self, err = os.Executable(); err != nil {
		return err
	}
	if s.scratch, err = os.MkdirTemp(s.scratch, "onepass-bench-"); err != nil {
		return err
	}
	if !s.keep {
		defer func() { err = errors.Join(err, os.RemoveAll(s.scratch)) }()
	}
	if s.bin == "" {
		// Some systems run nothing from /dev/shm.
		if s.bin, err = os.MkdirTemp("", "onepass-bin-"); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, os.RemoveAll(s.bin)) }()
		if err := build(s.bin); err != nil {
			return err
		}
	}
	s.gvbmr95 = filepath.Join(s.bin, "gvbmr95")
	s.format = filepath.Join(s.bin, "format")
	return (&runner{settings: s, results: map[string]*result{}}).runCases(w)
}

// rowsStep lets the rows be divided evenly into loads, and among up to 1,000 files.
const rowsStep = 4000

func parseFlags(arguments []string) (s settings, err error) {
	s.cases = regexp.MustCompile("")
	scratch := os.TempDir()
	if runtime.GOOS == "linux" {
		scratch = "/dev/shm"
	}
	flags := flag.NewFlagSet("bench", flag.ExitOnError)
	flags.IntVar(&s.rows, "rows", 10_000_000, "records in the event file, rounded up to a multiple of 4,000")
	flags.IntVar(&s.runs, "runs", 3, "the most runs of each job, of which the median counts")
	flags.DurationVar(&s.patience, "patience", 2*time.Second, "a job is not run again once it has taken this long")
	flags.IntVar(&s.threads, "threads", runtime.GOMAXPROCS(0), "threads for each run")
	flags.Func("cases", "run only the cases whose names match this `regexp`", func(text string) (err error) {
		s.cases, err = regexp.Compile(text)
		return err
	})
	flags.BoolVar(&s.require, "require", false, "fail if a goal is missed")
	flags.BoolVar(&s.keep, "keep", false, "leave the data for the next time, and the last job's pass file and outputs")
	flags.StringVar(&s.data, "data", filepath.Join(os.TempDir(), "onepass-bench"), "`folder` for the generated data")
	flags.StringVar(&s.scratch, "scratch", scratch, "`folder` for outputs and temporary files")
	flags.StringVar(&s.bin, "bin", "", "`folder` that holds gvbmr95 and format (default: build them)")
	s.duckdb, _ = exec.LookPath("duckdb")
	flags.StringVar(&s.duckdb, "duckdb", s.duckdb, "DuckDB's `program`, without which the duckdb cases are left out")
	if err := flags.Parse(arguments); err != nil {
		return s, err
	}
	s.rows = (max(s.rows, 1) + rowsStep - 1) / rowsStep * rowsStep
	s.runs, s.threads = max(s.runs, 1), max(s.threads, 1)
	s.data, err = filepath.Abs(s.data)
	return s, err
}

func build(folder string) error {
	const commands = "github.com/onepass/onepass/cmd/"
	if output, err := exec.Command("go", "build", "-o", folder, commands+"gvbmr95", commands+"format").CombinedOutput(); err != nil {
		return fmt.Errorf("go build: %w\n%s", err, output)
	}
	return nil
}

func (s *settings) runsCase(c benchCase) bool {
	return s.cases.MatchString(c.name) && (c.baseline.way != byDuckDB || s.duckdb != "")
}

func (r *runner) runCases(w io.Writer) (failures error) {
	all := sections(r.rows, r.threads)
	// uses counts the jobs that have yet to read each folder of data.
	uses := map[string]int{}
	for i := range all {
		all[i].cases = slices.DeleteFunc(all[i].cases, func(c benchCase) bool { return !r.runsCase(c) })
		for _, c := range all[i].cases {
			for _, s := range slices.Concat(c.job.sources, c.baseline.sources) {
				uses[s.folder]++
			}
		}
	}
	if len(uses) == 0 {
		return fmt.Errorf("no case that can run matches %q: the duckdb cases need duckdb on the PATH, or -duckdb", r.cases)
	}
	_, _ = fmt.Fprintf(w, "%d records, %d threads, medians of up to %d runs, %s on %s/%s.\n", r.rows, r.threads, r.runs, runtime.Version(), runtime.GOOS, runtime.GOARCH)
	for _, section := range all {
		if len(section.cases) > 0 {
			section.printHeading(w)
		}
		for _, c := range section.cases {
			if l, err := r.try(&c, section.figure); err != nil {
				_, _ = fmt.Fprintf(w, "| `%s` | %s | | | | | | **failed** |\n", c.name, c.about)
				failures = errors.Join(failures, fmt.Errorf("%s: %w", c.name, err))
			} else if !section.printLine(w, &c, l) && r.require {
				failures = errors.Join(failures, fmt.Errorf("%s missed its goal", c.name))
			}
			for _, s := range slices.Concat(c.job.sources, c.baseline.sources) {
				uses[s.folder]--
				if uses[s.folder] == 0 && !r.keep {
					failures = errors.Join(failures, os.RemoveAll(filepath.Join(r.data, s.folder)))
				}
			}
		}
	}
	return failures
}
