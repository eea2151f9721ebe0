//go:build unix

package runner

import (
	"os/exec"
	"syscall"
)

// killWithChildren gives the command a process group of its own, and has cancelling kill the whole group.
func killWithChildren(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
}
