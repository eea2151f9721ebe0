// Package commonkey is GenevaERS's common-key merge, the exits GVBXRCK and
// GVBXLCK: it merges files that are sorted on one leading key, and searches the
// records that share a record's key, so that no file is ever loaded.
//
// A merged source has two inputs. The first is the record, behind a prefix of its
// entity's name, its partition and its category. The second is its group: all
// the records with its key, in a layout that only a Search reads.
//
// Parse reads MERGPARM, and a Merge of its Cards says which files each partition has.
// A Scan then merges them for any number of threads, each with its own Reader.
package commonkey

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
)

// prefixLength is the bytes before a delivered record: entity name (8), partition (2) and category (1).
const prefixLength = 11

const (
	timestampLength = 10
	dateLength      = 4
)

// Cards is the content of MERGPARM.
type Cards struct {
	// entities are the record types, in the order that a group delivers them.
	entities []*entity
	// breakLength is the length of the common key, with which every entity's key starts.
	breakLength int
	// strict makes a failed search end the run.
	strict bool
	// ignoresDDs is IGNOREDDN: a DD that the job does not have is an empty file.
	ignoresDDs bool
	// groups counts those that have been merged under these cards, to give each a serial number.
	groups atomic.Uint64
}

// card is a line of MERGPARM, and the first thing found wrong with it.
type card struct {
	text []rune
	err  error
}

// columns returns the text of some, counted from 1, without blanks around it.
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

// keyword returns the first word, which may be longer than an entity's name.
func (c *card) keyword() string {
	word, _, _ := strings.Cut(c.columns(1, 14), " ")
	return word
}

// bufferSizes are the cards that mean nothing here, where buffers grow as they must.
var bufferSizes = []string{"LRBUFFER", "EXTENSION", "BUFSIZE", "TBUFSIZE", "BUFNO", "PTRTBLSIZE"}

// unsupported says what each card does that is valid on z/OS, and refused here.
var unsupported = map[string]string{
	"PADDECOMP":  "filling in the calculated columns of z/OS's extract files",
	"BUFFEREXIT": "an exit that is called for each group",
	"DCMP":       "filling in the calculated columns of z/OS's extract files",
	"OMAP":       "other categories for the delivered records",
	"KMAP":       "another category for the last record of each key",
	"KXIT":       "an exit that makes each record's key",
	"RXIT":       "an exit that is called for each record",
	"PXIT":       "an exit that assigns profile IDs",
}

// Parse reads the lines of MERGPARM.
func Parse(lines []string) (*Cards, error) {
	cards := &Cards{strict: true}
	var trailing []*entity
	var latest *entity
	for i, line := range lines {
		c := &card{text: []rune(line)}
		switch keyword, option := c.keyword(), c.columns(10, 13); {
		case strings.HasPrefix(line, "*") || c.columns(1, 72) == "":
		case keyword == "BREAKLEN" && c.columns(24, 30) == "EXTRACT":
			c.refuse("BREAKLEN EXTRACT (merging z/OS's extract files by their sort keys) is not supported")
		case keyword == "BREAKLEN":
			cards.breakLength = c.number(24, 27)
		case keyword == "NOTFND":
			cards.strict = c.strict()
		case keyword == "IGNOREDDN":
			cards.ignoresDDs = true
		case slices.Contains(bufferSizes, keyword):
		case keyword == "PADDECOMP" || keyword == "BUFFEREXIT":
			c.refuse("%s (%s) is not supported", keyword, unsupported[keyword])
		case option != "" && (c.columns(15, 22) == "" || option != "DUPS" && latest != nil && keyword == latest.name):
			c.option(option, latest)
		default:
			latest = c.entity()
			if latest.trailing {
				trailing = append(trailing, latest)
			} else {
				cards.entities = append(cards.entities, latest)
			}
		}
		if c.err != nil {
			return nil, fmt.Errorf("line %d: %w", i+1, c.err)
		}
	}
	cards.entities = append(cards.entities, trailing...)
	if cards.breakLength == 0 || len(cards.entities) == 0 {
		return nil, errors.New("it needs a line for each entity, and BREAKLEN with the common key's length in column 24")
	}
	for _, e := range cards.entities {
		if e.keyLength < cards.breakLength {
			return nil, fmt.Errorf("entity %s has a key of %d bytes, and BREAKLEN is %d", e.name, e.keyLength, cards.breakLength)
		}
	}
	return cards, nil
}

// option reads a card that adds to the entity before it.
func (c *card) option(keyword string, e *entity) {
	switch name := c.columns(1, 8); {
	case e == nil || name != "" && name != e.name:
		c.refuse("%s, in column 10, must follow the line of its entity %s", keyword, name)
	case keyword == "DUPS":
		e.duplicates = true
	case keyword == "DSN":
		e.dataSet = c.columns(24, 67)
	case keyword == "EFDP":
		if e.dateAt = c.number(24, 27) - 1; c.columns(24, 27) == "" {
			c.refuse("EFDP needs the position of the effective date in column 24")
		}
	case keyword == "NEWB" || keyword == "NBLK":
		// It only starts a block for an entity of type T. It sends any other's records after the rest of their group.
		if !e.trailing {
			c.refuse("%s (delivering the records apart from their group) is supported only for an entity of type T, which %s is not", keyword, e.name)
		}
	case unsupported[keyword] != "":
		c.refuse("entity %s: %s (%s) is not supported", e.name, keyword, unsupported[keyword])
	default:
		c.refuse("columns 10-13 hold %q, which is no keyword of an entity, such as DUPS or EFDP", keyword)
	}
}

// strict reads a NOTFND card.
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

func (c *card) entity() *entity {
	kind, option := c.columns(43, 43), c.columns(45, 45)
	e := &entity{
		name:           c.columns(1, 8),
		duplicates:     c.columns(10, 13) == "DUPS",
		template:       c.columns(15, 22),
		categories:     strings.ReplaceAll(c.columns(24, 35), " ", ""),
		firstPartition: c.number(37, 38),
		lastPartition:  c.number(40, 41),
		trailing:       kind == "T",
		ignored:        max(c.number(47, 48)-prefixLength, 0),
		keyAt:          c.number(49, 51) - 1,
		keyLength:      c.number(52, 54),
		timestampAt:    c.number(55, 57) - 1,
		dateAt:         c.number(58, 60) - 1,
	}
	switch {
	case e.name == "" || e.template == "" || e.categories == "" || e.keyAt < 0:
		c.refuse("an entity needs a name in column 1, a DD name in 15, categories in 24 and a key position in 49-51")
	case kind == "P" || kind == "V" || kind == "S":
		c.refuse("entity %s has type %s (a profile, a sub-exit or a pipe), which is not supported: write its records to a file", e.name, kind)
	case strings.Contains(e.categories, "S"):
		c.refuse("entity %s has category S (a substitution file, whose records start with an action code), which is not supported", e.name)
	case option == "A":
		c.refuse("entity %s has collapse option A, for profiles, which is not supported", e.name)
	case option == "1":
		e.collapse = dropRepeats
	case option == "M":
		e.collapse = markSuperseded
	}
	return e
}
