package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/spf13/cobra"
	"go.yaml.in/yaml/v4"
)

const projectRoot = "../../.."

// manualPages returns the text of the README and of each page under docs, by path.
func manualPages(t *testing.T) map[string]string {
	paths, _ := filepath.Glob(filepath.Join(projectRoot, "docs", "*.md"))
	pages := map[string]string{}
	for _, path := range append(paths, filepath.Join(projectRoot, "README.md")) {
		content, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		pages[path] = strings.ReplaceAll(string(content), "\r\n", "\n")
	}
	return pages
}

var (
	codeBlock   = regexp.MustCompile("(?m)^```(\\w*)\n((?s:.*?))^```$|^\n((?:    .*\n)+)")
	savedAs     = regexp.MustCompile(`^# (\S+\.yaml)\n`)
	commandLine = regexp.MustCompile(`^(?:\$ )?(?:go run \./cmd/)?((?:gvbmr95|format|mkdir|cp|cd|cat) .*?)(?: +# (?:exit code (\d+))?.*)?$`)
)

// TestManualExamples runs each page as a script, in a folder that starts with the project's testdata.
//
// A block of commands runs if it names something under testdata, or follows a cd. Any other needs the
// reader's own files or a server, so only the flags of its commands are checked. What is shown beneath
// a "$ " command must be in its output. YAML that starts with "# NAME.yaml" is saved for the commands
// after it or, if NAME is under testdata, must equal that file. Other YAML must parse, and is checked if it
// is a whole pass.
func TestManualExamples(t *testing.T) {
	folder := t.TempDir()
	for path, text := range manualPages(t) {
		page := &pageScript{T: t, path: path}
		for _, block := range codeBlock.FindAllStringSubmatch(text, -1) {
			if block[1] == "yaml" {
				page.addYAML(block[2])
			} else {
				page.addCommands(block[2] + strings.ReplaceAll("\n"+block[3], "\n    ", "\n"))
			}
		}
		if page.commands == "" {
			continue
		}
		if err := os.WriteFile(filepath.Join(folder, filepath.Base(path)+".txtar"), []byte(page.commands+page.files), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	testscript.Run(t, testscript.Params{Dir: folder, Cmds: scriptCommands, Setup: func(env *testscript.Env) error {
		return os.CopyFS(filepath.Join(env.WorkDir, "testdata"), os.DirFS(filepath.Join(projectRoot, "testdata")))
	}})
}

// pageScript is a page of the manual as a testscript.
type pageScript struct {
	*testing.T
	path            string
	commands, files string
	blocks          int
	moved           bool
}

func (p *pageScript) add(format string, args ...any) { p.commands += fmt.Sprintf(format+"\n", args...) }

func (p *pageScript) addYAML(block string) {
	var keys map[string]any
	if err := yaml.Unmarshal([]byte(block), &keys); err != nil {
		p.Errorf("%s: %v in\n%s", p.path, err, block)
	}
	p.blocks++
	p.files += fmt.Sprintf("-- block%d.yaml --\n%s", p.blocks, block)
	if name := savedAs.FindStringSubmatch(block); name != nil && strings.HasPrefix(name[1], "testdata/") {
		p.add("cmp $WORK/block%d.yaml $WORK/%s", p.blocks, name[1])
	} else if name != nil {
		p.add("cp $WORK/block%d.yaml %s", p.blocks, name[1])
	} else if keys["files"] != nil && keys["views"] != nil {
		p.add("exec gvbmr95 check $WORK/block%d.yaml", p.blocks)
	}
}

func (p *pageScript) addCommands(block string) {
	runs, showsOutput := p.moved || strings.Contains(block, "testdata/"), false
	for line := range strings.SplitSeq(regexp.MustCompile(` *\\\n *`).ReplaceAllString(block, " "), "\n") {
		match := commandLine.FindStringSubmatch(line)
		if match == nil || showsOutput && !strings.HasPrefix(line, "$ ") {
			showsOutput = showsOutput && !strings.HasPrefix(line, "$ ")
			if showsOutput && line != "" && line != "..." {
				p.add("shows '%s'", strings.ReplaceAll(line, "'", "''"))
			}
			continue
		}
		showsOutput = runs && strings.HasPrefix(line, "$ ")
		for command := range strings.SplitSeq(match[1], " && ") {
			program, arguments, _ := strings.Cut(command, " ")
			switch root := map[string]func() *cobra.Command{"gvbmr95": GVBMR95, "format": Format}[program]; {
			case !runs && root != nil:
				p.checkFlags(root(), arguments)
			case !runs:
			case root == nil:
				p.moved = p.moved || program == "cd"
				p.add("%s", command)
			case strings.Contains(arguments, "--exit "):
				p.add("[!exec:python3] skip\n[!exec:cat] skip\nexec %s", command) // The manual's exits are these programs.
			case match[2] != "":
				p.add("exits %s %s", match[2], command)
			default:
				p.add("exec %s", command)
			}
		}
	}
}

func (p *pageScript) checkFlags(root *cobra.Command, arguments string) {
	command, rest, err := root.Find(strings.Fields(arguments))
	if err != nil {
		p.Errorf("%s: %s: %v", p.path, arguments, err)
	}
	for _, argument := range rest {
		if flag, isFlag := strings.CutPrefix(argument, "--"); isFlag {
			if name, _, _ := strings.Cut(flag, "="); command.Flags().Lookup(name) == nil {
				p.Errorf("%s: %s has no flag --%s", p.path, command.CommandPath(), name)
			}
		}
	}
}

var (
	link         = regexp.MustCompile(`\]\(([^)#:]*)(?:#([^)]*))?\)`)
	heading      = regexp.MustCompile(`(?m)^#+ (.*)$`)
	notInAnchors = regexp.MustCompile(`[^\pL\d_ -]`)
)

func TestManualLinks(t *testing.T) {
	pages := manualPages(t)
	for path, text := range pages {
		for _, match := range link.FindAllStringSubmatch(codeBlock.ReplaceAllString(text, ""), -1) {
			target := path
			if match[1] != "" {
				target = filepath.Join(filepath.Dir(path), match[1])
			}
			headings := heading.FindAllStringSubmatch(codeBlock.ReplaceAllString(pages[target], ""), -1)
			anchored := slices.ContainsFunc(headings, func(h []string) bool {
				return strings.ReplaceAll(notInAnchors.ReplaceAllString(strings.ToLower(h[1]), ""), " ", "-") == match[2]
			})
			if _, err := os.Stat(target); err != nil || match[2] != "" && !anchored {
				t.Errorf("%s: the link %s leads nowhere", path, match[0][1:])
			}
		}
	}
}
