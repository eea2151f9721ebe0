package runner

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

const (
	// shownStderr is how much of the end of standard error an error shows.
	shownStderr = 2000
	// maxStderr is how much a program may write there.
	maxStderr = 64 << 20
	// shortestSecret keeps options such as -c from blanking out parts of ordinary words.
	shortestSecret = 4
	quoting        = `\'"`
)

// stderrTail keeps the end of a program's standard error.
type stderrTail struct {
	// secrets are the arguments, and the parts of them that may be passwords. Programs echo both in their messages.
	secrets []string
	// end holds at least the last keep bytes, which is enough to find a secret that starts before what is shown.
	end     []byte
	keep    int
	written int64
	flooded func(error)
}

// passwordForms each find what may be a password, in an argument that may itself be a script or a statement.
var passwordForms = []*regexp.Regexp{
	regexp.MustCompile(`=\s*([^\s;&]+)`),           // NAME=VALUE
	regexp.MustCompile(`'([^']+)'|"([^"]+)"`),      // anything in quotes
	regexp.MustCompile(`(?:^|\s)-[pP]\s*(\S+)`),    // -pVALUE
	regexp.MustCompile(`[:/]([^\s:/]+)@`),          // user:password@host and user/password@host
	regexp.MustCompile(`(?:^|\s)\w+[:/]([^\s/]+)`), // the same without a host
	regexp.MustCompile(`(?i)(?:password|using|identified by)\s+(\S+)`),
}

func newStderrTail(arguments []string, flooded func(error)) *stderrTail {
	t := &stderrTail{keep: shownStderr, flooded: flooded}
	for _, argument := range arguments {
		t.keep = max(t.keep, shownStderr+len(argument))
		t.addSecrets(argument)
	}
	return t
}

// addSecrets adds some text and its parts, and their parts in turn, as in --url=db://user:password@host.
func (t *stderrTail) addSecrets(text string) {
	if len(text) < shortestSecret || slices.Contains(t.secrets, text) {
		return
	}
	t.secrets = append(t.secrets, text)
	t.addSecrets(strings.TrimRight(text, `;"'`))
	for _, form := range passwordForms {
		for _, match := range form.FindAllStringSubmatch(text, -1) {
			t.addSecrets(strings.Join(match[1:], ""))
		}
	}
}

func (t *stderrTail) Write(p []byte) (int, error) {
	if t.written += int64(len(p)); t.written > maxStderr {
		t.flooded(fmt.Errorf("the program wrote more than %d MiB to its standard error", maxStderr>>20))
	}
	if t.end = append(t.end, p...); len(t.end) > 2*t.keep {
		t.end = append(t.end[:0], t.end[len(t.end)-t.keep:]...)
	}
	return len(p), nil
}

// explain adds the end of standard error to an error. The program must have ended.
func (t *stderrTail) explain(err error) error {
	text := strings.TrimSpace(strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, t.shown()))
	if text == "" {
		return err
	}
	return fmt.Errorf("%w\nits standard error ends:\n  %s", err, strings.ReplaceAll(text, "\n", "\n  "))
}

// shown returns the last bytes, with *** for each run of secrets.
func (t *stderrTail) shown() string {
	// A program may echo a secret with escapes or quotes of its own, so those are left out of the search.
	var plain []byte
	var places []int
	for at, b := range t.end {
		if !strings.ContainsRune(quoting, rune(b)) {
			plain, places = append(plain, b), append(places, at)
		}
	}
	hidden := make([]bool, len(t.end))
	for _, secret := range t.secrets {
		sought := slices.DeleteFunc([]byte(secret), func(b byte) bool { return strings.ContainsRune(quoting, rune(b)) })
		for at := 0; at < len(plain) && len(sought) > 0; at++ {
			if bytes.HasPrefix(plain[at:], sought) {
				for i := places[at]; i <= places[at+len(sought)-1]; i++ {
					hidden[i] = true
				}
			}
		}
	}
	var shown strings.Builder
	first := max(len(t.end)-shownStderr, 0)
	for i := first; i < len(t.end); i++ {
		if !hidden[i] {
			shown.WriteByte(t.end[i])
		} else if i == first || !hidden[i-1] {
			shown.WriteString("***")
		}
	}
	return shown.String()
}
