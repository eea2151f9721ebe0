package control

import (
	"net/url"
	"path/filepath"

	"github.com/onepass/onepass/store"
)

// link is some text, and the address that it leads to on the page.
type link struct{ Text, Address string }

// fileLink returns the address of a file from the page, given its path from the output folder. It is empty if there is none.
func fileLink(path string) string {
	if path == "" || filepath.IsAbs(path) || store.IsURL(path) {
		return ""
	}
	// The leading point keeps a name with a colon from being read as a scheme.
	return (&url.URL{Path: "./" + filepath.ToSlash(path)}).EscapedPath()
}

// reportLink returns the address of the page of the run in another folder, if both folders are local.
func (r *Report) reportLink(folder string) string {
	if r.Folder == "" || store.IsURL(r.Folder) || store.IsURL(folder) {
		return ""
	}
	if !filepath.IsAbs(folder) {
		folder = filepath.Join(r.WorkingFolder, folder)
	}
	own, err := filepath.Abs(r.Folder)
	if err != nil {
		return ""
	}
	path, _ := filepath.Rel(own, filepath.Join(folder, store.ReportName+".html")) // It is empty on another drive.
	return fileLink(path)
}
