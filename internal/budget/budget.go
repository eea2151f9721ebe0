// Package budget divides a run's --memory among all that can grow.
//
// Reference tables come first, since they are many times slower on disk. The format phase, the rows
// that are kept between stages, and reading ahead each have a fixed share.
// Summaries take a quarter of what then remains, or a half if they are many, and the sort has the rest.
// Within its share, each of these divides the memory for itself.
package budget

import "sync/atomic"

const (
	// program is the executable's own pages, the runtime, and some garbage.
	program = 40 << 20
	// A thread has buffers of its own in every phase, so past alwaysThreads each must have threadMemory.
	alwaysThreads, threadMemory = 8, 8 << 20
	// alwaysLogic is the size of logic table that runs however small the memory.
	alwaysLogic = 512 << 20
	// The text that a batch makes may take a share of the memory, within these bounds.
	leastText, mostText = 32 << 20, 256 << 20
	// leastTable stays in memory however little is left, since it would take as much to search it on disk.
	leastTable = 256 << 10
	// mostSummaries is for each thread. Beyond the cache, more gains little.
	mostSummaries = 256 << 20
	// manySummaries get twice the share. Their tables do not all double at once, and they leave less to sort.
	manySummaries = 64
)

// Budget is the memory of one run. It is safe from several threads at once.
type Budget struct {
	total int64
	// tables is the bytes of the reference tables that are loaded.
	tables atomic.Int64
	// Rows is the share of the rows that one stage keeps for another. It is empty until KeepRows.
	Rows Share
}

// New returns the budget of so many bytes.
func New(total int64) *Budget { return &Budget{total: total} }

// Total is the run's --memory.
func (b *Budget) Total() int64 { return b.total }

// Threads returns how many of the threads that are wanted have room.
func (b *Budget) Threads(wanted int) int {
	return int(min(int64(wanted), max(b.total/threadMemory, alwaysThreads)))
}

// ScanThreads is Threads for a scan that searches so many tables on disk. For each, a thread builds a small table for every batch.
func (b *Budget) ScanThreads(wanted, onDisk int) int {
	if onDisk == 0 {
		return wanted
	}
	return int(min(int64(wanted), max(b.total/(2*threadMemory*int64(onDisk)), 2)))
}

// LogicFits reports whether one thread can run a logic table that takes so many bytes.
func (b *Budget) LogicFits(bytes int64) bool { return bytes <= max(b.total, alwaysLogic) }

// LogicThreads returns how many threads can run such a table at once.
func (b *Budget) LogicThreads(bytes int64) int64 { return max(max(b.total/2, leastText)/(bytes+1), 1) }

// BatchText is the bytes of text that each of so many threads may make of one batch.
func (b *Budget) BatchText(threads int) int64 {
	return min(max(b.total/8/int64(threads), leastText), mostText)
}

// ReadAhead is for decompressing later partitions while earlier ones are read.
func (b *Budget) ReadAhead() int64 { return b.total / 16 }

// Table is the most that loading one more reference table may take, if it cannot go to disk. The sort needs some memory too.
func (b *Budget) Table() int64 { return max(b.total/8*7-b.tables.Load(), b.total/8) }

// TableInMemory is the most for one that can. It leaves a quarter of what the program does to the other phases.
func (b *Budget) TableInMemory() int64 {
	return max(max((b.total-program)/4*3, b.total/4)-b.Rows.limit-b.tables.Load(), leastTable)
}

// Misses is for counting the keys that lookups do not find, in all of a stage's threads together.
func (b *Budget) Misses() int64 { return b.total / 16 }

// HoldTable notes a table that has been loaded or, with a negative size, dropped.
func (b *Budget) HoldTable(bytes int64) { b.tables.Add(bytes) }

// LoadsInPassing reports whether a file of that size is small enough to load as a table
// while it is read for its views, when the other shares have been settled without it.
func (b *Budget) LoadsInPassing(size int64) bool { return size >= 0 && size <= b.total/64 }

// KeepRows sets a share aside for Rows, before the run starts.
func (b *Budget) KeepRows() { b.Rows.limit = max(b.total-program, 0) / 8 }

// Format is room for what threads have rendered but not yet written.
func (b *Budget) Format() int64 { return b.total / 8 }

// RowsAlongside is the most rows of a view that each of so many threads may format at once. Those rows can no longer be spilled.
func (b *Budget) RowsAlongside(threads int) int64 {
	const longRow = 2 << 10
	return b.total / int64(threads) / longRow
}

// least is what the summaries and the sort each get when nothing is left for them. It is small, since it comes on top of --memory.
func (b *Budget) least() int64 { return b.total / 32 }

// Summaries is what so many threads together may keep of so many views' groups, when the extract phase holds some other bytes too.
func (b *Budget) Summaries(threads, views int, besides int64) int64 {
	const bareProgram = program / 5 * 3 // without the garbage, which comes with the sort
	share := (b.total - b.tables.Load() - b.Rows.limit - besides - bareProgram) / 4
	if views >= manySummaries {
		share *= 2
	}
	return min(max(share, b.least()), mostSummaries*int64(threads))
}

// Rest is what remains for the sort, or for extract files, when the extract phase holds some bytes besides its tables.
func (b *Budget) Rest(besides int64) int64 {
	return max(b.total-b.tables.Load()-b.Rows.limit-besides-b.Format()-min(program, b.total/8*5), b.least())
}

// Share is a part of the budget that several holders draw on.
type Share struct {
	limit int64
	held  atomic.Int64
}

// NewShare returns a share of so many bytes, for a holder that divides its own memory further.
func NewShare(limit int64) *Share { return &Share{limit: limit} }

// Take reports whether so many more bytes may be held, and if so counts them.
func (s *Share) Take(bytes int64) bool {
	if s.held.Add(bytes) > s.limit {
		s.Give(bytes)
		return false
	}
	return true
}

// Give hands bytes back.
func (s *Share) Give(bytes int64) { s.held.Add(-bytes) }
