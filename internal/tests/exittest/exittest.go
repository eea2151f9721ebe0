// Package exittest makes a test binary serve as an exit's program, so that tests of exits need only Go.
package exittest

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"time"

	"github.com/onepass/onepass/exit"
)

const flag = "-as-exit"

// Command returns the command of an exit that does some steps in turn. See Main for the steps.
func Command(steps ...string) string {
	self, _ := os.Executable() // Without it the exit cannot start, and the test says so.
	return "'" + strings.Join(append([]string{self, flag}, steps...), "' '") + "'"
}

// Main returns at once unless the process was started by a Command. Call it first in TestMain. The steps are:
//
//	serve:N    answer each call with N copies of its data, until the exit is closed
//	batch:N    the same, but write nothing until the whole batch is answered
//	until:N    answer each call with its data, and go on to the next step at record N
//	again:N    answer each call N times with its data, by asking to be called again
//	code:N     answer each call with that code
//	cat:PATH   write a file
//	write:TEXT write Go-quoted text, without its quotes
//	say:TEXT   write a line to standard error
//	env:NAME   write an environment variable
//	child:STEP start a process that does that step
//	end:N      end with that status
//	kill, hang, flood, args
func Main() {
	if len(os.Args) < 2 || os.Args[1] != flag {
		return
	}
	for _, step := range os.Args[2:] {
		if err := do(step); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(99)
		}
	}
	os.Exit(0)
}

func do(step string) (err error) {
	verb, text, _ := strings.Cut(step, ":")
	n, _ := strconv.Atoi(text)
	var records [][]byte
	copies := exit.Func(func(call exit.Call) (exit.Answer, error) {
		for records = records[:0]; len(records) < n; {
			records = append(records, call.Data)
		}
		return exit.Answer{Records: records}, nil
	})
	switch verb {
	case "serve":
		return exit.Serve(os.Stdin, os.Stdout, copies)
	case "batch":
		var held bytes.Buffer
		return exit.Serve(flushFirst{&held}, &held, copies)
	case "until":
		_ = exit.Serve(os.Stdin, os.Stdout, exit.Func(func(call exit.Call) (exit.Answer, error) {
			if call.Record == uint64(n) {
				return exit.Answer{}, io.EOF
			}
			return exit.Answer{Records: [][]byte{call.Data}}, nil
		}))
	case "again":
		answers := 0
		return exit.Serve(os.Stdin, os.Stdout, exit.Func(func(call exit.Call) (exit.Answer, error) {
			answer := exit.Answer{Code: exit.Again, Records: [][]byte{call.Data}}
			if answers++; answers == n {
				answer.Code, answers = exit.OK, 0
			}
			return answer, nil
		}))
	case "code":
		return exit.Serve(os.Stdin, os.Stdout, exit.Func(func(exit.Call) (exit.Answer, error) { return exit.Answer{Code: exit.Code(n)}, nil }))
	case "cat":
		content, err := os.ReadFile(text)
		os.Stdout.Write(content)
		return err
	case "write":
		text, err = strconv.Unquote(`"` + text + `"`)
		fmt.Print(text)
	case "say":
		fmt.Fprintln(os.Stderr, strings.ToUpper(text)) // The argument itself would be blanked out.
	case "args":
		fmt.Fprintln(os.Stderr, "bad arguments:", os.Args[2:])
	case "env":
		fmt.Print(os.Getenv(text), ";")
	case "child":
		child := exec.Command(os.Args[0], flag, text)
		child.Stdout = os.Stdout
		err = child.Start()
		fmt.Println(child.Process.Pid)
	case "end":
		os.Exit(n)
	case "kill":
		self, _ := os.FindProcess(os.Getpid())
		return self.Kill()
	case "hang":
		time.Sleep(time.Minute)
	case "flood":
		for noise := bytes.Repeat([]byte("noise\n"), 10_000); err == nil; {
			_, err = os.Stderr.Write(noise)
		}
	}
	return err
}

// flushFirst is standard input, which writes the held answers before it waits for more calls.
type flushFirst struct{ held *bytes.Buffer }

func (f flushFirst) Read(p []byte) (int, error) {
	if _, err := f.held.WriteTo(os.Stdout); err != nil {
		return 0, err
	}
	return os.Stdin.Read(p)
}
