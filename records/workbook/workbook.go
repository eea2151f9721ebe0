// Package workbook reads a sheet of an .xlsx workbook as comma-separated rows, so that
// a CSV's rules for titles, headers, totals and rejects serve for it too.
//
// A workbook is a zip archive of XML parts (ECMA-376). The small parts, which list
// the sheets and styles, are read by encoding/xml. A sheet and the strings that it
// shares can be gigabytes, and go through the much quicker scanner.
package workbook

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/klauspost/compress/zip"
)

const (
	// smallPart bounds the parts that are decoded whole, and stringsPart the shared strings, which are held in memory.
	smallPart, stringsPart, sheetPart = 64 << 20, 1 << 30, 32 << 30
	// A part larger than smallPart is at most mostRatio times its compressed size. Real sheets seldom reach 30.
	mostRatio = 200
)

// book is an open workbook.
type book struct {
	// parts are by path, in lower case.
	parts    map[string]*zip.File
	sheets   []sheet
	strings  sharedStrings
	looks    []look
	from1904 bool
}

type sheet struct {
	name, part string
	hidden     bool
}

func damaged(err error) error {
	return fmt.Errorf("the workbook is damaged (%w): transfer it again in binary, or save it again", err)
}

func openBook(file io.ReaderAt, size int64) (*book, error) {
	var start [4]byte
	if n, err := file.ReadAt(start[:], 0); n < len(start) && size >= int64(len(start)) {
		return nil, err
	}
	switch {
	case string(start[:]) == "\xD0\xCF\x11\xE0":
		return nil, errors.New("it is an old .xls workbook, or has a password: save it as .xlsx, without one")
	case !bytes.HasPrefix(start[:], []byte("PK")):
		return nil, errors.New("it is not an .xlsx workbook: check the path, or give the file's `format`")
	}
	archive, err := zip.NewReader(file, size)
	if err != nil {
		return nil, damaged(err)
	}
	b := &book{parts: map[string]*zip.File{}}
	for _, part := range archive.File {
		b.parts[partKey(part.Name)] = part
	}
	links, err := b.linksOf("")
	if err != nil {
		return nil, err
	}
	main := links.ofType("officeDocument")
	if !strings.HasSuffix(main, ".xml") {
		return nil, errors.New("it is an archive, but not an .xlsx workbook: save it as one")
	}
	if links, err = b.linksOf(main); err != nil {
		return nil, err
	}
	if err := b.listSheets(main, links); err != nil {
		return nil, err
	}
	if err := b.readStyles(links.ofType("styles")); err != nil {
		return nil, err
	}
	return b, b.readStrings(links.ofType("sharedStrings"))
}

func partKey(name string) string {
	return strings.ToLower(strings.TrimPrefix(strings.ReplaceAll(name, `\`, "/"), "/"))
}

// open refuses a part that is larger than a limit. The archive holds a part to the size that it states.
func (b *book) open(name string, limit uint64) (io.ReadCloser, error) {
	part := b.parts[name]
	switch {
	case part == nil:
		return nil, damaged(fmt.Errorf("it lacks %s", name))
	case part.UncompressedSize64 > limit:
		return nil, fmt.Errorf("the workbook's part %s is past the limit of %d MB: save the sheet as CSV", name, limit>>20)
	case part.UncompressedSize64 > smallPart && part.UncompressedSize64/mostRatio > part.CompressedSize64:
		return nil, fmt.Errorf("the workbook's part %s unpacks to more than %d times its size, which is past the limit: save the sheet as CSV", name, mostRatio)
	}
	content, err := part.Open()
	if err != nil {
		return nil, damaged(err)
	}
	return content, nil
}

func (b *book) decode(name string, into any) error {
	content, err := b.open(name, smallPart)
	if err != nil {
		return err
	}
	if err := cmp.Or(xml.NewTokenDecoder(&shallow{decoder: xml.NewDecoder(content)}).Decode(into), content.Close()); err != nil {
		return damaged(err)
	}
	return nil
}

// shallow refuses elements that are nested deeper than any workbook's.
type shallow struct {
	decoder *xml.Decoder
	depth   int
}

func (s *shallow) Token() (xml.Token, error) {
	const deepest = 64
	token, err := s.decoder.Token()
	switch token.(type) {
	case xml.StartElement:
		if s.depth++; s.depth > deepest {
			return nil, fmt.Errorf("its XML is nested past the limit of %d levels", deepest)
		}
	case xml.EndElement:
		s.depth--
	}
	return token, err
}

// link leads from one part to another.
type link struct {
	ID     string `xml:"Id,attr"`
	Type   string `xml:"Type,attr"`
	Target string `xml:"Target,attr"`
}

type links []link

// linksOf returns the relationships of a part, or of the archive, with the keys of their targets.
func (b *book) linksOf(part string) (links, error) {
	folder, name := path.Split(part)
	var list struct {
		Links links `xml:"Relationship"`
	}
	if part == "" && b.parts["_rels/.rels"] == nil {
		return nil, nil
	}
	err := b.decode(folder+"_rels/"+name+".rels", &list)
	for i, l := range list.Links {
		if !strings.HasPrefix(l.Target, "/") {
			l.Target = path.Join(folder, l.Target)
		}
		list.Links[i].Target = partKey(l.Target)
	}
	return list.Links, err
}

// ofType returns the first target of a type, or "".
func (all links) ofType(kind string) string {
	for _, l := range all {
		if path.Base(l.Type) == kind {
			return l.Target
		}
	}
	return ""
}

func (b *book) listSheets(main string, all links) error {
	var stored struct {
		Properties struct {
			From1904 string `xml:"date1904,attr"`
		} `xml:"workbookPr"`
		Sheets []struct {
			Name  string `xml:"name,attr"`
			State string `xml:"state,attr"`
			Link  string `xml:"id,attr"`
		} `xml:"sheets>sheet"`
	}
	if err := b.decode(main, &stored); err != nil {
		return err
	}
	b.from1904 = stored.Properties.From1904 == "1" || stored.Properties.From1904 == "true"
	worksheets := map[string]string{} // Others are charts.
	for _, l := range all {
		if path.Base(l.Type) == "worksheet" {
			worksheets[l.ID] = l.Target
		}
	}
	for _, s := range stored.Sheets {
		if part, ok := worksheets[s.Link]; ok {
			b.sheets = append(b.sheets, sheet{s.Name, part, s.State != "" && s.State != "visible"})
		}
	}
	return nil
}
