//go:build !unix

package runner

import "os/exec"

// killWithChildren leaves the command as it is: without process groups, cancelling kills the program alone.
func killWithChildren(*exec.Cmd) {}
