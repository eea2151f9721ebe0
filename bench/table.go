package main

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
)

// line is a case as it came out.
type line struct {
	own, baseline *result
	figure        float64
}

func (r *runner) try(c *benchCase, of figure) (l line, err error) {
	if c.baseline.text != "" {
		if l.baseline, err = r.measure(c.baseline); err != nil {
			return l, err
		}
	}
	if l.own, err = r.measure(c.job); err != nil {
		return l, err
	}
	switch own, baseline := l.own, l.baseline; of {
	case byteCost:
		l.figure = (own.Seconds - own.aside) / float64(own.read) / (baseline.Seconds / float64(baseline.read))
	case timeRatio:
		l.figure = own.Seconds / baseline.Seconds
	case speedUp:
		l.figure = baseline.Seconds / own.Seconds
	case cpuRatio:
		l.figure = own.CPU / baseline.CPU
	case peakRatio:
		l.figure = float64(own.Peak) / float64(baseline.Peak)
	case peakPerByte:
		l.figure = float64(own.Peak-baseline.Peak) / float64(own.read-baseline.read)
	case callCost:
		l.figure = (own.CPU - baseline.CPU) * 1e6 / float64(r.rows)
	case footerSizeAtScale:
		l.figure = own.footerPerRow * 100e6 / (1 << 20)
	case seconds:
		l.figure = own.Seconds
	case memoryUsed:
		l.figure = float64(own.Peak) / float64(c.job.megabytes<<20)
	case serialShare, writingShare:
		p, err := r.profile(c.job, own)
		if err != nil {
			return l, err
		}
		l.figure = p.percent(p.serial)
		if of == writingShare {
			l.figure = p.percent(p.writing)
		}
	}
	if l.baseline != nil {
		err = c.likeness.check(l.own, l.baseline)
	}
	return l, err
}

func (l likeness) check(own, baseline *result) error {
	switch l {
	case sameBytes:
		return sameValues("the checksum of", own.checksums, baseline.checksums)
	case sameRows:
		return sameValues("the row count of", own.rows, baseline.rows)
	}
	return nil
}

func sameValues[T comparable](what string, own, baseline map[string]T) error {
	if len(baseline) == 0 {
		return errors.New("the baseline wrote nothing")
	}
	for _, name := range slices.Sorted(maps.Keys(baseline)) {
		if own[name] != baseline[name] {
			return fmt.Errorf("%s %s is %v, and the baseline's is %v", what, name, own[name], baseline[name])
		}
	}
	return nil
}

func (s *section) printHeading(w io.Writer) {
	_, _ = fmt.Fprintf(w, "\n### %s\n\n| case | work | seconds | baseline | CPU seconds | peak MB | %s | goal |\n| --- | --- | ---: | ---: | ---: | ---: | ---: | --- |\n", s.title, s.figureName)
}

// printLine reports whether the case met its goal.
func (s *section) printLine(w io.Writer, c *benchCase, l line) (met bool) {
	var baseline, goal string
	if l.baseline != nil {
		baseline = fmt.Sprintf("%.2f", l.baseline.Seconds)
	}
	met = true
	switch {
	case c.goal == 0:
	case s.figure == speedUp:
		goal, met = fmt.Sprintf("at least %.3g", c.goal), l.figure >= c.goal
	default:
		goal, met = fmt.Sprintf("at most %.3g", c.goal), l.figure <= c.goal
	}
	if !met {
		goal += ": **missed**"
	}
	_, _ = fmt.Fprintf(w, "| `%s` | %s | %.2f | %s | %.2f | %d | %.2f | %s |\n", c.name, c.about, l.own.Seconds, baseline, l.own.CPU, l.own.Peak>>20, l.figure, goal)
	return met
}
