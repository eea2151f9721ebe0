// Package opstest runs the real commands for tests, and gives them files, ports and certificates.
package opstest

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"
)

// patience is how long a test waits for anything, as the machine may be loaded.
const patience = 2 * time.Minute

// Bin is the folder of the commands, once Main has built them.
var Bin string

// Main builds the commands and runs the tests. Call it from TestMain.
// With GOFLAGS=-race the commands are built with the race detector too. ONEPASS_TEST_BIN names a folder of commands to use instead.
func Main(m *testing.M) {
	if Bin = os.Getenv("ONEPASS_TEST_BIN"); Bin != "" {
		m.Run()
		return
	}
	var err error
	if Bin, err = os.MkdirTemp("", "onepass-bin"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(Bin)
	build := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", Bin, "github.com/onepass/onepass/cmd/...")
	if output, err := build.CombinedOutput(); err != nil {
		panic(fmt.Sprintf("building the commands: %v\n%s", err, output))
	}
	m.Run()
}

// Process is a command that a test has started. It is killed when the test ends.
type Process struct {
	*exec.Cmd
	t              testing.TB
	stdout, stderr buffer
	ended          chan struct{}
}

// Command prepares one of the commands, for a test that sets its folder or input before Begin.
func Command(t testing.TB, name string, args ...string) *Process {
	p := &Process{Cmd: exec.Command(filepath.Join(Bin, name), args...), t: t, ended: make(chan struct{})}
	p.Stdout, p.Stderr = &p.stdout, &p.stderr
	return p
}

// Begin starts the process.
func (p *Process) Begin() *Process {
	p.t.Helper()
	if err := p.Start(); err != nil {
		p.t.Fatal(err)
	}
	go func() {
		_ = p.Wait()
		close(p.ended)
	}()
	p.t.Cleanup(func() {
		p.Stop()
		if strings.Contains(p.Messages(), "DATA RACE") {
			p.t.Error("the race detector has found a race")
		}
		if p.t.Failed() && p.Messages() != "" {
			p.t.Logf("%s said:\n%s", strings.Join(p.Args[1:], " "), p.Messages())
		}
	})
	return p
}

// Start starts one of the commands.
func Start(t testing.TB, name string, args ...string) *Process {
	t.Helper()
	return Command(t, name, args...).Begin()
}

// Run runs a command that must succeed, and returns its standard output.
func Run(t testing.TB, name string, args ...string) string {
	t.Helper()
	return Start(t, name, args...).Expect(0, "").Printed()
}

// Await waits until the process has said something on standard error.
func (p *Process) Await(text string) *Process {
	p.t.Helper()
	Eventually(p.t, "the message "+text, func() bool {
		ended := p.Ended()
		if said := strings.Contains(p.Messages(), text); said || !ended {
			return said
		}
		p.t.Fatalf("%v ended without saying %q", p.Args[1:], text)
		return false
	})
	return p
}

// Expect waits for the process to end with that exit code, having said that on standard error.
func (p *Process) Expect(code int, text string) *Process {
	p.t.Helper()
	Eventually(p.t, fmt.Sprint("the end of ", p.Args[1:]), p.Ended)
	if got := p.ProcessState.ExitCode(); got != code || !strings.Contains(p.Messages(), text) {
		p.t.Fatalf("%v: exit code %d, want %d and the message %q", p.Args[1:], got, code, text)
	}
	return p
}

// Ended reports whether the process has ended.
func (p *Process) Ended() bool {
	select {
	case <-p.ended:
		return true
	default:
		return false
	}
}

// Printed returns the standard output so far.
func (p *Process) Printed() string { return p.stdout.String() }

// Messages returns the standard error so far.
func (p *Process) Messages() string { return p.stderr.String() }

// Kill ends the process without warning.
func (p *Process) Kill() {
	_ = p.Process.Kill()
	<-p.ended
}

// Stop asks the process to end, and kills it if it will not.
func (p *Process) Stop() {
	if err := p.Process.Signal(os.Interrupt); err == nil || errors.Is(err, os.ErrProcessDone) {
		select {
		case <-p.ended:
		case <-time.After(20 * time.Second):
		}
	}
	p.Kill()
}

// Eventually waits for a condition.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	started := time.Now()
	for pause := 2 * time.Millisecond; !holds(); pause = min(2*pause, 100*time.Millisecond) {
		if time.Since(started) > patience {
			t.Fatalf("gave up waiting for %s", what)
		}
		time.Sleep(pause)
	}
}

type buffer struct {
	mutex sync.Mutex
	bytes bytes.Buffer
}

func (b *buffer) Write(p []byte) (int, error) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return b.bytes.Write(p)
}

func (b *buffer) String() string {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return b.bytes.String()
}
