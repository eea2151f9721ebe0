package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/onepass/onepass/pipeline"
)

// way is how a job is run.
type way uint8

const (
	byRun way = iota
	byExtractAndFormat
	byAPI
	// byExplain compiles the pass, and reads no data.
	byExplain
)

// job is a pass and the way to run it.
type job struct {
	sources []*source
	// definition names the file that holds text. The sources are declared before that text, or else bound with --dd.
	definition, text string
	bound            bool

	way way
	// threads and megabytes are 0 for the benchmark's threads and the product's default memory.
	threads, megabytes int
	flags              []string
}

// freightJob runs views on a feed, and writes CSV.
func freightJob(f feed, views string) job { return freightJobTo(f, views, "csv") }

func freightJobTo(f feed, views, output string) job {
	return job{sources: append([]*source{f.consignments()}, f.references()...), definition: "pass.yaml", text: freightPass(f, views, output, false)}
}

// with returns the job after a change.
func (j job) with(change func(*job)) job {
	change(&j)
	return j
}

// cost is what a run took: seconds on the clock and of the processors, and resident bytes.
type cost struct {
	seconds, cpu float64
	peak         int64
}

// result is what the runs of a job came to.
type result struct {
	// cost has the times of the fastest run, and the highest peak of any.
	cost
	// read is the bytes of the sources, once decompressed.
	read int64
	// aside is how long it takes just to decompress the sources, and to write and read the extract files.
	aside float64
	// checksums are by output, and rows by view.
	checksums map[string]uint32
	rows      map[string]int64
	profile   *profile
}

// runner measures jobs, each of them once.
type runner struct {
	settings
	results map[string]*result
}

func (r *runner) path(name string) string { return filepath.Join(r.scratch, name) }

// repeats reports whether a job that has had some runs gets another.
func (r *runner) repeats(runs int, spent float64) bool {
	return runs < r.runs && spent < r.patience.Seconds()
}

func (r *runner) measure(j job) (*result, error) {
	arguments, err := r.prepare(j)
	if err != nil {
		return nil, err
	}
	key := fmt.Sprint(j.way, j.threads, arguments, j.text)
	for _, s := range j.sources {
		key += s.folder + s.keys
	}
	if known := r.results[key]; known != nil {
		return known, nil
	}
	made := new(result)
	for _, s := range j.sources {
		// This also brings the files into the page cache.
		start := time.Now()
		size, err := s.readThrough(r.data, r.threads)
		if err != nil {
			return nil, err
		}
		if made.read += size; s.compression != "" {
			made.aside += time.Since(start).Seconds()
		}
	}
	var spent float64
	for run := 0; run == 0 || r.repeats(run, spent) && j.megabytes == 0; run++ {
		took, err := r.run(j, arguments)
		if err != nil {
			return nil, err
		}
		if spent += took.seconds; run == 0 || took.seconds < made.seconds {
			made.seconds, made.cpu = took.seconds, took.cpu
		}
		made.peak = max(made.peak, took.peak)
	}
	r.results[key] = made
	if j.way == byExplain {
		return made, nil
	}
	return made, errors.Join(r.readOutputs(made), r.timeExtractFiles(made))
}

// prepare writes a job's data and definitions, and returns the arguments that name them.
func (r *runner) prepare(j job) (arguments []string, err error) {
	arguments = append([]string{r.path(j.definition)}, j.flags...)
	files := "files:\n"
	for _, s := range j.sources {
		if err := s.write(r.data); err != nil {
			return nil, err
		}
		keys := fmt.Sprintf("paths: %q\n%s", s.glob(r.data), s.keys)
		if s.copybook != "" {
			keys += "copybook: " + s.name + ".cpy\n"
			if err := os.WriteFile(r.path(s.name+".cpy"), []byte(s.copybook), 0o644); err != nil {
				return nil, err
			}
		}
		if files += "  " + s.name + ":\n" + indent(keys, "    "); j.bound {
			arguments = append(arguments, "--dd", fmt.Sprintf("%s=%s,recfm=FB,lrecl=%d", s.name, s.glob(r.data), len(s.record(nil, 0))))
		}
	}
	if j.bound {
		files = ""
	}
	if j.megabytes > 0 {
		arguments = append(arguments, "--memory", strconv.Itoa(j.megabytes)+"MB")
	}
	return arguments, os.WriteFile(arguments[0], []byte(files+j.text), 0o644)
}

// run times a job's processes.
func (r *runner) run(j job, arguments []string) (took cost, err error) {
	out, extracts := r.path("out"), r.path("extracts")
	if err := errors.Join(os.RemoveAll(out), os.RemoveAll(extracts)); err != nil {
		return took, err
	}
	threads := strconv.Itoa(r.threads)
	if j.threads > 0 {
		threads = strconv.Itoa(j.threads)
	}
	command := func(out string, words ...string) []string {
		return append(words, "--quiet", "--threads", threads, "--temp", r.scratch, "--out", out)
	}
	var commands [][]string
	switch j.way {
	case byRun:
		commands = [][]string{append(command(out, r.gvbmr95, "run"), arguments...)}
	case byExtractAndFormat:
		commands = [][]string{append(command(extracts, r.gvbmr95, "extract"), arguments...), command(out, r.format, extracts)}
	case byAPI:
		commands = [][]string{{r.self, apiWord, arguments[0], out}}
	case byExplain:
		commands = [][]string{{r.gvbmr95, "explain", arguments[0]}}
	}
	for _, words := range commands {
		process := exec.Command(words[0], words[1:]...)
		process.Env = append(os.Environ(), "GOMAXPROCS="+threads)
		forgetPeak()
		start := time.Now()
		_, err := process.Output()
		took.seconds += time.Since(start).Seconds()
		if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() != pipeline.ExitWarnings {
			return took, fmt.Errorf("%s: %w\n%s", words, err, exit.Stderr)
		} else if !ok && err != nil {
			return took, err
		}
		state := process.ProcessState
		took.cpu += (state.UserTime() + state.SystemTime()).Seconds()
		took.peak = max(took.peak, peakOf(state))
	}
	return took, nil
}

// apiWord, as the first argument, makes this program run a pass through the Go API.
const apiWord = "api"

func runByAPI(definition, out string) error {
	_, err := pipeline.Run(context.Background(), pipeline.Pass{Definitions: []string{definition}}, pipeline.Options{Out: out})
	return err
}

// readOutputs notes what the last run published.
func (r *runner) readOutputs(to *result) error {
	to.checksums, to.rows = map[string]uint32{}, map[string]int64{}
	for _, folder := range []string{r.path("extracts"), r.path("out")} {
		content, err := os.ReadFile(filepath.Join(folder, "control-report.json"))
		if errors.Is(err, os.ErrNotExist) {
			continue
		}
		var report pipeline.Report
		if err := errors.Join(err, json.Unmarshal(content, &report)); err != nil {
			return err
		}
		for _, output := range report.Outputs {
			if len(output.Views) == 0 {
				continue
			}
			sum := crc32.NewIEEE()
			if _, err := new(source).copyFile(sum, filepath.Join(folder, output.Path)); err != nil {
				return err
			}
			to.checksums[output.Path] = sum.Sum32()
		}
		for _, view := range report.Views {
			to.rows[view.Name] = max(to.rows[view.Name], view.RowsWritten)
		}
	}
	return nil
}

// timeExtractFiles sets aside the least time that copying any extract files takes: one read and one write.
func (r *runner) timeExtractFiles(to *result) error {
	paths, err := filepath.Glob(filepath.Join(r.path("extracts"), "EXTR???"))
	for _, path := range paths {
		times := make([]float64, r.runs)
		for i := range times {
			file, err := os.Create(path + ".copy")
			if err != nil {
				return err
			}
			start := time.Now()
			_, err = new(source).copyFile(struct{ io.Writer }{file}, path)
			times[i] = time.Since(start).Seconds()
			if err := errors.Join(err, file.Close()); err != nil {
				return err
			}
		}
		to.aside += slices.Min(times)
	}
	return err
}
