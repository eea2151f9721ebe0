package main

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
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
	// byDuckDB runs the job's text as SQL.
	byDuckDB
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
	return passJob(freightPass(f, views, output, false), append([]*source{f.consignments()}, f.references()...)...)
}

// with returns the job after a change.
func (j job) with(change func(*job)) job {
	change(&j)
	return j
}

// by returns the job, run in another way.
func (j job) by(w way) job {
	j.way = w
	return j
}

// result is what the runs of a job came to.
type result struct {
	// cost has the median times, and the highest peak of any.
	cost
	// read is the bytes of the sources, once decompressed.
	read int64
	// aside is how long it takes just to decompress the sources, and to write and read the extract files.
	aside float64
	// checksums are by output, and rows by view.
	checksums map[string]uint32
	rows      map[string]int64
	// footerPerRow is the bytes of the largest Parquet footer, for each row of its file.
	footerPerRow float64
	profile      *profile
}

// runner measures jobs, each of them once.
type runner struct {
	settings
	results map[string]*result
}

// The folders within the scratch folder.
const outFolder, extractsFolder = "out", "extracts"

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
		made.read += size
		if s.compression != "" {
			made.aside += time.Since(start).Seconds()
		}
	}
	var clock, cpu []float64
	for spent := 0.0; clock == nil || r.repeats(len(clock), spent); {
		took, err := r.run(j, arguments)
		if err != nil {
			return nil, err
		}
		spent += took.Seconds
		clock, cpu = append(clock, took.Seconds), append(cpu, took.CPU)
		made.Peak = max(made.Peak, took.Peak)
	}
	made.Seconds, made.CPU = median(clock), median(cpu)
	r.results[key] = made
	switch j.way {
	case byExplain:
		return made, nil
	case byDuckDB:
		return made, r.readPlanOutputs(made)
	}
	return made, errors.Join(r.readOutputs(made), r.timeExtractFiles(made))
}

// median returns the middle value, or the mean of the middle two. It sorts the values.
func median(values []float64) float64 {
	slices.Sort(values)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}

// prepare writes a job's data and definitions, and returns the arguments that name them.
func (r *runner) prepare(j job) (arguments []string, err error) {
	if j.way == byDuckDB {
		return r.preparePlan(j)
	}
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
		files += "  " + s.name + ":\n" + indent(keys, "    ")
		if j.bound {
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
func (r *runner) run(j job, arguments []string) (total cost, err error) {
	if err := errors.Join(os.RemoveAll(r.path(outFolder)), os.RemoveAll(r.path(extractsFolder)), os.Mkdir(r.path(outFolder), 0o755)); err != nil {
		return total, err
	}
	threads := cmp.Or(j.threads, r.threads)
	for _, words := range r.commands(j.way, arguments, threads) {
		took, err := r.timeApart(words, threads)
		if err != nil {
			return total, err
		}
		total = cost{Seconds: total.Seconds + took.Seconds, CPU: total.CPU + took.CPU, Peak: max(total.Peak, took.Peak)}
	}
	return total, nil
}

// commands returns the processes of a job, whose arguments start with its definition.
func (r *runner) commands(w way, arguments []string, threads int) [][]string {
	out, extracts := r.path(outFolder), r.path(extractsFolder)
	flags := []string{"--quiet", "--threads", strconv.Itoa(threads), "--temp", r.scratch}
	switch w {
	case byExtractAndFormat:
		return [][]string{
			slices.Concat([]string{r.gvbmr95, "extract", "--out", extracts}, flags, arguments),
			slices.Concat([]string{r.format, extracts, "--out", out}, flags),
		}
	case byAPI:
		return [][]string{{r.self, apiWord, arguments[0], out}}
	case byExplain:
		return [][]string{{r.gvbmr95, "explain", arguments[0]}}
	case byDuckDB:
		return [][]string{{r.duckdb, "-bail", "-f", arguments[0]}}
	}
	return [][]string{slices.Concat([]string{r.gvbmr95, "run", "--out", out}, flags, arguments)}
}

// readOutputs notes what the last run published.
func (r *runner) readOutputs(to *result) error {
	to.checksums, to.rows = map[string]uint32{}, map[string]int64{}
	for _, folder := range []string{r.path(extractsFolder), r.path(outFolder)} {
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
			path := filepath.Join(folder, output.Path)
			if to.checksums[output.Path], err = checksum(path); err != nil {
				return err
			}
			if filepath.Ext(path) == ".parquet" && output.Records > 0 {
				size, err := footerSize(path, output.Bytes)
				if err != nil {
					return err
				}
				to.footerPerRow = max(to.footerPerRow, float64(size)/float64(output.Records))
			}
		}
		for _, view := range report.Views {
			to.rows[view.Name] = max(to.rows[view.Name], view.RowsWritten)
		}
	}
	return nil
}

// footerSize reads the length of a Parquet file's footer, which stands before the file's last four bytes.
func footerSize(path string, fileSize int64) (size uint32, err error) {
	file, err := os.Open(path)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	err = binary.Read(io.NewSectionReader(file, fileSize-8, 4), binary.LittleEndian, &size)
	return size, err
}

func checksum(path string) (uint32, error) {
	sum := crc32.NewIEEE()
	_, err := copyFile(sum, path, "")
	return sum.Sum32(), err
}

// timeExtractFiles sets aside the time that copying any extract files takes: one read and one write.
func (r *runner) timeExtractFiles(to *result) error {
	paths, err := filepath.Glob(filepath.Join(r.path(extractsFolder), "EXTR???"))
	for _, path := range paths {
		times := make([]float64, r.runs)
		for i := range times {
			file, err := os.Create(path + ".copy")
			if err != nil {
				return err
			}
			start := time.Now()
			_, err = copyFile(struct{ io.Writer }{file}, path, "") // A bare writer keeps the system from making the copy itself.
			times[i] = time.Since(start).Seconds()
			if err := errors.Join(err, file.Close()); err != nil {
				return err
			}
		}
		to.aside += median(times)
	}
	return err
}
