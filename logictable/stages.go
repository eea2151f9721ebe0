package logictable

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"github.com/onepass/onepass/views"
)

// Stage is the views that can run together, once the stages before it have finished their rows.
type Stage struct {
	// Number counts from 1.
	Number int
	Views  []*views.View
	// Tables are those that its sets search, each after the tables that loading it searches.
	Tables []*Table
	// Sets read its sources, in this order.
	Sets []*Set
	// Kept are those of its views whose rows a later stage reads.
	Kept []*views.View
}

// stager puts each view in the earliest stage that it can run in. That is the stage after
// any view whose rows it reads or looks up, except that it may share the stage of a pipe.
type stager struct {
	// stages has 0 for the views on the path, whose stage is being worked out.
	stages map[*views.View]int
	path   []*views.View
	// fused has the sources that read a view's rows as they are made, within that view's own logic, with nothing stored between.
	fused map[sourceKey]bool
	// pipesMeet is set if some view has other sources beside a fused one.
	pipesMeet bool
	// cycle is the first views that were found to need each other.
	cycle []*views.View
}

type sourceKey struct {
	reader *views.View
	file   *views.File
}

// assignStages fills the program's stages with their views, and makes a set for each pipe that is fused.
func (c *compiler) assignStages() {
	c.stager = stager{stages: map[*views.View]int{}, fused: map[sourceKey]bool{}}
	pass := c.program.Pass
	staged := slices.ContainsFunc(views.FilesRead(pass.Views...), func(f *views.File) bool { return f.View != nil })
	c.program.Stages = []*Stage{{Number: 1}}
	for _, view := range pass.Views {
		if !staged {
			c.stages[view] = 1 // without a walk through each view's logic
		}
		number := c.stageOf(view)
		for len(c.program.Stages) < number {
			c.program.Stages = append(c.program.Stages, &Stage{Number: len(c.program.Stages) + 1})
		}
		stage := c.program.Stages[number-1]
		stage.Views = append(stage.Views, view)
		for _, source := range view.Sources {
			if feeder := source.File.View; c.fused[sourceKey{view, source.File}] && c.fusedPipes[feeder] == nil {
				c.fusedPipes[feeder] = pipeOf(feeder)
			}
		}
	}
	if c.cycle != nil {
		var names []string
		for _, view := range c.cycle {
			names = append(names, view.Name)
		}
		c.refuse(c.cycle[0].At, "views need each other in a circle: %s needs %s", strings.Join(names, " needs "), names[0])
	}
}

func (s *stager) stageOf(view *views.View) int {
	stage, known := s.stages[view]
	if known {
		if stage == 0 && s.cycle == nil {
			s.cycle = slices.Clone(s.path[slices.Index(s.path, view):])
		}
		return stage
	}
	s.stages[view], s.path = 0, append(s.path, view)
	stage = 1
	after := func(file *views.File) {
		if file.View != nil {
			stage = max(stage, s.stageOf(file.View)+1)
		}
	}
	var pipes []*views.File
	for _, source := range view.Sources {
		if fusable := s.inspect(view, source, after); fusable {
			pipes = append(pipes, source.File)
			stage = max(stage, s.stageOf(source.File.View))
		} else {
			after(source.File)
		}
	}
	for _, pipe := range pipes {
		s.fused[sourceKey{view, pipe}] = s.stages[pipe.View] == stage
		s.pipesMeet = s.pipesMeet || len(view.Sources) > 1
	}
	s.stages[view], s.path = stage, s.path[:len(s.path)-1]
	return stage
}

// inspect tells of each file that a source's logic looks up, and reports whether the source is a pipe that could be fused.
func (s *stager) inspect(reader *views.View, source views.Source, lookedUp func(*views.File)) (fusable bool) {
	feeder := source.File.View
	fusable = feeder != nil && feeder.IsPipe()
	walker := views.Walker{Visit: func(reads *views.File, e *views.Expr) {
		if e.Join != nil && e.Join.Table != nil {
			lookedUp(e.Join.Table.File)
			fusable = fusable && !e.Join.Table.Merged
		}
		if fusable && reads == source.File && e.Op == views.OpInput {
			fusable = feeder.Columns[e.Input].Area != views.NotExtracted
		}
	}}
	walker.Source(source)
	if !fusable {
		return false
	}
	// An ordered reader takes its sources in the order of their views' IDs. Fusing a pipe that another view feeds would give it that view's turn.
	s.stageOf(feeder)
	return len(reader.Sources) == 1 || !reader.Ordered() || s.cycle == nil && rootsOf(feeder) != nil
}

// rootsOf returns the files on disk whose records a pipe passes on. It returns nil if the view is no pipe, or passes on a view's rows.
func rootsOf(view *views.View) (roots []*views.File) {
	queue := []*views.View{view}
	for i := 0; i < len(queue); i++ {
		if !queue[i].IsPipe() {
			return nil
		}
		for _, source := range queue[i].Sources {
			switch feeder := source.File.View; {
			case feeder == nil:
				roots = append(roots, source.File)
			case !slices.Contains(queue, feeder):
				queue = append(queue, feeder)
			}
		}
	}
	return roots
}

// pipeOf returns the file through which a view's writes reach the readers that are fused with it.
func pipeOf(view *views.View) *views.File {
	pipe := &views.File{Name: view.Name}
	for i := range view.Columns {
		pipe.Pipe = append(pipe.Pipe, view.RowValue(i).Type)
	}
	return pipe
}

// pipeWrite returns the write that gives a view's row to that pipe. No fused reader uses a calculated column.
func pipeWrite(view *views.View, pipe *views.File) *views.Write {
	write := &views.Write{Pipe: pipe, Copy: true, At: view.At}
	for i, column := range view.Columns {
		x := views.ColumnValue(i, column.Type)
		if column.Area == views.NotExtracted {
			x = views.Empty(column.Type)
		}
		write.Values = append(write.Values, x)
	}
	return write
}

// orderSets puts a stage's sets in input order: the files as they were declared, each followed by the
// kept rows of the pipes that start from it; then the rows of other views, by ID; then unmatched records.
func (c *compiler) orderSets(sets []*Set) {
	files := c.program.Pass.Files
	ranks := map[*Set][]int{}
	for _, set := range sets {
		place, id := slices.Index(files, set.File), 0
		if view := set.File.View; view != nil {
			place, id = len(files), int(view.ID)
			for _, root := range rootsOf(view) {
				place = min(place, slices.Index(files, root))
			}
		}
		if set.Unmatched {
			place += len(files) + 1
		}
		ranks[set] = []int{place, id}
	}
	slices.SortFunc(sets, func(a, b *Set) int { return slices.Compare(ranks[a], ranks[b]) })
}

// placeTables gives each stage the tables that it searches, and the views whose rows must be kept.
func (c *compiler) placeTables() {
	p := c.program
	for _, set := range p.allSets() {
		for _, e := range set.Expressions() {
			if e.Op == views.OpFound {
				set.search(p.Joins[e.JoinID-1].Table)
			}
		}
	}
	placed, kept := map[*Table]bool{}, map[*views.View]bool{}
	for _, stage := range p.Stages {
		searched := searchedBy(stage.Sets)
		// A table that no row turns out to need is loaded all the same, so that its faults are found.
		for _, table := range p.Tables {
			if searched[table] || stage.Number == len(p.Stages) && !placed[table] {
				stage.Tables, placed[table] = append(stage.Tables, table), true
			}
		}
		for set := range stage.Readings() {
			kept[set.File.View] = true
		}
	}
	for _, stage := range p.Stages {
		stage.Kept = slices.DeleteFunc(slices.Clone(stage.Views), func(view *views.View) bool { return !kept[view] })
	}
}

func (s *Set) search(table *Table) {
	if table != nil && !slices.Contains(s.Searches, table) {
		s.Searches = append(s.Searches, table)
	}
}

// searchedBy returns the tables that some sets need: for themselves, for their pipes, and for loading those tables.
func searchedBy(sets []*Set) map[*Table]bool {
	tables := map[*Table]bool{}
	for queue := slices.Clone(sets); len(queue) > 0; queue = queue[1:] {
		for set := range queue[0].WithPipes() {
			for _, table := range set.Searches {
				if !tables[table] {
					tables[table], queue = true, append(queue, table.Set)
				}
			}
		}
	}
	return tables
}

// OnlyStage returns the program without the sets and tables of its other stages, whose files it then does not need.
func (p *Program) OnlyStage(number int) *Program {
	only := *p
	only.Sets, only.Tables = p.Stages[number-1].Sets, p.Stages[number-1].Tables
	return &only
}

// Readings yields the sets that read a file in the stage: those of its sources, and those that load its tables.
func (s *Stage) Readings() iter.Seq[*Set] {
	sets := slices.Clone(s.Sets)
	for _, table := range s.Tables {
		sets = append(sets, table.Set)
	}
	return slices.Values(sets)
}

// describe says what a stage runs and reads, for the listing.
func (s *Stage) describe() []string {
	var names, reads, searches, kept []string
	for _, view := range s.Views {
		names = append(names, view.Name)
	}
	for _, set := range s.Sets {
		reads = append(reads, cmp.Or(set.manner(), set.File.Name))
	}
	for _, table := range s.Tables {
		searches = append(searches, cmp.Or(table.Set.manner(), table.Set.File.Name))
	}
	for _, view := range s.Kept {
		kept = append(kept, view.Name)
	}
	var lines []string
	for i, list := range [][]string{names, reads, slices.Compact(searches), kept} {
		if list != nil {
			lines = append(lines, []string{"runs", "reads", "looks up", "keeps the rows of"}[i]+" "+strings.Join(list, ", "))
		}
	}
	return lines
}

// manner names the set's file with what is special about this reading of it, if anything is.
func (s *Set) manner() string {
	switch {
	case s.Unmatched:
		return "the unmatched records of " + s.File.Name
	case s.File.View != nil:
		return "the rows of " + s.File.Name
	case s.Again:
		return s.File.Name + " again"
	}
	return ""
}
