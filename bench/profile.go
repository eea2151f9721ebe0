package main

import (
	"os/exec"
	"regexp"
	"strings"
	"time"
)

var (
	// inOrder matches the functions that any thread may run, but only one at a time.
	inOrder = regexp.MustCompile(`ordered\.\(\*Stream\)\.place\b|format\.\(\*sequence\)`)
	// sharedOut matches those in which the main thread works as one of many.
	sharedOut  = regexp.MustCompile(`sortphase\.\(\*Pool\)\.each\b`)
	mainThread = regexp.MustCompile(`\bruntime\.main\b`)
)

// serialPercent profiles a job, and returns the share of its CPU time that more threads would not divide.
func (r *runner) serialPercent(j job) (float64, error) {
	j.flags = []string{"--cpu-profile", r.path("cpu.profile")}
	arguments, err := r.prepare(j)
	if err != nil {
		return 0, err
	}
	var serial, total time.Duration
	for range r.runs {
		if _, err := r.run(j, arguments, new(result)); err != nil {
			return 0, err
		}
		traces, err := exec.Command("go", "tool", "pprof", "-traces", j.flags[1]).Output()
		if err != nil {
			return 0, err
		}
		some, all := addTraces(string(traces))
		serial, total = serial+some, total+all
	}
	return 100 * serial.Seconds() / max(total, time.Nanosecond).Seconds(), nil
}

// addTraces adds up pprof's stacks, each of which starts with its time and follows a rule.
func addTraces(traces string) (serial, total time.Duration) {
	for trace := range strings.SplitSeq(traces, "--\n") {
		first, stack, _ := strings.Cut(strings.TrimSpace(trace), " ")
		spent, err := time.ParseDuration(first)
		if err != nil {
			continue
		}
		if total += spent; inOrder.MatchString(stack) || mainThread.MatchString(stack) && !sharedOut.MatchString(stack) {
			serial += spent
		}
	}
	return serial, total
}
