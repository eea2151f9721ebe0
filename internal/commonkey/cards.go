// Package commonkey is GenevaERS's common-key merge, the exits GVBXRCK and
// GVBXLCK: it merges files that are sorted on one leading key, and searches the
// records that share a record's key, so that no file is ever loaded.
//
// A merged source has two inputs. The first is the record, behind a prefix of its
// entity's name, its partition and its category. The second is its group: all
// the records with its key, in a layout that only a Search reads.
package commonkey

import (
	"fmt"
	"strconv"
	"strings"
)

// prefixLength is the bytes before a delivered record: entity name (8), partition (2) and category (1).
const prefixLength = 11

const (
	timestampLength = 10
	dateLength      = 4
)

// Cards is the content of MERGPARM.
type Cards struct {
	// Entities are the record types, in the order that a group delivers them.
	Entities []*Entity
	// BreakLength is the length of the common key, with which every entity's key starts.
	BreakLength int
	// Strict makes a failed search end the run.
	Strict bool
}

// Entity is one record type. Its places count from 0 in a file's record, and are negative if absent.
type Entity struct {
	Name                          string
	template, categories          string
	firstPartition, lastPartition int
	// trailing entities are delivered last, and cannot be searched.
	trailing bool
	// collapse is '1' to drop repeated records, 'M' to mark superseded ones, or blank.
	collapse byte
	// ignored is the leading bytes that collapsing does not compare.
	ignored             int
	keyAt, keyLength    int
	timestampAt, dateAt int
	duplicates          bool
}

// card is a line of MERGPARM, and the first thing found wrong with it.
type card struct {
	text []rune
	err  error
}

func (c *card) columns(from, to int) string {
	return strings.TrimSpace(string(c.text[min(from-1, len(c.text)):min(to, len(c.text))]))
}

// number reads some columns, which are 0 if blank.
func (c *card) number(from, to int) int {
	text := c.columns(from, to)
	n, err := strconv.ParseUint(text, 10, 31)
	if text != "" && err != nil {
		c.refuse("columns %d-%d hold %q, which is not a number", from, to, text)
	}
	return int(n)
}

func (c *card) refuse(format string, args ...any) {
	if c.err == nil {
		c.err = fmt.Errorf(format, args...)
	}
}

// Parse reads the lines of MERGPARM.
func Parse(lines []string) (*Cards, error) {
	cards := &Cards{Strict: true}
	var trailing []*Entity
	var latest *Entity
	for i, line := range lines {
		c := &card{text: []rune(line)}
		switch keyword := c.columns(1, 9); {
		case strings.HasPrefix(line, "*") || c.columns(1, 72) == "":
		case c.columns(10, 13) == "DUPS" && latest != nil && c.columns(15, 22) == "":
			latest.duplicates = true
		case keyword == "BREAKLEN":
			cards.BreakLength = c.number(24, 27)
		case keyword == "NOTFND":
			cards.Strict = c.strict()
		case keyword == "LRBUFFER", keyword == "EXTENSION", keyword == "BUFSIZE", keyword == "TBUFSIZE":
			// Buffers grow as they must.
		default:
			if latest = c.entity(); latest.trailing {
				trailing = append(trailing, latest)
			} else {
				cards.Entities = append(cards.Entities, latest)
			}
		}
		if c.err != nil {
			return nil, fmt.Errorf("line %d: %w", i+1, c.err)
		}
	}
	cards.Entities = append(cards.Entities, trailing...)
	if cards.BreakLength == 0 || len(cards.Entities) == 0 {
		return nil, fmt.Errorf("it needs a line for each entity, and BREAKLEN with the common key's length in column 24")
	}
	for _, e := range cards.Entities {
		if e.keyLength < cards.BreakLength {
			return nil, fmt.Errorf("entity %s has a key of %d bytes, and BREAKLEN is %d", e.Name, e.keyLength, cards.BreakLength)
		}
	}
	return cards, nil
}

func (c *card) strict() bool {
	switch action := c.columns(24, 31); action {
	case "CONTINUE", "MESSAGE":
		return false
	case "NODUMP", "ABEND", "DUMP":
	default:
		c.refuse("NOTFND is %q, and must be CONTINUE, MESSAGE, NODUMP, ABEND or DUMP", action)
	}
	return true
}

func (c *card) entity() *Entity {
	kind, collapse := c.columns(43, 43), c.columns(45, 45)
	e := &Entity{
		Name: c.columns(1, 8), template: c.columns(15, 22), categories: strings.ReplaceAll(c.columns(24, 35), " ", ""),
		firstPartition: c.number(37, 38), lastPartition: c.number(40, 41), trailing: kind == "T",
		ignored: max(c.number(47, 48)-prefixLength, 0), keyAt: c.number(49, 51) - 1, keyLength: c.number(52, 54),
		timestampAt: c.number(55, 57) - 1, dateAt: c.number(58, 60) - 1, duplicates: c.columns(10, 13) == "DUPS",
	}
	switch {
	case e.Name == "" || e.template == "" || e.categories == "" || e.keyAt < 0:
		c.refuse("an entity needs a name in column 1, a DD name in 15, categories in 24 and a key position in 49-51")
	case kind == "P" || kind == "V" || kind == "S":
		c.refuse("entity %s has type %s (a profile, a sub-exit or a pipe), which is not supported: write its records to a file", e.Name, kind)
	case collapse == "A":
		c.refuse("entity %s has collapse option A, for profiles, which is not supported", e.Name)
	case collapse == "1" || collapse == "M":
		e.collapse = collapse[0]
	}
	return e
}

// length is the bytes that a record needs for its key, timestamp and date.
func (e *Entity) length() int {
	length := e.keyAt + e.keyLength
	if e.timestampAt >= 0 {
		length = max(length, e.timestampAt+timestampLength)
	}
	if e.dateAt >= 0 {
		length = max(length, e.dateAt+dateLength)
	}
	return length
}

// Merge is a merged source.
type Merge struct {
	*Cards
	// Partitions are merged one after another, each from its own files.
	Partitions [][]File
}

// File is one of the files of a partition.
type File struct {
	DD string
	// entity indexes the Entities.
	entity int
	prefix string
}

// Add adds a partition, and returns the files that it reads.
func (m *Merge) Add(partition int) []File {
	var files []File
	number := fmt.Sprintf("%02d", partition)
	for i, e := range m.Entities {
		if partition < e.firstPartition || partition > e.lastPartition {
			continue
		}
		for _, category := range e.categories {
			dd := strings.NewReplacer("%", string(category), "!!", number).Replace(e.template)
			files = append(files, File{DD: dd, entity: i, prefix: fmt.Sprintf("%-8s%s%c", e.Name, number, category)})
		}
	}
	m.Partitions = append(m.Partitions, files)
	return files
}
