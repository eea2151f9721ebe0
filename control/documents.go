package control

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/onepass/onepass/store"
)

// Documents returns the report's three forms. The JSON comes last, because a folder that has it is whole.
func (r *Report) Documents() ([]store.Document, error) {
	text := store.Document{Extension: ".txt"}
	page := store.Document{Extension: ".html"}
	data := store.Document{Extension: ".json"}
	var group errgroup.Group
	group.Go(func() (err error) { page.Content, err = r.Page(); return err })
	group.Go(func() (err error) { data.Content, err = r.JSON(); return err })
	text.Content = r.Text()
	err := group.Wait()
	return []store.Document{text, page, data}, err
}

// JSON returns the report for programs. A list with nothing in it is [], never null.
func (r *Report) JSON() ([]byte, error) {
	c := *r
	neverNil(&c.Definitions)
	neverNil(&c.Warnings)
	neverNil(&c.Sources)
	neverNil(&c.References)
	neverNil(&c.Views)
	neverNil(&c.Datasets)
	neverNil(&c.ExtractFiles)
	neverNil(&c.Outputs)
	neverNil(&c.Rejects)
	neverNil(&c.Events)
	neverNil(&c.Phases)
	c.Lookups = append([]Lookup{}, c.Lookups...)
	for i := range c.Lookups {
		neverNil(&c.Lookups[i].Missing)
	}
	// What is worked out from the counts comes first, for the reader, and is never read back.
	content, err := json.MarshalIndent(struct {
		Version    int      `json:"version"`
		Verdict    string   `json:"verdict"`
		ChecksHeld int      `json:"checks_held"`
		Cautions   []string `json:"cautions"`
		*Report
	}{c.Version, c.Verdict(), c.ChecksHeld(), append([]string{}, c.Cautions()...), &c}, "", "  ")
	return append(content, '\n'), err
}

func neverNil[T any](list *[]T) {
	if *list == nil {
		*list = []T{}
	}
}

// maxReportBytes bounds what is read as a control report.
const maxReportBytes = 1 << 30

// Read reads the report of the last good run in a folder, or else a report's JSON file.
func Read(ctx context.Context, storage store.Storage, path string) (*Report, error) {
	if isJSON(path) {
		return readJSON(ctx, storage, path)
	}
	if err := storage.Settle(ctx, path); err != nil {
		return nil, err
	}
	report, err := readJSON(ctx, storage, store.Join(path, store.ReportName+".json"))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s has no %s.json, so no run has been published there", path, store.ReportName)
	}
	return report, err
}

func isJSON(path string) bool { return strings.HasSuffix(path, ".json") }

func readJSON(ctx context.Context, storage store.Storage, path string) (*Report, error) {
	input, err := storage.Open(ctx, path)
	if err != nil {
		return nil, err
	}
	content, err := io.ReadAll(io.LimitReader(input, maxReportBytes))
	if err = cmp.Or(err, input.Close()); err != nil {
		return nil, err
	}
	report, err := parse(content)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return report, nil
}

// parse reads a report's JSON.
func parse(content []byte) (*Report, error) {
	var head struct{ Version int }
	if err := json.Unmarshal(content, &head); err != nil {
		return nil, fmt.Errorf("not a control report: %w", err)
	}
	if head.Version != Version {
		return nil, fmt.Errorf("the control report has version %d, and this program reads version %d", head.Version, Version)
	}
	var r Report
	if err := json.Unmarshal(content, &r); err != nil {
		return nil, fmt.Errorf("not a control report: %w", err)
	}
	return &r, nil
}
