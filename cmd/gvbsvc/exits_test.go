package main

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/onepass/onepass/internal/tests/exittest"
	"github.com/onepass/onepass/internal/tests/opstest"
	"github.com/onepass/onepass/internal/tests/storetest"
	"github.com/onepass/onepass/ops"
)

func TestAServiceRunsExitsAndKeepsTheirCommandsPrivate(t *testing.T) {
	t.Parallel()
	s, pass, out := newStore(t), sales(t, 100), t.TempDir()
	const secret = "hunter2"
	exits := []string{
		"--exit", "shops=" + exittest.Command("cat:"+filepath.Join(filepath.Dir(pass), "shops.csv"), secret),
		"--exit", "ranked=" + exittest.Command("serve:2", secret),
	}
	s.do(append([]string{"service", "define", "books", pass, fixedDate, "--out", out, "--agents", "2", "--control", "START"}, exits...)...)
	manager := s.manager()
	s.settled(ops.Stop)
	run := s.ended(1)[0]
	sameRun(t, out, plainRun(t, 0, append(exits, pass)...))

	shown := manager.Printed() + s.do("log", "here-1")
	for _, command := range [][]string{{"service", "show", "books"}, {"service", "list"}, {"runs"}, {"agents"}, {"status"}} {
		shown += s.do(command...) + s.do(append(command, "--json")...)
	}
	files := filepath.Dir(run.Reports[0])
	opstest.Eventually(t, "the run's manifest", func() bool { return storetest.Tree(t, files)["manifest.json"] != "" })
	for _, content := range storetest.Tree(t, files) {
		shown += content
	}
	if strings.Contains(shown, secret) || !strings.Contains(shown, "--exit ranked=***") {
		t.Errorf("the service shows\n%s", shown)
	}
}
