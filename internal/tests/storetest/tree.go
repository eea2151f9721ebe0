package storetest

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"
)

// NoFault is a file system with no faults, which only skips the syncs.
var NoFault = Hook(func(string, string) error { return nil })

// Tree returns the content of every file below a folder, by its path with slashes.
// A hidden folder is listed too, so that nothing can be left behind unseen.
func Tree(t testing.TB, root string) map[string]string {
	t.Helper()
	files := map[string]string{}
	tree := os.DirFS(root)
	err := fs.WalkDir(tree, ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || path == ".":
		case !entry.IsDir():
			var content []byte
			content, err = fs.ReadFile(tree, path)
			files[path] = string(content)
		case entry.Name()[0] == '.':
			files[path+"/"] = ""
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

// Plant writes files below a folder.
func Plant(t testing.TB, root string, files map[string]string) {
	t.Helper()
	for name, content := range files {
		path := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(path), fs.ModePerm); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o666); err != nil {
			t.Fatal(err)
		}
	}
}
