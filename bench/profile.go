package main

import (
	"os/exec"
	"slices"
	"strings"
	"time"
)

// functions are known by a part of their names. A test checks that gvbmr95 still has each.
type functions []string

var (
	// oneAtATime is the work that any thread may do, but that threads do not divide: putting output in order,
	// passing totals from unit to unit, choosing splitters, and merging the threads' dictionaries.
	oneAtATime = functions{"ordered.(*Stream).place", "format.(*lastRow)", ").exchangeOpenGroups", ").writeInTurn", ").splittersOf", ").mergeDictionaries"}
	// merging is the part of finishing the threads' summaries that takes a thread for each view.
	merging    = functions{"summary.Finish.func"}
	mainThread = functions{"runtime.main"}
	// sharedOut is the work that the main thread does as one of many.
	sharedOut = functions{"sortphase.(*Pool).forEach"}
	writing   = functions{"os.(*File).Write"}
)

func (f functions) in(stack string) bool {
	return slices.ContainsFunc(f, func(name string) bool { return strings.Contains(stack, name) })
}

// profile is the CPU time of some runs. Writing is the system's time in writes to files, and is not part of serial.
type profile struct{ total, serial, writing time.Duration }

func (p *profile) percent(part time.Duration) float64 {
	return 100 * float64(part) / float64(max(p.total, 1))
}

// profile runs a job again under the profiler, unless its result has a profile.
func (r *runner) profile(j job, of *result) (*profile, error) {
	if of.profile != nil {
		return of.profile, nil
	}
	j.flags = []string{"--cpu-profile", r.path("cpu.profile")}
	arguments, err := r.prepare(j)
	if err != nil {
		return nil, err
	}
	p := new(profile)
	for run := 0; run == 0 || r.repeats(run, float64(run)*of.Seconds); run++ {
		if _, err := r.run(j, arguments); err != nil {
			return nil, err
		}
		traces, err := exec.Command("go", "tool", "pprof", "-traces", j.flags[1]).Output()
		if err != nil {
			return nil, err
		}
		p.add(string(traces), strings.Count(j.text, "columns:"))
	}
	of.profile = p
	return p, nil
}

// add takes pprof's stacks, each of which follows a rule and starts with its time.
func (p *profile) add(traces string, views int) {
	const manyCores = 32
	for trace := range strings.SplitSeq(traces, "--\n") {
		first, stack, _ := strings.Cut(strings.TrimSpace(trace), " ")
		spent, err := time.ParseDuration(first)
		if err != nil {
			continue
		}
		p.total += spent
		switch {
		case writing.in(stack):
			p.writing += spent
		case oneAtATime.in(stack), views < manyCores && merging.in(stack),
			mainThread.in(stack) && !sharedOut.in(stack):
			p.serial += spent
		}
	}
}
