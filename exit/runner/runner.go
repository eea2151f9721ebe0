// Package runner runs the exits of one run, programs and Go functions alike.
//
// A [Set] holds the exits by name. [Set.Read] starts a read exit, and [Set.Open] opens an exit of
// another kind as a [Session], which checks and counts each answer. A program is a process
// (process.go) that is started from the words of its command (command.go) and spoken to in
// batches (protocol.go). When a process fails, the error has the end of its standard error with
// the command's arguments blanked out (stderr.go). [Set.Close] ends whatever still runs.
package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/onepass/onepass/exit"
)

// DefaultTimeout is how long a program may be silent while the run waits for it.
const DefaultTimeout = 10 * time.Minute

// Set is the exits of a run. It is safe from several threads at once. A nil Set has no exits.
type Set struct {
	exits   map[string]bound // by the name in lower case
	timeout time.Duration

	mu sync.Mutex
	// offered are the names that the definitions have for exits.
	offered []string
	counts  map[countKey]Count
	// paths has the use that each read exit's path stands for.
	paths map[string]exit.Use
	// running has the function that ends each Session and read exit that is open.
	running map[any]func()
}

type bound struct {
	exit.Exit
	words []string
}

var validName = regexp.MustCompile(`^[\pL\pN_./$#@{}-]+$`)

// NewSet checks the exits, and starts none. A timeout of 0 is DefaultTimeout.
func NewSet(exits []exit.Exit, timeout time.Duration) (*Set, error) {
	if timeout < 0 {
		return nil, errors.New("--exit-timeout cannot be negative")
	}
	s := &Set{exits: map[string]bound{}, timeout: cmp.Or(timeout, DefaultTimeout), counts: map[countKey]Count{}, paths: map[string]exit.Use{}, running: map[any]func(){}}
	for _, e := range exits {
		b := bound{Exit: e}
		var err error
		switch isFunction := e.Open != nil || e.Read != nil; {
		case !validName.MatchString(e.Name): // It may be the start of a command, so it is not shown.
			return nil, errors.New("write each --exit as NAME=COMMAND, in quotes, with no spaces in the NAME")
		case s.Has(e.Name):
			err = errors.New("it is given twice")
		case isFunction && e.Command != "":
			err = errors.New("give it a command or a function, not both")
		case !isFunction:
			b.words, err = split(e.Command)
		}
		if err != nil {
			return nil, fmt.Errorf("exit %s: %w", e.Name, err)
		}
		s.exits[strings.ToLower(e.Name)] = b
	}
	return s, nil
}

// Has reports whether an exit has that name, in any case.
func (s *Set) Has(name string) bool {
	if s == nil {
		return false
	}
	_, has := s.exits[strings.ToLower(name)]
	return has
}

// Offer notes a name that an exit may be bound to, and reports whether one is.
func (s *Set) Offer(name string) bool {
	if s != nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.offered = append(s.offered, name)
	}
	return s.Has(name)
}

// Unbound returns the exits whose names were never offered, and the names that were.
func (s *Set) Unbound() (unbound, offered []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	left := maps.Clone(s.exits)
	for _, name := range s.offered {
		delete(left, strings.ToLower(name))
	}
	for _, b := range left {
		unbound = append(unbound, b.Name)
	}
	slices.Sort(unbound)
	return unbound, slices.Clone(s.offered)
}

// find returns the exit for a use.
func (s *Set) find(use exit.Use) (bound, error) {
	if !s.Has(use.Name) {
		return bound{}, failure(use, fmt.Errorf("give --exit %s=COMMAND", use.Name))
	}
	b := s.exits[strings.ToLower(use.Name)]
	switch {
	case b.words != nil:
	case use.Kind == exit.Read && b.Read == nil:
		return b, failure(use, errors.New("it has no Read function"))
	case use.Kind != exit.Read && b.Open == nil:
		return b, failure(use, errors.New("it has no Open function"))
	}
	return b, nil
}

// Error is the failure of an exit.
type Error struct {
	Use exit.Use
	Err error
}

func (e *Error) Error() string {
	if e.Use.DD == "" || strings.EqualFold(e.Use.DD, e.Use.Name) {
		return fmt.Sprintf("%s exit %s: %v", e.Use.Kind, e.Use.Name, e.Err)
	}
	return fmt.Sprintf("%s exit %s, for %s: %v", e.Use.Kind, e.Use.Name, e.Use.DD, e.Err)
}

func (e *Error) Unwrap() error { return e.Err }

// failure names the exit in an error, unless the error is nil.
func failure(use exit.Use, err error) error {
	if err == nil {
		return nil
	}
	return &Error{use, err}
}

// Count is what an exit has done in a run.
type Count struct {
	Name string
	Kind exit.Kind
	// Opens counts the times that the exit was opened or, for a read exit, run.
	Opens int64
	// Calls were answered, Empty of them with no record. The others gave Records in all.
	Calls, Empty, Records int64
	// Bytes is how much a read exit wrote.
	Bytes int64
}

type countKey struct {
	name string
	kind exit.Kind
}

// TakeCounts adds up the Sessions and read exits that have ended since it was last called, in order of name.
func (s *Set) TakeCounts() []Count {
	if s == nil {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	defer clear(s.counts)
	return slices.SortedFunc(maps.Values(s.counts), func(a, b Count) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Kind, b.Kind))
	})
}

// ForgetCalls drops the counts of a run that starts again. Those of read exits stand, since the run has kept their files.
func (s *Set) ForgetCalls() {
	if s != nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		maps.DeleteFunc(s.counts, func(key countKey, _ Count) bool { return key.kind != exit.Read })
	}
}

// opened notes something that runs, and how to end it.
func (s *Set) opened(what any, end func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.running[what] = end
}

// ended notes that something no longer runs, and what it did.
func (s *Set) ended(what any, use exit.Use, did Count) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.running, what)
	key := countKey{strings.ToLower(use.Name), use.Kind}
	sum := s.counts[key]
	s.counts[key] = Count{
		Name: cmp.Or(sum.Name, use.Name), Kind: use.Kind, Opens: sum.Opens + 1,
		Calls: sum.Calls + did.Calls, Empty: sum.Empty + did.Empty, Records: sum.Records + did.Records, Bytes: sum.Bytes + did.Bytes,
	}
}

// Close abandons every exit that is still open, and waits for its process to end. No thread may be using one.
func (s *Set) Close() {
	if s == nil {
		return
	}
	s.mu.Lock()
	ends := slices.Collect(maps.Values(s.running))
	s.mu.Unlock()
	for _, end := range ends {
		end()
	}
}

// errAbandoned is why an exit is stopped when the run has no more use for it.
var errAbandoned = fmt.Errorf("the exit was abandoned: %w", context.Canceled)
