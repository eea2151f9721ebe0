package link

import (
	"testing"

	"github.com/onepass/onepass/internal/tests/opstest"
)

func TestEveryFieldIsStoredUnderItsKey(t *testing.T) {
	opstest.CheckSchema(t, map[string]any{"end": &End{}, "export": &Export{}, "batch": &Batch{}, "site": &SiteConfig{}, "holding": &holding{}})
}
