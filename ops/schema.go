package ops

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/onepass/onepass/ops/site"
	"github.com/onepass/onepass/pipeline"
)

// The store's records are JSON, and outlive the release that wrote them. So every stored field has
// its key in a tag, which no renaming changes, and the engine's types are never stored as they are:
// this file copies them to and from types of the store's own. testdata/schema.json lists every key.
// A key may be added, if a record without it keeps its meaning. Anything else needs a new site.Format.

type storedPass struct {
	Definitions       []string          `json:"Definitions"`
	Bindings          bindings          `json:"Bindings"`
	ReferenceBindings bindings          `json:"ReferenceBindings"`
	Views             []string          `json:"Views"`
	Params            map[string]string `json:"Params"`
	Parms             []string          `json:"Parms"`
	MainframeRules    bool              `json:"MainframeRules"`
	Protected         []string          `json:"Protected,omitempty"`
	Exits             []storedExit      `json:"Exits,omitempty"`
	ExitTimeout       time.Duration     `json:"ExitTimeout,omitempty"`
	Dir               string            `json:"Dir"`
	Out               string            `json:"Out"`
	ExtractOnly       bool              `json:"ExtractOnly,omitempty"`
	Threads           int               `json:"Threads,omitempty"`
	Memory            int64             `json:"Memory,omitempty"`
	Temp              string            `json:"Temp,omitempty"`
	MaxRejects        int64             `json:"MaxRejects,omitempty"`
}

// storedExit may hold a password, so only the private store has its Command.
type storedExit struct {
	Name    string `json:"Name"`
	Command string `json:"Command"`
	Dir     string `json:"Dir,omitempty"`
}

// MarshalJSON gives the stored form.
func (p Pass) MarshalJSON() ([]byte, error) {
	var exits []storedExit
	for _, e := range p.Exits {
		exits = append(exits, storedExit{Name: e.Name, Command: e.Command, Dir: e.Dir})
	}
	return json.Marshal(storedPass{
		Definitions: p.Definitions, Bindings: p.Bindings, ReferenceBindings: p.ReferenceBindings, Views: p.Views,
		Params: p.Params, Parms: p.Parms, MainframeRules: p.MainframeRules, Protected: p.Protected,
		Exits: exits, ExitTimeout: p.ExitTimeout,
		Dir: p.Dir, Out: p.Out, ExtractOnly: p.ExtractOnly, Threads: p.Threads, Memory: p.Memory, Temp: p.Temp, MaxRejects: p.MaxRejects,
	})
}

// UnmarshalJSON reads the stored form.
func (p *Pass) UnmarshalJSON(data []byte) error {
	var s storedPass
	err := json.Unmarshal(data, &s)
	*p = Pass{
		Pass: pipeline.Pass{
			Definitions: s.Definitions, Bindings: s.Bindings, ReferenceBindings: s.ReferenceBindings, Views: s.Views,
			Params: s.Params, Parms: s.Parms, MainframeRules: s.MainframeRules, Protected: s.Protected, ExitTimeout: s.ExitTimeout,
		},
		Dir: s.Dir, Out: s.Out, ExtractOnly: s.ExtractOnly, Threads: s.Threads, Memory: s.Memory, Temp: s.Temp, MaxRejects: s.MaxRejects,
	}
	for _, e := range s.Exits {
		p.Exits = append(p.Exits, pipeline.Exit{Name: e.Name, Command: e.Command, Dir: e.Dir})
	}
	return err
}

// bindings are stored as a list of storedBinding.
type bindings []pipeline.Binding

type storedBinding struct {
	Name         string `json:"Name"`
	Path         string `json:"Path"`
	RecordFormat string `json:"RecordFormat"`
	RecordLength int    `json:"RecordLength"`
	// Charset is null if none was given, and empty for UTF-8.
	Charset     *string `json:"Charset"`
	Framing     string  `json:"Framing,omitempty"`
	Concatenate *bool   `json:"Concatenate,omitempty"`
}

func (list bindings) MarshalJSON() ([]byte, error) {
	var stored []storedBinding
	for _, b := range list {
		stored = append(stored, storedBinding{
			Name: b.Name, Path: b.Path, RecordFormat: b.RecordFormat, RecordLength: b.RecordLength, Charset: (*string)(b.Charset),
			Framing: b.Framing, Concatenate: b.Concatenate,
		})
	}
	return json.Marshal(stored)
}

func (list *bindings) UnmarshalJSON(data []byte) error {
	var stored []storedBinding
	err := json.Unmarshal(data, &stored)
	*list = nil
	for _, s := range stored {
		*list = append(*list, pipeline.Binding{
			Name: s.Name, Path: s.Path, RecordFormat: s.RecordFormat, RecordLength: s.RecordLength, Charset: (*pipeline.Charset)(s.Charset),
			Framing: s.Framing, Concatenate: s.Concatenate,
		})
	}
	return err
}

// checkFormat refuses records of a later release, and upgrades those of an earlier one.
func (c *Client) checkFormat(ctx context.Context) error {
	version, err := c.settings.Create(ctx, formatSetting, site.Format)
	if err != nil || *version == site.Format {
		return err
	}
	if err := site.CheckFormat("the server's store", *version); err != nil {
		return Refused(err)
	}
	if !c.MayUpgrade {
		// The manager that is running would drop the new keys from every record that it changed.
		return Refused(errors.New("the store is in use by an earlier release: stop its managers, and start those of this release, which upgrade it"))
	}
	if err := c.upgradeFromVersion1(ctx); err != nil {
		return err
	}
	return c.settings.Put(ctx, formatSetting, site.Format)
}

// upgradeFromVersion1 gives each service the outcome of its last run, and plans unfinished passes
// afresh, as their plans knew no stages. All other keys of version 2 may be absent.
func (c *Client) upgradeFromVersion1(ctx context.Context) error {
	if err := c.redoUnpublished(ctx); err != nil {
		return err
	}
	outcomes, err := c.ended.All(ctx)
	if err != nil {
		return err
	}
	histories := map[string]History{}
	for _, outcome := range outcomes {
		history := histories[outcome.Run.Service]
		history.add(&outcome)
		histories[outcome.Run.Service] = history
	}
	delete(histories, "")
	for name, history := range histories {
		if _, err := c.services.Amend(ctx, name, func(s *Service) bool { s.History = history; return true }); err != nil {
			return err
		}
	}
	return nil
}
