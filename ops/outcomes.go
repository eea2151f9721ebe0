package ops

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"time"

	"github.com/onepass/onepass/ops/site"
	"github.com/onepass/onepass/pipeline"
)

// alertTimeout is how long a service's --on-failure command may take.
const alertTimeout = time.Minute

// logOutcomes logs the outcomes that this server has not logged yet, including those of runs
// that ended while it was down.
func (m *Manager) logOutcomes(ctx context.Context) error {
	return m.Client.FollowEnded(ctx, site.NewMark(m.Client.state, "announced-"+m.Server), func(o Outcome) error {
		log := m.Log.With("service", o.Run.Service, "run", o.Run.Stamp)
		level := slog.LevelError
		switch {
		case o.ExitCode == pipeline.ExitDone:
			level = slog.LevelInfo
		case o.Published() || o.Superseded:
			level = slog.LevelWarn
		}
		details := []any{"outcome", o.Status(), "exit_code", o.ExitCode, "run_date", o.Run.Date, "seconds", o.Duration().Seconds()}
		if o.Run.Activated != "" {
			details = append(details, "file", o.Run.Activated)
		}
		if o.Message != "" {
			details = append(details, "error", o.Summary())
		}
		log.Log(ctx, level, "the run has ended", details...)
		if m.Ended != nil {
			m.Ended(&o)
		}
		if o.Published() || o.Superseded || o.Run.Service == "" {
			return nil
		}
		return m.alert(ctx, log, &o)
	})
}

// alert runs the --on-failure command of a failed run's service. Only the first server to claim
// the run does so. If that manager stops meanwhile, it runs the command again at its next start.
func (m *Manager) alert(ctx context.Context, log *slog.Logger, o *Outcome) error {
	s, err := m.Client.Service(ctx, o.Run.Service)
	if s == nil || s.OnFailure == "" || !s.mayUse(m.Server) || o.Run.Date == "" { // A run without a date is an old one, of version 1.
		return err
	}
	if server, err := m.Client.alerted.Create(ctx, string(o.Run.Stamp), m.Server); err != nil || *server != m.Server {
		return err
	}
	limited, cancel := context.WithTimeout(ctx, alertTimeout)
	defer cancel()
	shell := []string{"/bin/sh", "-c"}
	if runtime.GOOS == "windows" {
		shell = []string{"cmd", "/C"}
	}
	command := exec.CommandContext(limited, shell[0], shell[1], s.OnFailure)
	command.Dir, command.WaitDelay = s.Passes[0].Dir, time.Second
	if _, err := os.Stat(command.Dir); err != nil {
		command.Dir = "" // A folder that has gone may be why the run failed.
	}
	// The details may quote the data, so they are passed in the environment, where the shell cannot run them.
	command.Env = append(os.Environ(),
		"GVBSVC_SERVICE="+s.Name, "GVBSVC_RUN="+string(o.Run.Stamp), "GVBSVC_RUN_DATE="+o.Run.Date, "GVBSVC_FILE="+o.Run.Activated,
		"GVBSVC_EXIT_CODE="+strconv.Itoa(o.ExitCode), "GVBSVC_MESSAGE="+strings.ReplaceAll(o.Message, "\x00", ""))
	output, err := command.CombinedOutput()
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case err != nil:
		log.Error("the --on-failure command has failed", "error", err, "output", fmt.Sprintf("%.1000s", output))
	default:
		log.Info("the --on-failure command has run")
	}
	return nil
}
