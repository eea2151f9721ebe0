package stamp

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
)

// Verify checks that stamps, in ascending order, hold no duplicate and skip no count.
func Verify(stamps []Stamp) error {
	for i := 1; i < len(stamps); i++ {
		_, before := stamps[i-1].parts()
		switch _, counter := stamps[i].parts(); {
		case stamps[i] == stamps[i-1]:
			return fmt.Errorf("%s was drawn twice", stamps[i])
		case counter != before%lastCounter+1:
			return fmt.Errorf("there is a gap between %s and %s; was anything else drawing stamps?", stamps[i-1], stamps[i])
		}
	}
	return nil
}

// VerifyJobs runs that many processes of a command at once, each of which must print count stamps, and verifies them together.
func VerifyJobs(ctx context.Context, command []string, jobs, count int) error {
	drawn := make([][]Stamp, jobs)
	group, ctx := errgroup.WithContext(ctx)
	for i := range drawn {
		group.Go(func() error {
			job := exec.CommandContext(ctx, command[0], command[1:]...)
			job.Stderr = os.Stderr
			lines, err := job.Output()
			for line := range strings.FieldsSeq(string(lines)) {
				drawn[i] = append(drawn[i], Stamp(line))
			}
			if err == nil && (len(drawn[i]) != count || !slices.IsSorted(drawn[i])) {
				err = fmt.Errorf("process %d did not draw %d stamps in ascending order", i+1, count)
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	all := slices.Concat(drawn...)
	slices.Sort(all)
	return Verify(all)
}
