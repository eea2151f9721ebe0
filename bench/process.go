package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"time"

	"github.com/onepass/onepass/pipeline"
)

// cost is what a run took: seconds on the clock and of the processors, and the most bytes resident.
type cost struct {
	Seconds, CPU float64
	Peak         int64
}

// As the first argument, these words make this program a process of a job, and not the benchmark.
const (
	// apiWord runs a pass file, to an output folder, through the Go API.
	apiWord = "api"
	// timeWord runs the command that follows it, and prints its cost as JSON.
	timeWord = "time"
)

// helperFor returns what to do instead of the benchmark, if the arguments ask for that.
func helperFor(arguments []string) func(io.Writer) error {
	switch {
	case len(arguments) == 3 && arguments[0] == apiWord:
		return func(io.Writer) error {
			_, err := pipeline.Run(context.Background(), pipeline.Pass{Definitions: arguments[1:2]}, pipeline.Options{Out: arguments[2]})
			return err
		}
	case len(arguments) == 1 && arguments[0] == exitWord:
		return serveExit
	case len(arguments) > 1 && arguments[0] == timeWord:
		return func(w io.Writer) error { return timeCommand(w, arguments[1:]) }
	}
	return nil
}

// timeApart has a fresh process of this program time a command. Linux starts a child's
// peak at its parent's, and the benchmark itself grows larger than many of its jobs.
func (r *runner) timeApart(words []string, threads int) (took cost, err error) {
	timer := exec.Command(r.self, append([]string{timeWord}, words...)...)
	timer.Env = append(os.Environ(), "GOMAXPROCS="+strconv.Itoa(threads))
	var messages strings.Builder
	timer.Stderr = &messages
	printed, err := timer.Output()
	if err != nil {
		return took, fmt.Errorf("%s: %w\n%s", words, err, &messages)
	}
	return took, json.Unmarshal(printed, &took)
}

func timeCommand(w io.Writer, words []string) error {
	process := exec.Command(words[0], words[1:]...)
	process.Stderr = os.Stderr
	start := time.Now()
	err := process.Run()
	elapsed := time.Since(start)
	state := process.ProcessState
	if err != nil && state.ExitCode() != pipeline.ExitWarnings {
		return err
	}
	return json.NewEncoder(w).Encode(cost{Seconds: elapsed.Seconds(), CPU: (state.UserTime() + state.SystemTime()).Seconds(), Peak: peakOf(state)})
}
