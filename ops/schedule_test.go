package ops

import (
	"testing"
	"time"
)

func TestServicesTakeTurnsAtAFolderNamedByItsDate(t *testing.T) {
	service := func(name, out string) *Service {
		return &Service{Definition: Definition{Name: name, Passes: []Pass{{Out: out}}}, Control: Start}
	}
	dir := t.TempDir()
	running := service("first", dir+"/{date}")
	running.Current = &Run{Date: "20260131", Passes: []Pass{running.Passes[0].forRun("stamp", "20260131")}}
	if !service("second", dir+"/{date}").waitsFor(*running) || service("third", dir+"/{run}").waitsFor(*running) {
		t.Error("only the service with the same folder should wait")
	}
}

func TestADatedRunIsAskedForAgainBesideAnother(t *testing.T) {
	s := &Service{Due: true, DueAt: time.Now()}
	if s.askAgainFor(&Run{Date: "20260131", Due: time.Now()}); !s.Due || len(s.Dates) != 1 {
		t.Errorf("the service is %+v", s)
	}
}
