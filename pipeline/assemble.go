package pipeline

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/onepass/onepass/pipeline/internal/draft"
)

// Drafts returns a storage on which Run, Extract and Format leave in their output
// folder a draft for Assemble, and write nowhere else. A draft is private to its owner.
func Drafts(storage Storage) Storage { return draft.Storage(storage) }

// Assemble publishes the files of drafts, with one control report that must
// balance. The drafts are one of the whole pass, or else those of calls of Format
// that took every view between them. Any folder that holds the report of a
// failure may stand among them, and then that is what is published.
func Assemble(ctx context.Context, pass Pass, folders []string, options Options) (*Report, error) {
	if len(folders) == 0 {
		return nil, refused(errors.New("name the drafts to assemble"))
	}
	// The definitions are read again, to learn where files may go. The drafts' reports have had their warnings.
	options.Log = nil
	s, err := newScan("run", pass, options)
	if err != nil {
		return nil, err
	}
	s.phase = "publish"
	return s.publish(ctx, func() error {
		reports := make([]*Report, len(folders))
		for i, folder := range folders {
			if reports[i], err = draft.Report(s.ctx, s.Storage, folder); err != nil {
				return err
			}
		}
		if err := s.adopt(reports); err != nil {
			s.copyRejects(folders, reports)
			return err
		}
		return s.copyDrafts(folders)
	})
}

// adopt makes the job's report of the drafts' reports, and returns any failure that they tell of.
func (j *job) adopt(reports []*Report) error {
	whole := j.report
	*whole = *reports[0]
	whole.Outputs, whole.EarlierRejects = nil, nil
	if whole.Command == "format" {
		whole.Unite(reports[1:])
		whole.Options["max-rejects"] = strconv.FormatInt(j.MaxRejects, 10)
	}
	var failures []error
	for _, report := range reports {
		if report.Failure != nil {
			failures = append(failures, report.Failure.Err())
		}
	}
	if failures != nil {
		return errors.Join(failures...)
	}
	for _, view := range slices.Concat(whole.Views, whole.Datasets) {
		if !view.Formatted && whole.Command == "run" {
			return fmt.Errorf("out of balance: view %s was never formatted", view.Name)
		}
	}
	return nil
}

func (s *scan) copyDrafts(folders []string) error {
	var drafts []*draft.Draft
	var planned []Target
	for _, folder := range folders {
		d, err := draft.Open(s.ctx, s.Storage, folder)
		if err != nil {
			return err
		}
		drafts = append(drafts, d)
		planned = append(planned, d.Planned...)
	}
	if err := s.guardPass(planned, dataPaths(s.report)); err != nil {
		return err
	}
	allowed := s.targets(s.streams)
	for _, d := range drafts {
		if err := d.CopyTo(s.ctx, s.folder, allowed); err != nil {
			return err
		}
	}
	return nil
}

// copyRejects stages the rejects of the drafts that failed. The failure is the thing to tell, so it tells no other.
func (j *job) copyRejects(folders []string, reports []*Report) {
	for i, folder := range folders {
		if reports[i].Failure == nil {
			continue
		}
		if d, err := draft.Open(j.ctx, j.Storage, folder); err == nil {
			_ = d.CopyTo(j.ctx, j.folder, nil)
		}
	}
}
