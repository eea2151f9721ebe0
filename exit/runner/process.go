package runner

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"time"

	"github.com/onepass/onepass/exit"
)

// process is a running program. Every failure cancels its context with the cause,
// which kills the program with all that it has started, and releases any thread that waits on its pipes.
type process struct {
	ctx    context.Context
	cancel context.CancelCauseFunc

	stdin, stdout *os.File
	stderr        *stderrTail
	// silence runs only while the run waits for the program, and fails it after the timeout.
	silence *time.Timer
	timeout time.Duration
	// reaped is closed when the program has ended and stderr is complete.
	reaped chan struct{}
}

// lingering is how long a program's standard error may stay open after the program has ended.
const lingering = 5 * time.Second

func start(ctx context.Context, b bound, use exit.Use, timeout time.Duration) (*process, error) {
	p := &process{timeout: timeout, reaped: make(chan struct{})}
	p.ctx, p.cancel = context.WithCancelCause(ctx)
	p.stderr = newStderrTail(b.words[1:], p.cancel)

	cmd := exec.CommandContext(p.ctx, b.words[0], b.words[1:]...)
	cmd.Dir = b.Dir
	cmd.Env = append(cmd.Environ(), "ONEPASS_EXIT="+use.Name, "ONEPASS_KIND="+string(use.Kind), "ONEPASS_DD="+use.DD, "ONEPASS_STARTUP="+use.Startup,
		"ONEPASS_THREAD="+strconv.Itoa(use.Thread))
	cmd.Stderr, cmd.WaitDelay = p.stderr, lingering
	killWithChildren(cmd)
	if err := p.launch(cmd); err != nil {
		p.cancel(err)
		p.closePipes()
		if cause := errors.Unwrap(err); cause != nil {
			err = cause // The outer error quotes the first word, which is the whole command if that was quoted twice.
		}
		return nil, fmt.Errorf("its program cannot be started: %w", err)
	}
	context.AfterFunc(p.ctx, p.closePipes)

	silent := fmt.Errorf("the program was silent for %v (--exit-timeout)", timeout)
	if use.Kind != exit.Read {
		silent = fmt.Errorf("%w; it must answer every call, and flush its output after each batch", silent)
	}
	p.silence = time.AfterFunc(timeout, func() { p.cancel(silent) })
	p.silence.Stop()

	go func() {
		defer close(p.reaped)
		err := cmd.Wait()
		if err == nil {
			return
		}
		_ = cmd.Cancel() // The program may have left children, or none.
		if errors.Is(err, exec.ErrWaitDelay) {
			err = errors.New("it ended before a process that it had started")
		}
		p.cancel(fmt.Errorf("the program failed: %w", err))
	}()
	return p, nil
}

// launch starts the command on two pipes. Those of exec.Cmd will not do, since its Wait closes them with output still unread.
func (p *process) launch(cmd *exec.Cmd) (err error) {
	var stdin, stdout *os.File
	if stdin, p.stdin, err = os.Pipe(); err != nil {
		return err
	}
	defer stdin.Close()
	if p.stdout, stdout, err = os.Pipe(); err != nil {
		return err
	}
	defer stdout.Close()
	cmd.Stdin, cmd.Stdout = stdin, stdout
	return cmd.Start()
}

func (p *process) closePipes() {
	p.stdin.Close()
	p.stdout.Close()
}

// Read reads the program's standard output.
func (p *process) Read(into []byte) (int, error) {
	p.silence.Reset(p.timeout)
	defer p.silence.Stop()
	return p.stdout.Read(into)
}

// await waits for the program to do something, for no longer than the timeout.
func (p *process) await(done <-chan struct{}) {
	p.silence.Reset(p.timeout)
	defer p.silence.Stop()
	<-done
}

// finish waits for the program to end by itself, and returns its failure, if any.
func (p *process) finish() error {
	p.await(p.reaped)
	if cause := context.Cause(p.ctx); cause != nil {
		return p.stderr.explain(cause)
	}
	return nil
}

// fail kills the program, and returns the first reason that there was to do so.
func (p *process) fail(reason error) error {
	p.cancel(reason)
	return p.finish()
}

// release kills the program if it still runs, and waits for it.
func (p *process) release() {
	p.cancel(errAbandoned)
	<-p.reaped
}
