package runner

import (
	"strings"

	"github.com/onepass/onepass/exit"
)

// A read exit's file has a path, such as <exit journal>, so that it can be a partition like any other.
// Messages and control reports show that path.

// Path returns the path of the file that a read exit writes for a use.
func (s *Set) Path(use exit.Use) string {
	use.Kind = exit.Read
	path := "<exit " + use.Name + ">"
	if !strings.EqualFold(use.DD, use.Name) {
		path = "<exit " + use.Name + " for " + use.DD + ">"
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for other, taken := s.paths[path]; taken && other != use; other, taken = s.paths[path] {
		path += "'" // Two physical files have one DD name, but other start-up texts.
	}
	s.paths[path] = use
	return path
}

// UseAt returns the use that a path stands for, if Path gave that path.
func (s *Set) UseAt(path string) (use exit.Use, found bool) {
	if s != nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		use, found = s.paths[path]
	}
	return use, found
}
