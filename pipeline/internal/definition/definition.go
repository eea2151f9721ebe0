// Package definition finds and reads the files that define a pass, and gives
// them to the reader of their kind. They are local files, or those of a mounted fs.FS.
package definition

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/onepass/onepass/compute"
	"github.com/onepass/onepass/store"
	"github.com/onepass/onepass/views"
	"github.com/onepass/onepass/views/passfile"
	"github.com/onepass/onepass/views/workbench/export"
)

// Read makes the model of the pass that some pass files, Workbench exports or folders of them define.
func Read(paths []string, settings views.Settings) (*views.Pass, error) {
	documents, err := documentsIn(settings.Files, paths)
	if err != nil {
		return nil, err
	}
	for _, document := range documents {
		if err := checkKind(document); err != nil {
			return nil, err
		}
		if IsExport(document) != IsExport(documents[0]) {
			return nil, fmt.Errorf("%s and %s cannot make one pass: name either pass files or Workbench exports", documents[0].Path, document.Path)
		}
	}
	if IsExport(documents[0]) {
		return readExports(documents, settings)
	}
	settings.Measure = compute.Measure
	return passfile.Read(documents, settings)
}

// checkKind refuses a copybook or data that was named where a definition belongs.
func checkKind(document views.Document) error {
	if IsExport(document) {
		return nil
	}
	switch path := document.Path; strings.ToLower(filepath.Ext(path)) {
	case ".cpy", ".copy", ".cbl", ".cob":
		return fmt.Errorf("%s is a copybook, not a pass file: gvbmr95 init DATA --copybook %[1]s writes one for it", path)
	case ".csv", ".tsv", ".dat", ".gz", ".zst":
		return fmt.Errorf("%s is data, not a pass file: --dd NAME=%[1]s gives it to a pass, and gvbmr95 init %[1]s writes one for it", path)
	}
	return nil
}

// IsExport tells a Workbench export from a pass file, by its name or by how it starts.
func IsExport(document views.Document) bool {
	return strings.EqualFold(filepath.Ext(document.Path), ".xml") || export.Is(document)
}

// Documents reads the named local files, and those in the named folders, each once.
func Documents(paths []string) ([]views.Document, error) { return documentsIn(store.Mount{}, paths) }

func documentsIn(mount store.Mount, paths []string) ([]views.Document, error) {
	if len(paths) == 0 {
		return nil, errors.New("name a pass file, a Workbench export or a folder of them")
	}
	var documents []views.Document
	seen := map[string]bool{}
	for _, path := range paths {
		files, err := filesAt(mount, path)
		if err != nil {
			return nil, err
		}
		for _, file := range files {
			if seen[filepath.Clean(file)] {
				continue
			}
			seen[filepath.Clean(file)] = true
			document, err := readFile(mount, file)
			if errors.Is(err, fs.ErrNotExist) {
				err = notFound(mount, file)
			}
			if err != nil {
				return nil, err
			}
			documents = append(documents, document)
		}
	}
	return documents, nil
}

// notFound names the file that a missing one is most like, if any is.
func notFound(mount store.Mount, missing string) error {
	entries, _ := mount.ReadDir(filepath.Dir(missing)) // The folder may be missing too.
	var names []string
	for _, entry := range entries {
		if entry.Name() != filepath.Base(missing) { // It may be a broken link.
			names = append(names, entry.Name())
		}
	}
	if hint := views.DidYouMean(filepath.Base(missing), names); hint != "" {
		return fmt.Errorf("there is no file %s; %s", missing, hint)
	}
	return fmt.Errorf("there is no file %s", missing)
}

// filesAt returns the definitions in a folder, or any other path as it is.
func filesAt(mount store.Mount, path string) ([]string, error) {
	if info, err := mount.Stat(path); err != nil || !info.IsDir() {
		return []string{path}, nil
	}
	entries, err := mount.ReadDir(path)
	if err != nil {
		return nil, err
	}
	// An export may be named as it was on the host. Beside a pass file, such a file is none of the pass.
	members := !slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return entry.Name()[0] != '.' && isPassFile(entry.Name()) })
	var files []string
	for _, entry := range entries {
		file, extension := filepath.Join(path, entry.Name()), strings.ToLower(filepath.Ext(entry.Name()))
		if !entry.IsDir() && entry.Name()[0] != '.' && (isPassFile(file) || extension == ".xml" || members && isHostName(entry.Name(), entries) && startsAsExport(mount, file)) {
			files = append(files, file)
		}
	}
	if files == nil {
		return nil, fmt.Errorf("%s holds no pass file (.yaml) and no Workbench export (.xml)", path)
	}
	return files, nil
}

// isHostName reports whether a file is named like a member, with no extension, or like a data set, in capitals with dots.
// SALES.BAK is not, if it lies beside SALES or SALES.XML: it is taken for a copy of that file.
func isHostName(name string, beside []fs.DirEntry) bool {
	stem := strings.TrimSuffix(name, filepath.Ext(name))
	return stem == name || name == strings.ToUpper(name) && !slices.ContainsFunc(beside, func(other fs.DirEntry) bool {
		return strings.EqualFold(other.Name(), stem) || strings.EqualFold(other.Name(), stem+".xml")
	})
}

func isPassFile(path string) bool {
	return slices.Contains([]string{".yaml", ".yml"}, strings.ToLower(filepath.Ext(path)))
}

func startsAsExport(mount store.Mount, path string) bool {
	if info, err := mount.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false // Reading a named pipe would take data from the run.
	}
	head, err := views.ReadDocument(mount, path, export.HeadLength)
	return err != nil || export.Is(head) // What cannot be read may be one, and is reported in its turn.
}

// ExportsIn lists the exports of a folder. It returns none if the folder has a pass file.
func ExportsIn(mount store.Mount, folder string) []string {
	files, _ := filesAt(mount, folder) // Reading the folder as a pass reports any error.
	if slices.ContainsFunc(files, isPassFile) || slices.Contains(files, folder) {
		return nil
	}
	return files
}

// maxBytes bounds one file, so that a data file named by mistake is not read whole.
const maxBytes = 256 << 20

// ReadFile reads one definition, copybook or parameter file.
func ReadFile(path string) (views.Document, error) { return readFile(store.Mount{}, path) }

func readFile(mount store.Mount, path string) (views.Document, error) {
	document, err := views.ReadDocument(mount, path, maxBytes)
	if len(document.Content) > maxBytes {
		err = fmt.Errorf("%s is larger than the limit for a definition, %d MB", path, maxBytes>>20)
	}
	return document, err
}
