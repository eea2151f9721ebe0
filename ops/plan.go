package ops

import (
	"context"
	"errors"
	"slices"

	"github.com/onepass/onepass/pipeline"
)

const (
	// shareBytes bounds the work that is lost when an agent dies. Smaller shares would cost
	// more, since each share loads the reference files again.
	shareBytes = 4 << 30
	maxShares  = 1024
)

// plan decides how to divide a pass into tasks. In each stage that can be shared out, every
// agent gets the same number of shares, and enough of them to keep a share under shareBytes.
func (a *attempt) plan(ctx context.Context) commit {
	outline, err := pipeline.Survey(a.pass.Pass)
	if err != nil {
		return a.commitOfWork(ctx, err)
	}
	result := commit{Bindings: outline.Bindings}
	for _, pattern := range slices.Concat(outline.Definitions, outline.Inputs, outline.References) {
		result.Inputs = append(result.Inputs, inputAt(ctx, a.storage, pattern))
	}
	inputs, bytes := a.measure(ctx, outline.Inputs)
	// A target that cannot be written is better refused before the work than after it.
	folder, err := a.storage.OpenFolder(ctx, a.pass.Out)
	if err == nil {
		err = folder.Expect(slices.Concat(inputs, outline.References), outline.Targets)
		folder.Close()
	}
	if errors.Is(err, pipeline.ErrTarget) {
		return commitOf(Refused(err))
	}
	if err != nil && !errors.Is(err, pipeline.ErrBusy) {
		return commitOf(err)
	}
	agents := max(a.agents, a.countAgents(ctx))
	shareable := slices.ContainsFunc(outline.Stages, func(stage pipeline.OutlineStage) bool { return stage.WhyWhole == "" })
	// One agent does the whole of a pass with exits, so that each exit runs as it would under gvbmr95.
	if agents == 1 || len(a.pass.Exits) > 0 || !shareable || a.pass.ExtractOnly || bytes == 0 || len(outline.Groups) == 0 {
		return result
	}
	rounds := int(bytes/shareBytes)/agents + 1
	result.Groups = outline.Groups
	for _, stage := range outline.Stages {
		planned := plannedStage{Shares: min(agents*rounds, maxShares), Kept: stage.Kept}
		if stage.WhyWhole != "" {
			planned.Shares = 1
		}
		result.Stages = append(result.Stages, planned)
	}
	return result
}

// measure returns the files that match the patterns, and their total size. It ignores
// errors, which the tasks that read the files will report.
func (a *attempt) measure(ctx context.Context, patterns []string) (paths []string, bytes int64) {
	for _, pattern := range patterns {
		for _, path := range matches(ctx, a.storage, pattern) {
			size, _ := a.storage.Size(ctx, path)
			paths = append(paths, path)
			bytes = bytes + size
		}
	}
	return paths, bytes
}

// countAgents returns how many agents the run may have, over all the servers that have had
// an agent lately and have a manager up.
func (a *attempt) countAgents(ctx context.Context) (agents int) {
	statuses, _ := a.client.Agents(ctx) // Fewer shares give the same result.
	counted := map[string]bool{}
	for _, status := range statuses {
		if counted[status.Server] || !a.client.managed(ctx, status.Server) {
			continue
		}
		counted[status.Server] = true
		demands, _ := a.client.demands(ctx, status.Server, false)
		agents += agentsFor(demands, a.run)
	}
	return agents
}
