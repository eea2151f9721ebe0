package ops

import (
	"testing"

	"github.com/onepass/onepass/internal/tests/opstest"
)

func TestEveryFieldIsStoredUnderItsKey(t *testing.T) {
	opstest.CheckSchema(t, map[string]any{
		"service": &Service{}, "outcome": &Outcome{}, "task": &task{}, "commit": &commit{},
		"tries": &tries{}, "landed": &watchedFile{}, "unqueued": &unqueuedCopy{}, "agent": &AgentStatus{},
	})
}
