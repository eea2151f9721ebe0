package copybook

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/onepass/onepass/store"
	"github.com/onepass/onepass/views"
)

func TestCopy(t *testing.T) {
	folder := t.TempDir()
	members := map[string]string{
		"addr.cpy": "05 :P:-TOWN PIC   X(4).\n05 WS-CODE-IN PIC X VALUE 'A'.",
		"OUTER":    "05 N PIC 9.\nCOPY ADDR.",
		"loop.cpy": "COPY LOOP.",
		"f10.cpy":  "05 FILLER PIC X.",
	}
	for i := range 10 {
		members[fmt.Sprintf("f%d.cpy", i)] = strings.Repeat(fmt.Sprintf("COPY F%d.\n", i+1), 10)
	}
	for name, text := range members {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for statement, want := range map[string]string{
		"COPY ADDR REPLACING ==:P:== BY ==A==.":                                                     "R:0+7 A-TOWN:0+4 WS-CODE-IN:4+1 Z:5+2 7",
		"COPY 'addr.cpy' OF LIB SUPPRESS\n REPLACING == :P:- == BY ====, WS-CODE-IN BY C.":          "R:0+7 TOWN:0+4 C:4+1 Z:5+2 7",
		"COPY ADDR REPLACING ==:P:== BY ==A== ==PIC X(4). == BY ==PIC X(9). == =='A'== BY =='B'==.": "R:0+12 A-TOWN:0+9 WS-CODE-IN:9+1 Z:10+2 12",
		"COPY ADDR REPLACING ==:P:== BY ==A== LEADING ==WS== BY ==X== TRAILING ==IN== BY ==OUT==.":  "R:0+7 A-TOWN:0+4 X-CODE-OUT:4+1 Z:5+2 7",
		"COPY OUTER REPLACING ==:P:== BY ==B==.":                                                    "R:0+8 N:0+1 B-TOWN:1+4 WS-CODE-IN:5+1 Z:6+2 8",
		"EXEC SQL INCLUDE F10 END-EXEC":                                                             "R:0+3 Z:1+2 3",
		"05 COPY PIC X.":                                                                            "R:0+3 COPY:0+1 Z:1+2 3",
		"COPY NONE.":                                                                                "there is no such file beside the copybook",
		"COPY '../addr.cpy'.":                                                                       "there is no such file beside the copybook",
		"COPY LOOP.":                                                                                "the copybook copies itself",
		"COPY F0.":                                                                                  "at most 1000 COPY statements",
		"COPY ADDR REPLACING ==A.":                                                                  "not understood",
	} {
		copied := 0
		document := views.Document{Path: filepath.Join(folder, "main.cpy"), Content: []byte("01 R.\n" + statement + "\n05 Z PIC XX.")}
		root, diagnostics := Read([]views.Document{document}, Options{Copied: func(views.Document) { copied++ }})
		switch {
		case root == nil && !strings.Contains(diagnostics.Error(), want):
			t.Errorf("%s: %v, want %s", statement, diagnostics, want)
		case root != nil && (places(root) != want || copied == 0 && strings.HasPrefix(statement, "COPY")):
			t.Errorf("%s: got %s from %d files, want %s", statement, places(root), copied, want)
		}
	}
	if _, err := Load(store.Mount{}, filepath.Join(folder, "none")); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("got %v for a missing file", err)
	}
}
